"""The sites' facts with the verdicts applied. Only judged pages are held in memory."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.merge.fuse.output import plain
from untemplate.engine.merge.prepare.reading import page_hashes
from untemplate.schemas.arrow.shared import FACTS, LINKS, conformed
from untemplate.schemas.review import Verdict
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.facts import last_facts
from untemplate.tasks.job import Job
from untemplate.warehouse.database import scratch
from untemplate.warehouse.streams import keep_pieces, read_pieces
from untemplate.warehouse.verdicts.current import current_verdicts
from untemplate.warehouse.verdicts.lessons import site_lessons
from untemplate.warehouse.verdicts.log import entries
from untemplate.warehouse.verdicts.memory import Memory, Outcome, last_memory
from untemplate.warehouse.verdicts.mending import mend, merge_links
from untemplate.warehouse.verdicts.records import NAMING_COLUMNS, find_ids, ids_of, judged_pages, lacks_ids

_PAGES = pa.schema([FACTS.field("site"), FACTS.field("page")])


class Reviewed(NamedTuple):
    facts: str  # a file
    links: pa.Table  # LINKS
    memory: Memory


def reviewed_facts(job: Job, results: Sequence[SiteResult]) -> Reviewed:
    workspace, earlier = job.main_workspace, last_memory(job.main_workspace).outcomes
    verdicts = _with_ids(job, results, current_verdicts(workspace, job.fields))
    known = [verdict for verdict in verdicts if not lacks_ids(verdict.item)]
    files = [result.facts for result in results]
    pages = judged_pages(known, read_pieces(job.workspace, files, FACTS, NAMING_COLUMNS))
    judged = pa.Table.from_pylist([{"site": site, "page": page} for site, page in pages], _PAGES)
    hashes = page_hashes(judged["site"], judged["page"])
    links, found = LINKS.empty_table(), dict[str, Outcome]()

    def pieces() -> Iterator[pa.Table]:
        nonlocal links, found
        held: list[pa.Table] = []
        for batch in read_pieces(job.workspace, files, FACTS, FACTS.names):
            if len(hashes):
                is_judged = np.isin(page_hashes(batch["site"], batch["page"]), hashes)
                held += plain(batch.filter(is_judged), FACTS)
                batch = batch.filter(~is_judged)
            yield from plain(batch, FACTS)
        if held:
            facts = pa.concat_tables(held)
            mended = mend(workspace, facts, job.fields, [v for v in known if not v.item.other], earlier)
            links, found = merge_links(facts, known)
            found |= mended.outcomes
            yield conformed(mended.facts, FACTS)

    file = keep_pieces(job.workspace, FACTS, pieces())
    outcomes = dict(earlier)
    for verdict in verdicts:
        missing = earlier.get(verdict.key, Outcome(effect="missing")).model_copy(update={"effect": "missing"})
        outcomes[verdict.key] = found.get(verdict.key, missing).model_copy(update={"ids": ids_of(verdict.item)})
    taught = {verdict.item.record.site for verdict in verdicts}
    taught |= {point.site for entry in entries(workspace) for point in entry.points}
    lessons = {site: site_lessons(workspace, site, job.fields) for site in sorted(taught)}
    return Reviewed(file, links, Memory(outcomes=outcomes, sites=lessons))


def _with_ids(job: Job, results: Sequence[SiteResult], verdicts: list[Verdict]) -> list[Verdict]:
    """Verdicts of formats 1 and 2 take the ids of the records that they held for in the last run, or else in this."""
    for is_last in (True, False):
        lacking = [verdict for verdict in verdicts if lacks_ids(verdict.item)]
        sites = {record.site for v in lacking for record in (v.item.record, v.item.other) if record}
        for result in results:
            site, last = result.summary.name, job.previous.sites.get(result.summary.name)
            if site not in sites or (is_last and not last):
                continue
            facts = last_facts(job, last) if is_last and last else job.workspace.read_table(result.facts)
            with scratch(facts=facts) as db:
                lacking = find_ids(db, lacking)
        found = {verdict.key: verdict for verdict in lacking}
        verdicts = [found.get(verdict.key, verdict) for verdict in verdicts]
    return verdicts
