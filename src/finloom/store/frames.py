"""Turn the answers of queries into the tables that users get."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.periods import resolve_period

if TYPE_CHECKING:
    from pandas import DataFrame


def with_periods(rows: pa.Table) -> pa.Table:
    """Fill in the first and last day of each period that a text gave as a symbol, and drop what resolved it."""
    if "period" not in rows.column_names:
        return rows
    has_symbol = rows["period"].is_valid().combine_chunks()
    columns = (rows[name].filter(has_symbol).to_pylist() for name in ("period", "day", "status", "year_end"))
    periods = [resolve_period(*given) for given in zip(*columns, strict=True)]
    for side, name in enumerate(("period_from", "period_to")):
        days = pa.array([period and period[side] for period in periods], pa.date32())
        filled = pc.replace_with_mask(rows[name].combine_chunks(), has_symbol, days)
        rows = rows.set_column(rows.column_names.index(name), name, filled)
    return rows.drop_columns(["period", "day", "year_end"])


def as_frame(table: pa.Table) -> "DataFrame":
    """Whole numbers with gaps stay whole, as a float would round an id."""
    frame: DataFrame = table.to_pandas()
    for index, column in enumerate(table.columns):
        if pa.types.is_integer(column.type) and column.null_count:
            frame.isetitem(index, column.to_pandas(integer_object_nulls=True).to_numpy(object))
        if pa.types.is_list(column.type):
            frame.isetitem(index, np.fromiter(column.to_pylist(), object, len(column)))
    return frame
