"""Running a page's scripts in Chromium. The browser has no network: the fetcher answers its requests."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.http import charsets
from untemplate.engine.crawl.http.cookies import ScriptCookie
from untemplate.engine.crawl.http.exchange import Fetched, Request
from untemplate.engine.crawl.http.fetcher import Fetcher
from untemplate.engine.crawl.http.host import USER_AGENT
from untemplate.engine.crawl.http.walls import BOT_WALL
from untemplate.engine.page.document import MAX_PAGE_BYTES
from untemplate.schemas.crawl import CrawlOptions
from untemplate.schemas.errors import InputError

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page, Route

TABS = 2
# A page has settled when it has no request open and its text has not changed for this long.
QUIET_SECONDS = 0.3
POLL_SECONDS = 0.05
# A clock or a carousel never settles. Time spent waiting for the network does not count towards this.
RESTLESS_SECONDS = 3.0
# Beyond one for each scroll, a page that makes more requests than this is polling.
MOST_REQUESTS = 200

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",  # covers bare addresses too
    "--no-proxy-server",
    "--disable-quic",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy",
)
_NEEDED = frozenset({"script", "xhr", "fetch", "stylesheet"})
_BROWSERS_OWN = ("host", "cookie", "user-agent", "accept-encoding", "content-length", "connection", "sec-", "if-")
_SIZE = "() => [document.querySelectorAll('*').length, document.documentElement.textContent.length]"
_MORE_WORDS = (
    r"^[\s+]*((load|show|see|view) (\d+ )?more( \w+)?|more( results)?|mehr (laden|anzeigen)|(voir|afficher) plus"
    r"|(点击)?(加载|查看|显示|載入)更多)[\s.…+»›>]*$"
)
_SCROLL_AND_MORE = """async words => {
  for (const box of [document.scrollingElement, ...document.querySelectorAll('div, main, ul, section')])
    if (box && box.scrollHeight > box.clientHeight) box.scrollTop = box.scrollHeight;
  const more = new RegExp(words, 'i');
  const button = [...document.querySelectorAll('button, a, input[type=button], [role=button], [onclick]')].findLast(
    node => more.test(node.textContent || node.value || '') && !node.disabled && node.getClientRects().length
      && !(node.form && node.type === 'submit'));
  button?.click();
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);  // a page learns of a scroll when it is next drawn
}"""


def find_chromium() -> str:
    if not find_spec("playwright"):
        raise InputError("render = true needs Playwright. Install untemplate's `render` extra.")
    chosen = os.environ.get("UNTEMPLATE_CHROMIUM")
    if found := next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None):
        return found
    where = f"{chosen} (UNTEMPLATE_CHROMIUM) is not a program" if chosen else "there is no Chromium or Chrome on PATH"
    raise InputError(f"render = true needs a browser, but {where}. Set UNTEMPLATE_CHROMIUM to the browser's path.")


def _is_root() -> bool:
    """Chromium refuses to run its sandbox as root."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


@dataclass
class _Tab:
    url: str
    body: bytes
    encoding: str
    deadline: asyncio.Timeout
    opened: bool = False
    requests: int = 0
    open_requests: int = 0
    failure: str | None = None
    destinations: list[str] = field(default_factory=list)  # where its scripts tried to go


async def _give_cookies(context: "BrowserContext", url: str, cookies: list[ScriptCookie]) -> None:
    from playwright.async_api import Error

    host, secure = urlsplit(url).hostname or "", url.startswith("https:")
    for name, value, path in cookies:
        with suppress(Error):  # one that a browser would have refused from the site too
            await context.add_cookies([{"name": name, "value": value, "domain": host, "path": path, "secure": secure}])


def _is_outage(fetched: Fetched) -> bool:
    """Whole pages often ask for something that is missing, or is only for those who are logged in."""
    if fetched.status == "blocked":
        return (fetched.reason or "").startswith(BOT_WALL)
    return fetched.status == "failed" and (fetched.code == 408 or not 400 <= fetched.code < 429)


