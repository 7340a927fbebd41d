"""Find a table's columns under their usual spellings."""

import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from typing import Any


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files("finloom.sources").joinpath(name).read_text(encoding="utf-8"))


SETTINGS, WORDS = _load("sources.toml"), _load("tables/words.toml")
SPELLINGS: dict[str, dict[str, list[str]]] = SETTINGS["columns"]
MISSING = frozenset(SETTINGS["missing_values"])
Header = tuple[str, ...]


@lru_cache(maxsize=4096)
def squeeze(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(maxsize=1024)
def _find(header: Header, kind: str, overrides: tuple[tuple[str, str], ...]) -> dict[str, str]:
    present = {squeeze(name): name for name in reversed(header)}
    chosen = {ours: present.pop(squeeze(theirs)) for ours, theirs in overrides if squeeze(theirs) in present}
    found = {
        column: next((present[spelling] for spelling in spellings if spelling in present), None)
        for column, spellings in SPELLINGS[kind].items()
    }
    return {column: name for column in found if (name := chosen.get(column, found[column])) is not None}


def find_columns(header: Header, kind: str, overrides: Mapping[str, str]) -> dict[str, str]:
    """The file's name for each of the kind's columns that it has."""
    return _find(header, kind, tuple(overrides.items()))
