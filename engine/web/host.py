"""One host: its pace, and single requests with limits on time and size."""

import asyncio
import ssl
import threading
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version

import httpx

from untemplate.engine.web.exchange import Request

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
# Each good answer takes a tenth off again.
MOST_THROTTLING = 16
# The usual gap is taken to be at least this, for the sake of a host with no rate limit.
LEAST_GAP = 0.005

_PASSING_FAULTS = frozenset({408, 425, 429, 500, 502, 503, 504, *range(520, 525)})
# Shared by all crawls in the process, since two sites of a project may be on one host.
_next_turn: dict[str, float] = {}
_turns = threading.Lock()


class Unanswered(Exception):
    """No usable answer. The message is the reason."""


@dataclass(frozen=True)
class Answer:
    code: int
    headers: httpx.Headers
    body: bytes
    whole: bool  # False when the body went past its limit


@dataclass
class Host:
    name: str
    gap: float
    timeout: float
    client: httpx.AsyncClient
    given_up: str | None = None
    _throttled_gap: float = 0.0
    _connections: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(CONNECTIONS))
    _queue: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def ask(self, request: Request, limit: Callable[[httpx.Response], int]) -> Answer:
        """Sends a request, again after faults that may pass. `limit` says how much of the body to read."""
        attempt = 0
        while True:
            attempt += 1
            backoff = FIRST_BACKOFF * 2 ** min(attempt - 1, ATTEMPTS)
            try:
                answer = await self._ask_once(request, limit)
            except TimeoutError:
                if attempt >= ATTEMPTS_AFTER_TIMEOUT:
                    raise Unanswered(f"no whole answer within {self.timeout:g} s") from None
            except (httpx.TransportError, zlib.error, EOFError) as error:
                if attempt >= ATTEMPTS:
                    raise Unanswered(f"connection failed ({str(error) or type(error).__name__})") from None
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                raise Unanswered(f"cannot be requested ({error})") from None
            else:
                if answer.code not in _PASSING_FAULTS or "cf-mitigated" in answer.headers:
                    self._throttled_gap *= 0.9
                    return answer
                self._slow_down(answer)
                if attempt >= (ATTEMPTS_WHEN_THROTTLED if answer.code == 429 else ATTEMPTS):
                    return answer
            if not self.given_up:
                await asyncio.sleep(backoff)

    def _slow_down(self, answer: Answer) -> None:
        if answer.code == 429 and "retry-after" not in answer.headers:
            usual = max(self.gap, LEAST_GAP)
            self._throttled_gap = min(2 * max(self._throttled_gap, usual), MOST_THROTTLING * usual)
        pause = _retry_after(answer.headers.get("retry-after", ""))
        if pause > LONGEST_PAUSE:
            self.given_up = f"the host asked for a pause of {pause:,.0f} s"
        else:
            self._pause(pause)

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

    async def _ask_once(self, request: Request, limit: Callable[[httpx.Response], int]) -> Answer:
        async with self._connections:
            await self._wait_for_turn()
            # httpx's own timeouts start again with each byte, so they never end a trickle.
            async with (
                asyncio.timeout(self.timeout),
                self.client.stream(request.method, request.url, content=request.body, headers=request.headers) as reply,
            ):
                most = limit(reply)
                body = await _read(reply, most)
                return Answer(reply.status_code, reply.headers, body[:most], whole=len(body) <= most)


async def _read(reply: httpx.Response, most: int) -> bytes:
    """The decompressed body, or a little more than `most` bytes of it."""
    zipped = reply.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body = bytearray()
    async for chunk in reply.aiter_raw():
        body += inflater.decompress(chunk, most + 1 - len(body)) if zipped else chunk
        if len(body) > most or len(inflater.unused_data) > most:
            return bytes(body)
    if zipped and body and not inflater.eof:
        raise EOFError("the compressed body is cut short")
    return bytes(body)


def _retry_after(value: str) -> float:
    try:
        return float(value) if value.isdecimal() else (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0.0


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # slow to make, and there is a client for each host


def new_client(headers: dict[str, str], cookies: httpx.Cookies) -> httpx.AsyncClient:
    accepted = {"accept": "text/html,application/xhtml+xml,*/*;q=0.8", "accept-encoding": "gzip"}
    agent = {
        "user-agent": f"{headers.get('user-agent', '')} {USER_AGENT}".strip()
    }  # the user's words never replace ours
    return httpx.AsyncClient(headers=accepted | headers | agent, cookies=cookies.jar, verify=_tls(), timeout=None)
