"""Dividends and splits. `date` is the ex-date."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from finloom.schema.errors import InputError
from finloom.schema.inputs import Table
from finloom.sources.tables.numbers import LARGEST, read_number
from finloom.sources.tables.sheet import Sheet


def _ratio(words: str) -> float:
    """New shares for each old one, from 4, 4:1, 4/1 or 4-for-1."""
    new, *old = (
        read_number(part, "," in part) for part in re.split(r"[:/]|-?(?:for|to)-?|(?<=\d)-", words, maxsplit=1)
    )
    if old == [0]:
        raise InputError(f"{words!r} is not a ratio.")
    return new / old[0] if old else new


def _actions(sheet: Sheet, name: str, values: pa.Array) -> Table:
    columns = {"ticker": sheet.tickers(), "date": sheet.days("date"), name: values, **sheet.stated("published_at")}
    sheet.require(columns, "ticker", "date")
    sheet.reject(pc.less(values, 0), f"its {name} is below zero.")
    return sheet.table("actions", sheet.finish(columns).filter(pc.field(name) > 0))


def read_dividends(sheet: Sheet) -> Iterator[Table]:
    yield _actions(sheet, "dividend", sheet.numbers(["dividend"])["dividend"])
    if "ratio" in sheet.columns:  # yfinance's table of actions
        yield _actions(sheet, "ratio", sheet.numbers(["ratio"])["ratio"])


def read_splits(sheet: Sheet) -> Iterator[Table]:
    new, old = sheet.numbers(["new_shares", "old_shares"]).values()
    sheet.reject(pc.equal(old, 0), "it splits no shares.")
    ratios = sheet.convert("ratio", _ratio, pa.float64())
    if sheet.columns.get("old_shares", "").casefold() == "tofactor":  # Polygon's ratio is the price's
        ratios = pc.divide(1.0, pc.if_else(pc.equal(ratios, 0), None, ratios))
    ratios = pc.coalesce(pc.divide(new, pc.if_else(pc.equal(old, 0), None, old)), ratios)
    ratios = pc.round(pc.if_else(pc.less(pc.abs(ratios), LARGEST), ratios, None), 10)
    sheet.require({"ratio": ratios}, "ratio")
    yield _actions(sheet, "ratio", pc.if_else(pc.equal(ratios, 1), None, ratios))
