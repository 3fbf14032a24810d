"""Draw the review sample, and give error rates and suspects."""

import pyarrow as pa

from untemplate.schemas.runs import SiteResult
from untemplate.schemas.tables import RULES
from untemplate.tasks.assess.assessment import assess
from untemplate.tasks.job import Job
from untemplate.tasks.stage import Stage, extracted_facts, in_order, unless_done
from untemplate.warehouse.workspace import digest


def assess_sites(job: Job, results: list[SiteResult], merged: Stage, redraw: bool) -> Stage:
    """The review sample, error rates and suspects."""

    def make() -> dict[str, pa.Table]:
        from untemplate.engine.match import Merged

        workspace = job.workspace
        names = ["entity_values" if name == "values" else name for name in Merged._fields]
        tables = Merged(*(workspace.read_table(merged.tables[name]) for name in names))
        rules = workspace.read_tables((result.rules for result in in_order(results)), RULES)
        return assess(workspace, extracted_facts(job, results), rules, tables, job.fields, redraw=redraw)

    key = digest(merged.key, [result.rules for result in in_order(results)])
    return unless_done(job, "assess", key, make, force=redraw)
