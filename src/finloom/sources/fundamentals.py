"""Financial statements with one column a concept, or one row a figure."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.inputs import Stamp
from finloom.sources.columns import SETTINGS, squeeze
from finloom.sources.sheet import Sheet

STATED = pa.struct({"stated_at": pa.timestamp("us"), "in_utc": pa.bool_(), "date_only": pa.bool_()})
# Also with a scale or a unit, which is then refused by name and not passed over as words.
NUMBER_LIKE = r"^[-+(−$€£¥₹ ]*[\d.][\d.,' ]*([eE][-+]?\d+)?[) $€£%a-zA-Z]{0,8}$"


def _concept(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _holds_numbers(column: pa.Array) -> bool:
    filled = column.filter(pc.match_substring_regex(column, r"\d"))
    return bool(len(filled) and pc.mean(pc.match_substring_regex(filled, NUMBER_LIKE)).as_py() >= 0.5)


def read_fundamentals(sheet: Sheet) -> pa.Table:
    """One row a figure. Columns of words, such as a currency or a name, are not concepts."""
    others = [name for name in sheet.cells.column_names if name.strip() and name not in sheet.columns.values()]
    concepts = [
        name for name in others if squeeze(name) not in SETTINGS["not_concepts"] and _holds_numbers(sheet.raw(name))
    ]
    is_long = {"concept", "value"} <= sheet.columns.keys()
    concepts = ["value"] if is_long else concepts
    if not concepts:
        raise InputError("it has a period_end but no column of figures.")
    keys = {
        "ticker": sheet.tickers(),
        "period_end": sheet.days("period_end"),
        **dict(zip(STATED.names, sheet.times("published_at", Stamp.columns, STATED).flatten(), strict=True)),
    }
    values = sheet.numbers(concepts)
    sheet.reject(pc.is_null(keys["ticker"]), "it has no ticker.")
    sheet.reject(pc.is_null(keys["period_end"]), "it has no period_end.")
    early = pc.less(pc.cast(keys["stated_at"], pa.date32()), keys["period_end"])
    sheet.reject(early, "it is published before its period ends, which would be look-ahead.")
    parts = []
    for name in concepts:
        concept = (
            sheet.convert("concept", _concept, pa.string()) if is_long else pa.repeat(_concept(name), len(sheet.cells))
        )
        sheet.reject(pc.is_null(concept), "it has no concept.")
        parts.append(sheet.finish(keys | {"concept": concept, "value": values[name]}))
    return pa.concat_tables(parts).filter(pc.field("value").is_valid())
