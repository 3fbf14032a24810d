"""A site's tables, gathered from its shards' readings and its table sources."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.tables import is_table, table_facts
from untemplate.engine.wrapper.links import LinkTargets
from untemplate.schemas.arrow.pages import PAGE_FACT, PAGES, READINGS
from untemplate.schemas.arrow.shared import FACTS, RULES, conformed
from untemplate.schemas.crawl import REDACTED
from untemplate.schemas.project import Site
from untemplate.schemas.records import FetchedSite
from untemplate.schemas.runs import SiteResult, SiteSummary
from untemplate.schemas.wrapper import WrapperSpec, rule_id
from untemplate.tasks.completeness import check_completeness
from untemplate.tasks.extract.page_table import page_table
from untemplate.tasks.extract.prices import fields_with_current_prices, with_current_prices
from untemplate.tasks.extract.relative_dates import with_dates
from untemplate.tasks.facts import fields_of, leaves_of
from untemplate.tasks.job import Job
from untemplate.tasks.readings import ShardReader
from untemplate.warehouse.state import read_wrapper
from untemplate.warehouse.visits import load_visits

# Each fact repeats its page's name, and one piece of an Arrow string column holds only 2 GB.
PIECE_BYTES = 128 << 20


def collect(job: Job, fetched: FetchedSite, reader: ShardReader) -> SiteResult:
    """What the site gives with this wrapper. The guard has yet to see it."""
    workspace, site = job.workspace, fetched.site
    spec = read_wrapper(workspace, reader.wrapper)
    tables = [_table_source(job, site, source) for source in job.sites[site].source if is_table(source)]
    read = reader.readings(READINGS)
    prices = fields_with_current_prices(job, site, read)
    stored = page_table(job, site, read, spec), _page_facts(job, site, read, spec, list(prices))
    pages, facts = (pa.concat_tables(parts) for parts in zip(stored, *tables, strict=True))
    return SiteResult(
        summary=_summary(job, fetched, spec, pages, facts, is_table=len(tables) == len(job.sites[site].source)),
        facts=workspace.keep(facts),
        pages=workspace.keep(pages),
        rules=workspace.keep(_rules(site, spec)),
        wrapper=reader.wrapper,
        version=fetched.version,
        code=job.code,
        current_prices=prices,
    )


def _rules(site: str, spec: WrapperSpec) -> pa.Table:
    from untemplate.engine.wrapper.describe import describe_rule

    rows = {}
    for template, rule in spec.rules:
        identity = {"rule_id": rule_id(site, template, rule), "site": site, "template_id": template.id}
        rows[identity["rule_id"]] = dict(rule) | identity | {"description": describe_rule(rule)}
    return pa.Table.from_pylist(list(rows.values()), RULES)


def _page_facts(job: Job, site: str, read: pa.Table, spec: WrapperSpec, prices: list[str]) -> pa.Table:
    links = _linked_pages(job, site, read) if spec.joins_by_link else None
    repeated = pc.multiply(pc.binary_length(read["page"]).cast(pa.int64()), pc.list_value_length(read["facts"]))
    pieces = pc.fill_null(repeated, 0).to_numpy().cumsum() // PIECE_BYTES
    bounds = pairwise([0, *np.flatnonzero(np.diff(pieces)) + 1, len(read)])
    slices = (_facts(site, read[start:end], links and links[start:end], prices) for start, end in bounds)
    return with_dates(pa.concat_tables([FACTS.empty_table(), *slices]), read, job.fields, job.sites[site].locale)


def _facts(site: str, read: pa.Table, links: list[list[str | None]] | None, prices: list[str]) -> pa.Table:
    found, page_of = pc.list_flatten(read["facts"]), pc.list_parent_indices(read["facts"])
    failed = pc.fill_null(pc.equal(read["status"], "failed"), False)
    columns = {name: pc.struct_field(found, name) for name in PAGE_FACT.names}
    columns |= {"site": pa.repeat(site, len(found)), "page": read["page"].take(page_of), "stale": failed.take(page_of)}
    if links:
        places = zip(page_of.to_pylist(), columns["record"].to_pylist(), strict=True)
        columns["link"] = pa.array(
            (links[page][record] if links[page] else None for page, record in places), pa.string()
        )
    return with_current_prices(conformed(pa.table(columns), FACTS), columns["current"], prices)


def _linked_pages(job: Job, site: str, read: pa.Table) -> list[list[str | None]]:
    """For each page that is a list, the detail page that each of its rows leads to."""
    names, links = read["page"].to_pylist(), read["links"].to_pylist()
    redirected = defaultdict(list)
    for url, visit in load_visits(job.main_workspace, site)[0].items():
        redirected[visit.redirect].append(url)
    rows = zip(names, read["records"].to_pylist(), links, read["addresses"].to_pylist(), strict=True)
    targets = LinkTargets(
        (name, [*urls, *redirected[name]]) for name, records, own, urls in rows if records == 1 and not own
    )
    return [[targets.find(name, row) for row in own or ()] for name, own in zip(names, links, strict=True)]


def _table_source(job: Job, site: str, source: str) -> tuple[pa.Table, pa.Table]:
    facts = table_facts(site, source, job.fields, job.sites[site].pin)
    named = job.sites[site].ignore
    ignored = [*named, *leaves_of(job.fields.keys() & named, job.fields)]
    facts = facts.filter(~pc.field("field").isin(pa.array(ignored, pa.string())))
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
    completeness = check_completeness(job, fetched.site, pages, facts)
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
        notes=(
            *fetched.notes,
            *completeness.notes,
            *(f"The pin for {name} selects nothing. Check its CSS." for name in idle_pins),
            *spec.notes,
            *_redaction_notes(job.sites[fetched.site], facts),
        ),
        waiting=fetched.waiting,
        rows_left=fetched.rows_left or completeness.rows_left,
    )


def _redaction_notes(site: Site, facts: pa.Table) -> list[str]:
    """A cookie that was taken for a secret may be a model number, which the pages show as data."""
    if not site.headers and not site.cookies:
        return []
    fields = pc.unique(facts["field"].filter(pc.match_substring(facts["value"], REDACTED))).to_pylist()
    return [
        f"Some values of {field} have {REDACTED} in the place of a header or cookie that looks like a secret. "
        "If it is none, write it into the project file in the place of its variable."
        for field in sorted(fields)
    ]
