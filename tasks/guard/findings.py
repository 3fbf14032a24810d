"""All that the guard finds on one site."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.values.folding import key
from untemplate.schemas.guard import is_most
from untemplate.schemas.records import Seed
from untemplate.schemas.runs import Example
from untemplate.tasks.guard.comparison import Comparison, rows_of
from untemplate.tasks.guard.exchanges import Exchanges
from untemplate.tasks.guard.night import WHOLE, Finding, Night
from untemplate.tasks.guard.records import RecordLosses
from untemplate.tasks.guard.shapes import absences, guesses, shape_findings
from untemplate.tasks.guard.values import ValueChanges
from untemplate.warehouse.verdicts import verdict_seeds

# One correction may be a slip that some other place on the page happens to bear out.
CORRECTIONS_THAT_CONVINCE = 2


def find_all(night: Night, records: RecordLosses, values: ValueChanges, exchanges: Exchanges) -> list[Finding]:
    """Those on whole records, then those on each field. A record is in one finding at most for each field."""
    comparison, found = night.comparison, records.findings()
    held = {record_id for finding in found for record_id in finding.records}
    missed = [record.id for record in records.missed if not night.was_hidden(record.id)]
    let_go = comparison.old_values(set(missed) - held)
    leaving = Counter(name for record in let_go.values() for name in record)
    unseen = Counter(name for record in comparison.old_values(held).values() for name in record)
    of_places = [
        *shape_findings(night, records.arrived, records.husks),
        *absences(night, records.arrived),
        *exchanges.findings(records.arrived),
    ]
    for name in comparison.leaves:
        if night.allowed(name) == 1:
            continue
        own = [*values.findings(name, leaving[name], unseen[name]), *(f for f in of_places if f.field == name)]
        own = _without_overlap(sorted(own, key=lambda finding: not finding.holds))
        if own and _follows_corrections(
            name, comparison, verdict_seeds(night.job.main_workspace, night.site, comparison.fields)
        ):
            own = [_as_corrected(finding) for finding in own]
        found += own
    return [*found, *(finding for finding in of_places if finding.field == WHOLE), *guesses(night, records.arrived)]


def failed_pages(night: Night) -> Finding:
    """The records that come from the last copies of pages that could not be fetched."""
    facts = night.comparison.now.facts.select(["record_id", "page", "stale"]).filter(pc.field("stale"))
    records = {record_id: Example.model_construct(page=page) for record_id, page, _ in rows_of(facts)}
    return Finding("failed", "{} are on pages that could not be fetched", records, night.comparison.size)


def _without_overlap(findings: Sequence[Finding]) -> list[Finding]:
    seen: set[int] = set()
    kept = []
    for finding in findings:
        if rest := {record_id: example for record_id, example in finding.records.items() if record_id not in seen}:
            kept.append(replace(finding, records=rest))
            seen.update(rest)
        elif kept and finding.holds:
            kept[0].along = [*kept[0].along, *finding.along]
    return kept


def _as_corrected(finding: Finding) -> Finding:
    if finding.kind == "empty":
        return finding
    return replace(finding, kind="corrected", holds=False, what=f"{finding.what}, as the corrections say")


def _follows_corrections(name: str, comparison: Comparison, judged: Sequence[Seed]) -> bool:
    """Values that reviewers found wrong are not good ones, if the new rule gives what they said was right."""
    known = [seed for seed in judged if seed.page and name in seed.values]
    if not known:
        return False
    wanted = pc.field("page").isin(pa.array([seed.page for seed in known])) & (pc.field("field") == name)
    old, new = (
        {(fact["page"], key(fact["value"])) for fact in side.facts.filter(wanted).to_pylist()}
        for side in (comparison.last, comparison.now)
    )
    places = [{(seed.page, key(value)) for value in seed.values[name]} for seed in known]
    mended = sum(right <= new and not right <= old for right in places)
    spoiled = sum(right <= old and not right <= new for right in places)
    return mended >= CORRECTIONS_THAT_CONVINCE and is_most(mended, mended + spoiled)