class Browser:
    def __init__(self, options: CrawlOptions, fetcher: Fetcher, refused_hosts: set[str]) -> None:
        self._options, self._fetcher, self._refused_hosts = options, fetcher, refused_hosts
        self._tabs = asyncio.Semaphore(TABS)
        self._assets: dict[str, asyncio.Task[Fetched]] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        from playwright.async_api import Error, async_playwright

        program = find_chromium()
        async with async_playwright() as playwright:
            try:
                self._browser = await playwright.chromium.launch(
                    executable_path=program, args=_FLAGS, chromium_sandbox=not _is_root()
                )
            except Error as error:
                raise InputError(
                    f"render = true, but {program} does not start ({error.message.splitlines()[0]}). "
                    "Set UNTEMPLATE_CHROMIUM to the path of a Chromium or Chrome that works here with its sandbox."
                ) from None
            try:
                yield
            finally:
                await self._browser.close()

    async def render(self, request: Request, fetched: Fetched) -> Fetched:
        from playwright.async_api import Error

        url = fetched.page.partition("#")[0] if request.method == "POST" else fetched.page
        cookies, encoding = (
            self._fetcher.script_cookies(url),
            charsets.of_page(fetched),
        )  # before other pages renew them
        async with self._tabs:
            # A context for each page: what one page leaves in storage must not change another.
            context = await self._browser.new_context(
                user_agent=USER_AGENT, service_workers="block", accept_downloads=False
            )
            try:
                async with asyncio.timeout(None) as deadline:
                    await _give_cookies(context, url, cookies)
                    tab = _Tab(url, fetched.body, encoding, deadline)
                    body = self._fetcher.redact(await self._load(context, tab)).encode(errors="replace")
            except TimeoutError:
                waited = f" or never showed {self._options.wait_for}" if self._options.wait_for else ""
                return Fetched(request.page, "failed", f"the page hung{waited} for {self._options.timeout:g} s")
            except Error as error:
                return Fetched(request.page, "failed", f"the browser failed: {error.message.splitlines()[0]}")
            finally:
                with suppress(Error):  # the browser may be gone
                    await context.close()
        if tab.failure or len(body) > MAX_PAGE_BYTES:
            return Fetched(request.page, "failed", tab.failure or "oversized once rendered")
        headers = fetched.headers | {"content-type": "text/html; charset=utf-8", charsets.SENT_AS: encoding}
        if tab.destinations:
            headers["refresh"] = f"0; url={tab.destinations[0]}"
        return replace(fetched, body=body, headers=headers)

    async def _load(self, context: "BrowserContext", tab: _Tab) -> str:
        context.set_default_timeout(0)
        await context.route("**/*", lambda route: self._answer(context, route, tab))
        await context.route_web_socket("**/*", lambda socket: socket.close())
        page = await context.new_page()
        self._extend(tab)
        # A page that sets off elsewhere while it loads never has a load event.
        await page.goto(tab.url, wait_until="commit")
        while await page.evaluate("document.readyState") != "complete":
            await asyncio.sleep(POLL_SECONDS)
        size = await self._settle(page, tab)
        while self._options.wait_for and not tab.failure and not await page.query_selector(self._options.wait_for):
            await asyncio.sleep(POLL_SECONDS)
            size = await self._settle(page, tab)
        for _ in range(self._options.scrolls):
            self._extend(tab)
            await page.evaluate(_SCROLL_AND_MORE, _MORE_WORDS)
            before, size = size, await self._settle(page, tab)
            if size[0] <= before[0] or size[1] > MAX_PAGE_BYTES:
                break
        return await page.content()

    def _extend(self, tab: _Tab) -> None:
        """The page's clock stands still while its requests wait their turn; they have timeouts of their own."""
        with suppress(RuntimeError):  # the page is already finished
            now = asyncio.get_running_loop().time()
            tab.deadline.reschedule(None if tab.open_requests else now + self._options.timeout + RESTLESS_SECONDS)

    async def _settle(self, page: "Page", tab: _Tab) -> list[int]:
        size: list[int] = []
        quiet = restless = 0.0
        while quiet < QUIET_SECONDS and restless < RESTLESS_SECONDS:
            requests = tab.requests
            await asyncio.sleep(POLL_SECONDS)
            before, size = size, await page.evaluate(_SIZE)
            busy = tab.open_requests or requests != tab.requests
            quiet = 0.0 if busy or size != before or not size[1] else quiet + POLL_SECONDS
            restless += 0.0 if tab.open_requests else POLL_SECONDS
        return size

    async def _answer(self, context: "BrowserContext", route: "Route", tab: _Tab) -> None:
        from playwright.async_api import Error

        asked, url = route.request, urls.normalise(route.request.url)
        with suppress(Error):  # the page may close while its request waits
            if not tab.opened:
                tab.opened = True
                await route.fulfill(body=tab.body, content_type=f"text/html; charset={tab.encoding}")
            elif asked.is_navigation_request():
                tab.destinations += [url] if url and asked.method == "GET" else []
                await route.fulfill(status=204)  # leaves the page where it is, and submits no form
            elif not url or asked.resource_type not in _NEEDED or tab.requests > MOST_REQUESTS + self._options.scrolls:
                await route.abort()
            else:
                await self._relay(context, route, tab, url)

    async def _relay(self, context: "BrowserContext", route: "Route", tab: _Tab, url: str) -> None:
        asked = route.request
        if not self._fetcher.scope.allows_host(url):
            self._refused_hosts.update([] if asked.resource_type == "stylesheet" else [urls.host_of(url)])
            await route.abort()
            return
        headers = {name: value for name, value in asked.headers.items() if not name.startswith(_BROWSERS_OWN)}
        tab.requests += 1
        tab.open_requests += 1
        self._extend(tab)
        try:
            cookies = {each["name"]: each["value"] for each in await context.cookies(url) if not each["httpOnly"]}
            request = Request(url, url, asked.method, asked.post_data_buffer, headers, "anything", cookies)
            if asked.resource_type in ("script", "stylesheet"):
                if url not in self._assets:
                    self._assets[url] = asyncio.create_task(self._fetcher.fetch(request))
                fetched = await asyncio.shield(self._assets[url])
            else:
                fetched = await self._fetcher.fetch(request)
            # Half a page must not replace a whole one.
            if asked.resource_type != "stylesheet" and _is_outage(fetched):
                tab.failure = f"its request to {url.partition('?')[0]} failed: {fetched.reason}"
                self._assets.pop(url, None)
            if fetched.code:
                set_cookie = {"set-cookie": "\n".join(fetched.set_cookies)} if fetched.set_cookies else {}
                await route.fulfill(status=fetched.code, headers=fetched.headers | set_cookie, body=fetched.body)
            else:
                await route.abort()
        finally:
            tab.open_requests -= 1
            self._extend(tab)
