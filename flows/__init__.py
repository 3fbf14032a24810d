"""Prefect flows and task wrappers: order, retries and fan-out, no logic."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from untemplate.schemas.progress import Progress

if TYPE_CHECKING:
    from untemplate.schemas.runs import Accept, RunSummary

# Prefect reads its settings on import, so these come first.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
# Each copy of OpenBLAS otherwise spins for most of a second of CPU when it is loaded.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

__all__ = ["run", "run_directly"]


def run(
    project_path: str | Path,
    out: str | Path = "out",
    *,
    sample: int | None = None,
    relearn: bool = False,
    redraw: bool = False,
    dask: str | None = None,
    fetch: bool = True,
    accept: "Accept" = False,
    dry_run: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> "RunSummary":
    """Run the flow, as a subflow if called within one. Bad input raises InputError, and changes nothing."""
    from untemplate.flows.server import head_start, importing, prefect_api

    report = progress or (lambda _: None)
    with head_start(), importing():
        from untemplate.flows.context import CHECKED, REPORT, setting
        from untemplate.tasks.job import accepted_sites
        from untemplate.tasks.preflight import check_inputs

        inputs = check_inputs(project_path, out, sample)
        accepted_sites(inputs[0], accept)
        report(Progress("start", 0, 0))
        from untemplate.flows.pipeline import refresh
    with prefect_api(), setting(REPORT, report), setting(CHECKED, inputs):
        return refresh(str(project_path), str(out), sample, relearn, redraw, fetch, dask, accept, dry_run)


def run_directly(
    project_path: str | Path,
    out: str | Path = "out",
    *,
    sample: int | None = None,
    relearn: bool = False,
    redraw: bool = False,
    fetch: bool = True,
    accept: "Accept" = False,
    dry_run: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> "RunSummary":
    """The same stages, one call at a time and without Prefect: no retries, no flow run and no events."""
    from untemplate.flows.context import REPORT, setting
    from untemplate.flows.runner import DirectRunner
    from untemplate.flows.stages import holding, run_stages
    from untemplate.tasks.job import Job
    from untemplate.tasks.preflight import check_inputs

    inputs = check_inputs(project_path, out, sample)
    with setting(REPORT, progress or (lambda _: None)), holding(str(out)):
        job = Job(inputs, str(out), sample=sample, relearn=relearn, fetch=fetch, accept=accept, dry_run=dry_run)
        return run_stages(job, DirectRunner(), redraw=redraw)
