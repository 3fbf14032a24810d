"""What has become of the records that a run no longer gives: they left, or their pages are unread."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.evidence.notices import says_fault
from untemplate.engine.evidence.page import Area
from untemplate.engine.page.document import NOT_A_PAGE
from untemplate.engine.values.folding import key
from untemplate.schemas.guard import FEW, is_most, is_nearly_all
from untemplate.schemas.records import Values
from untemplate.schemas.runs import Example
from untemplate.tasks.guard.comparison import EXAMINED, ChangedRecord, with_templates
from untemplate.tasks.guard.night import WHOLE, Finding, Night


class RecordLosses:
    def __init__(self, night: Night) -> None:
        self.night, self.comparison = night, night.comparison
        self.husks = self._husks()
        self.arrived = [record for record in self.comparison.arrived if record.id not in self.husks]
        self.unread: list[ChangedRecord] = []  # their pages are still there, and do not say that they have gone
        self.withdrawn: list[ChangedRecord] = []  # their pages say so
        self.left: list[ChangedRecord] = []  # without a word
        staying = self.comparison.staying
        self._sort([*self.comparison.lost, *(staying[husk] for husk in self.husks if husk in staying)])

    def _husks(self) -> dict[int, str]:
        """The records, with their pages, that are only the heading of an error or a notice in the site's layout."""
        husks: dict[int, str] = {}
        hollow = self._hollow_pages()
        for page, evidence in self.night.evidence(list(hollow)):
            records, area = hollow[page], evidence.whole
            is_new = all(record.old_page is None or record.id in self.comparison.renamed for record in records)
            is_suspect = page in self._replaced_pages or self._is_bare(records[0])
            is_lone = len(records) == 1
            is_error = is_new and (is_suspect or (is_lone and area.says_fault and not area.says_sold_out))
            if is_error or (is_lone and area.says_withdrawn):
                husks |= {record.id: page for record in records}
        # There may have been more pages than could be read.
        for page in list(hollow)[EXAMINED:]:
            if page in self._replaced_pages:
                husks |= {record.id: page for record in hollow[page] if record.old_page is None}
        return husks

    @cached_property
    def _replaced_pages(self) -> set[str]:
        """Those that had records under other names, or whose records were left out last time."""
        comparison = self.comparison
        pages = {record.old_page for record in comparison.lost}
        pages |= {comparison.staying[record_id].old_page for record_id in comparison.renamed}
        return pages | {page for page, status in self.night.last_statuses.items() if status == "withheld"}

    def _hollow_pages(self) -> dict[str, list[ChangedRecord]]:
        """Those on which every record lacks most of the usual fields, or stands in for the record that it replaces.

        A stand-in has an error message for its name, or the very values that another replaced page shows.
        """
        comparison, counts = self.comparison, self.night.record_counts
        novel = [*comparison.arrived, *comparison.staying.values()]
        replacing = comparison.new_values(
            [record.id for record in novel if counts[record.page] == 1 and record.page in self._replaced_pages]
        )
        copies = Counter(frozenset(values.items()) for values in replacing.values())
        by_page = defaultdict(list)
        for record in novel:
            filled, is_stand_in = record.fields, False
            if values := replacing.get(record.id):
                filled = comparison.filled_fields(values)
                is_copy = record.old_page is None and copies[frozenset(values.items())] > 1
                is_stand_in = is_copy or says_fault(comparison.name_of(values))
            usual = comparison.usual_fields(record.old_template or record.template)
            if is_stand_in or is_most(len(usual.difference(filled)), len(usual)):
                by_page[record.page].append(record)
        return {page: records for page, records in by_page.items() if len(records) == counts[page]}

    def _is_bare(self, record: ChangedRecord) -> bool:
        """Whether it has nothing but a name, although every record of its template had several fields more.

        Or its template has given no record yet, like one that was learned from notices which name their items.
        """
        sizes, template = self.comparison.sizes, record.template
        if (template, None) not in sizes:
            return len(record.fields) == self.night.record_counts[record.page] == 1
        always = [
            name for name in self.comparison.leaves if sizes.get((template, name), 0) == sizes.get((template, None))
        ]
        return len(record.fields) == 1 and len(always) >= FEW

    def _sort(self, lost: Sequence[ChangedRecord]) -> None:
        night, by_page = self.night, defaultdict(list)
        for record in lost:
            by_page[record.old_page].append(record)
        hollow = set(self.husks.values())
        present = [page for page in by_page if self._is_still_there(page)]
        barren = {page for page in present if page in hollow or not night.record_counts[page]}
        with_records = (page for page, count in night.record_counts.items() if count and page not in hollow)
        barren -= night.links.unlinked(barren, with_records) if barren else set()
        withdrawn, shown = set(), set()
        values = self.comparison.old_values([record.id for page in present for record in by_page[page]])
        for page, evidence in night.evidence(present):
            shown |= {r.id for r in by_page[page] if self._is_shown(values[r.id], evidence.whole)}
            is_notice = page in hollow or not night.record_counts[page]
            is_about_record = len(by_page[page]) == 1 and by_page[page][0].id not in shown
            if is_notice and is_about_record and evidence.whole.says_withdrawn:
                withdrawn.add(page)
        unread = [record for page in barren - withdrawn for record in by_page[page]]
        lists = self._unread_lists(unread) if lost else set()
        for record in lost:
            if record.old_page in withdrawn:
                self.withdrawn.append(record)
            elif record.old_page in barren or record.id in shown or record.old_template in lists:
                self.unread.append(record)
            else:
                self.left.append(record)

    def _unread_lists(self, unread: Sequence[ChangedRecord]) -> set[str]:
        """The templates of rows, if any page of rows is unread.

        Rows move from page to page, so one that its page no longer has may be there. After a redesign, the pages of
        one list have several templates.
        """
        has_new_page = not all(map(self.night.links.is_like_details, self.unread_new_pages))
        if not (unread or has_new_page):
            return set()
        pages = self.comparison.last.pages.filter(pc.field("records") > 1)["page"].combine_chunks()
        facts = with_templates(self.comparison.last).filter(pc.field("page").isin(pages))
        lists = set(pc.unique(facts["template"]).to_pylist()).difference(pages.to_pylist())  # a table is no list
        return lists if has_new_page or any(record.old_template in lists for record in unread) else set()

    def _is_still_there(self, page: str) -> bool:
        night = self.night
        if night.statuses.get(page, "gone") == "gone":
            return False
        if any(re.search(pattern, page) for pattern in night.job.sites[night.site].ignore_pages):
            return False
        if night.statuses[page] == "skipped" and page in night.links.redirects:
            # The crawl left it out, as a duplicate or by the project's settings, unless it leads to a notice.
            target = night.links.redirects[page]
            return page in night.touched or (target is not None and not night.record_counts.get(target))
        return True

    def _is_shown(self, values: Values, area: Area) -> bool:
        """Whether the page still has the record's name and most of its other values, although no rule reads them."""
        leaves, name = self.comparison.leaves, self.comparison.name_of(values)
        others = [(texts[0], leaves[field]) for field, texts in values.items() if texts[0] != name]
        if key(name) not in area.texts:
            return False
        return is_most(sum(area.standing(*other) in ("alone", "within") for other in others), len(others))

    def findings(self) -> list[Finding]:
        night, size = self.night, self.night.size()
        if night.allowed() == 1:
            return []
        findings = []
        if self.unread:
            what = "{} are no longer read from pages that are still there"
            findings.append(Finding("unread", what, _examples(self.unread), size, is_proven=True))
        if excess := self._excess():
            findings.append(excess)
        elif len(self.withdrawn) >= self.comparison.few and is_nearly_all(len(self.withdrawn) + len(self.left), size):
            findings.append(Finding("lost", "{} are said to be withdrawn", _examples(self.withdrawn), size))
        return findings

    @property
    def missed(self) -> list[ChangedRecord]:
        """Those that left. A list's row is not missed while the page that it linked to still gives the record."""
        return [record for record in self.left if not self.night.record_counts.get(record.old_link or "")]

    def _excess(self) -> Finding | None:
        """The last defence: more have left than a site or a template is likely to lose."""
        night, missed, size = self.night, self.missed, self.night.size()
        if night.is_excess(len(missed), size):
            return self._lost("{} are gone", missed, size)
        earlier = night.shortfall(WHOLE)
        net_loss = len(missed) - len(self.arrived)
        if net_loss > 0 and night.is_excess(earlier + net_loss, size + earlier):
            return self._lost(f"{{}} are gone, after {earlier:,} in the runs before", missed, size)
        # A small template, such as a box of the day's offers, may turn over altogether, so arrivals make up for it.
        net = Counter(record.old_template for record in missed if not self._left_while_unread(record))
        net.subtract(record.template for record in self.arrived)
        for template, count in sorted(net.items()):
            if night.is_excess(count, night.size(WHOLE, template)):
                own = [record for record in missed if record.old_template == template]
                return self._lost("{} are gone", own, night.size(WHOLE, template), template)
        return None

    def _left_while_unread(self, record: ChangedRecord) -> bool:
        """Its list is read again, without it. Such rows may be the last of a template from before a redesign."""
        hold = self.night.held.get((record.id, WHOLE))
        return hold is not None and hold.kind == "unread" and bool(self.night.record_counts.get(record.old_page))

    def _lost(self, what: str, records: Sequence[ChangedRecord], of: int, template: str | None = None) -> Finding:
        pages = {record.old_page for record in records}
        usurpers = [r.id for r in self.arrived if r.page in pages and self.night.record_counts[r.page] == 1]
        return Finding("lost", what, _examples(records), of, template=template, along=usurpers)

    @cached_property
    def unread_new_pages(self) -> list[str]:
        """New pages that should have a record and give none: a new template, a wall, or a broken copy."""
        night, pages = self.night, self.comparison.now.pages
        is_stored = pc.field("digest").is_valid()
        broken = pages.filter((pc.field("status") == "skipped") & is_stored & (pc.field("reason") != NOT_A_PAGE))
        left_out = [*self.husks.values(), *broken["page"].to_pylist()]
        # One that was left out before has been accepted, or was there in the first run.
        left_out = [page for page in left_out if night.last_statuses.get(page) not in ("withheld", "skipped")]
        is_left_out = pc.field("page").isin(pa.array(left_out, pa.string()))
        barren = night.links.expected_records(pages.filter((pc.field("status") == "no records") | is_left_out))
        patterns = night.job.sites[night.site].ignore_pages
        barren = [page for page in barren if not any(re.search(pattern, page) for pattern in patterns)]
        if night.job.accepts(night.site):
            barren = [page for page in barren if night.last_statuses.get(page) != "unread"]
        if night.allowed() == 1:
            return []
        empty = {page for page, evidence in night.evidence(barren) if self._is_rightly_empty(page, evidence.whole)}
        return [page for page in barren if page not in empty]

    def _is_rightly_empty(self, page: str, area: Area) -> bool:
        """A list may run on to a page without rows, which then has too few texts of its own for a few records."""
        if self.night.links.is_like_details(page):
            return area.says_withdrawn
        if self.night.record_counts[page] and not area.says_no_rows:
            return False  # some other words stand in place of its rows
        if area.says_fault or self.night.is_wall(area) or self.night.statuses[page] == "skipped":
            return False
        return len(area.own_texts) < FEW * len(self.comparison.fields)


def _examples(records: Iterable[ChangedRecord]) -> dict[int, Example]:
    return {record.id: Example.model_construct(page=record.old_page) for record in records}
