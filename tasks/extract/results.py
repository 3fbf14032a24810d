"""A site's tables, gathered from its shards' readings and its table sources."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.tables import is_table, table_facts
from untemplate.schemas.pages import PAGES, READINGS
from untemplate.schemas.records import FetchedSite
from untemplate.schemas.runs import SiteResult, SiteSummary
from untemplate.schemas.tables import FACTS, RULES, conformed
from untemplate.schemas.wrapper import WrapperSpec, rule_id
from untemplate.tasks.facts import fields_of
from untemplate.tasks.job import Job
from untemplate.tasks.page_classes import page_classes
from untemplate.tasks.readings import ShardReader
from untemplate.warehouse.state import read_wrapper


def collect(job: Job, fetched: FetchedSite, reader: ShardReader) -> SiteResult:
    """What the site gives with this wrapper. The guard has yet to see it."""
    workspace, site = job.workspace, fetched.site
    spec = read_wrapper(workspace, reader.wrapper)
    tables = [_table_source(job, site, source) for source in job.sites[site].source if is_table(source)]
    pages, facts = (pa.concat_tables(parts) for parts in zip(_page_sources(job, reader, spec), *tables, strict=True))
    return SiteResult(
        summary=_summary(job, fetched, spec, pages, facts, is_table=len(tables) == len(job.sites[site].source)),
        facts=workspace.keep(facts),
        pages=workspace.keep(pages),
        rules=workspace.keep(_rules(site, spec)),
        wrapper=reader.wrapper,
        version=fetched.version,
        code=job.code,
    )


def _rules(site: str, spec: WrapperSpec) -> pa.Table:
    from untemplate.engine.wrapper.describe import describe

    rows = {}
    for template, rule in spec.rules:
        identity = {"rule_id": rule_id(site, template, rule), "site": site, "template_id": template.id}
        rows[identity["rule_id"]] = dict(rule) | identity | {"description": describe(rule.locator)}
    return pa.Table.from_pylist(list(rows.values()), RULES)


def _page_sources(job: Job, reader: ShardReader, spec: WrapperSpec) -> tuple[pa.Table, pa.Table]:
    """Rows of `pages` and of `facts`."""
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
    return pa.table(columns, schema=PAGES), facts


def _table_source(job: Job, site: str, source: str) -> tuple[pa.Table, pa.Table]:
    facts = table_facts(site, source, job.fields)
    records = pc.count_distinct(facts["record"]).as_py()
    row = {"site": site, "page": Path(source).name, "status": "extracted", "records": records}
    if not records:
        row |= {"status": "no records", "reason": "The table has no filled row."}
    return pa.Table.from_pylist([row], PAGES), facts


def _summary(
    job: Job, fetched: FetchedSite, spec: WrapperSpec, pages: pa.Table, facts: pa.Table, is_table: bool
) -> SiteSummary:
    records = pc.sum(pages["records"], min_count=0).as_py()
    filled = set(pc.unique(facts["field"]).to_pylist())
    given = {rule.field for _, rule in spec.rules} | (filled if is_table else set())
    idle_pins = sorted({rule.field for _, rule in spec.rules if rule.basis == "pinned"} - filled)
    reason = "The table has no filled row." if is_table else spec.reason or "No page gave a record."
    return SiteSummary(
        name=fetched.site,
        kind="table" if is_table else "pages",
        pages=len(pages),
        skipped=len(pages.filter(pc.field("status").isin(["skipped", "failed", "gone"]))),
        templates=pc.count_distinct(pages["template_id"]).as_py(),
        seeds_matched=spec.seeds_matched,
        fields=tuple(fields_of(given, job.fields)),
        missing=spec.missing,
        records=records,
        learned_from=spec.learned_from,
        stale=pc.count_distinct(facts.filter(pc.field("stale"))["page"]).as_py(),
        reason=None if records else reason,
        notes=(*fetched.notes, *(f"The pin for {name} selects nothing. Check its CSS." for name in idle_pins)),
        waiting=fetched.waiting,
    )
