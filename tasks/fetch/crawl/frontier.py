"""The URLs that wait, best first and host by host, and the escape from traps."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from untemplate.engine.values.folding import words
from untemplate.tasks.fetch.crawl import urls
from untemplate.tasks.fetch.crawl.exchange import Request
from untemplate.tasks.fetch.crawl.focus import Focus
from untemplate.tasks.fetch.crawl.outline import Link

# After this many pages of one kind in a row say nothing new, links of that kind on such pages are held back.
# It is more than the days of a month, so a calendar with one event a month is followed.
PATIENCE = 40
ANCHOR_WORDS = 4
# Training costs time for each known link, and later fetches teach less, so it comes ever less often.
LEAST_TRAINING_GAP = 4
LINKS_PER_TRAINING_GAP = 200
FETCHES_PER_TRAINING_GAP = 40


@dataclass(eq=False)
class Lead:
    """A URL, and the link by which it was first found."""

    request: Request
    link: Link
    parent: "Lead | None" = None
    depth: int = 0
    follow: bool = True
    urgent: bool = False  # goes before all others
    suspect: bool = False  # found only on pages that said nothing new
    keyword: str | None = None  # of the search that it is a result page of
    page_number: int = 1
    state: Literal["waiting", "held", "taken"] = "waiting"
    number: int = 0
    other_positions: tuple[str, ...] = ()  # of further links to it
    listing: "Lead | None" = None  # the first page of the list that this is a later page of

    @property
    def kind(self) -> tuple[str, str]:
        return self.link.position, urls.folder_of(self.link.url)


_Entry = tuple[bool, float, int, Lead]


class Frontier:
    def __init__(self, *, focused: bool) -> None:
        """Without focus, the order is breadth-first."""
        self.leads: dict[str, Lead] = {}
        self.waiting = 0
        self._focus = Focus() if focused else None
        self._queues: dict[str, list[_Entry]] = {}
        self._until_training = 0
        self._rewarded = False
        self._barren: Counter[tuple[str, str]] = Counter()
        self._held: dict[tuple[str, str], list[Lead]] = defaultdict(list)

    def find(self, page: str) -> Lead | None:
        return self.leads.get(urls.identity(page))

    def add(self, lead: Lead) -> None:
        if self.find(lead.request.page):
            return
        lead.number = len(self.leads)
        if lead.parent and lead.link.paging:
            lead.listing = lead.parent.listing or lead.parent
        self.leads[urls.identity(lead.request.page)] = lead
        self.waiting += 1
        self._queue(lead, _show(self._focus, lead.link, lead.parent, lead.number) if self._focus else 0.0)

    def add_link(self, lead: Lead, link: Link, parent: Lead) -> None:
        """A page first seen under "related" may turn up later on a list that leads to records."""
        if self._focus and link.position not in (lead.link.position, *lead.other_positions):
            lead.other_positions += (link.position,)
            _show(self._focus, link, parent, lead.number)

    def hurry(self, lead: Lead) -> None:
        if lead.state == "waiting" and not lead.urgent:
            lead.urgent = True
            self._queue(lead, 0.0)  # its old place in the queue is passed over once it is taken

    def take(self, lead: Lead) -> None:
        self.waiting -= lead.state == "waiting"
        lead.state = "taken"

    def pop(self) -> Lead | None:
        if self._until_training <= 0:
            self.train()
        while self._queues:
            host = next(iter(self._queues))
            queue = self._queues.pop(host)
            lead = heapq.heappop(queue)[-1]
            if queue:
                self._queues[host] = queue  # to the back, so that hosts take turns
            if lead.state != "waiting":
                continue
            self.take(lead)
            self._until_training -= 1
            if not (lead.suspect and self._barren[lead.kind] >= PATIENCE):
                return lead
            lead.state = "held"
            self._held[lead.kind].append(lead)
        return None

    def clear_of_suspicion(self, lead: Lead) -> None:
        lead.suspect = False
        self._release(lead)

    def note_novelty(self, lead: Lead, novel: bool) -> None:
        if not novel:
            self._barren[lead.kind] += 1
            return
        for kind in (lead.kind, (lead.parent or lead).kind):  # a list of bare pictures is vouched for by its items
            self._barren[kind] = 0
            for held in self._held.pop(kind, ()):
                self._release(held)

    def reward(self, lead: Lead, worth: float) -> None:
        self._rewarded = True
        if self._focus:
            self._focus.reward(lead.number, worth)

    def train(self) -> None:
        known, fetched = len(self.leads), len(self.leads) - self.waiting
        gap = max(known // LINKS_PER_TRAINING_GAP, fetched // FETCHES_PER_TRAINING_GAP)
        self._until_training = max(LEAST_TRAINING_GAP, gap)
        if self._focus and self.waiting > 1 and self._rewarded:
            worth = self._focus.train().tolist()
            for queue in self._queues.values():
                queue[:] = [
                    _entry(lead, worth[number]) for _, _, number, lead in queue if lead.state == "waiting"
                ] or queue
                heapq.heapify(queue)

    def _release(self, lead: Lead) -> None:
        if lead.state == "held":
            lead.state = "waiting"
            self.waiting += 1
            self._queue(lead, 0.0)

    def _queue(self, lead: Lead, worth: float) -> None:
        heapq.heappush(self._queues.setdefault(urls.host_of(lead.request.url), []), _entry(lead, worth))


def _entry(lead: Lead, worth: float) -> _Entry:
    return not lead.urgent, -worth, lead.number, lead


def _show(focus: Focus, link: Link, parent: Lead | None, target: int) -> float:
    """Describes a link, and the sequence of links that led to it. Paging through a list does not count as a step."""
    position = link.position, link.paging
    features: list[Hashable] = [position, urls.shape(link.url), *(("word", word) for word in _anchor_words(link))]
    if not parent:
        return focus.add(features, ("first", position), None, None, target)
    source = parent.listing or parent
    features += [("on", source.number), ("on", source.number, position)]
    features += [("under", word) for word in _anchor_words(source.link)]
    if source.parent:
        features.append(("below", (source.parent.listing or source.parent).number))
    steps = ("after", source.link.position, source.parent and source.parent.link.position, position)
    return focus.add(features, steps, source.number, parent.number, target)


def _anchor_words(link: Link) -> list[str]:
    return [] if link.paging else [word for word in words(link.anchor) if not word.isdigit()][:ANCHOR_WORDS]
