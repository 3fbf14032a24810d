"""The flow. flows/stages.py has the order of its stages."""

from contextlib import AbstractContextManager
from typing import Any, cast

# Prefect would import these once a flow starts. Here they load while a temporary server is still starting.
import fastapi.encoders  # noqa: F401
import prefect.flow_engine
import prefect.task_engine
import prefect.utilities.visualization  # noqa: F401
from prefect import flow
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from untemplate.flows.cluster import check_dask
from untemplate.flows.context import checked_inputs
from untemplate.flows.prefect_runner import PrefectRunner
from untemplate.flows.reporting import announce, needs_attention
from untemplate.flows.stages import holding, run_stages
from untemplate.flows.stopping import ending_tasks
from untemplate.schemas.runs import Accept, RunSummary
from untemplate.tasks.job import Job
from untemplate.tasks.preflight import check_inputs

# Crawls mostly wait, so many run at once. Work for the CPU is limited by flows.workers.
THREADS = 16


@flow(name="untemplate", persist_result=False)
def refresh(
    project: str = "project.toml",
    out: str = "out",
    sample: int | None = None,
    relearn: bool = False,
    redraw: bool = False,
    fetch: bool = True,
    dask: str | None = None,
    accept: Accept = False,
    dry_run: bool = False,
) -> RunSummary:
    """Fetch each site, learn and apply its wrapper, merge the records, and publish the warehouse."""
    inputs = checked_inputs() or check_inputs(project, out, sample)
    check_dask(dask, inputs[0], out)
    with holding(out):
        job = Job(inputs, out, sample=sample, relearn=relearn, fetch=fetch, accept=accept, dry_run=dry_run)
        with _task_runner(dask) as tasks, ending_tasks():
            summary = run_stages(job, PrefectRunner(tasks, dask is not None), redraw=redraw, may_pool=dask is None)
    if not dry_run:
        announce(summary)
    if summary.exit_status:
        # Prefect takes a state that a flow returns for the run's own, and hands the caller its data.
        return cast(RunSummary, needs_attention(summary))
    return summary


def _task_runner(dask: str | None) -> AbstractContextManager[TaskRunner[Any]]:
    if dask is None:
        return ThreadPoolTaskRunner(THREADS)
    from prefect_dask.task_runners import DaskTaskRunner

    return DaskTaskRunner(address=dask)
