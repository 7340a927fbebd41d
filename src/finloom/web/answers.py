"""The forms of the API's answers."""

from collections.abc import Callable
from typing import Any

from fastapi import Response
from pandas import DataFrame

from finloom.api.plain import as_json, rows_of
from finloom.schema.errors import NotFound
from finloom.web.notes import collected


def answer(content: Any, status: int = 200) -> Response:
    return Response(as_json(content).encode(errors="backslashreplace"), status, media_type="application/json")


def page(ask: Callable[[], DataFrame], limit: int, offset: int) -> Response:
    """A frame with a `total` is a page already."""
    with collected() as notes:
        frame = ask()
    extra = dict(frame.attrs)
    if "unknown" in extra:
        raise NotFound(extra["unknown"])
    if "total" not in extra:
        extra["total"], frame = len(frame), frame.iloc[offset : offset + limit]
    notes += extra.pop("notes", [])
    return answer({**extra, "limit": limit, "offset": offset, "notes": notes, "rows": list(rows_of(frame))})
