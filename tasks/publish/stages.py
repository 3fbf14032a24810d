"""The stages that see all sites at once. Each is skipped when its input is what it was in the last run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from untemplate.schemas.runs import SiteResult
from untemplate.schemas.tables import FACTS, RULES
from untemplate.tasks.documents import documents_of
from untemplate.tasks.job import Job
from untemplate.tasks.review import apply_verdicts, assess, merge_links
from untemplate.tasks.review.log import entries
from untemplate.tasks.wrappers.shards import Reader
from untemplate.warehouse.workspace import digest

ENTITIES = "entities"
"""The merged table's name among a stage's tables. The warehouse calls it after the project's entity."""


class Stage(NamedTuple):
    name: str
    key: str  # a digest of its input
    tables: dict[str, str]  # warehouse table -> file
    cached: tuple[str, ...] = ()  # files that spare the next run some of its work


def _unless_done(
    job: Job, name: str, key: str, make: Callable[[], Mapping[str, pa.Table]], force: bool = False
) -> Stage:
    if job.previous.stages.get(name) == key and not force:
        return Stage(name, key, job.previous.tables[name])
    return Stage(name, key, {table: job.workspace.keep(rows) for table, rows in make().items()})


def last_table(job: Job, stage: str, table: str) -> pa.Table | None:
    name = job.previous.tables.get(stage, {}).get(table)
    return job.workspace.read_table(name) if name else None


def in_order(results: Iterable[SiteResult]) -> list[SiteResult]:
    return sorted(results, key=lambda result: result.summary.name)


def _extracted(job: Job, results: list[SiteResult]) -> pa.Table:
    return job.workspace.read_tables((result.facts for result in in_order(results)), FACTS)


def merge_sites(job: Job, results: list[SiteResult]) -> Stage:
    """The facts with verdicts applied, the entities, and coverage."""

    def make() -> dict[str, pa.Table]:
        from untemplate.tasks.coverage import estimate_coverage
        from untemplate.tasks.merge import merge

        extracted = _extracted(job, results)
        facts, links = apply_verdicts(job.main_workspace, extracted), merge_links(job.main_workspace, extracted)
        merged = merge(facts, job.fields, previous=last_table(job, "merge", "members"), links=links)
        tables = {"facts": facts} | merged._asdict() | estimate_coverage(merged.members, merged.values)
        tables["entity_values"] = tables.pop("values")
        return tables

    verdicts = [entry.model_dump_json() for entry in entries(job.main_workspace)]
    key = digest(job.code, job.fields_digest, [result.facts for result in in_order(results)], verdicts)
    return _unless_done(job, "merge", key, make)


def assess_sites(job: Job, results: list[SiteResult], merged: Stage, redraw: bool) -> Stage:
    """The review sample, error rates and suspects."""

    def make() -> dict[str, pa.Table]:
        from untemplate.tasks.merge import Merged

        workspace = job.workspace
        names = ["entity_values" if name == "values" else name for name in Merged._fields]
        tables = Merged(*(workspace.read_table(merged.tables[name]) for name in names))
        rules = workspace.read_tables((result.rules for result in in_order(results)), RULES)
        return assess(workspace, _extracted(job, results), rules, tables, job.fields, redraw=redraw)

    key = digest(merged.key, [result.rules for result in in_order(results)])
    return _unless_done(job, "assess", key, make, force=redraw)


def gather_documents(job: Job, readers: Sequence[Reader]) -> Stage:
    ordered = sorted(readers, key=lambda reader: reader.site)
    cached = tuple(file for reader in ordered for file in reader.files())
    stage = _unless_done(
        job, "documents", digest(cached), lambda: {"documents": pa.concat_tables(map(documents_of, ordered))}
    )
    return stage._replace(cached=cached)
