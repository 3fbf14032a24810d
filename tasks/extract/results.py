"""A site's tables, gathered from its shards' readings and its table sources."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.tables import is_table, table_facts
from untemplate.schemas.pages import PAGES, READINGS
from untemplate.schemas.runs import SiteResult, SiteSummary, Symptom
from untemplate.schemas.tables import FACTS, RULES, conformed
from untemplate.schemas.wrapper import WrapperSpec, rule_id
from untemplate.tasks.fetch.crawl import page_classes
from untemplate.tasks.guard.health import Checkup, Snapshot, broken_fields
from untemplate.tasks.job import Job
from untemplate.tasks.learn.lessons import Lesson, last_result, lessons_tried, newly_disputed
from untemplate.tasks.learn.seeds import trusted_facts
from untemplate.tasks.readings import ShardReader
from untemplate.warehouse.database import query, scratch
from untemplate.warehouse.state import read_wrapper


def collect(job: Job, lesson: Lesson, reader: ShardReader) -> SiteResult:
    """What the site gives with this wrapper, with the last good values in place of any that cannot be trusted."""
    workspace, site, stored = job.workspace, lesson.site, lesson.stored
    last = last_result(job, site)
    if (
        lesson.kind == "reuse"
        and last
        and (last.version, last.code, last.wrapper) == (stored.version, job.code, reader.wrapper)
    ):
        summary = last.summary.model_copy(update={"healed": False, "notes": stored.notes, "waiting": stored.waiting})
        return last.model_copy(update={"summary": summary, "symptoms": last.symptoms if last.stale_since else ()})

    spec = read_wrapper(workspace, reader.wrapper)
    rules, read = _rules(site, spec), _snapshot(job, reader, spec)
    symptoms: list[Symptom] = []
    if last and last.summary.kind == "pages" and (last.version != stored.version or last.stale_since):
        read, symptoms = _checked(job, lesson, last, read)
        stale_rules = pc.unique(read.facts.filter(pc.field("stale"))["rule_id"])
        gone = pc.field("rule_id").isin(stale_rules) & ~pc.field("rule_id").isin(rules["rule_id"])
        rules = pa.concat_tables([rules, workspace.read_table(last.rules).filter(gone)])
    tables = [_table_source(job, site, source) for source in job.sites[site].source if is_table(source)]
    pages, facts = (pa.concat_tables(parts) for parts in zip(read, *tables, strict=True))

    is_stale = bool(broken_fields(symptoms, job.fields))
    trusted = () if is_stale else pc.unique(trusted_facts(facts, rules, job.fields)["field"]).to_pylist()
    summary = _summary(lesson, spec, Snapshot(pages, facts), is_table=len(tables) == len(job.sites[site].source))
    if is_stale:
        summary = summary.model_copy(update={"reason": stale_reason(symptoms)})
    elif lesson.kind == "reuse" and last and reader.base:
        summary = summary.model_copy(update={"healed": _changed_template(workspace.read_table(last.pages), pages)})
    return SiteResult(
        summary=summary,
        facts=workspace.keep(facts),
        pages=workspace.keep(pages),
        rules=workspace.keep(rules),
        wrapper=reader.wrapper,
        version=stored.version,
        code=job.code,
        settings=lesson.settings,
        verdicts=lesson.verdicts,
        tried=lessons_tried(job, lesson, bool(spec.rules)),
        round=_round(job, lesson, spec),
        trusted=tuple(sorted(trusted)),
        symptoms=tuple(symptoms),
        stale_since=((last and last.stale_since) or job.run_id) if is_stale else None,
    )


def _changed_template(before: pa.Table, after: pa.Table) -> bool:
    """Whether a page that gave records still does, through another template."""
    old, new = (pages.filter(pc.field("records") > 0).select(["page", "template_id"]) for pages in (before, after))
    both = old.join(new, "page", join_type="inner", right_suffix="_now")
    return bool(len(both.filter(pc.field("template_id") != pc.field("template_id_now"))))


def _round(job: Job, lesson: Lesson, spec: WrapperSpec) -> int:
    return lesson.round if job.sites.keys() & spec.learned_from.keys() else 0


def stale_reason(symptoms: Sequence[Symptom]) -> str:
    return (
        f"The site has changed: {'; '.join(symptom.message for symptom in symptoms)}. Its last good values are kept, "
        "marked stale. Add seeds or a pin, or accept what the pages now give with `untemplate run --relearn`."
    )


def _checked(job: Job, lesson: Lesson, last: SiteResult, read: Snapshot) -> tuple[Snapshot, list[Symptom]]:
    workspace = job.workspace
    last_facts = conformed(workspace.read_table(last.facts), FACTS).filter(pc.field("rule_id").is_valid())
    last_pages = conformed(workspace.read_table(last.pages), PAGES)
    checkup = Checkup(Snapshot(last_pages, last_facts), read, job.fields)
    redefined = set(job.fields) if last.settings != lesson.settings else newly_disputed(job, lesson.site)
    symptoms = checkup.symptoms(comparable=[name for name in job.fields if name not in redefined])
    if not broken_fields(symptoms, job.fields):
        return read, symptoms
    facts = checkup.hold(symptoms)
    values = {"reason": symptoms[0].message, "has_broken_fields": any(symptom.field for symptom in symptoms)}
    with scratch(
        pages=read.pages, facts=facts, last_pages=last_pages, touched=pa.table({"page": checkup.touched})
    ) as db:
        return Snapshot(query(db, "page_statuses", values).cast(PAGES), facts), symptoms


def _rules(site: str, spec: WrapperSpec) -> pa.Table:
    from untemplate.engine.wrapper.describe import describe

    rows = {}
    for template, rule in spec.rules:
        identity = {"rule_id": rule_id(site, template, rule), "site": site, "template_id": template.id}
        rows[identity["rule_id"]] = dict(rule) | identity | {"description": describe(rule.locator)}
    return pa.Table.from_pylist(list(rows.values()), RULES)


def _snapshot(job: Job, reader: ShardReader, spec: WrapperSpec) -> Snapshot:
    read = reader.readings(READINGS)
    found, page_of = pc.list_flatten(read["facts"]), pc.list_parent_indices(read["facts"])
    failed = pc.fill_null(pc.equal(read["status"], "failed"), False)
    columns = {name: pc.struct_field(found, name) for name in ("record", "field", "value", "rule_id", "position")}
    columns |= {"site": pa.repeat(reader.site, len(found)), "page": read["page"].take(page_of)}
    facts = conformed(pa.table(columns | {"stale": failed.take(page_of)}), FACTS)

    names, templates, signatures = (read[name].to_pylist() for name in ("page", "template_id", "signature"))
    if unfit := [row for row, signature in enumerate(signatures) if signature]:
        from untemplate.engine.template.cluster import name_templates

        for row, name in zip(unfit, name_templates([signatures[row] for row in unfit]), strict=True):
            templates[row] = name
    records = pc.fill_null(read["records"], 0).to_pylist()
    why = {template.id: template.reason for template in spec.templates}
    statuses, reasons = read["status"].to_pylist(), pc.coalesce(read["fault"], read["reason"]).to_pylist()
    for row, (status, fault) in enumerate(zip(statuses, read["fault"].to_pylist(), strict=True)):
        statuses[row] = status or ("skipped" if fault else "extracted" if records[row] else "no records")
        if statuses[row] == "no records" and not reasons[row]:
            reasons[row] = why.get(templates[row]) or spec.reason or "It fits no template that has rules."
    classes = page_classes(job.main_workspace, reader.site, zip(names, templates, records, strict=True))
    columns = {name: read[name] for name in ("page", "relevance", "language", "digest", "fetched_at")}
    columns |= {"site": [reader.site] * len(read), "template_id": templates, "status": statuses, "reason": reasons}
    columns |= {
        "records": records,
        "class": [classes.get(n) if t else None for n, t in zip(names, templates, strict=True)],
    }
    return Snapshot(pa.table(columns, schema=PAGES), facts)


def _table_source(job: Job, site: str, source: str) -> Snapshot:
    facts = table_facts(site, source, job.fields)
    records = pc.count_distinct(facts["record"]).as_py()
    row = {"site": site, "page": Path(source).name, "status": "extracted", "records": records}
    if not records:
        row |= {"status": "no records", "reason": "The table has no filled row."}
    return Snapshot(pa.Table.from_pylist([row], PAGES), facts)


def _summary(lesson: Lesson, spec: WrapperSpec, read: Snapshot, is_table: bool) -> SiteSummary:
    pages, facts = read
    records = pc.sum(pages["records"], min_count=0).as_py()
    filled = set(pc.unique(facts["field"]).to_pylist())
    given = {rule.field for _, rule in spec.rules} | (filled if is_table else set())
    idle_pins = sorted({rule.field for _, rule in spec.rules if rule.basis == "pinned"} - filled)
    reason = "The table has no filled row." if is_table else spec.reason or "No page gave a record."
    return SiteSummary(
        name=lesson.site,
        kind="table" if is_table else "pages",
        pages=len(pages),
        skipped=len(pages.filter(pc.field("status").isin(["skipped", "failed", "gone"]))),
        templates=pc.count_distinct(pages["template_id"]).as_py(),
        seeds_matched=spec.seeds_matched,
        fields=tuple(name for name in spec.fields if name in given),
        missing=spec.missing,
        records=records,
        learned_from=spec.learned_from,
        stale=pc.count_distinct(facts.filter(pc.field("stale"))["page"]).as_py(),
        reason=None if records else reason,
        notes=(*lesson.stored.notes, *(f"The pin for {name} selects nothing. Check its CSS." for name in idle_pins)),
        waiting=lesson.stored.waiting,
    )
