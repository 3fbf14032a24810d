"""Draw the review sample, and give error rates and suspects."""

import pyarrow as pa

from untemplate.schemas.runs import SiteResult
from untemplate.schemas.tables import RULES
from untemplate.tasks.assess.assessment import assess
from untemplate.tasks.job import Job
from untemplate.tasks.stage import Stage, extracted_facts, in_order, unless_done
from untemplate.warehouse.workspace import digest

MERGE_TABLES = ("entity_values", "site_agreement", "doubtful")


def assess_sites(job: Job, results: list[SiteResult], merged: Stage, redraw: bool) -> Stage:
    """The review sample, error rates and suspects."""

    def make() -> dict[str, pa.Table]:
        workspace = job.workspace
        tables = {name: workspace.read_table(merged.tables[name]) for name in MERGE_TABLES}
        rules = workspace.read_tables((result.rules for result in in_order(results)), RULES)
        return assess(workspace, extracted_facts(job, results), rules, tables, job.fields, redraw=redraw)

    key = digest(merged.key, [result.rules for result in in_order(results)])
    return unless_done(job, "assess", key, make, force=redraw)
