"""Saying which of a site's records are those of the last run."""

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.identity import carry_ids
from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.facts import last_facts, touched_pages
from untemplate.tasks.job import Job
from untemplate.warehouse.verdicts import judged_facts


def identified(job: Job, extracted: SiteResult) -> pa.Table:
    """The facts, with their ids. These last through `--relearn` too, or verdicts would lose their records."""
    site, workspace = extracted.summary.name, job.workspace
    facts, departed = workspace.read_table(extracted.facts), judged_facts(job.main_workspace, site, job.fields)
    if (last := job.previous.sites.get(site)) is None:
        return carry_ids(FACTS.empty_table(), facts, job.fields, departed=departed)
    pages = workspace.read_table(extracted.pages).filter(pc.field("digest").is_valid())
    touched = touched_pages(pages, workspace.read_table(last.pages))
    unchanged = set(pages.filter(~pc.field("page").isin(touched))["page"].to_pylist())
    return carry_ids(last_facts(job, last), facts, job.fields, unchanged, departed)
