"""Draw the review sample, and give error rates and suspects."""

import pyarrow as pa

from untemplate.schemas.arrow.shared import FACTS, RULES
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.assess.assessment import assess
from untemplate.tasks.job import Job
from untemplate.tasks.stage import Stage, in_order, unless_done
from untemplate.warehouse.database import spilling, with_memory_as_needed
from untemplate.warehouse.verdicts.memory import read_memory
from untemplate.warehouse.workspace import digest

MERGE_TABLES = ("entity_values", "site_agreement", "doubtful")


@with_memory_as_needed
def assess_sites(job: Job, results: list[SiteResult], merged: Stage, redraw: bool) -> Stage:
    """The review sample, error rates and suspects."""

    def make() -> dict[str, pa.Table]:
        import pyarrow.dataset as ds  # slow to import

        workspace = job.workspace
        rules = workspace.read_tables((result.rules for result in in_order(results)), RULES)

        def on_disk(names: list[str], schema: pa.Schema | None = None) -> ds.Dataset:
            unbuffered = ds.ParquetFileFormat(pre_buffer=False)
            return ds.dataset(list(map(workspace.path, names)), schema, unbuffered, workspace.fs)

        facts = on_disk([result.facts for result in in_order(results)], FACTS)
        with spilling(facts=facts, **{name: on_disk([merged.tables[name]]) for name in MERGE_TABLES}) as db:
            # DuckDB cannot see the size of these tables, and may hold one in memory to join it to a few rows.
            db.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
            return assess(workspace, db, rules, job.fields, read_memory(workspace, merged.tables), redraw=redraw)

    key = digest(merged.key, [result.rules for result in in_order(results)])
    return unless_done(job, "assess", key, make, force=redraw)
