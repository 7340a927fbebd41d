"""Recognise a table's kind, and its columns under their usual spellings."""

import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from typing import Any

SETTINGS: dict[str, Any] = tomllib.loads(files("finloom.sources").joinpath("sources.toml").read_text(encoding="utf-8"))
SPELLINGS: dict[str, dict[str, list[str]]] = SETTINGS["columns"]
MISSING = frozenset(SETTINGS["missing_values"])
NEEDS = {
    "documents": "text or title",
    "prices": "date and close",
    "fundamentals": "period_end",
    "companies": "ticker",
}
Header = tuple[str, ...]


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


def recognise(header: Header, overrides: Mapping[str, str], told: str | None = None) -> str | None:
    """The kind of table that has this header; if the kind is `told`, that one if the header can be its."""
    has = {kind: find_columns(header, kind, overrides).keys() for kind in SPELLINGS}
    is_dated = "published_at" in has["documents"]
    fits = {
        "fundamentals": "period_end" in has["fundamentals"],
        "prices": "date" in has["prices"] and bool(has["prices"] & {"close", "adj_close"}),
        "documents": bool(has["documents"] & {"text", "title"}),
        "companies": "ticker" in has["companies"] and (bool(told) or not is_dated),
    }
    if told:
        return told if fits[told] else None
    # A company list may describe its companies, and posts may carry the day's price.
    text = squeeze(find_columns(header, "documents", overrides).get("text", "summary"))
    if text not in ("summary", "description") or "text" in overrides:
        return "documents"
    is_list = has["companies"] & {"cik", "sector", "industry"} or (
        "name" in has["companies"] and "title" not in has["documents"]
    )
    if fits["companies"] and is_list and not fits["fundamentals"]:
        return "companies"
    fits["companies"] = fits["companies"] and (len(header) == 1 or bool(has["companies"] & {"valid_from", "valid_to"}))
    return next((kind for kind, fit in fits.items() if fit), None)
