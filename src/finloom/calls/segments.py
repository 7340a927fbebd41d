"""Cut a call into runs of sentences on one topic."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from finloom.calls.lines import Line

GENERAL = "general"
# Scores are in topic words. A sentence with none favours no topic, and a change of topic must pay for itself.
NO_TOPIC, MOST_WORDS = 0.3, 2
LEAST_SHARE = 0.2  # of a segment's sentences, which must name its topic
WITHIN_PARAGRAPH, AT_PARAGRAPH, AT_TURN = 2.2, 1.6, 1.0


def _evidence(lines: Sequence[Line], topics: Sequence[str]) -> np.ndarray:
    counts = np.array([[line.topics[topic] for topic in topics] for line in lines], dtype=float)
    if "guidance" in topics:  # an expected amount is guidance, whatever it is an amount of
        counts[[line.looks_ahead and line.has_amount for line in lines], topics.index("guidance")] += MOST_WORDS
    # A word that this call uses all the time, as "sales" may be, tells less about a passage.
    rarity = 1.5 - np.minimum(0.7, 2.5 * (counts > 0).mean(axis=0))
    return np.column_stack([np.sqrt(np.minimum(counts, MOST_WORDS)) * rarity, np.full(len(lines), NO_TOPIC)])


def _best_path(scores: np.ndarray, costs: Sequence[float]) -> list[int]:
    """Viterbi: the topics with the highest total, where a change before sentence `i` costs `costs[i]`."""
    total, came_from = scores[0], []
    states = np.arange(scores.shape[1])
    for row, cost in zip(scores[1:], costs[1:], strict=True):
        switched = total.max() - cost
        came_from.append(np.where(total >= switched, states, total.argmax()))
        total = np.maximum(total, switched) + row
    path = [int(total.argmax())]
    for sources in reversed(came_from):
        path.append(int(sources[path[-1]]))
    return path[::-1]


def _parts(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """The prepared remarks, then each analyst's time on the line."""
    part: list[Line] = []
    asker = None
    for line in lines:
        is_new_asker = line.quote.role == "analyst" and asker not in (None, line.quote.speaker)
        if part and (is_new_asker or line.quote.section != part[-1].quote.section):
            yield part
            part = []
        asker = line.quote.speaker if line.quote.role == "analyst" else asker
        part.append(line)
    yield part


def find_segments(lines: Sequence[Line], topics: Sequence[str]) -> Iterator[tuple[str, list[Line]]]:
    """Every sentence is in one segment. A question stays with the start of its answer."""
    scores, names, done = _evidence(lines, topics), [*topics, GENERAL], 0
    for part in _parts(lines):
        costs = [
            np.inf
            if before.quote.role in ("analyst", "operator")
            else AT_TURN
            if line.turn != before.turn
            else AT_PARAGRAPH
            if line.opens_paragraph
            else WITHIN_PARAGRAPH
            for before, line in zip([part[0], *part], part, strict=False)
        ]
        path = _best_path(scores[done : done + len(part)], costs)
        for state, run in groupby(zip(path, part, strict=True), key=lambda pair: pair[0]):
            passage = [line for _, line in run]
            is_thin = sum(names[state] in line.topics for line in passage) < LEAST_SHARE * len(passage)
            yield GENERAL if is_thin else names[state], passage
        done += len(part)
