"""The review server. It answers only its own page, on loopback."""

import socket
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Literal

import uvicorn
from fastapi import Body, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from untemplate.review.desk import Desk, Json
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Strict
from untemplate.schemas.review import Answer
from untemplate.warehouse.verdicts.sheets import export_sheet, import_sheet

LOOPBACK = "127.0.0.1"
# A sheet of every item of a large project is a few megabytes.
MAX_BODY_BYTES = 20_000_000

_OWN_HOSTS = (LOOPBACK, "localhost")
_OWN_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_SAVED_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; "
    "sandbox allow-same-origin"  # without allow-scripts; the same origin lets the review page scroll the frame
)
_HEADERS = {
    "Content-Security-Policy": _OWN_POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Judgement(Strict):
    item: str
    answer: Answer
    correction: str = ""


class Undo(Strict):
    entry: str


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

    @app.get("/api/run")
    def run() -> Response:
        return JSONResponse(desk.run())

    @app.get("/api/progress")
    def progress() -> Json:
        return desk.progress()

    @app.post("/api/verdicts")
    def judge(judgement: Judgement) -> Json:
        return {"entry": desk.judge(judgement.item, judgement.answer, judgement.correction)} | desk.progress()

    @app.post("/api/undo")
    def undo(request: Undo) -> Json:
        return {"items": desk.undo(request.entry)} | desk.progress()

    @app.get("/api/sheet.{suffix}")
    def download(suffix: Literal["csv", "xlsx"]) -> Response:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"verdicts.{suffix}")
            export_sheet(desk.workspace, desk.published().queues, path)
            headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
            return Response(path.read_bytes(), media_type="application/octet-stream", headers=headers)

    @app.post("/api/sheet.{suffix}")
    def upload(suffix: Literal["csv", "tsv", "xlsx"], content: Annotated[bytes, Body()] = b"") -> Json:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"verdicts.{suffix}")
            path.write_bytes(content)
            try:
                entry, unchanged = import_sheet(desk.workspace, desk.published().queues, path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), "The sheet")) from None
        counts = {"imported": len(entry.verdicts) if entry else 0, "unchanged": unchanged}
        return {"entry": entry and entry.id} | counts | desk.progress()

    @app.get("/saved/{item}")
    def saved(item: str, other: bool = False) -> Response:
        return HTMLResponse(desk.page(item, other), headers={"Content-Security-Policy": _SAVED_PAGE_POLICY})

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True, follow_symlink=True))
    return app


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port} ({error}). Give another --port, or none.") from None


def create_server(desk: Desk) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(create_app(desk), log_level="warning", proxy_headers=False))
