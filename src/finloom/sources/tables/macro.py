"""Macro series: one a file, a column each, or a row for each figure."""

import re
from collections.abc import Iterator
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.inputs import Table
from finloom.sources.columns import MISSING, WORDS, squeeze
from finloom.sources.tables.sheet import Sheet

PERIOD = re.compile(r"((?:19|20)\d\d)(?:[- ]?Q([1-4])|[-M](0[1-9]|1[0-2]))?")
# The days from one figure to the next: daily, weekly, monthly, quarterly, half-yearly and yearly.
STEPS = np.array([1, 7, 30, 91, 182, 365])


def series_table(name: str, days: pa.ChunkedArray, values: pa.ChunkedArray, **stated: pa.ChunkedArray) -> pa.Table:
    """With a single figure the step cannot be told, and is left for the view to take from other files."""
    rows = pa.table({"date": days, "value": values, **stated}).filter(pc.is_valid(values))
    gaps = np.diff(np.unique(rows["date"].cast(pa.int32())))
    step = STEPS[np.abs(np.log(STEPS / np.median(gaps))).argmin()].item() if len(gaps) else None
    concept = WORDS["series"].get(squeeze(name), name.casefold())
    if step and step < (least := WORDS["steps"].get(concept, 0)):
        rows, step = rows.sort_by("date"), least
        months = pc.floor_temporal(rows["date"], least // 30, "month")
        rows = rows.set_column(0, "date", months).take(np.unique(months.to_numpy(), return_index=True)[1])
    for column, value in (("name", name), ("concept", concept), ("step", pa.scalar(step, pa.int32()))):
        rows = rows.append_column(column, pa.repeat(value, len(rows)))
    return rows


def _starts(sheet: Sheet) -> pa.Array:
    """A year, a quarter or a month stands for its first day."""

    def first_day(words: str) -> date:
        found = PERIOD.fullmatch(words)
        assert found
        return date(int(found[1]), int(found[3]) if found[3] else 3 * int(found[2] or 1) - 2, 1)

    if all(PERIOD.fullmatch(words) for words in sheet.distinct("date")[0] if words.casefold() not in MISSING):
        return sheet.convert("date", first_day, pa.date32())
    return sheet.days("date")


def read_macro(sheet: Sheet) -> Iterator[Table]:
    names = ["value"] if "value" in sheet.columns else sheet.others()
    if not names:
        raise InputError("it has dates but no column of figures.")
    sheet.cells = pa.table({name: _without_dots(sheet.cells[name]) for name in sheet.header})
    stated = sheet.stated("published_at")
    keys = {"date": _starts(sheet), "series": sheet.words("series"), **stated}
    values = sheet.numbers(names)
    sheet.require(keys, "date", *["series"] * ("series" in sheet.columns))
    sheet.reject(pc.less(stated["stated_at"].cast(pa.date32()), keys["date"]), "it is published before its date.")
    for name in names:
        rows = sheet.finish(keys | {"value": values[name]})
        for series in rows["series"].unique().to_pylist():
            own = rows.filter(pc.field("series") == series) if series else rows
            counts = own.group_by(["date", "stated_at"]).aggregate([("value", "count_distinct")])
            if (pc.max(counts["value_count_distinct"]).as_py() or 0) > 1:
                raise InputError(
                    "it has several figures for one date. Say what tells them apart: --column series=NAME."
                )
            called = series or (name.strip() if name != "value" else sheet.options.ticker or sheet.file.stem)
            yield sheet.table("series", series_table(called, own["date"], own["value"], **{n: own[n] for n in stated}))


def _without_dots(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """FRED writes a full stop for a holiday."""
    return pc.if_else(pc.equal(column, "."), None, column) if pa.types.is_string(column.type) else column
