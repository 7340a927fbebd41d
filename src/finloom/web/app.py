"""The application: routes, errors and the guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any
from urllib.parse import urlencode

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from finloom.schema.errors import FinloomError, NotFound, StoreError
from finloom.web import corrections, routes
from finloom.web.answers import answer
from finloom.web.explorer import Explorer
from finloom.web.guard import Guard
from finloom.web.jobs import Pending
from finloom.web.page import mount
from finloom.web.parameters import refuse_unknown
from finloom.web.reference import reference

LARGEST_BODY = 2_000_000  # bytes: room for the longest paste, however it is escaped
DESCRIPTION = (
    "What the store knew at any date. A list has `rows`, their `total`, `limit`, `offset`, and `notes` that say, for "
    "example, how many rows are known only later. An error has `detail`. Status 202 means: ask again."
)


def _without_blanks(app: ASGIApp) -> ASGIApp:
    """A form sends its empty fields too, which mean nothing was chosen."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith("/api/"):
            given = [pair for pair in Request(scope).query_params.multi_items() if pair[1]]
            scope = {**scope, "query_string": urlencode(given).encode()}
        await app(scope, receive, send)

    return serve


def _limiting_size(app: ASGIApp) -> ASGIApp:
    """Starlette refuses a large body in plain text, whatever the handlers of errors say."""
    limited = RequestBodyLimitMiddleware(app, LARGEST_BODY)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = False

        async def send_explained(message: Message) -> None:
            nonlocal is_refused
            if message["type"] == "http.response.start" and message["status"] == 413:
                is_refused = True
                await answer({"detail": f"The body is over {LARGEST_BODY:,} bytes."}, 413)(scope, receive, send)
            elif not is_refused:
                await send(message)

        await limited(scope, receive, send_explained)

    return serve


def _invalid(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid" or fault["loc"] == ("body",):
        return "The body must be a JSON object, sent with the header `Content-Type: application/json`."
    return f"{fault['loc'][-1]}: {fault['msg']}."


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, Pending):
        response = answer({"detail": "The answer is being worked out. Ask again."}, 202)
        response.headers["Retry-After"] = "1"
        return response
    if isinstance(error, RequestValidationError):
        return answer({"detail": " ".join(map(_invalid, error.errors()))}, 422)
    status = 404 if isinstance(error, NotFound) else 503 if isinstance(error, StoreError) else 400
    return answer({"detail": str(error)}, status)


def create_app(explorer: Explorer, token: str | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        explorer.close()

    app = FastAPI(
        title="Finloom",
        version=version("finloom"),
        description=DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from the network
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys([FinloomError, Pending, RequestValidationError], _explain),
    )
    app.state.explorer = explorer
    refusals: dict[int | str, dict[str, Any]] = {"4XX": {"description": "`detail` says what is wrong."}}
    for router in (routes.router, corrections.router):
        app.include_router(router, dependencies=[Depends(refuse_unknown)], responses=refusals)
    app.get("/docs", include_in_schema=False)(lambda: reference(app.openapi()))
    mount(app, explorer)
    app.add_middleware(_without_blanks)
    app.add_middleware(_limiting_size)
    app.add_middleware(Guard, token=token)
    return app
