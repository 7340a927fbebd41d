"""Which questions are asked, when, and how they came out.

A question never rests on its own period's row, which a live forecast does not have: the period's end is foreseen.
"""

from datetime import datetime

import numpy as np
import pandas as pd

from finloom.forecast.revenue.statements import MONTH, SAME_PERIOD, Floats, Ints, Statements, instants

NOTICE = 7  # days from the origin to the period's end
OTHER_SCALE = 200  # figures so many times apart are in different units, as the store also takes them to be
DAY = 86_400_000_000


def reach(statements: Statements) -> int:
    """How many periods old a company's last figure may be. Beyond that it is taken to have stopped reporting."""
    return max(1, statements.per_year * 3 // 4, min(2, statements.per_year))


def _end_of_day(day: Ints, zone: str) -> Ints:
    midnight = pd.DatetimeIndex((day + 1).astype("datetime64[D]"))
    return instants(midnight.tz_localize(zone, np.zeros(len(day), bool), "shift_forward")) - 1


def _month(day: Floats | Ints) -> Ints:
    return day.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def _foreseen(statements: Statements, code: Ints, last: Ints, steps: Ints, at: Ints) -> Ints:
    """The end of the period `steps` after the `last` one known.

    Where the last three ends closed a month, so will this. Otherwise the company counts weeks, and the same stretch
    of the last three years tells how many: the shorter of the middle two, as a 53rd week is the exception.
    """
    own, year = statements.own, statements.per_year

    def end(slot: Ints) -> Floats:
        row = own.first(code, slot)
        return np.where(own.known_at[row] <= at, own.ends[row], np.nan)

    recent = np.array([end(last - back) for back in range(3)])
    filled = np.where(np.isnan(recent), recent[0], recent)
    by_month = (_month(filled + 1) != _month(filled)).all(0)
    next_month = (_month(recent[0]) + steps * statements.months + 1).astype("datetime64[M]")
    spans = np.array([end(last - back * year + steps) - end(last - back * year) for back in (1, 2, 3)])
    in_weeks = (spans % 7 == 0) & (np.abs(spans - steps * statements.length) < SAME_PERIOD)
    ordered = np.sort(np.where(in_weeks, spans, np.nan), 0)
    usual = ordered[(in_weeks.sum(0) - 1).clip(0) // 2, np.arange(len(code))]
    weeks = np.where(np.isnan(usual), steps * (364 // year), usual)
    return np.where(by_month, next_month.astype("datetime64[D]").astype(np.int64) - 1, recent[0] + weeks).astype(
        np.int64
    )


def questions(statements: Statements, ahead: int, zone: str, until: datetime, *, early: bool = False) -> pd.DataFrame:
    """Cases, oldest first: `code`, the `slot` asked about and its `end`, the origin `at`, and the `last` slot known.

    With `early`, a company whose next origin is still to come, and that awaits no figure, is asked at `until`.
    """
    own, most, limit = statements.own, reach(statements), instants([until])[0]
    held = own.rows[["code", "slot"]].drop_duplicates()
    following = pd.concat([held.assign(slot=held["slot"] + step) for step in range(1, most + 1)]).drop_duplicates()
    code, slot = following["code"].to_numpy(), following["slot"].to_numpy()
    # The end is foreseen in mid-period, since the origin cannot depend on what is known only by the origin.
    midway = statements.first_ends[code] + (slot - 0.5) * statements.length - NOTICE
    foreseen_at = np.minimum(midway.astype(np.int64) * DAY, limit)
    last, found = own.latest(code, slot - 1, foreseen_at, most + 1)
    code, slot, last, foreseen_at = (values[found] for values in (code, slot, last, foreseen_at))
    ending, end = (_foreseen(statements, code, last, slot - last + more, foreseen_at) for more in (0, ahead))
    due = np.maximum(_end_of_day(ending - NOTICE, zone), foreseen_at)
    at = np.minimum(due, limit)
    last, found = own.latest(code, slot, at, most + 1)
    year_ago = slot + ahead - statements.per_year
    is_asked = found & (last < slot) & ((year_ago > last) | (own.row(code, year_ago, at) >= 0))
    is_asked &= (due <= limit) | (early & (last == slot - 1))
    rows = pd.DataFrame({"code": code, "slot": slot + ahead, "end": end, "at": at, "last": last})
    return rows[is_asked].sort_values(["at", "code", "slot"], ignore_index=True)


def answers(statements: Statements, asked: pd.DataFrame) -> pd.DataFrame:
    """Each period's `figure` as first published, the `year_ago` one as it then stood, and when both were `known_at`.

    Where the fiscal calendar, the currency or the scale changed, the two do not compare and there is no figure.
    """
    own, code, slot = statements.own, asked["code"].to_numpy(), asked["slot"].to_numpy()
    row, before = own.first(code, slot), slot - statements.per_year
    at = np.maximum(own.known_at[row], own.known_at[own.first(code, before)])
    earlier = own.row(code, before, at)
    compares = (np.abs(own.ends[row] - asked["end"].to_numpy()) <= SAME_PERIOD) & (
        np.abs(own.ends[row] - own.ends[earlier] - 12 * MONTH) <= SAME_PERIOD
    )
    currency = np.append(pd.factorize(own.rows["currency"])[0], -1)
    compares &= (currency[row] == currency[earlier]) | (np.minimum(currency[row], currency[earlier]) < 0)
    least, most = np.sort(np.abs([own.values[row], own.values[earlier]]), 0)
    compares &= (least == 0) | (most <= OTHER_SCALE * least)
    found = {"figure": own.values[row], "year_ago": own.values[earlier]}
    known_at = pd.to_datetime(np.where(compares, at, 0), unit="us", utc=True)
    return pd.DataFrame(found).assign(known_at=known_at).where(pd.Series(compares), axis=0)
