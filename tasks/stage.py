"""The stages that see all sites at once. Each is skipped when its input is what it was in the last run."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import pyarrow as pa

from untemplate.schemas.runs import SiteResult, State
from untemplate.tasks.job import Job
from untemplate.warehouse.workspace import Workspace

ENTITIES = "entities"
"""The merged table's name among a stage's tables. The warehouse calls it after the project's entity."""
NOTES = "notes"
"""A table of sentences for the run's summary. It is not published."""
FORMER_IDS = "former_ids"
"""The entity ids that records had before, for the next merge. It is not published either."""
MERGE_INPUTS = "merge_inputs"
"""What the merge was given besides facts, so that `explain` can repeat it. It is not published either."""
UNITS = "units"
"""The unit or the one currency of each field that has one. It is published as a column of `fields`."""


class Stage(NamedTuple):
    name: str
    key: str  # a digest of its input
    tables: dict[str, str]  # warehouse table -> file
    cached: tuple[str, ...] = ()  # files that spare the next run some of its work


def unless_done(
    job: Job, name: str, key: str, make: Callable[[], Mapping[str, pa.Table]], force: bool = False
) -> Stage:
    if job.previous.stages.get(name) == key and not force:
        return Stage(name, key, job.previous.tables[name])
    return Stage(name, key, {table: job.workspace.keep(rows) for table, rows in make().items()})


def last_table(job: Job, stage: str, table: str) -> pa.Table | None:
    name = job.previous.tables.get(stage, {}).get(table)
    return job.workspace.read_table(name) if name else None


def units_of(workspace: Workspace, state: State) -> dict[str, str]:
    file = state.tables.get("merge", {}).get(UNITS)
    return {row["field"]: row["unit"] for row in workspace.read_table(file).to_pylist()} if file else {}


def in_order(results: Iterable[SiteResult]) -> list[SiteResult]:
    return sorted(results, key=lambda result: result.summary.name)
