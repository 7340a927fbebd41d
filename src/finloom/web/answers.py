"""The forms of the API's answers."""

from collections.abc import Callable
from typing import Any

from fastapi import Response
from pandas import DataFrame

from finloom.api.plain import as_json, rows_of
from finloom.api.view import View
from finloom.web.notes import collected


def answer(content: Any, status: int = 200) -> Response:
    return Response(as_json(content).encode(errors="backslashreplace"), status, media_type="application/json")


def page(
    ask: Callable[[], DataFrame], limit: int, offset: int, about: tuple[View, str | None] | None = None
) -> Response:
    """A frame with a `total` is a page already. An empty one is a 404 if it is `about` what the store never names."""
    with collected() as notes:
        frame = ask()
    extra = dict(frame.attrs)
    if "total" not in extra:
        extra["total"], frame = len(frame), frame.iloc[offset : offset + limit]
    if not extra["total"] and about and about[1] is not None:
        about[0].whole().entity(about[1])
    notes += extra.pop("notes", [])
    return answer({**extra, "limit": limit, "offset": offset, "notes": notes, "rows": list(rows_of(frame))})
