"""A chart as plain data, which the report draws."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class Chart:
    """How `data` is read depends on the kind.

    line, bar: the index runs along x, and each column is a series. Columns `NAME low` and `NAME high` are the interval
    of the series `NAME`. scatter: the columns are x, y and `group`. heatmap, table: the frame as it stands.
    """

    title: str
    kind: Literal["line", "bar", "scatter", "heatmap", "table"]
    data: pd.DataFrame
    x: str = ""
    y: str = ""
    caption: str = ""
    percent: bool = False
    right: str = ""
    """The series of a line chart that has its own axis."""
