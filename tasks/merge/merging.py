"""One merge, from the sites' files to the stage's."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from untemplate.engine.estimate.coverage import estimate_coverage
from untemplate.engine.merge import Earlier, Facts, Pieces, Reading, Store, merge_reading, read_facts
from untemplate.engine.merge.arrays import best, compact
from untemplate.engine.merge.fuse.output import plain
from untemplate.engine.merge.prepare.reading import page_hashes
from untemplate.schemas.pages import PAGES
from untemplate.schemas.records import ParallelMap
from untemplate.schemas.runs import SiteResult
from untemplate.schemas.tables import FACTS, LINKS, MEMBERS, RECORD_IDS, RULES, conformed
from untemplate.tasks.facts import last_record_ids
from untemplate.tasks.job import Job
from untemplate.tasks.merge.files import Cache, keep_pieces, measure, read_pieces
from untemplate.tasks.stage import ENTITIES, FORMER_IDS, NOTES, last_table
from untemplate.warehouse.verdicts import apply_verdicts, judged_pages, merge_links
from untemplate.warehouse.verdicts.records import NAMING_COLUMNS

# Below this many facts, writing the steps' tables to the workspace costs more than making them again.
LEAST_CACHED = 20_000


def merge_results(job: Job, results: list[SiteResult], parallel_map: ParallelMap) -> tuple[dict[str, str], list[str]]:
    """The files of the stage's tables, and those in the cache that are worth keeping."""
    workspace, last = job.workspace, job.previous.tables.get("merge")
    file, links = _reviewed_facts(job, results)
    facts = _facts(job, results, file)
    is_cached = facts.count >= LEAST_CACHED
    store = Store(
        Cache(job.location) if is_cached else dict[str, bytes](), job.code, parallel_map if facts.shards > 1 else map
    )

    earlier = None
    if last:
        # After a change of the code or the fields, the last facts are read again, so that their hashes are comparable.
        parts = store.recall("reading", last["facts"], job.fields_digest)
        before = (
            Reading.of(store, parts) if parts else read_facts(store, _facts(job, results, last["facts"]), job.fields)
        )
        members = read_pieces(workspace, [last["members"]], MEMBERS, MEMBERS.names)
        former = last_table(job, "merge", FORMER_IDS)
        earlier = Earlier(before, members, last_record_ids(job), facts.batches(RECORD_IDS), former)
        store.kept.clear()
    reading = read_facts(store, facts, job.fields, links, earlier and earlier.reading)
    store.remember(reading.parts(store), "reading", file, job.fields_digest)
    rules = workspace.read_tables((result.rules for result in results), RULES)
    merged = merge_reading(store, reading, job.fields, earlier=earlier, links=links, rules=rules)

    tables = {
        "members": merged.members,
        ENTITIES: merged.entities,
        **{f"{ENTITIES}.{name}": rows for name, rows in merged.children.items()},
        "entity_values": merged.values,
        "site_agreement": merged.site_agreement,
        "doubtful": merged.doubtful,
        NOTES: merged.notes,
        FORMER_IDS: Pieces.of(merged.former_ids),
    }
    files = {"facts": file} | {name: keep_pieces(workspace, pieces) for name, pieces in tables.items()}
    coverage = estimate_coverage(merged.listings, merged.shared_values, merged.near)
    files |= {name: workspace.keep(table) for name, table in coverage.items()}
    return files, sorted(f"cache/{name}" for name in store.kept if is_cached)


def _facts(job: Job, results: list[SiteResult], file: str) -> Facts:
    workspace, pages = job.workspace, [result.pages for result in results]
    return Facts(
        partial(read_pieces, workspace, [file], FACTS),
        *measure(workspace, file),
        locales={name: site.locale for name, site in job.sites.items()},
        languages=partial(read_pieces, workspace, pages, PAGES, ["site", "page", "language"]),
    )


def _reviewed_facts(job: Job, results: list[SiteResult]) -> tuple[str, pa.Table]:
    """The file of all facts with verdicts applied, and the reviewers' LINKS. Only judged pages are held in memory."""
    files = [result.facts for result in results]
    pages = judged_pages(job.main_workspace, job.fields, read_pieces(job.workspace, files, FACTS, NAMING_COLUMNS))
    judged = pa.Table.from_pylist(
        [{"site": site, "page": page} for site, page in pages],
        pa.schema([FACTS.field("site"), FACTS.field("page")]),
    )
    hashes, links = page_hashes(judged["site"], judged["page"]), [LINKS.empty_table()]

    def pieces() -> Iterator[pa.Table]:
        held, witnesses = [FACTS.empty_table()], [FACTS.empty_table()]
        for batch in read_pieces(job.workspace, files, FACTS, FACTS.names):
            if len(hashes):
                is_judged = np.isin(page_hashes(batch["site"], batch["page"]), hashes)
                held += plain(batch.filter(is_judged), FACTS)
                batch = batch.filter(~is_judged)
                witnesses += plain(batch.take(best(compact(batch["rule_id"])[0])), FACTS)
            yield from plain(batch, FACTS)
        if len(hashes):
            # One fact of each rule on the other pages shows that the rule is still in use.
            facts = pa.concat_tables(held + witnesses)
            links.append(merge_links(job.main_workspace, facts, job.fields))
            mended = conformed(apply_verdicts(job.main_workspace, facts, job.fields), FACTS)
            yield mended.filter(np.isin(page_hashes(mended["site"], mended["page"]), hashes))

    return keep_pieces(job.workspace, Pieces(FACTS, pieces())), pa.concat_tables(links)
