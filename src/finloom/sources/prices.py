"""Daily bars, from a long table or one file a ticker."""

import pyarrow as pa
import pyarrow.compute as pc

from finloom.sources.sheet import Sheet

NUMBERS = ["open", "high", "low", "close", "adj_close", "volume"]


def _previous(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array(
        [pa.nulls(min(1, len(column)), column.type), *column.slice(0, max(len(column) - 1, 0)).chunks]
    )


def read_prices(sheet: Sheet) -> pa.Table:
    """Each bar carries the one before it in its file: vendors adjust old prices, so only those two compare."""
    bars = {"ticker": sheet.tickers(), "date": sheet.days("date"), **sheet.numbers(NUMBERS)}
    bars["close"] = pc.coalesce(bars["close"], bars["adj_close"])
    sheet.reject(pc.is_null(bars["date"]), "it has no date.")
    sheet.reject(pc.is_null(bars["ticker"]), "it has no ticker.")
    # Yahoo writes a row of nulls for a day with no trading.
    sheet.reject(pc.and_(pc.is_null(bars["close"]), pc.is_valid(bars["open"])), "it has no close.")
    for name in ("close", "adj_close"):
        sheet.reject(pc.less_equal(bars[name], 0), f"its {name} is not above zero.")

    days = pa.table(bars).group_by(["ticker", "date"]).aggregate([("close", "min"), ("close", "max")])
    clashes = days.filter(pc.field("close_min") != pc.field("close_max"))
    if len(clashes):
        keys, clashing = (
            pc.binary_join_element_wise(t["ticker"], pc.cast(t["date"], pa.string()), " ") for t in (bars, clashes)
        )
        sheet.reject(
            pc.is_in(keys, clashing), "the file has another close for this ticker and day. Only daily bars are read."
        )

    table = (
        sheet.finish(bars)
        .filter(pc.field("close").is_valid())
        .sort_by([("ticker", "ascending"), ("date", "ascending")])
    )
    follows = pc.and_(
        pc.equal(table["ticker"], _previous(table["ticker"])), pc.greater(table["date"], _previous(table["date"]))
    )
    for name in ("date", "close", "adj_close"):
        table = table.append_column(f"prior_{name}", pc.if_else(follows, _previous(table[name]), None))
    return table
