"""Getting all the rows out of an open page: by scrolling, and by pressing its pager."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.forms.reading import OTHER_PURPOSE, PRIVATE_CONTROLS
from untemplate.engine.crawl.render.tab import Tab
from untemplate.engine.page.document import MAX_PAGE_BYTES

if TYPE_CHECKING:
    from playwright.async_api import JSHandle

# Screens of a virtual list: tens of thousands of rows, and some minutes.
MOST_STEPS = 5_000
# Controls that are tried for each page, since the likeliest may belong to something else.
PAGER_ATTEMPTS = 3
# How often the page may settle before the likeliest control counts as doing nothing. A timer may delay the rows.
PAGER_PATIENCE = 4
# One new line may be a page's only row, or the same words on each row that is still loading, or a clock.
FEWEST_NEW_LINES = 2

# Such a line changes at each press, even past the end of the list.
_PAGER_LINE = re.compile(
    r"(?:[\W\d]|page|of|to|showing|results|items|previous|prev|next|first|last|loading|[第页頁共条上下一首末尾加载中]){0,30}",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"<script\b.*?(?:</script>|\Z)", re.DOTALL)
_PAGING_URL = re.compile(r"[?&/#_-](p|pg|page\w*|offset|start|skip|cursor|after)[=/-]", re.IGNORECASE)


@dataclass
class View:
    """One page of a list, as the browser showed it."""

    html: str
    text: str
    replies: list[tuple[str, str]]  # the address and text of those that it asked for
    cut_short: str | None = None  # why there may be more rows than this and the later views have
    has_next: bool = False
    next_url: str | None = None  # where its pager leads, if that is another address

    @property
    def lines(self) -> set[str]:
        return {line for line in map(str.strip, self.text.splitlines()) if not _PAGER_LINE.fullmatch(line)}


class Gatherer:
    def __init__(self, tab: Tab, scrolls: int, most_pages: int) -> None:
        self._tab, self._scrolls, self._most_pages = tab, scrolls, most_pages
        self._tools: JSHandle | None = None
        self._seen: set[str] = set()
        self._was_thin = self._was_posted = False
        self.view: View | None = None  # the latest whole one

    async def earlier_views(self) -> AsyncIterator[View]:
        """Presses the pager to its end, and yields each view that has a next one. The last stays in `view`."""
        await self._load_tools()
        view = await self._read_view()
        if self._tab.failure:
            return
        self.view, number = view, 1
        while self._scrolls and await self._turn_to(number := number + 1, view):
            if number > self._most_pages or len(view.html) > MAX_PAGE_BYTES // 2:
                view.cut_short = "the crawl stopped at max_pages" if number > self._most_pages else "it is too large"
                return
            earlier, view = view, await self._read_view()
            if self._tab.failure:
                return
            self.view = view
            if earlier.lines <= view.lines:  # the press added rows, and removed none
                view.replies[:0] = earlier.replies
            else:
                earlier.has_next = True
                if not self._was_posted:  # the data that came with the page is that of its first view
                    view.html = _SCRIPT.sub("", view.html)
                yield earlier

    async def _load_tools(self) -> None:
        page, scripts = self._tab.page, files(__package__)
        signs = {"privateControls": list(PRIVATE_CONTROLS), "otherPurpose": OTHER_PURPOSE.pattern}
        forms = await page.evaluate_handle((scripts / "forms.js").read_text("utf-8"), signs)
        self._tools = await page.evaluate_handle((scripts / "in_page.js").read_text("utf-8"), forms)

    async def _call(self, method: str, argument: object = None) -> Any:
        assert self._tools is not None
        self._tab.begin_action()
        return await self._tools.evaluate(f"(tools, argument) => tools.{method}(argument)", argument)

    async def _read_view(self) -> View:
        cut_short = await self._scroll() if self._scrolls else None
        view = View(**await self._call("snapshot"), replies=self._tab.take_replies(), cut_short=cut_short)
        self._seen |= view.lines
        return view

    async def _scroll(self) -> str | None:
        """Returns why it stopped before the end, if it did."""
        await self._call("start")
        size = await self._tab.size()
        for _ in range(self._scrolls):
            await self._call("toEnd")
            before, size = size, await self._tab.settle()
            if await self._is_virtual():
                return await self._sweep()
            if size.elements <= before.elements or size.characters > MAX_PAGE_BYTES:
                return None
        return self._out_of_scrolls

    @property
    def _out_of_scrolls(self) -> str:
        return f"it was still growing at the limit of scrolls = {self._scrolls}"

    async def _is_virtual(self) -> bool:
        if not await self._call("hasLostRows"):
            return False
        await self._call("toTop")
        await self._tab.settle()
        return bool(await self._call("hasRegainedRows"))

    async def _sweep(self) -> str | None:
        """Through a virtual list, screen by screen. Only a step that loads something counts as a scroll."""
        loads, was_at_end = 0, False
        for _ in range(MOST_STEPS):
            requests = self._tab.requests
            step = await self._call("step")
            if self._tab.failure or (was_at_end and not step["moved"] and not step["fresh"]):
                return None
            if self._tab.requests != requests or step["fresh"] < FEWEST_NEW_LINES:
                await self._tab.settle()
            was_at_end = not step["moved"]
            loads += self._tab.requests != requests
            if loads > self._scrolls:
                return self._out_of_scrolls
        return f"it is longer than {MOST_STEPS:,} screens"

    async def _turn_to(self, number: int, view: View) -> bool:
        """Whether a press brought rows that have not been seen. If the pager leads elsewhere, `view` is told."""
        tab = self._tab
        for attempt in range(PAGER_ATTEMPTS):
            address, destinations = tab.page.url, len(tab.destinations)
            tab.submission = None
            if not await self._call("turnTo", [number, attempt]):
                break
            new_lines = await self._wait_for_new_lines(1 if attempt else PAGER_PATIENCE)
            form = await self._call("submittedForm")
            self._was_posted = form == "pager" and self._posts_home()
            if self._was_posted:
                await tab.submit()
                await self._load_tools()
                address, tab.submission, new_lines = tab.page.url, None, await self._wait_for_new_lines(1)
            if urls.normalise(tab.page.url) != urls.normalise(address) and not _PAGING_URL.search(tab.page.url):
                view.next_url = urls.normalise(tab.page.url)  # such as the next product, which is a page of its own
            elif len(tab.destinations) > destinations:
                view.next_url = tab.destinations.pop()
            elif tab.submission or (form == "other" and not new_lines):
                view.cut_short = "its next button posts a form that may do more than turn the page"
            elif new_lines >= FEWEST_NEW_LINES or (new_lines and not self._was_thin):
                self._was_thin = new_lines < FEWEST_NEW_LINES
                return not tab.failure
            elif not tab.failure:
                continue
            break
        return False

    def _posts_home(self) -> bool:
        submission = self._tab.submission
        return submission is not None and urls.origin(submission.url) == urls.origin(self._tab.url)

    async def _wait_for_new_lines(self, patience: int) -> int:
        count = 0
        for _ in range(patience):
            await self._tab.settle()
            count = len(View(**await self._call("snapshot"), replies=[]).lines - self._seen)
            if count >= FEWEST_NEW_LINES or self._tab.failure or self._tab.submission:
                break
        return count
