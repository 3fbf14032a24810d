"""One host: its pace, and single requests with limits on time and size."""

import asyncio
import ssl
import string
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from urllib.parse import quote

import httpx

from untemplate.engine.crawl.http.compression import ACCEPT_ENCODING, Undecodable, decompress
from untemplate.engine.crawl.http.cookies import Cookies
from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.engine.crawl.http.proxies import proxy_for
from untemplate.engine.crawl.http.replies import is_partial, retry_after
from untemplate.engine.crawl.http.walls import announces_challenge
from untemplate.engine.page.endings import breaks_off
from untemplate.schemas.errors import InputError

ROBOT_NAME = "untemplate"
USER_AGENT = f"{ROBOT_NAME}/{version('untemplate')} (web crawler; obeys robots.txt)"
CONNECTIONS = 4
ATTEMPTS = 5
# A timeout has already cost its whole allowance, so it gets one more try only.
ATTEMPTS_AFTER_TIMEOUT = 2
# A 429 says "later", not "broken", and each one slows the pace further.
ATTEMPTS_WHEN_THROTTLED = 10
FIRST_BACKOFF = 0.5
# A host that asks for a longer pause is left for the next run.
LONGEST_PAUSE = 300.0
# After a 429 that names no pause, the gap between requests doubles, up to this many times the usual one.
MOST_THROTTLING = 16
# Each good answer takes a tenth off again.
THROTTLING_KEPT = 0.9
# The usual gap is taken to be at least this, for the sake of a host with no rate limit.
LEAST_GAP = 0.005

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_PASSING_FAULTS = frozenset({408, 425, 429, 500, 502, 503, 504, *range(520, 525)})
# Shared by all crawls in the process, since two sites of a project may be on one host.
_next_turn: dict[str, float] = {}
_turns = threading.Lock()


class Unanswered(Exception):
    """No usable answer. The message is the reason."""


class _Incomplete(Exception):
    """A reply that is only a part of the page. The message is the reason."""


@dataclass(frozen=True)
class HttpAnswer:
    code: int
    headers: httpx.Headers
    body: bytes
    oversized: bool  # so the body is only its start
    set_cookies: tuple[str, ...] = field(repr=False)

    @property
    def is_passing_fault(self) -> bool:
        """A bot check may come with the same status, but asking again does not get past it."""
        return self.code in _PASSING_FAULTS and not announces_challenge(self.headers)

    @property
    def location(self) -> str | None:
        """Of a redirect. Its bytes are in no known encoding, so they are escaped as they are."""
        found = _raw_headers(self.headers, b"location") if self.code in _REDIRECTS else []
        return quote(found[0], safe=string.punctuation + " ", encoding="latin-1") if found else None


