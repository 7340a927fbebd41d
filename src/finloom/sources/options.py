"""What a user can say about their files when recognition is not enough."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from finloom.schema.errors import UsageError, check_choice
from finloom.schema.inputs import KINDS
from finloom.sources.columns import SPELLINGS

SCALES = {"units": 1.0, "thousands": 1e3, "lakhs": 1e5, "millions": 1e6, "crores": 1e7, "billions": 1e9}


@dataclass(frozen=True)
class SourceOptions:
    """`columns` maps Finloom's name for a column to the file's. `date_format` is a `strptime` format.

    `ticker` and `scale` are for the tables that do not give their own.
    """

    kind: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    date_format: str | None = None
    encoding: str | None = None
    market_zone: str = "UTC"
    ticker: str | None = None
    scale: str | None = None

    def __post_init__(self) -> None:
        if self.kind is not None:
            check_choice("kind", self.kind, KINDS)
        if self.scale is not None:
            check_choice("scale", self.scale, SCALES)
        for name in self.columns:
            check_choice("column", name, sorted({column for columns in SPELLINGS.values() for column in columns}))
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(f"Unknown encoding {self.encoding!r}. Use a name such as cp1252.") from None
