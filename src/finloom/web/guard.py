"""Keep other sites and other machines out. A page on any site can send requests to 127.0.0.1 through its visitor."""

import re
from hashlib import sha256
from hmac import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOCAL_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
COOKIE = "finloom"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def _refusal(status: int, why: str) -> Response:
    return JSONResponse({"detail": why}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


class Guard:
    """Without a token, only this machine's own names are served, which defeats DNS rebinding. With one, any is."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._secret = app, token and _digest(token)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """What to send instead of serving the request."""
        headers, host = request.headers, request.headers.get("host", "")
        if not self._secret and not LOCAL_HOST.fullmatch(host):
            return _refusal(403, "This server answers only at localhost. To use another name, start it with a token.")
        is_link = headers.get("sec-fetch-dest") == "document" and request.scope.get("method") == "GET"
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
        if is_foreign or headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}"):
            return _refusal(403, "Requests from other sites are refused.")
        return self._check_token(request, self._secret) if self._secret else None

    def _check_token(self, request: HTTPConnection, secret: str) -> Response | None:
        if request.scope.get("method") == "GET" and compare_digest(
            _digest(request.query_params.get("token", "")), secret
        ):
            # The token leaves the address, which people share.
            query = request.url.remove_query_params("token").query
            response = RedirectResponse("/" + request.url.path.lstrip("/\\") + f"?{query}" * bool(query), 303)
            response.set_cookie(COOKIE, secret, httponly=True, samesite="lax")
            return response
        bearer = _digest(re.sub(r"(?i)^bearer +", "", request.headers.get("authorization", "")))
        if compare_digest(bearer, secret) or compare_digest(_digest(request.cookies.get(COOKIE, "")), _digest(secret)):
            return None
        return _refusal(401, "Send the header `Authorization: Bearer TOKEN`, or open /?token=TOKEN in a browser.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (answer or self._app)(scope, receive, send_guarded)
