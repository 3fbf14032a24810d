"""The review server. It answers only its own page, on loopback."""

import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from untemplate.review.desk import Desk
from untemplate.review.preview import Previews
from untemplate.review.routes import preview_routes, queue_routes, table_routes, teaching_routes
from untemplate.schemas.errors import InputError

LOOPBACK = "127.0.0.1"
# A sheet of every item of a large project is a few megabytes.
MAX_BODY_BYTES = 20_000_000

_OWN_HOSTS = (LOOPBACK, "localhost")
_OWN_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": _OWN_POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _error(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)


def _refusal(request: Request) -> Response | None:
    host = request.headers.get("host", "")
    name, _, port = host.partition(":")
    if name not in _OWN_HOSTS or not (port or "0").isdecimal():  # any port, for a tunnel
        return _error(403, f"This server answers only as {' or '.join(_OWN_HOSTS)}.")
    foreign = request.headers.get("origin", f"http://{host}") != f"http://{host}"
    foreign |= request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if foreign and (request.method, request.url.path) != ("GET", "/"):
        return _error(403, "Requests from other pages are refused.")
    length = request.headers.get("content-length", "")
    if request.method == "POST" and not (length.isdecimal() and int(length) <= MAX_BODY_BYTES):
        return _error(413, f"A request must state its length, of at most {MAX_BODY_BYTES // 1_000_000} MB.")
    return None


def create_app(desk: Desk) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request) or await answer(request)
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
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Give another --port, or none.") from None


def create_server(desk: Desk) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(create_app(desk), log_level="warning", proxy_headers=False))
