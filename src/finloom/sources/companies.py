"""Company lists: tickers with their names, CIKs and sectors."""

import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.names import name_key
from finloom.sources.sheet import Sheet
from finloom.sources.times import date_in_path


def _cik(words: str) -> int:
    digits = words.removesuffix(".0")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 10):
        raise InputError(f"{words[:40]!r} is not a CIK.")
    return int(digits)


def read_companies(sheet: Sheet) -> pa.Table:
    saved = date_in_path(sheet.file.trail)
    columns = {
        "ticker": sheet.tickers(),
        "key": sheet.convert("name", name_key, pa.string()),
        "cik": sheet.convert("cik", _cik, pa.int64()),
        **{name: sheet.words(name) for name in ("name", "sector", "industry")},
        **{name: sheet.days(name) for name in ("valid_from", "valid_to")},
        "saved_on": pa.repeat(pa.scalar(saved and saved.at.date(), pa.date32()), len(sheet.cells)),
    }
    sheet.reject(pc.is_null(columns["ticker"]), "it has no ticker.")
    sheet.reject(pc.greater(columns["valid_from"], columns["valid_to"]), "its valid_from is after its valid_to.")
    return sheet.finish(columns)
