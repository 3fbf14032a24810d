"""Putting a site's last good values in place of those that cannot be trusted, until the hold ends."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.arrow.pages import PAGES
from untemplate.schemas.arrow.shared import FACTS, RULES, conformed
from untemplate.schemas.guard import HOLDS, is_most
from untemplate.schemas.runs import Ending, Example, SiteResult, Symptom
from untemplate.tasks.facts import fields_of, last_facts, leaves_of
from untemplate.tasks.guard.comparison import Comparison, SiteTables, column_by
from untemplate.tasks.guard.exchanges import Exchanges
from untemplate.tasks.guard.findings import failed_pages, find_all
from untemplate.tasks.guard.identifying import identified
from untemplate.tasks.guard.newcomers import keep_newcomers, trusting_tonight
from untemplate.tasks.guard.night import EXAMPLES, WHOLE, Finding, Hold, Night
from untemplate.tasks.guard.outages import Cell, waiting_cells
from untemplate.tasks.guard.records import RecordLosses
from untemplate.tasks.guard.values import ValueChanges
from untemplate.tasks.job import Job
from untemplate.tasks.reported import accept_command, reported_holds
from untemplate.warehouse.database import query, scratch
from untemplate.warehouse.verdicts import meant_changes

_HUSK = "It gives little but a heading, as an error page or a notice does"


def guard_site(job: Job, extracted: SiteResult, healing: bool) -> SiteResult:
    """The result as it may be published: with its records' ids, and with what is held in place of what was read."""
    workspace, last = job.workspace, job.last_result(extracted.summary.name)
    facts = identified(job, extracted)
    result = extracted.model_copy(update={"facts": workspace.keep(facts)})
    if last is None or not last.summary.records or not len(old_facts := last_facts(job, last)):
        return result
    if (last.facts, last.pages) == (result.facts, result.pages) and not last.summary.stale:
        remembered = {"losses": last.losses, "exchanges": last.exchanges, "newcomers": last.newcomers}
        return result.model_copy(update=remembered)
    before = SiteTables(
        conformed(workspace.read_table(last.pages), PAGES),
        old_facts,
        conformed(workspace.read_table(last.rules), RULES),
    )
    now = SiteTables(workspace.read_table(result.pages), facts, workspace.read_table(result.rules))
    night = Night(job, last, Comparison(before, now, job.fields), healing)
    records = RecordLosses(night)
    values = ValueChanges(night, records.husks)
    exchanges = Exchanges(night, result.wrapper)
    holding = Holding(night)
    holding.drop_husks(records.husks)
    for finding in trusting_tonight(find_all(night, records, values, exchanges), night):
        holding.add(finding)
    holding.add_waiting(waiting_cells(night, holding.holds, records, values))
    # A trouble that ends with new rules may only be hidden by them.
    is_troubled = bool(holding.holds or exchanges.unconfirmed or (night.held and last.wrapper != result.wrapper))
    holding.add_failed(failed_pages(night))
    holding.add_unread_pages(records.unread_new_pages)
    remembered = {
        "losses": _losses(night, holding, records, values),
        "exchanges": exchanges.unconfirmed,
        "newcomers": keep_newcomers(night, [record.id for record in records.arrived]) if is_troubled else None,
    }
    return holding.applied_to(result).model_copy(update=remembered)


