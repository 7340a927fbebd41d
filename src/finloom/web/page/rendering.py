"""Templates to responses. Every value is escaped, and the browser is told to run and load nothing from elsewhere."""

import math
from datetime import datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from finloom.api.plain import Row
from finloom.graph.picture import TYPE_COLOURS, UNTYPED, shortened
from finloom.web.explorer import Explorer
from finloom.web.page import wording

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; frame-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def edge_of(claim: Row) -> list[str]:
    """The address's `edge` for a claim or a fact."""
    edge = [claim["subject_id"], claim["relation"], claim["object_id"]]
    if claim["object_type"] == "concept":
        edge.append((claim.get("last_seen") or claim["known_at"]).isoformat())
    return edge


class Renderer:
    def __init__(self, explorer: Explorer) -> None:
        zone = ZoneInfo(explorer.store.market.zone)

        def day(instant: datetime) -> str:
            return f"{instant.astimezone(zone):%Y-%m-%d}"

        def moment(instant: datetime) -> str:
            """The end of a day stands for a time that nobody gave."""
            local = instant.astimezone(zone)
            return day(instant) if local.time() == time.max else f"{local:%Y-%m-%d %H:%M %Z}"

        self._templates = Environment(
            loader=PackageLoader("finloom.web.page"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        filters = (
            *(
                wording.amount,
                wording.counted,
                wording.figure,
                wording.name_of,
                wording.pieces,
                wording.weighed,
            ),
            *(wording.around, wording.sentence, wording.web_link, wording.words, day, edge_of, moment, shortened),
        )
        self._templates.filters.update({each.__name__: each for each in filters})
        self._templates.filters.update(commas="{:,}".format, colour=lambda kind: TYPE_COLOURS.get(kind, UNTYPED))
        self._templates.globals.update(e=math.e, store_name=explorer.store.database.path.name)

    def __call__(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        html = self._templates.get_template(f"{template}.html").render(values)
        return HTMLResponse(html, status, {"Content-Security-Policy": POLICY, "Cache-Control": "no-store"})
