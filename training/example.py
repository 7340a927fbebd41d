"""A labelled sentence, whatever set it came from."""

from dataclasses import dataclass, field

Span = tuple[int, int]


@dataclass
class Mark:
    """A labelled span. `type` is an entity type or `reference`; None says that only the span is known."""

    start: int
    end: int
    type: str | None
    concept: str | None = None
    sentiment: int | None = None


@dataclass
class Link:
    """A labelled fact. `subject` and `object` index the marks; a subject of None is unnamed.

    `figures` holds (role, start, end), where the role is change, level, previous or when.
    """

    subject: int | None
    relation: str
    object: int
    status: str | None = "actual"
    predicate: Span | None = None
    figures: list[tuple[str, int, int]] = field(default_factory=list)


@dataclass
class Example:
    """A sentence and what is known about it.

    The public sets label only part of a sentence. `complete_types` names the types of which every mention is
    marked (None: all), and `judged_pairs` the pairs of marks whose relations are all listed (None: all).
    """

    text: str
    marks: list[Mark]
    links: list[Link]
    source: str
    complete_types: tuple[str, ...] | None = None
    judged_pairs: list[tuple[int, int]] | None = None
    weight: float = 1.0  # how often an epoch shows it, on average
