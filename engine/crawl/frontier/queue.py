"""The URLs that wait, best first and host by host, and the escape from traps."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from untemplate.engine.crawl import urls
from untemplate.engine.crawl.frontier.ranking import LinkRanker
from untemplate.engine.crawl.http.exchange import PageRequest
from untemplate.engine.crawl.links import Link
from untemplate.engine.values.folding import words

# After this many pages of one kind in a row say nothing new, links of that kind on such pages are held back.
# It is more than the days of a month, so a calendar with one event a month is followed.
PATIENCE = 40
ANCHOR_WORDS = 4
# Training costs time for each known link, and later fetches teach less, so it comes ever less often.
LEAST_TRAINING_GAP = 4
LINKS_PER_TRAINING_GAP = 200
FETCHES_PER_TRAINING_GAP = 40


@dataclass(eq=False)
class CrawlUrl:
    """A URL, and the link by which it was first found."""

    request: PageRequest
    link: Link
    parent: "CrawlUrl | None" = None
    depth: int = 0
    follow: bool = True
    urgent: bool = False  # goes before all others
    suspect: bool = False  # found only on pages that said nothing new
    keyword: str | None = None  # of the search that it is a result page of
    page_number: int = 1
    state: Literal["waiting", "held", "taken"] = "waiting"
    number: int = 0
    other_positions: tuple[str, ...] = ()  # of further links to it
    first_page: "CrawlUrl | None" = None  # the first page of the list that this is a later page of

    @property
    def kind(self) -> tuple[str, str]:
        return self.link.position, urls.folder_of(self.link.url)


_Entry = tuple[bool, float, int, CrawlUrl]


class Frontier:
    def __init__(self, *, focused: bool) -> None:
        """Without focus, the order is breadth-first."""
        self.known: dict[str, CrawlUrl] = {}
        self.waiting = 0
        self._ranker = LinkRanker() if focused else None
        self._queues: dict[str, list[_Entry]] = {}
        self._until_training = 0
        self._rewarded = False
        self._barren: Counter[tuple[str, str]] = Counter()
        self._held: dict[tuple[str, str], list[CrawlUrl]] = defaultdict(list)

    def find(self, page: str) -> CrawlUrl | None:
        return self.known.get(urls.identity(page))

    def add(self, item: CrawlUrl) -> None:
        if self.find(item.request.page):
            return
        item.number = len(self.known)
        if item.parent and item.link.paging:
            item.first_page = item.parent.first_page or item.parent
        self.known[urls.identity(item.request.page)] = item
        self.waiting += 1
        self._queue(item, _show(self._ranker, item.link, item.parent, item.number) if self._ranker else 0.0)

    def add_link(self, item: CrawlUrl, link: Link, parent: CrawlUrl) -> None:
        """A page first seen under "related" may turn up later on a list that leads to records."""
        if self._ranker and link.position not in (item.link.position, *item.other_positions):
            item.other_positions += (link.position,)
            _show(self._ranker, link, parent, item.number)

    def hurry(self, item: CrawlUrl) -> None:
        if item.state == "waiting" and not item.urgent:
            item.urgent = True
            self._queue(item, 0.0)  # its old place in the queue is passed over once it is taken

    def take(self, item: CrawlUrl) -> None:
        self.waiting -= item.state == "waiting"
        item.state = "taken"

    def pop(self) -> CrawlUrl | None:
        if self._until_training <= 0:
            self.train()
        while self._queues:
            host = next(iter(self._queues))
            queue = self._queues.pop(host)
            item = heapq.heappop(queue)[-1]
            if queue:
                self._queues[host] = queue  # to the back, so that hosts take turns
            if item.state != "waiting":
                continue
            self.take(item)
            self._until_training -= 1
            if not (item.suspect and self._barren[item.kind] >= PATIENCE):
                return item
            item.state = "held"
            self._held[item.kind].append(item)
        return None

    def clear_of_suspicion(self, item: CrawlUrl) -> None:
        item.suspect = False
        self._release(item)

    def note_novelty(self, item: CrawlUrl, novel: bool) -> None:
        if not novel:
            self._barren[item.kind] += 1
            return
        for kind in (item.kind, (item.parent or item).kind):  # a list of bare pictures is vouched for by its items
            self._barren[kind] = 0
            for held in self._held.pop(kind, ()):
                self._release(held)

    def reward(self, item: CrawlUrl, worth: float) -> None:
        self._rewarded = True
        if self._ranker:
            self._ranker.reward(item.number, worth)

    def train(self) -> None:
        known, fetched = len(self.known), len(self.known) - self.waiting
        gap = max(known // LINKS_PER_TRAINING_GAP, fetched // FETCHES_PER_TRAINING_GAP)
        self._until_training = max(LEAST_TRAINING_GAP, gap)
        if self._ranker and self.waiting > 1 and self._rewarded:
            worth = self._ranker.train().tolist()
            for queue in self._queues.values():
                queue[:] = [
                    _entry(item, worth[number]) for _, _, number, item in queue if item.state == "waiting"
                ] or queue
                heapq.heapify(queue)

    def _release(self, item: CrawlUrl) -> None:
        if item.state == "held":
            item.state = "waiting"
            self.waiting += 1
            self._queue(item, 0.0)

    def _queue(self, item: CrawlUrl, worth: float) -> None:
        heapq.heappush(self._queues.setdefault(urls.host_of(item.request.url), []), _entry(item, worth))


def _entry(item: CrawlUrl, worth: float) -> _Entry:
    return not item.urgent, -worth, item.number, item


def _show(ranker: LinkRanker, link: Link, parent: CrawlUrl | None, target: int) -> float:
    """Describes a link, and the sequence of links that led to it. Paging through a list does not count as a step."""
    position = link.position, link.paging
    features: list[Hashable] = [position, urls.shape(link.url), *(("word", word) for word in _anchor_words(link))]
    if not parent:
        return ranker.add(features, ("first", position), None, None, target)
    source = parent.first_page or parent
    features += [("on", source.number), ("on", source.number, position)]
    features += [("under", word) for word in _anchor_words(source.link)]
    if source.parent:
        features.append(("below", (source.parent.first_page or source.parent).number))
    steps = ("after", source.link.position, source.parent and source.parent.link.position, position)
    return ranker.add(features, steps, source.number, parent.number, target)


def _anchor_words(link: Link) -> list[str]:
    return [] if link.paging else [word for word in words(link.anchor) if not word.isdigit()][:ANCHOR_WORDS]