@dataclass
class Host:
    name: str
    gap: float
    timeout: float
    headers: Mapping[str, str] = field(repr=False)  # the user's
    cookies: Cookies
    given_up: str | None = None
    _transport: httpx.AsyncHTTPTransport | None = None
    _throttled_gap: float = 0.0
    _connections: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(CONNECTIONS))
    _queue: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def ask(self, request: PageRequest, limit: Callable[[httpx.Response], int]) -> HttpAnswer:
        """Sends a request, again after faults that may pass. `limit` says how much of the body to read."""
        attempt = 1
        while True:
            try:
                answer = await self._ask_once(request, limit)
            except Exception as error:  # httpx lets the errors of TLS, SOCKS and anyio through as they are
                reason, attempts = self._explain(error)
                if attempt >= attempts:
                    raise Unanswered(reason) from None
            else:
                self._adjust_pace(answer)
                attempts = ATTEMPTS_WHEN_THROTTLED if answer.code == 429 else ATTEMPTS
                if not answer.is_passing_fault or attempt >= attempts:
                    return answer
            if not self.given_up:
                await asyncio.sleep(FIRST_BACKOFF * 2 ** min(attempt - 1, ATTEMPTS))
            attempt += 1

    def _explain(self, error: Exception) -> tuple[str, int]:
        """Why there was no answer, and how many attempts that is worth in all."""
        match error:
            case Unanswered():
                return str(error), 1
            case httpx.InvalidURL() | httpx.LocalProtocolError() | UnicodeError() | InputError():
                return f"cannot be requested ({error})", 1
            case TimeoutError():
                return f"no whole answer within {self.timeout:g} s", ATTEMPTS_AFTER_TIMEOUT
            case Undecodable() | _Incomplete():
                return str(error), ATTEMPTS
            case _:
                return f"connection failed ({str(error) or type(error).__name__})", ATTEMPTS

    async def close(self) -> None:
        if self._transport:
            await self._transport.aclose()

    def _adjust_pace(self, answer: HttpAnswer) -> None:
        if answer.is_passing_fault or answer.location:  # a redirect may name a pause too
            self._slow_down(answer)
        if not answer.is_passing_fault:
            self._throttled_gap *= THROTTLING_KEPT

    def _slow_down(self, answer: HttpAnswer) -> None:
        pause = retry_after(answer.headers)
        if pause is not None and pause > LONGEST_PAUSE:
            self.given_up = f"the host asked for a pause of {pause:,.0f} s"
        elif pause is not None:
            self._pause(pause)
        elif answer.code == 429:
            usual = max(self.gap, LEAST_GAP)
            self._throttled_gap = min(2 * max(self._throttled_gap, usual), MOST_THROTTLING * usual)

    def keep_gap(self, seconds: float) -> None:
        self.gap = max(self.gap, seconds)
        self._pause(seconds)

    def _pause(self, seconds: float) -> None:
        with _turns:
            _next_turn[self.name] = max(_next_turn.get(self.name, 0.0), time.monotonic() + seconds)

    async def _wait_for_turn(self) -> None:
        async with self._queue:
            while not self.given_up:
                with _turns:
                    now = time.monotonic()
                    if (wait := _next_turn.get(self.name, 0.0) - now) <= 0:
                        _next_turn[self.name] = now + max(self.gap, self._throttled_gap)
                        return
                await asyncio.sleep(wait)
            raise Unanswered(self.given_up)

    async def _ask_once(self, request: PageRequest, limit: Callable[[httpx.Response], int]) -> HttpAnswer:
        async with self._connections:
            await self._wait_for_turn()
            # No client: it would follow its own rules for cookies, proxies and the Location of a redirect.
            self._transport = self._transport or httpx.AsyncHTTPTransport(_tls(), proxy=proxy_for(request.url))
            sent = httpx.Request(request.method, request.url, content=request.body, headers=self._headers(request))
            # httpx's own timeouts start again with each byte, so they never end a trickle.
            async with asyncio.timeout(self.timeout):
                reply = await self._transport.handle_async_request(sent)
                try:
                    set_cookies = tuple(_raw_headers(reply.headers, b"set-cookie"))
                    if set_cookies:
                        self.cookies.store(request.url, set_cookies)
                    most = limit(reply)
                    body = await _read(request, reply, most)
                finally:
                    await reply.aclose()
            return HttpAnswer(reply.status_code, reply.headers, body[:most], len(body) > most, set_cookies)

    def _headers(self, request: PageRequest) -> list[tuple[bytes, bytes]]:
        accepted = "application/json,text/html;q=0.9" if request.wants_json else "text/html,application/xhtml+xml"
        headers = {"accept": f"{accepted},*/*;q=0.8", **self.headers, **request.headers}
        # The user's words never replace ours, and a header copied from a browser may offer codings that we lack.
        headers["user-agent"] = f"{self.headers.get('user-agent', '')} {USER_AGENT}".strip()
        headers["accept-encoding"] = "identity" if headers.get("accept-encoding") == "identity" else ACCEPT_ENCODING
        if cookies := self.cookies.header(request.url, request.script_cookies):
            headers["cookie"] = cookies
        return [(name.encode(), value.encode("latin-1", "replace")) for name, value in headers.items()]


def _raw_headers(headers: httpx.Headers, name: bytes) -> list[str]:
    """One character for each byte, so that a value goes back to the server as it came."""
    return [value.decode("latin-1") for key, value in headers.raw if key.lower() == name]


async def _read(request: PageRequest, reply: httpx.Response, most: int) -> bytes:
    """The decompressed body, or more than `most` bytes of its start."""
    raw = bytearray()
    async for chunk in reply.aiter_raw():
        raw += chunk
        if len(raw) > most:
            break
    try:
        body = decompress(bytes(raw), coding := reply.headers.get("content-encoding", ""), most)
    except Undecodable:
        if reply.is_success and len(raw) <= most:
            raise
        return bytes(raw)  # its status or its size says enough
    if not reply.is_success or len(body) > most or "range" in request.headers:
        return body
    if is_partial(reply.status_code, reply.headers.get("content-range"), len(raw)):
        raise _Incomplete(f"the reply is only a part of the page (HTTP {reply.status_code})")
    # Where only the end of the connection ends the body, nothing but the markup shows a cut.
    has_known_end = coding or "content-length" in reply.headers or "transfer-encoding" in reply.headers
    if not has_known_end and "html" in reply.headers.get("content-type", "html") and breaks_off(body.decode("latin-1")):
        raise _Incomplete("the reply breaks off before the end of the page")
    return body


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # slow to make, and there is a transport for each host
