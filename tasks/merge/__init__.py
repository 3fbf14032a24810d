"""Merge the sites' records into entities."""

import pyarrow as pa

from untemplate.schemas.runs import SiteResult
from untemplate.tasks.job import Job
from untemplate.tasks.stage import Stage, extracted_facts, in_order, last_table, unless_done
from untemplate.warehouse.verdicts import apply_verdicts, merge_links
from untemplate.warehouse.verdicts.log import entries
from untemplate.warehouse.workspace import digest


def merge_sites(job: Job, results: list[SiteResult]) -> Stage:
    """The facts with verdicts applied, the entities, and coverage."""

    def make() -> dict[str, pa.Table]:
        from untemplate.engine.estimate.coverage import estimate_coverage
        from untemplate.engine.match import merge

        extracted = extracted_facts(job, results)
        facts, links = apply_verdicts(job.main_workspace, extracted), merge_links(job.main_workspace, extracted)
        merged = merge(facts, job.fields, previous=last_table(job, "merge", "members"), links=links)
        tables = {"facts": facts} | merged._asdict() | estimate_coverage(merged.members, merged.values)
        tables["entity_values"] = tables.pop("values")
        return tables

    verdicts = [entry.model_dump_json() for entry in entries(job.main_workspace)]
    key = digest(job.code, job.fields_digest, [result.facts for result in in_order(results)], verdicts)
    return unless_done(job, "merge", key, make)
