"""All that the guard goes by for one site in one run, and what it finds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from heapq import nsmallest
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.evidence.page import Area, PageEvidence
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.view import PageView
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import leaf_fields
from untemplate.schemas.runs import Example, SiteResult, Symptom, SymptomKind
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.tasks.facts import newcomers_of, renamings, touched_pages
from untemplate.tasks.guard.comparison import EXAMINED, Comparison, column_by, rows_of
from untemplate.tasks.job import Job
from untemplate.tasks.page_links import PageLinks
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.state import read_wrapper

# Only a bound on the work: so many pages show what is true of all of a site's, such as the texts that they share.
SAMPLE_PAGES = 5
EXAMPLES = 3
WHOLE = ""
"""In place of a field: the whole record."""


class Hold(NamedTuple):
    """A row of HOLDS, without its record and field."""

    kind: str
    refused: str | None
    since: datetime


@dataclass
class Finding:
    """Some records that have the same thing wrong with them."""

    kind: SymptomKind
    what: str  # a message, with {} where the count of records goes
    records: dict[int, Example]
    of: int
    field: str = WHOLE
    template: str | None = None
    holds: bool = True  # otherwise it is only a doubt
    along: Sequence[int] = ()  # records that are held, and released, with them
    is_proven: bool = False  # each record shows it, and not just their number
    is_relative: bool = False  # the new values are wrong only if the old ones were right

    def symptom(self, ids: Collection[int]) -> Symptom:
        examples = [example for record_id, example in self.records.items() if record_id in ids]
        of = max(self.of, len(examples))
        words = f"{len(examples):,} of {of:,} records" + (f" of {self.template}" if self.template else "")
        return Symptom(
            kind=self.kind,
            field=self.field or None,
            template=self.template,
            count=len(examples),
            of=of,
            message=(f'"{self.field}" ' if self.field else "") + self.what.replace("{}", words, 1),
            holds=self.holds,
            examples=tuple(examples[:EXAMPLES]),
        )


class Night:
    def __init__(self, job: Job, last: SiteResult, comparison: Comparison, healing: bool) -> None:
        """`healing` says that the wrapper was just learned from the last good values, so its places may be new."""
        self.job, self.last, self.comparison, self.healing = job, last, comparison, healing
        self.site = last.summary.name
        self.links = PageLinks(job.main_workspace, self.site, comparison.last.pages)
        held = rows_of(job.workspace.read_table(last.holds)) if last.holds else ()
        renamed = renamings(leaf_fields(job.previous.fields), job.fields)
        self.held = {(record_id, renamed.get(name, name)): Hold(*rest) for record_id, name, *rest in held}
        self.losses = {renamed.get(name, name): counts for name, counts in last.losses.items()}
        self.exchanges = [exchange.renamed(renamed) for exchange in last.exchanges]
        self.newcomers = set(newcomers_of(job, last).to_pylist())

    def was_hidden(self, record_id: int) -> bool:
        """Whether the last run kept all of the record from an earlier one, so that it has had longer to change."""
        return any((record_id, name) in self.held for name in (WHOLE, *self.comparison.names))

    @cached_property
    def statuses(self) -> dict[str, str]:
        return column_by(self.comparison.now.pages, "page", "status")

    @cached_property
    def last_statuses(self) -> dict[str, str]:
        return column_by(self.comparison.last.pages, "page", "status")

    @cached_property
    def record_counts(self) -> dict[str, int]:
        return column_by(self.comparison.now.pages, "page", "records")

    @cached_property
    def touched(self) -> set[str]:
        """The pages that are new or changed since they were last read well."""
        return set(touched_pages(self.comparison.now.pages, self.comparison.last.pages).to_pylist())

    @cached_property
    def unchanged(self) -> set[str]:
        """The stored pages that are as they were when they were last read well."""
        stored = self.comparison.now.pages.filter(pc.field("digest").is_valid())
        return set(stored["page"].to_pylist()) - self.touched

    @cached_property
    def _sample(self) -> list[Area]:
        """The pages with the fullest records, with lists last. One page alone shows nothing if it has no record."""
        facts, counts = Counter(self.comparison.now.facts["page"].to_pylist()), self.record_counts
        pages = facts or self.touched  # on a night without records, a banner is still no notice
        fullest = nsmallest(SAMPLE_PAGES, pages, key=lambda page: (counts[page] > 1, -facts[page], page))
        areas = [evidence.whole for _, evidence in self.evidence(fullest) if evidence.whole.texts]
        return areas if facts or len(areas) > 1 else []

    @cached_property
    def frame(self) -> set[str]:
        """The keys of the texts that the site's pages have in common."""
        return set.intersection(*(area.texts for area in self._sample)) if self._sample else set()

    def is_wall(self, area: Area) -> bool:
        """Whether the page lacks all the links that the site's pages have in common, as in their menu."""
        menu = set.intersection(*(area.links for area in self._sample)) if self._sample else set()
        return bool(menu) and menu.isdisjoint(area.links)

    @cached_property
    def last_wrapper(self) -> WrapperSpec:
        return read_wrapper(self.job.workspace, self.last.wrapper)

    @cached_property
    def last_extractor(self) -> Extractor:
        return Extractor(self.last_wrapper)

    @cached_property
    def is_repair(self) -> bool:
        """Whether any new rule is the run's own doing. A user may also edit the wrapper's file."""
        return self.healing and not self.job.has_edited_wrapper(self.last)

    def evidence(self, pages: Sequence[str]) -> Iterator[tuple[str, PageEvidence]]:
        """A table, and a page without a copy that can be parsed, say nothing."""
        wanted = pa.array(list(dict.fromkeys(pages))[:EXAMINED], pa.string())
        if not len(wanted):
            return
        facts, names = self.comparison.now.facts, defaultdict(list)
        is_name = pc.field("page").isin(wanted) & (pc.field("field") == self.comparison.names[0])
        for page, name in rows_of(facts.filter(is_name).select(["page", "value"])):
            names[page].append(name)
        store = PageStore(self.job.workspace, self.site)
        silent = set(wanted.to_pylist())
        for page in store.sample(store.index().filter(pc.field("page").isin(wanted))):
            with suppress(BadPage):
                view = PageView(parse(page.body, page.content_type))
                silent.discard(page.name)
                yield page.name, PageEvidence(view, names[page.name], lambda: self.frame)
        for name in sorted(silent):
            yield name, PageEvidence(PageView(parse("<p></p>")))

    def allowed(self, name: str = WHOLE, *, blank: bool = False) -> float:
        return self.job.project.guard.allowed(self.site, name or None, blank=blank)

    def size(self, name: str = WHOLE, template: str | None = None) -> int:
        """The last good records that have the field. Those that arrive during a hold must not dilute it."""
        size = self.comparison.sizes.get((template, name or None), 0)
        when_held = (s.of for s in self.last.summary.held if (s.template, s.field or WHOLE) == (template, name))
        return min([size, *when_held])

    def is_excess(self, amount: float, of: int, name: str = WHOLE, *, blank: bool = False) -> bool:
        return round(amount) >= self.comparison.few and amount > self.allowed(name, blank=blank) * of

    def shortfall(self, name: str) -> int:
        """How far the last run fell short of the best of the kept ones, in records or in values of a field."""
        return max(accumulate(reversed(self.losses.get(name, ())), initial=0))
