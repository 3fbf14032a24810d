"""Running a page's scripts in Chromium."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.http import charsets
from untemplate.engine.crawl.http.cookies import ScriptCookie
from untemplate.engine.crawl.http.exchange import CUT_SHORT, NEXT_VIEW, Fetched, PageRequest
from untemplate.engine.crawl.http.host import USER_AGENT
from untemplate.engine.crawl.render.gathering import Gatherer, View
from untemplate.engine.crawl.render.replies import page_with_replies
from untemplate.engine.crawl.render.tab import Network, Tab
from untemplate.engine.page.document import MAX_PAGE_BYTES
from untemplate.schemas.crawl import CrawlOptions
from untemplate.schemas.errors import InputError
from untemplate.schemas.extras import require_extra

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext

TABS = 2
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


def find_chromium() -> str:
    require_extra("render", "render = true")
    chosen = os.environ.get("UNTEMPLATE_CHROMIUM")
    if found := next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None):
        return found
    where = f"{chosen} (UNTEMPLATE_CHROMIUM) is not a program" if chosen else "there is no Chromium or Chrome on PATH"
    raise InputError(f"render = true needs a browser, but {where}. Set UNTEMPLATE_CHROMIUM to the browser's path.")


def _is_root() -> bool:
    """Chromium refuses to run its sandbox as root."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


async def _give_cookies(context: "BrowserContext", url: str, cookies: list[ScriptCookie]) -> None:
    from playwright.async_api import Error

    host, secure = urlsplit(url).hostname or "", url.startswith("https:")
    for name, value, path in cookies:
        with suppress(Error):  # one that a browser would have refused from the site too
            await context.add_cookies([{"name": name, "value": value, "domain": host, "path": path, "secure": secure}])


class Browser:
    def __init__(self, options: CrawlOptions, network: Network, most_pages: int) -> None:
        self._options, self._network, self._most_pages = options, network, most_pages
        self._tabs = asyncio.Semaphore(TABS)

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

    async def render(self, request: PageRequest, fetched: Fetched, keep: Callable[[str, Fetched], None]) -> Fetched:
        """The page once its scripts have run. The later pages that its pager shows go to `keep`, with their names."""
        first = None
        async for page in self._pages(request, fetched):
            if first is None:
                first = page
            else:
                keep(page.page, page)
        assert first is not None
        return first

    async def _pages(self, request: PageRequest, fetched: Fetched) -> AsyncIterator[Fetched]:
        from playwright.async_api import Error

        url = fetched.page.partition("#")[0] if request.method == "POST" else fetched.page
        cookies = self._network.fetcher.script_cookies(url)  # before other pages renew them
        number = 1
        async with self._tabs:
            # A context for each page: what one page leaves in storage must not change another.
            context = await self._browser.new_context(
                user_agent=USER_AGENT, service_workers="block", accept_downloads=False
            )
            tab = Tab(url, context, self._network, self._options, deadline := asyncio.timeout(None))
            gatherer = Gatherer(tab, self._options.scrolls, self._most_pages)
            try:
                async with deadline:
                    await _give_cookies(context, url, cookies)
                    await tab.open(fetched.body, charsets.of_page(fetched))
                    async for view in gatherer.earlier_views():
                        yield self._as_page(fetched, view, number, tab)
                        number += 1
                failure = tab.failure
            except TimeoutError:
                waited = f" or never showed {self._options.wait_for}" if self._options.wait_for else ""
                failure = f"the page hung{waited} for {self._options.timeout:g} s"
            except Error as error:
                failure = f"the browser failed: {error.message.splitlines()[0]}"
            finally:
                with suppress(Error):  # the browser may be gone
                    await context.close()
        if gatherer.view is None:
            yield Fetched(request.page, "failed", failure and self._network.fetcher.redact(failure))
        else:
            gatherer.view.cut_short = failure or gatherer.view.cut_short
            yield self._as_page(fetched, gatherer.view, number, tab)

    def _as_page(self, fetched: Fetched, view: View, number: int, tab: Tab) -> Fetched:
        redact = self._network.fetcher.redact
        name = fetched.page if number == 1 else urls.later_page(fetched.page, number)
        body = redact(page_with_replies(view)).encode(errors="replace")
        if len(body) > MAX_PAGE_BYTES:
            return Fetched(name, "failed", "oversized once rendered")
        own = {
            "content-type": "text/html; charset=utf-8",
            charsets.SENT_AS: charsets.of_page(fetched),
            NEXT_VIEW: urls.later_page(fetched.page, number + 1) if view.has_next else None,
            CUT_SHORT: view.cut_short and redact(view.cut_short),
            "link": view.next_url and f'<{redact(view.next_url)}>; rel="next"',
            "refresh": f"0; url={redact(tab.destinations[0])}" if tab.destinations else None,
        }
        headers = fetched.headers | {header: value for header, value in own.items() if value}
        return replace(fetched, page=name, body=body, headers=headers)
