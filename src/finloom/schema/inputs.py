"""What sources yield: documents, tables of rows, and the rows that they could not read."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa

KINDS = (
    *("documents", "prices", "fundamentals", "earnings", "dividends", "splits"),
    *("macro", "companies", "renames", "membership", "facts"),
)
IN_WORDS = {"actions": "dividends and splits", "series": "macro figures", "given_facts": "ready-made facts"}
# Only these speak for a company, so that "we" is the ticker that they are filed under.
ISSUER_GENRES = ("filing", "call", "release")


class Stamp(NamedTuple):
    """A time as its source wrote it, with or without a zone. With no time of day, `at` is that day's midnight."""

    at: datetime
    date_only: bool = False

    def columns(self) -> tuple[datetime, bool, bool]:
        """As the store keeps it: `stated_at`, `in_utc` and `date_only`."""
        in_utc = self.at.tzinfo is not None
        return self.at.astimezone(UTC).replace(tzinfo=None) if in_utc else self.at, in_utc, self.date_only


class Turn(NamedTuple):
    """What one speaker said on a call, as offsets into the document's text."""

    start: int
    end: int
    speaker: str | None
    affiliation: str | None
    role: Literal["executive", "analyst", "operator"] | None
    section: Literal["presentation", "questions"]


@dataclass(slots=True)
class Document:
    """One sighting of a text.

    `zone` is the zone that its source is known to use. `dated_by` says where `published` was found, if the source
    did not state it. `cik` and `company` are the issuer's, where the source gives them.
    """

    text: str
    source: str
    published: Stamp | None = None
    zone: str | None = None
    id: str | None = None
    title: str | None = None
    tickers: tuple[str, ...] = ()
    url: str | None = None
    author: str | None = None
    label: str | None = None
    genre: str | None = None
    dated_by: Literal["path", "dateline"] | None = None
    cik: int | None = None
    company: str | None = None
    turns: tuple[Turn, ...] = ()

    @property
    def text_id(self) -> int:
        return int.from_bytes(hashlib.blake2b(self.text.encode(), digest_size=8).digest(), signed=True)

    @property
    def issuer(self) -> str | None:
        return self.tickers[0] if len(self.tickers) == 1 and self.genre in ISSUER_GENRES else None


@dataclass(slots=True)
class Table:
    """Rows of any kind but documents, in the columns that the store keeps. `notes` say how they were understood."""

    kind: str
    rows: "pa.Table"
    notes: tuple[str, ...] = ()


class Problem(NamedTuple):
    """A row that could not be read or, with no `row`, a file. Rows are lines of the file wherever it has lines."""

    file: str
    row: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}{f', row {self.row}' if self.row else ''}: {self.cause}"


def describe_problems(problems: list[Problem], shown: int = 10) -> str:
    more = f" The first {shown} are below; --unread FILE lists them all." if len(problems) > shown else ""
    count = "1 row or file" if len(problems) == 1 else f"{len(problems):,} rows or files"
    return "\n".join([f"{count} could not be read.{more}", *map(str, problems[:shown])])


def describe_counts(counts: dict[str, int]) -> str:
    """Counts of rows by the store's table, in a user's words."""
    return ", ".join(f"{count:,} {IN_WORDS.get(table, table)}" for table, count in counts.items() if count)
