"""The demo's sites on loopback, each on a port of its own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from untemplate.demo.sites import DemoSite
from untemplate.schemas.errors import InputError

LOOPBACK = "127.0.0.1"
STOP_POLL_SECONDS = 0.02


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # the default of 5 drops a crawler's burst of connections


def _handler(site: DemoSite) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            if (body := site.pages.get(self.path.removeprefix("/") or "index.html")) is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "application/json" if self.path.startswith("/api/") else "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Requests would scroll the demo's own output away."""

    return Handler


@contextmanager
def serving(sites: Sequence[DemoSite], ports: Mapping[str, int] | None = None) -> Iterator[dict[str, str]]:
    """Yields each site's address, ending in a slash. A site without a port takes any free one."""
    addresses = {}
    with ExitStack() as stack:
        for site in sites:
            port = (ports or {}).get(site.name, 0)
            try:
                server = stack.enter_context(_Server((LOOPBACK, port), _handler(site)))
            except OSError as error:
                raise InputError(
                    f"The demo cannot serve {site.name} on port {port}: {error.strerror}. "
                    "Stop `untemplate demo --serve` if it is running, or name a new folder."
                ) from None
            Thread(target=server.serve_forever, args=[STOP_POLL_SECONDS], daemon=True).start()
            stack.callback(server.shutdown)
            addresses[site.name] = f"http://{LOOPBACK}:{server.server_port}/"
        yield addresses
