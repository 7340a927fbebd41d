"""Batches for an encoder in which nothing is padded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

TOKENS_A_CALL = 1024  # more would spill out of the processor's cache


def by_length(lengths: Iterable[int]) -> Iterator[tuple[int, list[int]]]:
    """A number of tokens, and the places of some texts that have so many."""
    places = defaultdict(list)
    for place, length in enumerate(lengths):
        places[length].append(place)
    for length, alike in places.items():
        size = max(1, TOKENS_A_CALL // max(length, 1))
        yield from ((length, alike[start : start + size]) for start in range(0, len(alike), size))
