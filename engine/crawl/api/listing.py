"""One list of an API, read page by page to its end."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.api.envelope import Envelope
from untemplate.engine.crawl.api.paging import Onward, has_lasting_address, looks_cut, looks_full, ways_onward
from untemplate.engine.crawl.http.exchange import PageRequest

# A filtered list may have empty pages in its middle, and a feed gives a new cursor for ever.
MOST_EMPTY_PAGES = 10
# How APIs answer a page past the end, or a parameter that they do not know.
_REFUSALS = (400, 404, 410, 416, 422)


class Listing:
    """Tell it of each answer with `add` or `excuses`, and then ask for `next_request`."""

    def __init__(self, first: PageRequest, *, is_source: bool) -> None:
        self.name = first.page
        self.rows: set[int] = set()
        self.rows_path: Sequence[str | int] | None = None
        self.total: int | None = None
        self.pages = 0
        self.is_source = is_source
        self.stopped_by: str | None = None  # why a page that it has could not be read
        self.promises_more = False
        # Both are for a last page that is full, when nothing has shown that it is the last.
        self.may_go_on = False  # the request looks like one for a part of a list
        self.is_lone_full_page = False  # only the round number hints at more, which is no ground for an alert
        self._first = first
        self._page_size = 0
        self._asked: Onward | None = None
        self._ways: list[Onward] = []
        self._attempt = 0
        self._empty_pages = 0
        self._sent: set[tuple[str, bytes | None]] = set()

    def add(self, request: PageRequest, envelope: Envelope) -> bool:
        """Returns whether the reply is a page of the list. If it is past the end, it is empty or repeats another."""
        self._sent.add((request.url, request.body))
        is_new = not self.rows.issuperset(envelope.rows)
        is_linked = self._asked is None or self._asked.basis == "link"
        if not is_new and not is_linked and (envelope.rows or (envelope.rows_path is None and self._ways)):
            if 0 < len(envelope.rows) < self._page_size:  # the overlap of pages by date, and nothing after it
                self.may_go_on = False
            return False
        self._page_size = max(self._page_size, len(envelope.rows))
        self.pages += 1
        self.rows.update(envelope.rows)
        if envelope.rows and self.rows_path is None:
            self.rows_path = envelope.rows_path
        if envelope.total is not None and (envelope.rows or envelope.total):
            self.total = envelope.total
        self._empty_pages = 0 if is_new or self.rows_path is None else self._empty_pages + 1
        self._plan(request, envelope)
        return is_new or is_linked

    def _plan(self, request: PageRequest, envelope: Envelope) -> None:
        is_over = self._says_it_is_over(envelope)
        self.promises_more = not is_over and self._says_there_is_more(envelope)
        self._ways, self._attempt = [], 0
        self.may_go_on = self.is_lone_full_page = False
        if is_over or self._empty_pages >= MOST_EMPTY_PAGES:
            return
        is_full = self.is_source and self.total is None and looks_full(request, envelope)
        hints_at_more = self.expects_more or envelope.shows_way_on or is_full
        may_guess = self.pages == 1 and bool(envelope.rows) and hints_at_more
        ways = ways_onward(request, envelope, len(self.rows), may_guess)
        ways = [way for way in ways if (way.request.url, way.request.body) not in self._sent]
        if is_full and not envelope.shows_way_on and all(way.basis != "parameter" for way in ways):
            self._doubt_the_end(request, envelope)
        # The second page shows which way works.
        self._ways = ways if self.pages == 1 and not envelope.next_url else ways[:1]

    def _says_it_is_over(self, envelope: Envelope) -> bool:
        if envelope.has_more is not None:
            return not envelope.has_more
        # A total that equals the page's size may count the page only.
        has_all_rows = self.total is not None and len(envelope.rows) < self.total <= len(self.rows)
        has_all_pages = envelope.page_count is not None and envelope.page_count <= self.pages
        return not envelope.shows_way_on and (has_all_rows or has_all_pages)

    def _says_there_is_more(self, envelope: Envelope) -> bool:
        has_pages_left = (envelope.page_count or 0) > self.pages
        # Later pages often have a cursor although they are the last, but by then the way to follow one is known.
        has_first_cursor = self.pages == 1 and bool(envelope.cursor and envelope.cursor[0].lower().startswith("next"))
        return bool(envelope.has_more or (envelope.rows and (has_pages_left or has_first_cursor)))

    def _doubt_the_end(self, request: PageRequest, envelope: Envelope) -> None:
        """For a full page with no sure way onward. The doubt ends if a guess brings another page, even an empty one."""
        # Any other way that led here would also lead on. A span of dates sticks when one date fills a page.
        may_be_stuck = self._asked is None or self._asked.basis == "date"
        self.may_go_on = may_be_stuck and len(envelope.rows) == self._page_size and looks_cut(request, envelope)
        self.is_lone_full_page = self.pages == 1 and not self.may_go_on

    @property
    def expects_more(self) -> bool:
        return self.promises_more or len(self.rows) < (self.total or 0)

    def excuses(self, code: int, was_stored: bool) -> bool:
        """Whether an error only says that the list is over, or that it is not paged in the way that was tried."""
        assert self._asked is not None
        if code in _REFUSALS and (self._ways or (self._asked.basis != "link" and not self.expects_more)):
            return True
        return self._asked.basis in ("guess", "date") and not was_stored and (bool(self._ways) or not self.expects_more)

    def next_request(self) -> PageRequest | None:
        if self.stopped_by or not self._ways:
            return None
        self._asked = self._ways.pop(0)
        self._attempt += 1
        request = self._asked.request
        name = request.url
        if not has_lasting_address(request, self._first):
            name = urls.later_page(self.name, self.pages + 1) + (f"&try={self._attempt}" if self._attempt > 1 else "")
        headers = {header: value for header, value in request.headers.items() if not header.startswith("if-")}
        return replace(request, page=name, headers=headers, expects="page", wants_json=True)

    def hand_over(self) -> None:
        """For when the next page is not this list's to ask for: it is excluded, or starts a list of its own."""
        self.promises_more, self.may_go_on, self._ways = False, False, []


