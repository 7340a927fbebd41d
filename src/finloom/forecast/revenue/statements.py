"""Companies' figures by numbered period, each as it stood at any instant."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from finloom.schema.errors import NotEnoughData
from finloom.store.view import View

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

MONTH = 365.25 / 12  # days
# Vendors round a period's end by up to 24 days (Costco's third quarter). A month's shift is a new fiscal calendar.
SAME_PERIOD = 27
SLOTS = 1 << 13  # more periods than a company has on either side of its first
NEVER = np.iinfo(np.int64).max


def instants(times: Any) -> Ints:
    """Microseconds since 1970, the form in which this package compares times."""
    return np.asarray(pd.DatetimeIndex(times).as_unit("us").to_numpy("datetime64[us]").astype(np.int64))


def days(dates: Any) -> Ints:
    return np.asarray(pd.to_datetime(dates).to_numpy("datetime64[D]").astype(np.int64))


class Line:
    """One concept. Its methods take arrays that broadcast together, and give row -1 where nothing was known."""

    def __init__(self, rows: pd.DataFrame) -> None:
        rows = rows.sort_values(["code", "slot", "at"], kind="stable")
        # A stub between two fiscal calendars falls in a neighbour's slot, but does not restate it.
        first_end = rows.groupby(["code", "slot"])["end"].transform("first")
        self.rows = rows[(rows["end"] - first_end).abs() <= SAME_PERIOD].reset_index(drop=True)
        # Row -1 is the added last element.
        self.values = np.append(self.rows["value"].to_numpy(float), np.nan)
        self.ends = np.append(self.rows["end"].to_numpy(float), np.nan)
        self.known_at = np.append(self.rows["at"].to_numpy(np.int64), NEVER)
        self._cells = np.append(self._cell(self.rows["code"].to_numpy(np.int64), self.rows["slot"].to_numpy()), -1)
        self._times = np.unique(self.known_at)
        self._keys = self._key(self._cells[:-1], self.known_at[:-1])

    @staticmethod
    def _cell(code: Any, slot: Any) -> Ints:
        return np.asarray((2 * code + 1) * SLOTS + slot, np.int64)

    def _key(self, cell: Ints, at: Any) -> Ints:
        return np.asarray(cell * (len(self._times) + 1) + np.searchsorted(self._times, at, "right"))

    def row(self, code: Any, slot: Any, at: Any) -> Ints:
        """The latest version known."""
        cell = self._cell(code, slot)
        row = np.searchsorted(self._keys, self._key(cell, at), "right") - 1
        return np.where(self._cells[row] == cell, row, -1)

    def first(self, code: Any, slot: Any) -> Ints:
        """The figure as first published, whenever that was."""
        cell = self._cell(code, slot)
        row = np.searchsorted(self._cells[:-1], cell)
        return np.where(self._cells[row] == cell, row, -1)

    def latest(self, code: Ints, slot: Ints, at: Any, reach: int) -> tuple[Ints, NDArray[np.bool_]]:
        """The last period known among the `reach` up to `slot`, and whether there is one."""
        known = self.row(code[:, None], slot[:, None] - np.arange(reach), np.reshape(at, (-1, 1))) >= 0
        return slot - known.argmax(1), np.asarray(known.any(1))

    def back(self, code: Ints, slot: Ints, at: Any, count: int) -> Floats:
        """A row for each company: its figures from `slot` backward."""
        return self.values[self.row(code[:, None], slot[:, None] - np.arange(count), np.reshape(at, (-1, 1)))]


def _of_length(figures: pd.DataFrame, months: int) -> pd.DataFrame:
    """A balance has no length. It counts for any quarter, and for a year once that year's statement is known."""
    balances = figures[figures["months"] == 0]
    if months == 12:
        years = figures[figures["months"] == 12].groupby(["company", "period_end"])["known_at"].min()
        balances = balances.join(years.rename("year_at"), on=["company", "period_end"], how="inner")
        balances = balances.assign(known_at=balances[["known_at", "year_at"]].max(axis=1)).drop(columns="year_at")
    return pd.concat([balances, figures[figures["months"] == months]])


def _missing(view: View, concept: str, months: int) -> NotEnoughData:
    held = view.fundamentals()
    if held.empty and (later := len(view.whole().fundamentals())):
        return NotEnoughData(
            f"The store holds no statements by then; {later:,} figures are known only later. Give a later date."
        )
    if held.empty:
        return NotEnoughData(
            "The store holds no statements by then. Ingest a table with ticker, period_end and a column of revenue."
        )
    if lengths := sorted(set(held.loc[held["concept"] == concept, "months"]) - {months}):
        remedy = {3: " Pass --period quarter.", 6: " Pass --period half.", 12: " Pass --period year."}
        return NotEnoughData(
            f"The store has {concept} for periods of {' and '.join(map(str, lengths))} months, but not of {months}."
            + remedy.get(lengths[-1], "")
        )
    concepts = held["concept"].value_counts().index.tolist()
    nearest = get_close_matches(concept, concepts, 5) or concepts[:10]
    return NotEnoughData(f"No statement in the store has the concept {concept!r}. It has: {', '.join(nearest)}.")


class Statements:
    """A company has a `code`, and a period a `slot`, counted from the first that the company published.

    So two vendors' ends for one period share a slot, and nothing published later renumbers it.
    """

    quarters: "Statements | None" = None
    """The same concept by quarter, where the period is longer."""

    def __init__(self, figures: pd.DataFrame, concept: str, months: int) -> None:
        self.concept, self.months, self.per_year, self.length = concept, months, 12 // months, months * MONTH
        figures = figures.assign(at=instants(figures["known_at"]), end=days(figures["period_end"]))
        own = figures[figures["concept"] == concept].sort_values(["at", "end"], kind="stable")
        first_ends = own.groupby("company")["end"].first()
        self.companies, self.first_ends = pd.Index(first_ends.index), first_ends.to_numpy()
        figures = figures.assign(code=self.codes(figures["company"])).query("code >= 0")
        figures = figures.assign(slot=self.slot(figures["code"].to_numpy(), figures["end"].to_numpy()))
        self.lines = {str(name): Line(rows) for name, rows in figures.groupby("concept")}
        self.own = self.lines[concept]

    @classmethod
    def of(cls, view: View, concept: str, months: int, others: Sequence[str] = ()) -> Self:
        held = view.fundamentals(concepts=[concept, "revenue", *others])
        figures, quarters = _of_length(held, months), _of_length(held[held["concept"] == concept], 3)
        if not (figures["concept"] == concept).any():
            raise _missing(view, concept, months)
        statements = cls(figures, concept, months)
        if months > 3 and len(quarters):
            statements.quarters = cls(quarters, concept, 3)
        return statements

    def codes(self, companies: Any) -> Ints:
        """-1 for a company with no figure of the concept."""
        return np.asarray(self.companies.get_indexer(companies), np.int64)

    def slot(self, code: Ints, day: Any) -> Ints:
        """The period whose end is nearest to the day."""
        return np.asarray(np.rint((day - self.first_ends[code]) / self.length), np.int64)
