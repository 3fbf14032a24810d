"""One Prefect server for the whole session, away from the user's own Prefect files."""

import os
import shutil
import signal
import tempfile

import pytest

from untemplate.flows.server import Server

# Prefect reads these once, on import.
HOME = os.environ["PREFECT_HOME"] = tempfile.mkdtemp(prefix="untemplate-tests-")
os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
os.environ["PREFECT_SERVER_EPHEMERAL_ENABLED"] = "false"
# A suite started in the background ignores Ctrl-C, and so would the programs that it starts and interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def prefect_server():
    """The API's address. Runs in this process and in its children use it. PREFECT_API_URL names an existing one."""
    server = None if os.environ.get("PREFECT_API_URL") else Server()
    url = server.url() if server else os.environ["PREFECT_API_URL"]
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with pytest.MonkeyPatch.context() as patch, temporary_settings({PREFECT_API_URL: url}):
        patch.setenv("PREFECT_API_URL", url)
        yield url
        EventsWorker.drain_all()
        APILogWorker.drain_all()
    if server:
        server.stop()


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)
