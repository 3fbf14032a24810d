"""Two fields that have exchanged places on the pages, and whose rules were learned again to follow them.

The known records come out right. But the site may have mixed up their values and not its layout, and then the new
rules read every new record the wrong way round.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc
from selectolax.lexbor import LexborNode

from untemplate.engine.page.tree import element_of
from untemplate.engine.page.view import PageView
from untemplate.engine.values.folding import key
from untemplate.engine.wrapper.records import Value
from untemplate.schemas.guard import is_most
from untemplate.schemas.runs import Example, Exchange
from untemplate.tasks.facts import renamings
from untemplate.tasks.guard.causes import outline
from untemplate.tasks.guard.comparison import ChangedRecord, rows_of
from untemplate.tasks.guard.night import SAMPLE_PAGES, Finding, Night
from untemplate.tasks.guard.place_names import PlaceNames, class_words
from untemplate.warehouse.state import read_wrapper


class Exchanges:
    def __init__(self, night: Night, wrapper: str) -> None:
        self.night, self.comparison = night, night.comparison
        job = night.job
        known = {} if job.accepts(night.site) else {exchange.fields: exchange for exchange in night.exchanges}
        if night.last.wrapper not in ("", wrapper):
            for pair, is_named in self._tonight():
                if not known.pop(pair, None):  # or else they are back where they were
                    known[pair] = Exchange(fields=pair, run_id=job.run_id, is_named=is_named)
            last = PlaceNames(night.last_wrapper, job.fields)
            now = PlaceNames(read_wrapper(job.workspace, wrapper), job.fields)
            for pair in sorted(now.taken_from(last)):
                known[pair] = Exchange(fields=pair, run_id=job.run_id, is_named=True)
            known = {pair: exchange for pair, exchange in known.items() if not any(map(now.is_at_home, pair))}
        oldest = job.run_id - job.project.guard.keep_runs
        self.unconfirmed = tuple(exchange for exchange in known.values() if exchange.run_id >= oldest)

    def _tonight(self) -> Iterator[tuple[tuple[str, str], bool]]:
        """The pairs that the last wrapper reads crosswise, although the new one gives most of their old values."""
        night, comparison = self.night, self.comparison
        pages = sorted(page for page in night.touched if night.record_counts[page])[:SAMPLE_PAGES]
        before: dict[str, dict[tuple[str, str], bool]] = defaultdict(dict)
        renamed = renamings({rule.field for _, rule in night.last_wrapper.rules}, night.job.fields)
        for page, evidence in night.evidence(pages):
            for record in night.last_extractor.records(evidence.view.tree, page):
                for name, (value, *_) in record.items():
                    before[renamed.get(name, name)][page, value.text] = _is_called_so(evidence.view, value, name)
        now = defaultdict(set)
        facts = comparison.now.facts.filter(pc.field("page").isin(pa.array(pages, pa.string())))
        for page, name, text in rows_of(facts.select(["page", "field", "value"])):
            now[name].add((page, text))
        changed = Counter(change.field for change in comparison.changes)
        followed = [name for name in sorted(before) if not is_most(changed[name], night.size(name))]

        def reads_other(name: str, other: str) -> bool:
            return is_most(len(before[name].keys() & now[other] - now[name]), len(before[name]))

        for first, second in combinations(followed, 2):
            if reads_other(first, second) and reads_other(second, first):
                yield (first, second), all(before[first].values()) or all(before[second].values())

    def findings(self, arrived: Sequence[ChangedRecord]) -> Iterator[Finding]:
        for exchange in self.unconfirmed:
            first, second = exchange.fields
            if exchange.is_named:
                yield self._contradiction(first, second, arrived)
                yield self._contradiction(second, first, arrived)
            elif records := self._in_doubt(exchange.fields, arrived):
                what = f'"{first}" and "{second}" have exchanged places, so {{}} that are new may have them mixed up'
                yield Finding("guessed", what, records, len(arrived), holds=False)

    def _contradiction(self, name: str, other: str, arrived: Sequence[ChangedRecord]) -> Finding:
        new = [record.id for record in arrived]
        facts = self.comparison.now.facts.filter(pc.field("field") == name).select(["record_id", "page"])
        records = {at: Example.model_construct(page=page) for at, page in rows_of(facts) if page in self.night.touched}
        for record_id in new:
            records.pop(record_id, None)
        what = f'stands where the page says "{other}" in {{}}'
        return Finding("moved", what, records, self.night.size(name), name, along=new, is_proven=True)

    def _in_doubt(self, pair: tuple[str, str], arrived: Sequence[ChangedRecord]) -> dict[int, Example]:
        """The new records in which one of the two has a value that is written as the other's are."""
        values = self.comparison.new_values([record.id for record in arrived])
        forms = [set(map(outline, self.comparison.last_texts(name))) for name in pair]
        return {
            record.id: Example(page=record.page)
            for record in arrived
            for name, of_other in zip(pair, reversed(forms), strict=True)
            if not of_other or of_other.intersection(map(outline, values[record.id].get(name, ())))
        }


def _is_called_so(view: PageView, value: Value, name: str) -> bool:
    """Whether the rule went by the page's own word for the field: a column's header, a label, or a class."""
    locator, label = value.rule.locator, view.text_before(value.node)
    if locator.column and not locator.column.startswith("#"):
        return True
    if locator.label and isinstance(label, LexborNode):  # a menu's last entry may stand before a value too
        return element_of(label).tag in ("th", "dt") or label.text().rstrip().endswith((":", "："))
    return key(name) in class_words(locator)