class Holding:
    """What is held and what is left out, once the holds that were accepted or are too old have ended."""

    def __init__(self, night: Night) -> None:
        self.night, self.job = night, night.job
        self.accepted = reported_holds(self.job, night.site) if self.job.accepts(night.site) else set()
        self.meant = meant_changes(self.job.main_workspace, night.site, self.job.fields)
        self.now = self.job.started_at.replace(tzinfo=None)
        self.symptoms: list[Symptom] = []
        self.holds: dict[Cell, Hold] = {}
        self.let_through: set[Cell] = set()  # as the user meant them, or with a doubt that says so
        self.waiting = 0
        self.dropped: set[int] = set()
        self.unread_pages: list[str] = []

    def _ending(self, record_id: int, name: str) -> Ending | None:
        if (record_id, name) in self.accepted:
            return "accepted"
        hold, longest = self.night.held.get((record_id, name)), self.job.project.guard.stale_days
        return "expired" if hold and (self.now - hold.since) / timedelta(days=1) >= longest else None

    def _by_ending(self, finding: Finding) -> dict[Ending | None, set[int]]:
        groups: dict[Ending | None, set[int]] = {}
        for record_id in finding.records:
            groups.setdefault(self._ending(record_id, finding.field), set()).add(record_id)
        return groups

    def _hold(self, finding: Finding, record_id: int) -> None:
        earlier, example = self.night.held.get((record_id, finding.field)), finding.records.get(record_id)
        since = earlier.since if earlier else self.now
        hold = Hold(finding.kind, example.new if example else None, since)
        # A night without any value must not wipe out the memory of the one that was refused.
        if earlier and earlier.kind == "implausible" and hold.refused is None:
            hold = earlier
        self.holds[record_id, finding.field] = hold

    def _is_meant(self, finding: Finding) -> bool:
        """A change on unchanged pages that comes of undoing a verdict, or of pointing at other records."""
        unchanged = sum(example.page in self.night.unchanged for example in finding.records.values())
        return is_most(unchanged, len(finding.records)) and self.meant.covers(
            finding.field, is_loss=finding.kind == "empty"
        )

    def drop_husks(self, husks: dict[int, str]) -> None:
        """Rows that the user pointed at may have far fewer values than the records that they replace."""
        is_meant = self.meant.is_whole_site
        self.dropped.update(husk for husk, page in husks.items() if not (is_meant and page in self.night.unchanged))

    def add(self, finding: Finding) -> None:
        if not finding.holds or self._is_meant(finding):
            meant = {"ended": "accepted", "holds": False} if finding.holds else {}
            self.symptoms.append(finding.symptom(finding.records).model_copy(update=meant))
            self.let_through.update((record_id, finding.field) for record_id in finding.records)
            return
        groups = self._by_ending(finding)
        ending = next(filter(None, groups), None)
        rest = len(groups.get(None, ()))
        is_blank = finding.kind == "empty"
        if (
            ending
            and not finding.is_proven
            and not self.night.is_excess(rest, finding.of, finding.field, blank=is_blank)
        ):
            groups[ending] |= groups.pop(None, set())  # what has come on top since is an ordinary night's change
        self.symptoms += [finding.symptom(ids).model_copy(update={"ended": end}) for end, ids in groups.items()]
        if None in groups:
            along = [record_id for record_id in finding.along if not self._ending(record_id, finding.field)]
            for record_id in (*groups[None], *along):
                self._hold(finding, record_id)

    def add_waiting(self, cells: Iterable[Cell]) -> None:
        for cell in list(cells):
            if cell not in self.let_through and not self._ending(*cell):
                hold = self.night.held.get(cell) or Hold("waiting", None, self.now)
                self.holds[cell] = hold._replace(kind="waiting") if hold.kind == "failed" else hold
                self.waiting += 1

    def add_failed(self, finding: Finding) -> None:
        """The fetch has kept these, and has an alert of its own. Once let go, they stay out until it succeeds."""
        last_counts = column_by(self.night.comparison.last.pages, "page", "records") if finding.records else {}
        for record_id, example in list(finding.records.items()):
            if self.night.last_statuses.get(example.page) == "failed" and not last_counts[example.page]:
                self.dropped.add(record_id)
                del finding.records[record_id]
        for ending, ids in self._by_ending(finding).items():
            if ending:
                self.dropped |= ids
                self.symptoms.append(finding.symptom(ids).model_copy(update={"ended": ending, "holds": False}))
            else:
                for record_id in ids.difference(record_id for record_id, name in self.holds if name == WHOLE):
                    self._hold(finding, record_id)

    def add_unread_pages(self, pages: list[str]) -> None:
        self.unread_pages = pages
        if pages:
            message = f"{len(pages):,} of the new pages should have a record, by their links or names, and give none"
            examples = tuple(Example(page=page) for page in pages[:EXAMPLES])
            found = {"count": len(pages), "of": len(self.night.statuses), "message": message, "examples": examples}
            self.symptoms.append(Symptom.model_validate(found | {"kind": "unknown", "holds": False}))

    def applied_to(self, result: SiteResult) -> SiteResult:
        workspace = self.job.workspace
        result = result.model_copy(update={"symptoms": tuple(self.symptoms)})
        if self.holds:
            rows = [dict(zip(HOLDS.names, (*cell, *hold), strict=True)) for cell, hold in sorted(self.holds.items())]
            result = result.model_copy(update={"holds": workspace.keep(pa.Table.from_pylist(rows, HOLDS))})
        held = [symptom for symptom in self.symptoms if symptom.holds and not symptom.ended]
        if not (held or self.dropped or self.unread_pages):
            return result
        pages, facts, rules = self._tables(f"{held[0].message if held else _HUSK}.")
        records = pc.sum(pages["records"], min_count=0).as_py()
        summary = {
            "pages": len(pages),
            "records": records,
            "stale": pc.count_distinct(facts.filter(pc.field("stale"))["page"]).as_py(),
            "unread": len(self.unread_pages),
            "reason": _reason(self.night.site, held, self.waiting) if held else result.summary.reason,
            "held": tuple(held),
        }
        update = {
            "pages": workspace.keep(pages),
            "facts": workspace.keep(facts),
            "rules": workspace.keep(rules),
            "summary": result.summary.model_copy(update=summary),
            "stale_since": (self.night.last.stale_since or self.job.run_id) if held else None,
        }
        return result.model_copy(update=update)

    def _tables(self, reason: str) -> SiteTables:
        comparison = self.night.comparison
        last, now = comparison.last, comparison.now
        # Children stay together, and a fault in a core field leaves nothing of a record to trust.
        together = {name: leaves_of(fields_of([name], self.job.fields), self.job.fields) for name in comparison.leaves}
        together |= {name: [WHOLE] for name in (WHOLE, *comparison.names)}
        cells = [
            {"record_id": record_id, "field": leaf}
            for (record_id, name), hold in self.holds.items()
            if hold.kind != "failed"
            for leaf in together[name]
        ]
        held = pa.Table.from_pylist(cells, pa.schema([HOLDS.field("record_id"), HOLDS.field("field")]))
        dropped = pa.table({"record_id": pa.array(self.dropped, pa.int64())})
        with scratch(old=last.facts, new=now.facts, held=held, dropped=dropped) as db:
            facts = query(db, "hold_values").cast(FACTS)
        with scratch(pages=now.pages, facts=facts, extracted=now.facts, last_pages=last.pages) as db:
            pages = query(db, "page_statuses", {"reason": reason, "unread": self.unread_pages}).cast(PAGES)
        rule = pc.field("rule_id")
        is_retired = rule.isin(pc.unique(facts["rule_id"])) & ~rule.isin(pc.unique(now.rules["rule_id"]))
        return SiteTables(pages, facts, pa.concat_tables([now.rules, last.rules.filter(is_retired)]))


