"""Daily bars: a long table, a column for each ticker, or one file a ticker."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem, Table
from finloom.schema.names import ticker_key
from finloom.sources.columns import WORDS
from finloom.sources.tables.macro import series_table
from finloom.sources.tables.sheet import Sheet, ticker_in_name

Indices = NDArray[np.intp]

NUMBERS = ["open", "high", "low", "close", "adj_close", "volume"]
VIX = ("VIX", "^VIX")
MAIN_SERIES = ["EQ", "BE", "BZ"]  # NSE lists block deals and bonds under the share's symbol


def _positive(values: pa.Array) -> pa.Array:
    """Vendors write zero for a price that they lack."""
    is_zero = pc.equal(values, 0)
    return pc.if_else(is_zero, None, values) if pc.any(is_zero).as_py() else values


def _wide(sheet: Sheet) -> pa.Table:
    names, days = [name for name in sheet.header if name.strip() and name != sheet.columns["date"]], sheet.days("date")
    if not sheet.options.kind:
        if other := re.search(WORDS["not_closes"], sheet.file.stem.casefold()):
            raise InputError(
                f"it has a column for each ticker, but is named {other[0]!r}. If they are closes, pass --kind prices."
            )
        steps = np.diff(np.unique(days.drop_null().cast(pa.int32())))
        if len(steps) and steps.min() > 20:
            raise InputError("its rows are months apart, so they are not daily prices. For series, pass --kind macro.")
    sheet.columns = {"date": sheet.columns["date"]}
    closes = sheet.numbers(names)
    sheet.require({"date": days}, "date")
    for name, values in closes.items():
        if pc.any(is_negative := pc.less(values, 0)).as_py():
            sheet.problems.append(
                Problem(sheet.file.place, None, f"{name} has values below zero, which are no prices.")
            )
            closes[name] = pc.if_else(is_negative, None, values)
    sheet.notes.append("a column of closes for each ticker")
    shared = {"date": days, "row": pa.array(np.arange(len(sheet)))}
    return pa.concat_tables(
        sheet.finish({"ticker": pa.repeat(ticker_key(name), len(sheet)), "close": _positive(values), **shared})
        for name, values in closes.items()
    )


def _long(sheet: Sheet) -> pa.Table:
    present = [name for name in (*NUMBERS, "dividend", "ratio") if name in sheet.columns]
    bars = {"ticker": sheet.tickers(), "date": sheet.days("date"), **sheet.numbers(present)}
    bars |= {name: _positive(bars[name]) for name in ("open", "high", "low") if name in bars}
    if "adj_close" in bars and ("close" not in bars or bars["close"].null_count):
        bars["close"] = pc.coalesce(bars.get("close", bars["adj_close"]), bars["adj_close"])
    sheet.require(bars, "date", "ticker")
    if "open" in bars:  # Yahoo writes a row of nulls for a day with no trading
        sheet.reject(pc.and_(pc.is_null(bars["close"]), pc.is_valid(bars["open"])), "it has no close.")
    for name in bars.keys() & {"close", "adj_close"}:
        sheet.reject(pc.less_equal(bars[name], 0), "its close is not above zero.")
    if "series" in sheet.columns and pc.any(is_main := pc.is_in(sheet.words("series"), pa.array(MAIN_SERIES))).as_py():
        bars["close"] = pc.if_else(is_main, bars["close"], None)
    return sheet.finish(bars | {"row": pa.array(np.arange(len(sheet)))})


def _in_order(sheet: Sheet, bars: pa.Table) -> tuple[Indices, Indices]:
    """The index of one bar for each ticker and day, in that order, and a number for each one's ticker."""
    codes = bars["ticker"].dictionary_encode().combine_chunks().indices.to_numpy()
    keys = (codes.astype(np.int64) << 32) + bars["date"].cast(pa.int32()).to_numpy()
    order = np.argsort(keys)
    keys = keys[order]
    is_repeat = np.diff(keys, prepend=keys[0] - 1) == 0
    if is_repeat.any():
        clashes = np.isin(keys, keys[is_repeat & (np.diff(bars["close"].to_numpy()[order], prepend=0) != 0)])
        cause = "the file has another close for this ticker and day. Only daily bars are read."
        sheet.reject(pa.array(np.isin(np.arange(len(sheet)), bars["row"].to_numpy()[order[clashes]])), cause)
        order = order[~is_repeat & ~clashes]
    return order, codes[order]


def _renames(sheet: Sheet, bars: pa.Table) -> list[dict[str, object]]:
    """In a file named after its last symbol, symbols that follow one another are one security's, as in NSE's files."""
    spans = bars.group_by("ticker").aggregate([("date", "min"), ("date", "max")]).sort_by("date_min").to_pylist()
    if spans[-1]["ticker"] != ticker_in_name(sheet.file, sheet.options.market_zone) or any(
        a["date_max"] >= b["date_min"] for a, b in pairwise(spans)
    ):
        return []
    return [{"old_ticker": a["ticker"], "new_ticker": b["ticker"], "date": b["date_min"]} for a, b in pairwise(spans)]


def read_prices(sheet: Sheet) -> Iterator[Table]:
    """Each bar carries the one before it in its file: vendors adjust old prices, so only those two compare."""
    is_long = sheet.columns.keys() & {"close", "adj_close"}
    bars = _long(sheet) if is_long else _wide(sheet)
    if bars["close"].null_count:
        bars = bars.filter(bars["close"].is_valid())
    if pc.any(is_vix := pc.is_in(bars["ticker"], pa.array(VIX))).as_py():
        vix, bars = bars.filter(is_vix), bars.filter(pc.invert(is_vix))
        yield sheet.table("series", series_table("VIX", vix["date"], vix["close"]))
    if not len(bars):
        return
    order, codes = _in_order(sheet, bars)
    if len(order) < len(bars):
        bars, order = bars.take(order), np.arange(len(order))
    if len(bars) and 0 < codes[-1] < 10 and (renames := _renames(sheet, bars)):
        yield Table("renames", pa.Table.from_pylist(renames))
        order, codes = np.argsort(bars["date"].to_numpy()), np.zeros_like(codes)
    for name, nothing in (("dividend", 0), ("ratio", 1)):
        if name in sheet.columns and len(actions := bars.filter((pc.field(name) > 0) & (pc.field(name) != nothing))):
            yield Table("actions", actions.select(["ticker", "date", name]))
    before = np.full(len(bars), -1)
    before[order[1:]] = np.where(np.diff(codes) == 0, order[:-1], -1)
    earlier = pa.array(before, mask=before < 0)
    columns = {name: bars[name] for name in ("ticker", "date", *NUMBERS) if name in bars.column_names}
    priors = {
        f"prior_{name}": columns[name].take(earlier) for name in ("date", "close", "adj_close") if name in columns
    }
    yield sheet.table("prices", pa.table(columns | priors))
