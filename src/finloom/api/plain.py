"""Answers as plain data, for `--format json` and the JSON API alike."""

import json
import math
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

Row = dict[str, Any]


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z") if value == value else None
    return value if value is None or isinstance(value, str | int) else str(value)


def rows_of(frame: "DataFrame") -> Iterator[Row]:
    names = [str(name) for name in frame.columns]
    columns = [column.tolist() for _, column in frame.items()]
    return (dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True))


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(plain(value), ensure_ascii=False, indent=indent)
