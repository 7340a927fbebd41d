"""The word lists of `text.toml`."""

import tomllib
from importlib.resources import files
from typing import Any

WORDS: dict[str, Any] = tomllib.loads(files("finloom.sources.text").joinpath("text.toml").read_text(encoding="utf-8"))
