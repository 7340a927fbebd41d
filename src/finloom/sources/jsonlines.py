"""JSON Lines, and JSON files that hold one object or a list of them."""

import json
from collections.abc import Iterator
from typing import Any

from finloom.schema.errors import InputError
from finloom.schema.inputs import Problem
from finloom.sources.files import LARGEST_IN_MEMORY, File
from finloom.sources.options import SourceOptions
from finloom.sources.rows import Row


def _row(file: File, number: int, value: Any) -> Row | Problem:
    return Row(number, value) if isinstance(value, dict) else Problem(file.place, number, "it is not a JSON object.")


def read_rows(file: File, options: SourceOptions) -> Iterator[Row | Problem]:
    head = file.head(options.encoding).lstrip()
    text = file.text(options.encoding)
    if head.startswith("[") or head.partition("\n")[0].strip() == "{":
        try:
            value = json.loads(text.read(LARGEST_IN_MEMORY), strict=False)
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not valid JSON ({error}).") from None
        for number, item in enumerate(value if isinstance(value, list) else [value], 1):
            yield _row(file, number, item)
        return
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(text, 1):
        try:
            if not line.isspace():
                yield _row(file, number, decode(line))
        except (ValueError, RecursionError) as error:
            yield Problem(file.place, number, f"it is not valid JSON ({getattr(error, 'msg', error)}).")