def lone_full_pages(listings: Iterable[Listing]) -> list[str]:
    """A note for each list that is probably whole, but has as many rows as a first page would."""
    return [
        f"{listing.name} gave {len(listing.rows):,} rows and no next page. Check that these are all."
        for listing in listings
        if listing.is_lone_full_page
    ]


def unfinished(listings: Iterable[Listing]) -> list[str]:
    """A sentence for each list that has more rows than it gave, or seems to."""
    # Where several pages of one list are sources, each has started a listing.
    parts: dict[tuple[str, int | None], list[Listing]] = defaultdict(list)
    sentences = []
    for listing in listings:
        if listing.stopped_by:
            of_total = f" of {listing.total:,}" if listing.total else ""
            read = f"{len(listing.rows):,}{of_total} rows"
            sentences.append(
                f"{listing.name} goes on after {read}, but its next page was not read: {listing.stopped_by}."
            )
        elif listing.is_source or listing.pages > 1:
            parts[listing.name.partition("?")[0] if listing.total else listing.name, listing.total].append(listing)
    for (_, total), same in parts.items():
        count = len(set[int]().union(*(listing.rows for listing in same)))
        if total and count < total:
            sentences.append(f"{same[0].name} states {total:,} rows, and its pages gave {count:,}.")
        elif not total and same[0].promises_more:
            sentences.append(f"{same[0].name} goes on after {count:,} rows, but no request gave its next page.")
        elif not total and all(listing.may_go_on for listing in same):
            sentences.append(
                f"{same[0].name} ends with a full page after {count:,} rows, and no request gave a next one. "
                "If there are more, list their addresses in source."
            )
    return sentences
