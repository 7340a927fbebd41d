"""Earnings dates, with their time of day, results and estimates."""

from collections.abc import Iterator
from datetime import time

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from finloom.schema.errors import InputError
from finloom.schema.inputs import Stamp, Table
from finloom.sources.columns import WORDS, squeeze
from finloom.sources.tables.sheet import Sheet

RELEASE_TIMES = {spelling: name for name, spellings in WORDS["release_times"].items() for spelling in spellings}
TIMING = pa.struct({"release_time": pa.string(), "clock": pa.time64("us")})


def _timing(words: str) -> tuple[str | None, time | None]:
    if name := RELEASE_TIMES.get(squeeze(words)):
        return None if name == "unknown" else name, None
    try:
        if ":" in words:
            return None, parser.parse(words, ignoretz=True).time()
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{words[:40]!r} is not pre, post or a time of day.")


def read_earnings(sheet: Sheet) -> Iterator[Table]:
    """`clock` is the time of the release on the market's clock, where the file gives one."""

    def clock(stamp: Stamp) -> time | None:
        return None if stamp.at.time() == time.min else sheet.local(stamp).time()

    release_time, given_clock = sheet.convert("release_time", _timing, TIMING).flatten()
    columns = {
        "ticker": sheet.tickers(),
        "date": sheet.days("date"),
        "release_time": release_time,
        "clock": pc.coalesce(given_clock, sheet.times("date", clock, pa.time64("us"))),
        **sheet.stated("announced_at"),
        **sheet.numbers(["eps", "eps_estimate"]),
    }
    sheet.require(columns, "ticker", "date")
    yield sheet.table("earnings", sheet.finish(columns))
