"""Whether a Dask cluster can do a run's work."""

from collections.abc import Sequence
from pathlib import Path

from untemplate.schemas.errors import InputError
from untemplate.schemas.extras import require_extra
from untemplate.schemas.project import Project, Site, is_url
from untemplate.tasks.fetch import check_crawl
from untemplate.tasks.job import code_version, open_workspace
from untemplate.warehouse.workspace import Workspace

DASK_CONNECT_SECONDS = 30


def check_dask(address: str | None, project: Project, out: str | Path) -> None:
    """Raises InputError unless each worker has this code, the sources, their secrets, the workspace and the API."""
    if address is None:
        return
    require_extra("dask", "Running on Dask")
    from distributed import Client
    from prefect.settings import get_current_settings

    needs = code_version(), project.sites, Workspace(out).location, get_current_settings().api.url
    try:
        with Client(address, timeout=DASK_CONNECT_SECONDS, set_as_default=False) as client:  # type: ignore[no-untyped-call]
            client.wait_for_workers(1, timeout=DASK_CONNECT_SECONDS)
            problems = client.run(_problem_of_worker, *needs)
    except ImportError as error:
        raise InputError(f"A Dask worker at {address} lacks untemplate or its libraries: {error}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler with a worker answers at {address}: {error}") from error
    for worker, problem in problems.items():
        if problem:
            raise InputError(f"The Dask worker at {worker} {problem}")


def _problem_of_worker(code: str, sites: Sequence[Site], out: str, api: str) -> str | None:
    import httpx

    if code_version() != code:
        return "has another version of untemplate. Install this one there, and restart it."
    sources = [source for site in sites for source in site.source if not is_url(source)]
    if unseen := [source for source in sources if not Path(source).exists()]:
        return f"cannot see {unseen[0]}. Put the sources in a folder that has the same path on every machine."
    try:
        for site in sites:
            check_crawl(site)
    except InputError as error:
        return f"cannot crawl with its own environment: {error}"
    try:
        open_workspace(out)
    except InputError as error:
        return f"cannot use the workspace: {error}"
    try:
        httpx.get(f"{api}/health", timeout=DASK_CONNECT_SECONDS)  # any answer will do: tasks bring their own settings
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        if not api.startswith("https"):  # there, those settings may be what trusts the certificate
            return f"cannot reach Prefect at {api} ({error}). Set PREFECT_API_URL to a server that all machines reach."
    return None
