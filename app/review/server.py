"""The review server. It answers only its own page, on loopback, and only to whoever has its token."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from untemplate.review.desk import Desk
from untemplate.review.preview import Previews
from untemplate.review.routes import preview_routes, queue_routes, table_routes, teaching_routes
from untemplate.schemas.errors import InputError

LOOPBACK = "127.0.0.1"
# A sheet of every item of a large project is a few megabytes.
MAX_BODY_BYTES = 20_000_000

_NO_TOKEN = "Open the link that `untemplate review` printed. Each start has a new token in it."
_OWN_HOSTS = (LOOPBACK, "localhost")
_OWN_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": _OWN_POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _error(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)


def _cookie_name(request: Request) -> str:
    """A browser keeps one set of cookies for all ports, and two reviews may be open at once."""
    return f"untemplate-review-{request.headers['host'].partition(':')[2]}"


def _has_token(request: Request, token: str) -> bool:
    offers = (
        request.query_params.get("token", ""),
        request.cookies.get(_cookie_name(request), ""),
        request.headers.get("authorization", "").rpartition(" ")[2],
    )
    return any(secrets.compare_digest(offer.encode(), token.encode()) for offer in offers)


def _refusal(request: Request, token: str) -> Response | None:
    host = request.headers.get("host", "")
    name, _, port = host.partition(":")
    if name not in _OWN_HOSTS or not (port or "0").isdecimal():  # any port, for a tunnel
        return _error(403, f"This server answers only as {' or '.join(_OWN_HOSTS)}.")
    foreign = request.headers.get("origin", f"http://{host}") != f"http://{host}"
    foreign |= request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if foreign and (request.method, request.url.path) != ("GET", "/"):
        return _error(403, "Requests from other pages are refused.")
    if not _has_token(request, token):
        return PlainTextResponse(_NO_TOKEN, 403) if request.url.path == "/" else _error(403, _NO_TOKEN)
    length = request.headers.get("content-length", "")
    if request.method == "POST" and not (length.isdecimal() and int(length) <= MAX_BODY_BYTES):
        return _error(413, f"A request must state its length, of at most {MAX_BODY_BYTES // 1_000_000} MB.")
    return None


def create_app(desk: Desk, token: str) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request, token)
        if response is None:
            response = await answer(request)
            if "token" in request.query_params:
                response.set_cookie(_cookie_name(request), token, httponly=True, samesite="lax")
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    app.add_exception_handler(InputError, lambda _, error: _error(400, str(error)))
    app.add_exception_handler(OSError, lambda _, error: _error(507, f"The workspace cannot be used: {error}"))

    for routes in (queue_routes(desk), table_routes(desk), teaching_routes(desk), preview_routes(Previews(desk))):
        app.include_router(routes)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True, follow_symlink=True))
    return app


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Give another --port, or none.") from None
    # asyncio sets this only on sockets that name their protocol. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(desk: Desk, listener: socket.socket) -> tuple[uvicorn.Server, str]:
    """A server with a new token, and the link that opens its page."""
    token = secrets.token_hex()
    server = uvicorn.Server(uvicorn.Config(create_app(desk, token), log_level="warning", proxy_headers=False))
    return server, f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