def _losses(night: Night, holding: Holding, records: RecordLosses, values: ValueChanges) -> dict[str, tuple[int, ...]]:
    """The record of small losses, with this run's. What the user accepted is the new standard."""
    tonight = {WHOLE: sum((record.id, WHOLE) not in holding.holds for record in records.missed) - len(records.arrived)}
    for name in night.comparison.leaves:
        blanks = sum((change.record.id, name) not in holding.holds for change in values.unexplained_blanks(name))
        tonight[name] = blanks - values.refilled(name)
    settled = {symptom.field or WHOLE for symptom in holding.symptoms if symptom.ended}
    losses = {}
    for name, count in tonight.items():
        counts = (*night.losses.get(name, ()), count)
        kept = counts[max(len(counts) - night.job.project.guard.keep_runs, 0) :]
        if any(kept) and name not in settled:
            losses[name] = kept
    return losses


def _reason(site: str, held: Sequence[Symptom], waiting: int) -> str:
    told = list(map(_with_example, held))
    if waiting:
        told.append(f"other changes that may come of the same fault wait too ({waiting:,})")
    return (
        f"{'; '.join(told)}. The last good values are kept, marked stale. If the change is right, "
        f"take it with `{accept_command(site)}`. If not, mend the source, seeds or pins, or wait for the site."
    )


def _with_example(symptom: Symptom) -> str:
    for example in symptom.examples[:1]:
        change = f': "{example.old}" is now "{example.new}"' if example.old and example.new else ""
        return f"{symptom.message} (as on {example.page}{change})"
    return symptom.message
