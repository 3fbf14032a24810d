"""Running on a schedule with one command."""

import os
import socket
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from uuid import UUID

from untemplate.engine.crawl.http.proxies import tidy_proxy_variables
from untemplate.flows.cluster import check_dask
from untemplate.flows.context import synchronous
from untemplate.flows.server import Server, configured_api
from untemplate.schemas.errors import InputError
from untemplate.tasks.preflight import check_inputs
from untemplate.warehouse.workspace import Workspace, digest


def schedule(
    project_path: str | Path,
    out: str | Path = "out",
    *,
    cron: str,
    review_cron: str | None = None,
    timezone: str | None = None,
    port: int = 4200,
    dask: str | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve the refresh and the drawing of a review sample until interrupted, with a server if none is configured."""
    project, _, _ = check_inputs(project_path, out)
    # The terminal gets a few lines for each run, and none for each task.
    os.environ.setdefault("PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL", "WARNING")
    from prefect import serve
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.schedules import Cron
    from prefect.settings import PREFECT_API_URL, temporary_settings
    from prefect.types.entrypoint import EntrypointType

    from untemplate.flows.pipeline import refresh

    timezone = timezone or "UTC"
    _check_schedule(timezone, cron, review_cron)
    location = Workspace(out).location
    parameters = {"project": str(Path(project_path).absolute()), "out": location, "dask": dask}
    plans = {"refresh": (cron, {}), "review-sample": (review_cron, {"redraw": True, "fetch": False})}
    with ExitStack() as stack:
        stack.enter_context(tidy_proxy_variables())
        if not (url := configured_api()):
            _check_port(port)
            server = Server(port)
            stack.callback(server.stop)
            url = server.url()
        stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        check_dask(dask, project, out)
        deployments = [
            synchronous(refresh.to_deployment)(
                f"{name}-{digest(location)[:8]}",
                description=f"{project.entity} in {location}",
                schedule=Cron(when, timezone=timezone) if when else None,
                parameters=parameters | more,
                # Runs that were missed while this was down would otherwise all run in turn.
                concurrency_limit=ConcurrencyLimitConfig(
                    limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
                ),
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
            for name, (when, more) in plans.items()
        ]
        for deployment in deployments:
            _free_slot(synchronous(deployment.apply)())
        announce(f'Refreshing {location} at "{cron}" ({timezone}). Runs are at {url.removesuffix("/api")}.')
        announce("Leave this running; Ctrl-C stops it.")
        serve(*deployments, print_starting_message=False)


def _free_slot(deployment: UUID) -> None:
    """A server that went down during a run counts it as running for ever, and would cancel all later ones.

    Should the run be alive after all, the workspace's lock keeps the two apart.
    """
    from prefect import get_client
    from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate

    with get_client(sync_client=True) as client:
        if limit := client.read_deployment(deployment).global_concurrency_limit:
            client.update_global_concurrency_limit(limit.name, GlobalConcurrencyLimitUpdate(active_slots=0))


def _check_schedule(timezone: str, *crons: str | None) -> None:
    from prefect.client.schemas.schedules import CronSchedule

    try:
        CronSchedule(cron="* * * * *", timezone=timezone)
    except ValueError:
        raise InputError(f'"{timezone}" is not a time zone. Name one such as "Asia/Shanghai".') from None
    for cron in (cron for cron in crons if cron is not None):
        try:
            CronSchedule(cron=cron)
        except ValueError:
            raise InputError(f'"{cron}" is not a cron schedule. "0 3 * * *" is each day at 03:00.') from None


def _check_port(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} cannot be used ({error}). Choose another with --port or, if a Prefect server is there, "
            f"set PREFECT_API_URL=http://127.0.0.1:{port}/api."
        ) from error
