"""Find the price patterns that a text names, and what each implies as it is worded there."""

import hashlib
import tomllib
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from finloom.forecast.stance.phrases import (
    REACH,
    WORDS,
    Phrases,
    after,
    before,
    denies,
    is_conditional,
    packaged,
    spans,
    tokens,
)
from finloom.schema.errors import InputError

OPPOSITE: dict[str | None, str] = {"long": "short", "short": "long"}
CALLED = {"bullish": "long", "bearish": "short"}


@dataclass(frozen=True)
class Pattern:
    name: str
    implies: str | None = None
    synonyms: tuple[str, ...] = ()
    until_broken: bool = False
    everyday: bool = False


class Match(NamedTuple):
    """`form` is plain, inverse, failed, broken or negated, or bullish or bearish where the author overrules the list.

    `implies` has the form applied. An inverse pattern has a name of its own, as it can fail too.
    """

    name: str
    start: int
    end: int
    form: str
    implies: str | None

    @property
    def node(self) -> str:
        return self.name if self.form in ("plain", "inverse") else f"{self.form} {self.name}"


def _undoing(nearby: list[str], pattern: Pattern, implies: str | None) -> str | None:
    """Whether the words next to a pattern say that it failed or was broken."""
    near, against = set(nearby[:2]), WORDS["downward" if implies == "long" else "upward"]
    if nearby and nearby[0] in WORDS["failed"]:
        return "failed"
    if implies and (near & WORDS["broke"] or "breakdown" in near) and nearby[0] in WORDS["broke"] | against:
        along = WORDS["upward" if implies == "long" else "downward"]
        if near & against or (pattern.until_broken and not near & along):
            return "broken"
    return None


def _form(words: list[str], start: int, end: int, pattern: Pattern, implies: str | None) -> str | None:
    """What the words on both sides make of a pattern, if they undo it."""
    earlier, later = before(words, start), after(words, end)
    if denies(earlier):
        return "negated"
    if later[1:] and later[0] in WORDS["negators"]:
        if later[1] in WORDS["worked"] | WORDS["formed"]:
            return "failed" if later[1] in WORDS["worked"] else "negated"
        return None
    if form := _undoing(earlier, pattern, implies):
        rest = [word for word in earlier[1:] if word not in WORDS["broke"]]
        if denies(rest):
            return "negated" if form == "failed" else None
        between = list(takewhile(lambda word: word != earlier[0], reversed(words[max(0, start - REACH) : start])))
        if form == "failed" and between[-1:] == ["at"]:
            return None  # it is the price that "failed at the double top"
        if form == "failed" and between[-2:] == ["form", "to"]:
            return "negated"
        is_adjective = words[start - 1] in WORDS["failed"]
        return form if is_adjective or not is_conditional(words, start) else None
    if (form := _undoing(later, pattern, implies)) and not is_conditional(words, start):
        return None if form == "failed" and set(later[1:2]) & WORDS["provisos"] else form
    return None


class Patterns:
    """A list of patterns, made from the text of a TOML file."""

    def __init__(self, text: str) -> None:
        entries = tomllib.loads(text)
        if entries.pop("extends", False):
            entries = tomllib.loads(packaged("patterns.toml")) | entries
        self.patterns = [_checked(name, entry) for name, entry in entries.items()]
        if not self.patterns:
            raise InputError("it lists no pattern.")
        named = {name: pattern for pattern in self.patterns for name in (pattern.name, *pattern.synonyms)}
        self._phrases = Phrases({name + ending: p for ending in ("s", "") for name, p in named.items()})
        self._digest = hashlib.sha256(text.encode()).hexdigest()[:16]

    def __repr__(self) -> str:
        return f"Patterns({self._digest})"

    def among(self, words: list[str]) -> list[Match]:
        """The matches among tokens, with their places counted in tokens."""
        found: list[Match] = []
        for start, end, pattern in self._phrases.find(words):
            name, form, implies = pattern.name, "plain", pattern.implies
            if start > 1 and words[start - 2 : start] == ["upside", "down"]:
                start, form = start - 2, "inverse"
            elif start and words[start - 1] in WORDS["inverse"]:
                start, form = start - 1, "inverse"
            elif words[end : end + 3 : 2] == ["(", ")"] and words[end + 1] in WORDS["inverse"]:
                end, form = end + 3, "inverse"
            if form == "inverse":
                name, implies = f"inverse {name}", OPPOSITE.get(implies)
            called = CALLED.get(words[start - 1]) if start else None
            if called:
                start -= 1
                if called != implies:
                    form, implies = words[start], called
            elif pattern.everyday and not WORDS["shapes"].intersection(words[end : end + 1]):
                continue
            is_listed = found and found[-1].form == "negated" and words[found[-1].end : start] in (["or"], ["or", "a"])
            if undone := "negated" if is_listed else _form(words, start, end, pattern, implies):
                name = f"{form} {name}" if form in CALLED else name
                form, implies = undone, None if undone == "negated" else OPPOSITE.get(implies)
            found.append(Match(name, start, end, form, implies))
        return found

    def find(self, text: str) -> list[Match]:
        found = self.among(tokens(text))
        places = spans(text) if found else []
        return [match._replace(start=places[match.start][0], end=places[match.end - 1][1]) for match in found]


def _checked(name: str, entry: Any) -> Pattern:
    known = [field for field in Pattern.__dataclass_fields__ if field != "name"]
    if not isinstance(entry, dict) or not set(entry) <= set(known):
        raise InputError(f"the pattern {name!r} must be a table with only these keys: {', '.join(known)}.")
    synonyms = entry.get("synonyms", [])
    if not isinstance(synonyms, list) or not all(isinstance(each, str) and tokens(each) for each in (name, *synonyms)):
        raise InputError(f"the pattern {name!r} needs a name, and synonyms that are a list of names.")
    if entry.get("implies", "long") not in ("long", "short"):
        raise InputError(f"the pattern {name!r} implies {entry['implies']!r}. Write long or short, or leave it out.")
    return replace(Pattern(name.replace("_", " "), **entry), synonyms=tuple(synonyms))


_parsed = lru_cache(maxsize=8)(Patterns)


def load_patterns(path: str | PathLike[str] | None = None) -> Patterns:
    """The list in a user's file, or else the one that ships."""
    try:
        return _parsed(packaged("patterns.toml") if path is None else Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
