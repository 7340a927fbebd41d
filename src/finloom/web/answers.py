"""The forms of the API's answers."""

from collections.abc import Callable
from itertools import product
from typing import Any

from fastapi import Response
from pandas import DataFrame

from finloom.api.notes import collected
from finloom.api.plain import Row, as_json, rows_of
from finloom.schema.errors import NotFound

FOR_TABLES = ("details", "exact")  # how the command line prints a forecast


def answer(content: Any, status: int = 200) -> Response:
    return Response(as_json(content).encode(errors="backslashreplace"), status, media_type="application/json")


def paged(ask: Callable[[], DataFrame], limit: int, offset: int) -> dict[str, Any]:
    """A frame with a `total` is a page already."""
    with collected() as notes:
        frame = ask()
    extra = {str(name): value for name, value in frame.attrs.items() if name not in FOR_TABLES}
    if "unknown" in extra:
        raise NotFound(extra["unknown"])
    if "total" not in extra:
        extra["total"], frame = len(frame), frame.iloc[offset : offset + limit]
    notes += extra.pop("notes", [])
    return {**extra, "limit": limit, "offset": offset, "notes": notes, "rows": list(rows_of(frame))}


def page(ask: Callable[[], DataFrame], limit: int, offset: int) -> Response:
    return answer(paged(ask, limit, offset))


def nodes_of(edges: list[Row]) -> list[Row]:
    """Each end once, under its name in the first edge that has it."""
    nodes: dict[str, Row] = {}
    for edge, end in product(edges, ("subject", "object")):
        node = {"name": edge[end], "type": edge[f"{end}_type"], "ticker": edge[f"{end}_ticker"]}
        nodes.setdefault(edge[f"{end}_id"], {"entity": edge[f"{end}_id"], **node})
    return list(nodes.values())
