"""The steps that time is cut into. They follow the calendar, so no date in the data moves their bounds."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from finloom.forecast.links.history import Codes
from finloom.schema.errors import UsageError

UNITS = {"day": ("D", 1), "week": ("D", 7), "month": ("M", 1), "quarter": ("M", 3), "year": ("M", 12)}
SPELLINGS = {spelling: unit for unit in UNITS for spelling in (unit, unit[0], f"{unit}s", f"{unit}ly")}
SPELLINGS |= {"": "day", "daily": "day"}
STARTS = {"D": np.datetime64("1970-01-05"), "M": np.datetime64("1970-01")}  # a Monday, and a January
LONGEST = 3660  # days


@dataclass(frozen=True)
class Step:
    """`length` days (`unit` D) or months (M). A week runs from Monday to Sunday."""

    unit: str
    length: int

    @classmethod
    def named(cls, words: str | int) -> Self:
        parts = re.fullmatch(r"([0-9]{0,5})\s*([a-z]*)", str(words).strip().lower())
        if parts and parts[0] and parts[2] in SPELLINGS:
            unit, length = UNITS[SPELLINGS[parts[2]]]
            if 0 < (step := cls(unit, length * int(parts[1] or 1))).days <= LONGEST:
                return step
        raise UsageError(f"{words!r} is not a step. Give {', '.join(UNITS)}, or up to ten years as in 3d, 2w or 6m.")

    @property
    def days(self) -> float:
        return self.length * (1 if self.unit == "D" else 30.4375)

    def number(self, instants: pd.DatetimeIndex, zone: str) -> Codes:
        local = instants.tz_convert(zone).tz_localize(None).to_numpy().astype(f"datetime64[{self.unit}]")
        return np.asarray((local - STARTS[self.unit]).astype(np.int64) // self.length)

    def end(self, numbers: Codes, zone: str) -> pd.DatetimeIndex:
        """Each step's last instant, at which what has only the date of its last day is known."""
        following = pd.DatetimeIndex((STARTS[self.unit] + (numbers + 1) * self.length).astype("datetime64[us]"))
        midnight = following.tz_localize(zone, ambiguous=np.ones(len(numbers), bool), nonexistent="shift_forward")
        return midnight.tz_convert("UTC") - pd.Timedelta(1, "us")
