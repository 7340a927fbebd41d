"""How many months each row of a statement covers. Only dates count: fiscal labels differ between vendors."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finloom.sources.tables.sheet import Sheet

MONTH = 30.44  # days
LENGTHS = {
    0: r"0",
    3: r"(3|three) ?(m|months?.*)?|q|(.*[^a-z])?q[1-4].*|[1-4]q.*|quarter(ly)?|10-?q.*|[am]rq",
    6: r"(6|six) ?(m|months?.*)?|h[12].*|half.*|semi.*",
    9: r"(9|nine) ?(m|months?.*)?",
    12: r"(12|twelve) ?(m|months?.*)?|a|y|(fy ?)?(19|20)\d\d|fy ?\d*|annual.*"
    r"|(full |fiscal )?year.*|ttm|10-?k.*|20-f|[am]r[yt]",
}
IN_PATH = {3: re.compile("quarter|(?<![a-z])qtr"), 12: re.compile("annual|yearly")}


def _length(words: str) -> int | None:
    return next((months for months, label in LENGTHS.items() if re.fullmatch(label, words.casefold())), None)


def _by_spacing(keys: dict[str, pa.Array]) -> pa.Array:
    """From the shortest gap between a company's periods; null if it has only one."""
    owner = pc.coalesce(keys["ticker"], keys["cik"].cast(pa.string()), "").dictionary_encode().indices.to_numpy()
    ends = (owner.astype(np.int64) << 32) + keys["period_end"].cast(pa.int32()).fill_null(0).to_numpy() + (1 << 20)
    distinct = np.unique(ends)
    shortest = np.full(owner.max() + 1, 1 << 30)
    np.minimum.at(shortest, distinct[1:] >> 32, np.diff(distinct))
    gap = shortest[owner]
    return pa.array(np.select([gap < 135, gap < 225], [3, 6], 12), pa.int32(), mask=gap == 1 << 30)


def period_months(sheet: Sheet, keys: dict[str, pa.Array]) -> pa.Array:
    """By the period's start; else a column such as `frequency`; else a word in the path; else the rows' spacing."""
    span = pc.divide(pc.days_between(sheet.days("period_start"), keys["period_end"]).cast(pa.float64()), MONTH)
    # Quarters of 12 or 16 weeks, and years of 52 or 53, count as whole ones.
    dated = pc.if_else(pc.less(span, 2.5), pc.ceil(span), pc.round_to_multiple(span, 3)).cast(pa.int32())
    labelled = sheet.convert("period", _length, pa.int32())
    months = pc.coalesce(dated, labelled)
    if labelled.null_count < len(labelled):
        is_odd = pc.and_(pc.is_null(months), pc.is_valid(sheet.words("period")))
        sheet.reject(is_odd, "the length of its period cannot be read. Write Q1 to Q4, FY or a number of months.")
    if not months.null_count:
        return months
    for words in (sheet.file.name, sheet.file.folder):
        named = [length for length, pattern in IN_PATH.items() if pattern.search(words.casefold())]
        if len(named) == 1:
            sheet.notes.append(f"periods of {named[0]} months")
            return months.fill_null(named[0])
    return pc.coalesce(months, _by_spacing(keys))
