"""A pandas DataFrame, read as the Parquet file that it would be saved as."""

import io
from typing import Any

from finloom.schema.errors import UsageError
from finloom.sources.columns import SPELLINGS, squeeze
from finloom.sources.files import File


def frame_as_file(frame: Any) -> File:
    """`frame.attrs["name"]` stands for the file's name."""
    import pandas as pd
    import pyarrow as pa
    from pyarrow import parquet

    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise UsageError(f"Give paths or DataFrames, each as an argument of its own, not a {type(frame).__name__}.")
    name, frame = str(frame.attrs.get("name", "DataFrame")), pd.DataFrame(frame)
    if frame.columns.nlevels == 2:  # yfinance: fields and tickers, in either order
        closes = {*SPELLINGS["prices"]["close"], *SPELLINGS["prices"]["adj_close"]}
        level = int(any(squeeze(str(field)) in closes for field in frame.columns.get_level_values(0)))
        frame = frame.rename_axis(columns=[None, "ticker"] if level else ["ticker", None]).stack(level)
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        named = [level or "" for level in frame.index.names]
        frame = frame.reset_index(names=named, allow_duplicates=True)
    columns = {}
    for column, given in frame.items():
        values = given.astype(str) if isinstance(given.dtype, pd.PeriodDtype | pd.IntervalDtype) else given
        try:
            columns[str(column)] = pa.array(values)
        except pa.ArrowException:  # numbers and words in one column
            columns[str(column)] = pa.array(values.map(str, na_action="ignore"))
    content = io.BytesIO()
    parquet.write_table(pa.table(columns), content, compression="none", use_dictionary=False, write_statistics=False)
    content.seek(0)
    return File(name, name, "", f"{name}.parquet", io.BufferedReader(content))
