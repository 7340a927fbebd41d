"""What the reader finds in a text. Offsets count characters, and `end` is exclusive."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(slots=True)
class Mention:
    """Words that stand for an entity. `name` is the fullest name that the text gives it.

    `ticker` is set when the text itself gives one. For "we", "the company" or a subject left unsaid, `issuer_first`
    says that a document's issuer, if it has one, is meant; `name` is then the fallback, and may be None.
    """

    start: int | None
    end: int | None
    type: str
    name: str | None
    ticker: str | None = None
    sentiment: float | None = None
    issuer_first: bool = False


@dataclass(slots=True)
class Figure:
    """A number with its unit: an ISO currency code, `%`, `bps`, `points`, `ratio` or None for a count.

    A range has `low` and `high`, and its midpoint as `value`.
    """

    start: int
    end: int
    value: float
    unit: str | None
    low: float | None = None
    high: float | None = None
    role: str = "level"


@dataclass(slots=True)
class Fact:
    """An edge, and the sentence from `start` to `end` that states it. `period` is a symbol of `schema.periods`."""

    subject: Mention
    relation: str
    object: Mention
    status: str
    confidence: float
    start: int
    end: int
    predicate: str | None = None
    figures: list[Figure] = field(default_factory=list)
    period: str | None = None


@dataclass(slots=True)
class Alias:
    """A text's own claim that a name has a ticker. It is not `certain` where the letters may be a mere acronym."""

    name: str
    ticker: str
    certain: bool


@dataclass(slots=True)
class Reading:
    """All that one text says. `unmapped` holds statements with a predicate that fits no relation."""

    mentions: list[Mention] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    aliases: list[Alias] = field(default_factory=list)
    unmapped: list[Fact] = field(default_factory=list)
    is_english: bool = True


# Texts with their readings, by text id.
Readings = dict[int, tuple[str, Reading]]


class ReaderSettings(NamedTuple):
    """The text of a user's ontology file, and the Hugging Face name or folder of their entity model."""

    extension: str = ""
    entity_model: str = ""
