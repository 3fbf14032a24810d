"""The holds that the user has been shown, and so may accept: those of the last run, and of the dry runs since."""

import shlex

import pyarrow as pa

from untemplate.schemas.guard import HOLDS
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.job import Job
from untemplate.warehouse.cache import step_file


def _dry_run_file(job: Job, site: str) -> str:
    """The next run that is published sweeps it away."""
    return step_file("parquet", "reported", job.run_id, site)


def _shown_in_dry_runs(job: Job, site: str) -> list[str]:
    file = _dry_run_file(job, site)
    return [file] if job.workspace.exists(file) else []


def accept_command(site: str) -> str:
    return f"untemplate run --accept-site {shlex.quote(site)}"


def reported_holds(job: Job, site: str) -> set[tuple[int, str]]:
    """Each as a record's id and a field, which is empty for the whole record."""
    last, files = job.last_result(site), _shown_in_dry_runs(job, site)
    if last and last.holds:
        files.append(last.holds)
    holds = job.workspace.read_tables(files, HOLDS)
    return set(zip(holds["record_id"].to_pylist(), holds["field"].to_pylist(), strict=True))


def note_dry_run(job: Job, result: SiteResult) -> None:
    site = result.summary.name
    if result.holds:
        holds: pa.Table = job.workspace.read_tables([*_shown_in_dry_runs(job, site), result.holds], HOLDS)
        job.workspace.write_table(_dry_run_file(job, site), holds.group_by(HOLDS.names).aggregate([]))
