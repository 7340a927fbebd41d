"""The tone of what the company says, by counting words."""

from collections.abc import Iterable

from finloom.calls.lines import Line
from finloom.calls.terms import stem
from finloom.calls.wording import listed

KINDS = {stem(word): kind for kind in ("positive", "negative", "uncertain") for word in listed("tone", kind)}
NEGATIONS = listed("terms", "negations")
PRIOR = 5  # words of no tone, so that a few words do not give an extreme


def tone_of(lines: Iterable[Line]) -> dict[str, float]:
    """`tone` runs from -1 to 1, and `uncertainty` counts words in a thousand. "Not strong" is negative."""
    counts, words = dict.fromkeys(("positive", "negative", "uncertain"), 0), 0
    for line in (line for line in lines if line.is_claim):
        words += len(line.words)
        for at, word in enumerate(line.words):
            if kind := KINDS.get(stem(word)):
                if NEGATIONS.isdisjoint(line.words[max(0, at - 3) : at]):
                    counts[kind] += 1
                elif kind == "positive":
                    counts["negative"] += 1
    good, bad, unsure = counts.values()
    return {
        "tone": round((good - bad) / (good + bad + PRIOR), 3),
        "uncertainty": round(1000 * unsure / max(words, 1), 2),
    }
