"""Earnings dates, with their time of day, results and estimates."""

import re
from collections.abc import Iterator
from datetime import time, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.inputs import Stamp, Table
from finloom.sources.columns import WORDS, squeeze
from finloom.sources.tables.sheet import Sheet

RELEASE_TIMES = {spelling: name for name, spellings in WORDS["release_times"].items() for spelling in spellings}
CLOCK = re.compile(r"\d\d?(:\d\d|\s?[ap]\.?m).*", re.IGNORECASE)


def _release_time(words: str) -> str | None:
    name: str | None = RELEASE_TIMES.get(squeeze(words))
    if not name and not CLOCK.fullmatch(words):
        raise InputError(f"{words[:40]!r} is not pre, post or a time of day.")
    return None if name == "unknown" else name


def _clocks(sheet: Sheet, days: pa.Array) -> pa.Array:
    """The time of each release on the market's clock, where its row gives one. Midnight is none."""

    def clock(stamp: Stamp) -> time | None:
        at = sheet.local(stamp).time()
        return None if time.min in (at, stamp.at.time()) else at

    hours = sheet.convert("release_time", lambda words: words if CLOCK.fullmatch(words) else None, pa.string())
    sheet.add("its time", pc.binary_join_element_wise(days.cast(pa.string()), hours, " "))
    return pc.coalesce(*(sheet.times(column, clock, pa.time64("us")) for column in ("its time", "date")))


def read_earnings(sheet: Sheet) -> Iterator[Table]:
    days = sheet.days("date")
    is_bare = sheet.columns.keys() - {"ticker"} == {"date", "eps"} and not sheet.options.kind
    if is_bare and len(days) > 1 and all((day + timedelta(1)).day == 1 for day in days.drop_null().to_pylist()):
        raise InputError("its dates all end a month, like periods. Pass --kind fundamentals, or --kind earnings.")
    columns = {
        "ticker": sheet.tickers(),
        "date": days,
        "release_time": sheet.convert("release_time", _release_time, pa.string()),
        "clock": _clocks(sheet, days),
        **sheet.stated("announced_at"),
        **sheet.numbers(["eps", "eps_estimate"]),
    }
    sheet.require(columns, "ticker", "date")
    yield sheet.table("earnings", sheet.finish(columns))
