"""JSON Lines, and JSON files that hold a list of objects, one object, or a table as pandas and vendors wrap it."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem
from finloom.sources.files import File
from finloom.sources.kinds import DAY, TICKER, recognise
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row
from finloom.sources.tables import edgar

DECODE = json.JSONDecoder(strict=False).decode


def _row(file: File, number: int, value: Any) -> Row | Problem:
    return Row(number, value) if isinstance(value, dict) else Problem(file.place, number, "it is not a JSON object.")


def _unfold(value: dict[str, Any], options: SourceOptions) -> Iterable[Any]:
    """The rows of a file that is one object."""
    if "cik" in value and ("facts" in value or "filings" in value):
        return edgar.rows(value)
    if {"fields", "data"} <= value.keys():  # the SEC's list of tickers with exchanges
        return (dict(zip(value["fields"], row, strict=True)) for row in value["data"])
    if {"columns", "data"} <= value.keys():  # pandas: split
        index = value.get("index") or [None] * len(value["data"])
        return (
            {"": at, **dict(zip(value["columns"], row, strict=True))}
            for at, row in zip(index, value["data"], strict=True)
        )
    inner = list(value.values())
    if inner and all(isinstance(item, dict) for item in inner):
        if all(key.isdigit() or DAY.match(key) for key in value):  # pandas: index; the SEC's list of tickers
            return ({"": key, **item} for key, item in value.items())
        return ({"": key, **{name: cells.get(key) for name, cells in value.items()}} for key in inner[0])
    if inner and all(isinstance(item, list) and not any(isinstance(cell, dict) for cell in item) for item in inner):
        if recognise(tuple(value), options.columns, options.kind):
            return (dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True))
        if all(isinstance(cell, str) and TICKER.fullmatch(cell) for item in inner for cell in item):
            return ({"ticker": ticker, "industry": group} for group, item in value.items() for ticker in item)
    tables = [item for item in inner if item and isinstance(item, list) and isinstance(item[0], dict)]
    if tables and recognise(tuple(value), options.columns, options.kind) in (None, "companies"):
        shared = {name: item for name, item in value.items() if name.casefold() in ("ticker", "symbol")}
        return (shared | row if isinstance(row, dict) else row for row in chain(*tables))
    return [value]


def _whole(file: File, value: Any, options: SourceOptions) -> Iterator[Row | Problem]:
    try:
        rows = _unfold(value, options) if isinstance(value, dict) else value if isinstance(value, list) else [value]
        for number, row in enumerate(rows, 1):
            yield _row(file, number, row)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"an entry has no {error}" if isinstance(error, KeyError) else "its parts do not fit together"
        raise InputError(f"its JSON is not laid out as its first keys suggest: {cause}.") from None


def read_rows(file: File, options: SourceOptions) -> Iterator[Row | Problem]:
    head = file.head(options.encoding).lstrip()
    first, _, rest = head.partition("\n")
    if head.startswith("[") or first.strip() == "{" or (file.suffix == ".json" and not rest.strip()):
        content = file.content()
        try:
            value = DECODE(content.decode(options.encoding or json.detect_encoding(content), "surrogateescape"))
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not valid JSON ({error}).") from None
        yield from _whole(file, value, options)
        return
    for number, line in enumerate(file.text(options.encoding), 1):
        try:
            if not line.isspace():
                yield _row(file, number, DECODE(line))
        except (ValueError, RecursionError) as error:
            yield Problem(file.place, number, f"it is not valid JSON ({getattr(error, 'msg', error)}).")
