"""Who is who: company lists, changes of ticker and the members of an index."""

import hashlib
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.inputs import Table
from finloom.schema.names import name_key
from finloom.sources.tables.sheet import Sheet
from finloom.sources.times import date_in_path

NOT_OF_INDEX = re.compile(r"(?i)[-_ ]*(member|constituent|component|ticker|histor|start|(19|20)\d\d-\d).*")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def read_cik(words: str) -> int:
    digits = words.removesuffix(".0")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 10):
        raise InputError(f"{words[:40]!r} is not a CIK.")
    return int(digits)


def _month(words: str) -> int:
    """A month as 9, Sep or September, or with its day as EDGAR's 0930 or 09-30."""
    if words[:3].casefold() in MONTHS:
        return MONTHS.index(words[:3].casefold()) + 1
    found = re.fullmatch(r"(0?[1-9]|1[0-2])(?:[-/]?([0-3]\d))?(?:\.0)?", words)
    if not found:
        raise InputError(f"{words[:40]!r} is not a month.")
    # A year of 52 weeks that ends on October 2 is September's.
    return (int(found[1]) - 1 - (int(found[2] or 31) <= 7)) % 12 + 1


def read_companies(sheet: Sheet) -> Iterator[Table]:
    saved = date_in_path(sheet.file.trail)
    columns = {
        "ticker": sheet.ticker_column("ticker"),
        "key": sheet.convert("name", name_key, pa.string()),
        "fiscal_year_end": sheet.convert("fiscal_year_end", _month, pa.int32()),
        "cik": sheet.convert("cik", read_cik, pa.int64()),
        **{name: sheet.words(name) for name in ("name", "sector", "industry")},
        **{name: sheet.days(name) for name in ("valid_from", "valid_to")},
        "saved_on": pa.repeat(pa.scalar(saved and saved.at.date(), pa.date32()), len(sheet)),
    }
    sheet.reject(pc.and_(pc.is_null(columns["ticker"]), pc.is_null(columns["cik"])), "it has no ticker.")
    sheet.reject(pc.greater(columns["valid_from"], columns["valid_to"]), "its valid_from is after its valid_to.")
    rows = sheet.finish(columns)
    edition = hashlib.sha256(repr(sorted(map(repr, rows.to_pylist()))).encode()).hexdigest()[:16]
    yield sheet.table("companies", rows.append_column("edition", pa.repeat(edition, len(rows))))


def read_renames(sheet: Sheet) -> Iterator[Table]:
    """`date` is the first day of the new ticker."""
    columns = {name: sheet.ticker_column(name) for name in ("old_ticker", "new_ticker")} | {"date": sheet.days("date")}
    sheet.require(columns, *columns)
    sheet.reject(pc.equal(columns["old_ticker"], columns["new_ticker"]), "its two tickers are the same.")
    yield sheet.table("renames", sheet.finish(columns))


def read_membership(sheet: Sheet) -> Iterator[Table]:
    """With no column for it, the index is the start of the file's name."""
    index = NOT_OF_INDEX.sub("", sheet.file.stem) or sheet.file.stem
    is_named = "index" in sheet.columns and not all(words.isdigit() for words in sheet.distinct("index")[0])
    columns = {
        "index": sheet.words("index") if is_named else pa.repeat(index, len(sheet)),
        "ticker": sheet.ticker_column("ticker"),
        **{name: sheet.days(name) for name in ("start_date", "end_date")},
    }
    sheet.notes += [] if is_named else [f"index {index}"]
    sheet.require(columns, "index", "ticker", "start_date")
    sheet.reject(pc.greater(columns["start_date"], columns["end_date"]), "it ends before it starts.")
    yield sheet.table("memberships", sheet.finish(columns))
