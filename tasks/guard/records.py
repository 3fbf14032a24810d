"""What has become of the records that a run no longer gives: they left, or their pages are unread."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import pyarrow.compute as pc

from untemplate.engine.evidence.notices import says_fault
from untemplate.engine.evidence.page import Area
from untemplate.schemas.guard import is_most, is_nearly_all
from untemplate.schemas.records import Values
from untemplate.schemas.runs import Example
from untemplate.tasks.guard.comparison import Record
from untemplate.tasks.guard.night import WHOLE, Finding, Night


class RecordLosses:
    def __init__(self, night: Night) -> None:
        self.night, self.comparison = night, night.comparison
        self.husks = self._husks()
        self.arrived = [record for record in self.comparison.arrived if record.id not in self.husks]
        self.unread: list[Record] = []  # their pages are still there, and do not say that they have gone
        self.withdrawn: list[Record] = []  # their pages say so
        self.left: list[Record] = []  # without a word
        staying = self.comparison.staying
        self._sort([*self.comparison.lost, *(staying[husk] for husk in self.husks if husk in staying)])

    def _husks(self) -> dict[int, str]:
        """The records, with their pages, that are only the heading of an error or a notice in the site's layout."""
        night, comparison = self.night, self.comparison
        novel = [*comparison.arrived, *comparison.staying.values()]
        emptied = {record.old_page for record in comparison.lost}
        emptied |= {comparison.staying[record_id].old_page for record_id in comparison.renamed}

        def had_other_records(page: str) -> bool:
            return page in emptied or night.last_statuses.get(page) == "withheld"

        replacing = [r.id for r in novel if night.record_counts[r.page] == 1 and had_other_records(r.page)]
        faults = {n for n, values in comparison.new_values(replacing).items() if says_fault(comparison.name_of(values))}
        usual = {
            template: comparison.usual_fields(template) for template in {r.old_template or r.template for r in novel}
        }
        by_page = defaultdict(list)
        for record in novel:
            expected = usual[record.old_template or record.template]
            if record.id in faults or is_most(len(expected.difference(record.fields)), len(expected)):
                by_page[record.page].append(record)
        hollow = {page: found for page, found in by_page.items() if len(found) == night.record_counts[page]}

        def is_new_name(record: Record) -> bool:
            return record.old_page is None or record.id in comparison.renamed

        pages = {page for page, found in hollow.items() if had_other_records(page) and all(map(is_new_name, found))}
        for page, evidence in night.evidence([page for page in hollow if page not in pages]):
            is_lone = len(hollow[page]) == 1
            if is_lone and (
                evidence.whole.says_withdrawn or (is_new_name(hollow[page][0]) and evidence.whole.says_fault)
            ):
                pages.add(page)
        return {record.id: page for page in sorted(pages) for record in hollow[page]}

    def _sort(self, lost: Sequence[Record]) -> None:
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
            if is_notice and len(by_page[page]) == 1 and evidence.whole.says_withdrawn:
                withdrawn.add(page)
        # Rows move from page to page, so one that its page no longer has may be on an unread page of its list.
        lists = {record.old_template for page in barren if len(by_page[page]) > 1 for record in by_page[page]}
        for record in lost:
            if record.old_page in withdrawn:
                self.withdrawn.append(record)
            elif record.old_page in barren or record.id in shown or record.old_template in lists:
                self.unread.append(record)
            else:
                self.left.append(record)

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
        if area.standing(name, leaves[self.comparison.names[0]]) != "alone":
            return False
        return is_most(sum(area.standing(*other) in ("alone", "within") for other in others), len(others))

    def findings(self) -> list[Finding]:
        night, size = self.night, self.night.size()
        if night.allowed() == 1:
            return []
        findings = []
        if self.unread:
            what = "{} are no longer read from pages that are still there"
            findings.append(Finding("unread", what, _examples(self.unread), size))
        if excess := self._excess():
            findings.append(excess)
        elif len(self.withdrawn) >= self.comparison.few and is_nearly_all(len(self.withdrawn) + len(self.left), size):
            findings.append(Finding("lost", "{} are said to be withdrawn", _examples(self.withdrawn), size))
        return findings

    @property
    def missed(self) -> list[Record]:
        """Those that left. A list's row is not missed while the page that it linked to still gives the record."""
        return [record for record in self.left if not self.night.record_counts.get(record.old_link or "")]

    def _excess(self) -> Finding | None:
        """The last defence: more have left than a site or a template is likely to lose."""
        night, missed, size = self.night, self.missed, self.night.size()
        if night.is_excess(len(missed), size):
            return self._lost("{} are gone", missed, size)
        earlier = night.shortfall(WHOLE)
        if len(missed) > len(self.arrived) and night.is_excess(
            earlier + len(missed) - len(self.arrived), size + earlier
        ):
            return self._lost(f"{{}} are gone, after {earlier:,} in the runs before", missed, size)
        # A small template, such as a box of the day's offers, may turn over altogether, so arrivals make up for it.
        net = Counter(record.old_template for record in missed)
        net.subtract(record.template for record in self.arrived)
        for template, count in sorted(net.items()):
            if night.is_excess(count, night.size(WHOLE, template)):
                own = [record for record in missed if record.old_template == template]
                return self._lost("{} are gone", own, night.size(WHOLE, template), template)
        return None

    def _lost(self, what: str, records: Sequence[Record], of: int, template: str | None = None) -> Finding:
        pages = {record.old_page for record in records}
        usurpers = [r.id for r in self.arrived if r.page in pages and self.night.record_counts[r.page] == 1]
        return Finding("lost", what, _examples(records), of, template=template, along=usurpers)

    def unread_new_pages(self) -> list[str]:
        """New pages that should have a record and give none: a new template, or a wall."""
        night, pages = self.night, self.comparison.now.pages
        barren = night.links.expected_records(pages.filter(pc.field("status") == "no records"))
        patterns = night.job.sites[night.site].ignore_pages
        barren = [page for page in barren if not any(re.search(pattern, page) for pattern in patterns)]
        if night.job.accepts(night.site):
            barren = [page for page in barren if night.last_statuses.get(page) != "unread"]
        withdrawn = {page for page, evidence in night.evidence(barren) if evidence.whole.says_withdrawn}
        return [page for page in barren if page not in withdrawn] if night.allowed() < 1 else []


def _examples(records: Iterable[Record]) -> dict[int, Example]:
    return {record.id: Example.model_construct(page=record.old_page) for record in records}
