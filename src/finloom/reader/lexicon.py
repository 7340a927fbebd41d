"""The word lists of `lexicon.toml`."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

LEXICON: dict[str, Any] = tomllib.loads(files("finloom.reader").joinpath("lexicon.toml").read_text(encoding="utf-8"))


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, longest first."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=len, reverse=True))) + ")"
