"""Company lists: tickers with their names, CIKs and sectors."""

import hashlib
import re

import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.names import name_key
from finloom.sources.sheet import Sheet
from finloom.sources.times import date_in_path

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def _cik(words: str) -> int:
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


def read_companies(sheet: Sheet) -> pa.Table:
    saved = date_in_path(sheet.file.trail)
    columns = {
        "ticker": sheet.tickers(),
        "key": sheet.convert("name", name_key, pa.string()),
        "fiscal_year_end": sheet.convert("fiscal_year_end", _month, pa.int32()),
        "cik": sheet.convert("cik", _cik, pa.int64()),
        **{name: sheet.words(name) for name in ("name", "sector", "industry")},
        **{name: sheet.days(name) for name in ("valid_from", "valid_to")},
        "saved_on": pa.repeat(pa.scalar(saved and saved.at.date(), pa.date32()), len(sheet.cells)),
    }
    sheet.reject(pc.is_null(columns["ticker"]), "it has no ticker.")
    sheet.reject(pc.greater(columns["valid_from"], columns["valid_to"]), "its valid_from is after its valid_to.")
    rows = sheet.finish(columns)
    edition = hashlib.sha256(repr(sorted(map(repr, rows.to_pylist()))).encode()).hexdigest()[:16]
    return rows.append_column("edition", pa.repeat(edition, len(rows)))
