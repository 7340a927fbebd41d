"""The word lists of `wording.toml`."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

WORDING: dict[str, Any] = tomllib.loads(files("finloom.calls").joinpath("wording.toml").read_text(encoding="utf-8"))
AROUND = {name: re.compile(words) for name, words in WORDING["around"].items()}


def listed(table: str, name: str) -> frozenset[str]:
    return frozenset(WORDING[table][name].split())


def pattern(name: str) -> re.Pattern[str]:
    return re.compile("|".join(WORDING["patterns"][name]))


def whole_words(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")
