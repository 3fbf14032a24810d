"""One open page. The browser has no network: the fetcher answers the page's requests."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.http import charsets
from untemplate.engine.crawl.http.exchange import Fetched, PageRequest
from untemplate.engine.crawl.http.fetcher import Fetcher
from untemplate.engine.crawl.http.sniffing import is_json
from untemplate.engine.crawl.http.walls import BOT_WALL
from untemplate.engine.page.document import decode
from untemplate.schemas.crawl import CrawlOptions

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page, Route

# A page has settled when it has no request open and its text has not changed for this long.
QUIET_SECONDS = 0.3
POLL_SECONDS = 0.05
# A clock or a carousel never settles. Time spent waiting for the network does not count towards this.
RESTLESS_SECONDS = 3.0
# A page that makes more requests than this after one scroll or press is polling.
MOST_REQUESTS = 200

_NEEDED = frozenset({"script", "xhr", "fetch", "stylesheet"})
_BROWSERS_OWN = ("host", "cookie", "user-agent", "accept-encoding", "content-length", "connection", "sec-", "if-")
_SIZE = "() => [document.querySelectorAll('*').length, document.documentElement.textContent.length]"


class Size(NamedTuple):
    elements: int
    characters: int


@dataclass
class Network:
    """What all the tabs of a crawl share."""

    fetcher: Fetcher
    refused_hosts: set[str]  # that pages wanted scripts or data from
    assets: dict[str, asyncio.Task[Fetched]] = field(default_factory=dict)


def _is_outage(fetched: Fetched) -> bool:
    """Whole pages often ask for something that is missing, or is only for those who are logged in."""
    if fetched.status == "blocked":
        return (fetched.reason or "").startswith(BOT_WALL)
    return fetched.status == "failed" and (fetched.code == 408 or not 400 <= fetched.code < 429)


class Tab:
    page: "Page"

    def __init__(
        self, url: str, context: "BrowserContext", network: Network, options: CrawlOptions, deadline: asyncio.Timeout
    ) -> None:
        self.url, self._context, self._network, self._options = url, context, network, options
        self._deadline = deadline
        self.requests = 0
        self.failure: str | None = None
        self.destinations: list[str] = []  # where its scripts tried to go
        self.submission: PageRequest | None = None  # the form that it last tried to post
        self._document: tuple[bytes, str] | None = None  # the body and encoding, until the browser has asked for them
        self._open_requests = 0
        self._most_requests = MOST_REQUESTS
        self._replies: dict[int, tuple[str, str]] = {}  # by the number of the request

    async def open(self, body: bytes, encoding: str) -> None:
        self._context.set_default_timeout(0)
        await self._context.route("**/*", self._answer)
        await self._context.route_web_socket("**/*", lambda socket: socket.close())
        self.page = await self._context.new_page()
        await self._show(body, encoding)

    async def submit(self) -> None:
        """Posts the form that was held back, and shows the answer in place of the page."""
        assert self.submission is not None
        self._deadline.reschedule(None)
        fetched = await self._network.fetcher.fetch(self.submission)
        if fetched.status == "ok":
            self.url = fetched.page
            await self._show(fetched.body, charsets.of_page(fetched))
        else:
            self.failure = f"its pager's form was not answered: {fetched.reason}"

    async def _show(self, body: bytes, encoding: str) -> None:
        self._document = body, encoding
        self._extend()
        # A page that sets off elsewhere while it loads never has a load event.
        await self.page.goto(self.url, wait_until="commit")
        while await self.page.evaluate("document.readyState") != "complete":
            await asyncio.sleep(POLL_SECONDS)
        await self.settle()
        wanted = self._options.wait_for
        while wanted and not self.failure and not await self.page.query_selector(wanted):
            await asyncio.sleep(POLL_SECONDS)
            await self.settle()

    def begin_action(self) -> None:
        """Each scroll and press has its own allowance of time and requests."""
        self._most_requests = self.requests + MOST_REQUESTS
        self._extend()

    def take_replies(self) -> list[tuple[str, str]]:
        """The address and text of each JSON reply since the last call, in the order they were asked for."""
        replies, self._replies = self._replies, {}
        return [replies[number] for number in sorted(replies)]

    async def size(self) -> Size:
        return Size(*await self.page.evaluate(_SIZE))

    async def settle(self) -> Size:
        size = Size(0, 0)
        quiet = restless = 0.0
        while quiet < QUIET_SECONDS and restless < RESTLESS_SECONDS:
            requests = self.requests
            await asyncio.sleep(POLL_SECONDS)
            before, size = size, await self.size()
            busy = self._open_requests or requests != self.requests
            quiet = 0.0 if busy or size != before or not size.characters else quiet + POLL_SECONDS
            restless += 0.0 if self._open_requests else POLL_SECONDS
        return size

    def _extend(self) -> None:
        """The page's clock stands still while its requests wait their turn; they have timeouts of their own."""
        with suppress(RuntimeError):  # the page is already finished
            now = asyncio.get_running_loop().time()
            self._deadline.reschedule(None if self._open_requests else now + self._options.timeout + RESTLESS_SECONDS)

    async def _answer(self, route: "Route") -> None:
        from playwright.async_api import Error

        asked, url = route.request, urls.normalise(route.request.url)
        with suppress(Error):  # the page may close while its request waits
            if self._document:
                (body, encoding), self._document = self._document, None
                await route.fulfill(body=body, content_type=f"text/html; charset={encoding}")
            elif asked.is_navigation_request():
                if url and asked.method != "GET":
                    self.submission = await self._request(route, url)
                elif url:
                    self.destinations.append(url)
                await route.fulfill(status=204)  # leaves the page where it is, and submits no form
            elif not url or asked.resource_type not in _NEEDED or self.requests > self._most_requests:
                await route.abort()
            elif not self._network.fetcher.scope.allows_host(url):
                if asked.resource_type != "stylesheet":
                    self._network.refused_hosts.add(urls.host_of(url))
                await route.abort()
            else:
                await self._relay(route, url)

    async def _relay(self, route: "Route", url: str) -> None:
        asked = route.request
        number = self.requests = self.requests + 1
        self._open_requests += 1
        self._extend()
        try:
            fetched = await self._fetch(route, url)
            # Half a page must not replace a whole one.
            if asked.resource_type != "stylesheet" and _is_outage(fetched):
                self.failure = f"its request to {url.partition('?')[0]} failed: {fetched.reason}"
                self._network.assets.pop(url, None)
            if fetched.status == "ok" and is_json(fetched.body):
                address = url if asked.method == "GET" else f"{asked.method} {url}"
                self._replies[number] = address, decode(fetched.body, fetched.content_type)
            if fetched.code:
                set_cookie = {"set-cookie": "\n".join(fetched.set_cookies)} if fetched.set_cookies else {}
                await route.fulfill(status=fetched.code, headers=fetched.headers | set_cookie, body=fetched.body)
            else:
                await route.abort()
        finally:
            self._open_requests -= 1
            self._extend()

    async def _request(self, route: "Route", url: str) -> PageRequest:
        asked = route.request
        headers = {name: value for name, value in asked.headers.items() if not name.startswith(_BROWSERS_OWN)}
        cookies = {
            cookie["name"]: cookie["value"] for cookie in await self._context.cookies(url) if not cookie["httpOnly"]
        }
        return PageRequest(url, url, asked.method, asked.post_data_buffer, headers, "anything", cookies)

    async def _fetch(self, route: "Route", url: str) -> Fetched:
        request, fetcher, assets = await self._request(route, url), self._network.fetcher, self._network.assets
        if route.request.resource_type not in ("script", "stylesheet"):
            return await fetcher.fetch(request)
        if url not in assets:
            assets[url] = asyncio.create_task(fetcher.fetch(request))
        return await asyncio.shield(assets[url])
