"""Merge the sites' records into entities."""

import json

import pyarrow.compute as pc

from untemplate.schemas.fields import leaf_fields
from untemplate.schemas.records import ParallelMap
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.job import Job
from untemplate.tasks.stage import Stage, in_order
from untemplate.warehouse.cache import step_file
from untemplate.warehouse.verdicts.log import entries
from untemplate.warehouse.workspace import digest


def merge_sites(job: Job, results: list[SiteResult], parallel_map: ParallelMap = map) -> Stage:
    """The facts with verdicts applied, the entities, and coverage. A large merge gives its shards to `parallel_map`."""
    results, workspace = in_order(results), job.workspace
    key = _key(job, results)
    index = step_file("json", "merge", key)  # of the files that spare a later merge some work
    if job.previous.stages.get("merge") == key:
        tables = job.previous.tables["merge"]
    else:
        from untemplate.tasks.merge.merging import merge_results  # slow to import

        tables, kept = merge_results(job, results, parallel_map)
        workspace.write_bytes(index, json.dumps(kept).encode())
    return Stage(
        "merge", key, tables, (index, *json.loads(workspace.read_bytes(index))) if workspace.exists(index) else ()
    )


def _key(job: Job, results: list[SiteResult]) -> str:
    def languages(result: SiteResult) -> object:
        pages = job.workspace.read_table(result.pages, ["language"])
        return pc.value_counts(pages["language"]).to_pylist() if pages.num_columns else None

    return digest(
        job.code,
        job.fields_digest,
        job.project.merge,
        list(job.project.computed.items()),
        [result.summary.name for result in results],
        [field.prefer for field in (*job.fields.values(), *leaf_fields(job.fields).values())],
        [(result.facts, result.rules, languages(result), job.sites[result.summary.name].locale) for result in results],
        [entry.model_dump_json() for entry in entries(job.main_workspace)],
    )
