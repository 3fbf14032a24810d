"""The Prefect API for a run: the configured one, or else a temporary server.

Prefect can start one too, but only after its own import, and a killed run leaves that one behind. This one starts
before the caller imports Prefect, and ends when its parent does, however that happens.
"""

import atexit
import gc
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from urllib.parse import urlsplit

from untemplate.engine.crawl.http.proxies import bypass_proxy, tidy_proxy_variables
from untemplate.engine.garbage import without_collecting
from untemplate.schemas.errors import InputError

STOP_SECONDS = 10
LOOPBACK = ("127.0.0.1", "localhost")


class Server:
    """A Prefect server on loopback, with its database in PREFECT_HOME. Given a port, it has a UI and a scheduler."""

    def __init__(self, port: int | None = None, env: Mapping[str, str] = {}) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._url = ""
        with tidy_proxy_variables():
            env = {**os.environ, **env}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "untemplate.flows.server_process", *([] if port is None else [str(port)])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=env,
            start_new_session=True,  # Ctrl-C is for the run, which still has to tell the server
            text=True,
        )
        atexit.register(self.stop)

    def url(self) -> str:
        """Waits until the server answers."""
        assert self._process.stdout is not None
        self._url = self._url or self._process.stdout.readline().strip()
        if not self._url:
            self._log.seek(0)
            raise RuntimeError(f"Prefect's server did not start:\n{self._log.read().decode(errors='replace')[-2000:]}")
        bypass_proxy(self._url)
        return self._url

    def stop(self) -> None:
        if self._process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(timeout=STOP_SECONDS)
            self._process.kill()
            self._log.close()


_temporary: list[Server] = []  # at most one, for all the runs of this process


def is_within_flow() -> bool:
    context = sys.modules.get("prefect.context")
    return bool(context and (context.FlowRunContext.get() or context.TaskRunContext.get()))


@contextmanager
def importing() -> Iterator[None]:
    """Importing Prefect makes many objects and no garbage. Looking for some, now and at exit, takes half a second."""
    is_first = "prefect" not in sys.modules
    with without_collecting():
        yield
        if is_first:
            gc.freeze()


def quieten() -> None:
    """Logs still reach Prefect's UI. Setting PREFECT_LOGGING_LEVEL brings them back to the terminal."""
    if "PREFECT_LOGGING_LEVEL" not in os.environ and "prefect" not in sys.modules:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")


def configured_api() -> str | None:
    """The API that the environment or a Prefect profile names. Raises InputError if it does not answer."""
    from prefect.client.orchestration import get_client
    from prefect.settings import get_current_settings

    if url := get_current_settings().api.url:
        if urlsplit(url).hostname in LOOPBACK:
            bypass_proxy(url)
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise InputError(
                    f"No Prefect server answers at {url} ({error}). Start it, or unset PREFECT_API_URL to use a "
                    "temporary one."
                )
    return url


@contextmanager
def head_start() -> Iterator[None]:
    """A temporary server takes longer to start than all else in a small run, so it starts before the block's work."""
    quieten()
    is_wanted = not _temporary and not os.environ.get("PREFECT_API_URL") and "prefect" not in sys.modules
    if is_wanted:
        _temporary.append(Server())  # it ends at once if a profile names an API
    try:
        yield
    except BaseException:
        if is_wanted:
            _temporary.pop().stop()
        raise


@contextmanager
def prefect_api() -> Iterator[None]:
    with tidy_proxy_variables(), nullcontext() if is_within_flow() else _any_api():
        yield


@contextmanager
def _any_api() -> Iterator[None]:
    with head_start(), importing():
        from prefect.settings import PREFECT_API_URL, temporary_settings
    if configured_api():
        yield
        return
    _temporary[:] = _temporary or [Server()]
    with temporary_settings({PREFECT_API_URL: _temporary[0].url()}):
        yield
