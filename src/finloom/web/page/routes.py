"""The page's addresses. Those under /part give pieces that the script puts into a page that is already drawn."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles

from finloom.api.notes import collected
from finloom.api.plain import as_json, rows_of
from finloom.schema.errors import FinloomError, NotEnoughData, NotFound, StoreError
from finloom.store.source import stamp
from finloom.web.explorer import Explorer
from finloom.web.jobs import Jobs, Pending
from finloom.web.page import contents
from finloom.web.page.address import Address
from finloom.web.page.rendering import Renderer
from finloom.web.page.visit import Memory, Visit
from finloom.web.routes import REPORT_POLICY

Content = Callable[[Visit], dict[str, Any]]
PAGES: dict[str, tuple[str, Content]] = {
    "/": ("search", contents.search),
    "/entity": ("company", contents.company),
    "/document": ("document", contents.document),
    "/paths": ("paths", contents.ends),
    "/read": ("read", contents.nothing),
    "/calls": ("calls", contents.calls),
    "/reports": ("reports", contents.reports),
    "/store": ("store", contents.corrections),
    "/part/search": ("parts/suggestions", contents.suggestions),
    "/part/news": ("parts/news", contents.news),
    "/part/forecast": ("parts/forecast", contents.forecast),
    "/part/paths": ("parts/paths", contents.paths),
    "/part/store": ("parts/store", contents.holdings),
    "/{other}": ("error", contents.lost),
}


def _status(error: FinloomError) -> int:
    """Too little data for a forecast is an answer, not a fault."""
    codes = {NotFound: 404, StoreError: 503, NotEnoughData: 200}
    return next((code for kind, code in codes.items() if isinstance(error, kind)), 400)


def _address(request: Request) -> Address:
    return Address(request.url.path, request.query_params.multi_items())


def mount(app: FastAPI, explorer: Explorer) -> None:
    render, memory = Renderer(explorer), Memory(explorer)

    slow_pages = Jobs(kept=16)

    def corrections() -> str:
        return as_json(list(rows_of(memory.ask(None, "corrections"))))

    def answer(request: Request, template: str, content: Content) -> Response:
        address, visit = _address(request), None
        try:
            with collected() as notes:
                visit = Visit(explorer, memory, address)
                return render(template, visit=visit, address=address, notes=notes, **content(visit))
        except Pending:
            return Response(status_code=202, headers={"Retry-After": "1"})
        except FinloomError as error:
            if template.startswith("parts/"):
                return render("parts/error", _status(error), error=error)
            similar = contents.similar(visit) if visit and isinstance(error, NotFound) else []
            plain = None if isinstance(error, NotFound) else Address(address.path, []).but(entity=address.get("entity"))
            address = address if visit else Address(address.path, [])  # a bad date must not spread to the links
            values = {"visit": visit, "address": address, "error": error, "found": similar, "plain": plain}
            return render("error", _status(error), **values)

    def add(path: str, template: str, content: Content) -> None:
        @app.get(path, include_in_schema=False)
        def page(request: Request) -> Response:
            work = partial(answer, request, template, content)
            if path != "/entity":
                return work()
            # This page's many queries take seconds if the replica falls behind, which an ingest may cause at any time.
            try:
                return slow_pages.answer((request.url.query, corrections()), stamp(explorer.store.database), work)
            except Pending:
                return render("waiting", 202, visit=None, address=_address(request))

    for path, (template, content) in PAGES.items():
        add(path, template, content)

    @app.post("/part/read", include_in_schema=False)
    def read(request: Request, text: Annotated[str, Body(embed=True)]) -> Response:
        return answer(request, "parts/reading", lambda visit: contents.reading(visit, text))

    @app.get("/part/call", include_in_schema=False)
    def call(request: Request) -> Response:
        report = contents.call_report(Visit(explorer, memory, _address(request)))
        return HTMLResponse(report, headers={"Content-Security-Policy": REPORT_POLICY})

    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
