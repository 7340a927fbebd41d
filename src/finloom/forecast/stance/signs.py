"""What a text says of its stance with no training: its cues, its patterns and how its levels lie."""

import re
import tomllib
from collections import Counter
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from finloom.forecast.stance.levels import read_levels, side_of_levels
from finloom.forecast.stance.patterns import OPPOSITE, Patterns
from finloom.forecast.stance.phrases import (
    WORDS,
    Phrases,
    after,
    before,
    clause_before,
    denies,
    packaged,
    tokens,
)

POST = re.compile(r"\$[A-Za-z]")
LONGEST_POST, LONGEST_TITLE, LONGEST = 400, 30, 20_000  # characters, tokens, characters
PATTERN, LEVELS = 2.5, 5.0  # on the scale of the cues' strengths
IN_TITLE, DENIED, CONDITIONAL, AHEAD, BEHIND = 2.0, 0.5, 0.3, 2.0, 0.4


class Sign(NamedTuple):
    """`kind` is cue, pattern or levels. `start` and `end` count tokens."""

    kind: str
    words: str
    side: str
    weight: float
    start: int = 0
    end: int = 0


def _expanded(phrases: str) -> list[str]:
    choices = ([word.split("/") if word != "/" else [word] for word in each.split()] for each in phrases.split(","))
    return [" ".join(words) for each in choices for words in product(*each)]


@cache
def _cues(is_post: bool) -> Phrases[tuple[str, float] | None]:
    listed: dict[str, Any] = tomllib.loads(packaged("cues.toml"))
    meanings: dict[str, tuple[str, float] | None] = dict.fromkeys(_expanded(listed.pop("none")))
    of_posts = listed.pop("posts")
    for side, by_strength in (*listed.items(), *(of_posts.items() if is_post else ())):
        for strength, phrases in by_strength.items():
            meanings |= dict.fromkeys(_expanded(phrases), (side, float(strength)))
    return Phrases(meanings)


def _cue(words: list[str], start: int, end: int, side: str, weight: float) -> Sign:
    """A cue that is denied, thwarted or over counts for the other side."""
    if side in OPPOSITE:
        earlier = before(words, start)
        later = [word for word in after(words, end) if word not in WORDS["qualities"]]
        if denies(earlier) or (earlier and earlier[0] in WORDS["thwarted"]):
            side, weight = OPPOSITE[side], weight * DENIED
            start = next(place for place in reversed(range(start)) if words[place] == earlier[0])
        elif later and (later[0] in WORDS["ended"] or (later == ["over"] and "is" in words[end : end + 3])):
            side, end = OPPOSITE[side], words.index(later[0], end) + 1
    return Sign("cue", " ".join(words[start:end]), side, weight, start, end)


def _stress(words: list[str], start: int) -> float:
    """What is expected counts for more than what has happened, and a condition for little."""
    clause = list(clause_before(words, start))
    if not WORDS["conditions"].isdisjoint(clause):
        return CONDITIONAL
    nearest = next((word for word in clause if word in WORDS["ahead"] or word in WORDS["behind"]), None)
    return 1 if nearest is None else AHEAD if nearest in WORDS["ahead"] else BEHIND


@lru_cache(maxsize=200_000)
def signs(text: str, patterns: Patterns) -> tuple[Sign, ...]:
    """A title counts double, and each repeat half as much as the last."""
    text = text[:LONGEST]
    words = tokens(text)
    is_post = len(text) <= LONGEST_POST and bool(POST.search(text))
    title = words.index("\n") if not is_post and "\n" in words[:LONGEST_TITLE] else 0
    matches = patterns.among(words)
    placed = [Sign("pattern", m.node, m.implies, PATTERN, m.start, m.end) for m in matches if m.implies]
    taken = {place for match in matches for place in range(match.start, match.end)}
    for start, end, meaning in _cues(is_post).find(words):
        if meaning and start not in taken:
            placed.append(_cue(words, start, end, *meaning))
    found, seen = [], Counter[str]()
    for sign in sorted(placed, key=lambda sign: sign.start):
        stress = (IN_TITLE if sign.start < title else 1) * _stress(words, sign.start)
        found.append(sign._replace(weight=sign.weight * stress / 2 ** seen[sign.words]))
        seen[sign.words] += 1
    if side_taken := side_of_levels(read_levels(text)):
        found.append(Sign("levels", "levels", "long" if side_taken > 0 else "short", LEVELS))
    return tuple(found)
