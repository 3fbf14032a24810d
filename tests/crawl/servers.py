"""Real HTTP servers on loopback, and a few ways to drive the crawler against them."""

import hashlib
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from untemplate.schemas.project import Site
from untemplate.tasks.fetch.crawl import crawl


@dataclass
class Reply:
    body: bytes | str = b""
    code: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    method: str
    path: str
    headers: object
    body: str
    at: float
    handler: object
    code: int = 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError, ValueError):  # the crawler hangs up on trickles and floods
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        asked = Asked(self.command, self.path, self.headers, body, time.monotonic(), self)
        self.server.log.append(asked)
        routes = self.server.routes
        reply = routes.get(self.path, routes.get(self.path.partition("?")[0], routes.get("*", Reply(code=404))))
        if isinstance(reply, list):  # one reply after another; the last one stays
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if callable(reply) and (reply := reply(asked)) is None:  # it wrote to the socket itself
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"content-type": "text/html; charset=utf-8"} | reply.headers
        asked.code = reply.code
        if self.server.etags and reply.code == 200:
            headers["etag"] = f'"{hashlib.md5(content).hexdigest()}"'
            if self.headers.get("if-none-match") == headers["etag"]:
                asked.code, content = 304, b""
        self.send_response(asked.code)
        for name, value in (headers | {"content-length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, routes, etags=False):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.etags, self.log, self.connections = routes, etags, [], 0
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def stop(self):
        self.shutdown()
        self.server_close()

    @property
    def paths(self):
        return [asked.path for asked in self.log if asked.path != "/robots.txt"]


def page(text, *links, head=""):
    anchors = "".join(f'<li><a href="{link}">link</a></li>' for link in links)
    return f"<html><head>{head}</head><body><p>{text}</p><ul>{anchors}</ul></body></html>"


def redirect(to, code=302, **headers):
    return Reply(code=code, headers={"location": to} | headers)


def run(server, workspace, start="/", **given):
    """Crawls, and returns the result and its pages by path. Keys of the site and arguments of crawl may be mixed."""
    keys = {name: given.pop(name) for name in list(given) if name in Site.model_fields}
    site = Site(**{"name": "site", "source": (server.url,), "rate": float("inf")} | keys)
    crawled = crawl(site, workspace, starts=[server.url + start] if start else [], **given)
    return crawled, {fetched.page.removeprefix(server.url): fetched for fetched in crawled.pages()}


def having(pages, status):
    return {path for path, fetched in pages.items() if fetched.status == status}
