"""The servers that tests share, away from the user's own, and what to do when a program is missing."""

import gc
import os
import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing

import database_servers
import pytest

from untemplate.flows.server import Server

# Prefect reads these once, on import.
HOME = os.environ["PREFECT_HOME"] = tempfile.mkdtemp(prefix="untemplate-tests-")
os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
os.environ["PREFECT_SERVER_EPHEMERAL_ENABLED"] = "false"
# A suite started in the background ignores Ctrl-C, and so would the programs that it starts and interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

DEBIAN_PACKAGES = {"chromium": "chromium", "initdb": "postgresql", "mariadbd": "mariadb-server"}
# The fixtures that start another program, which takes seconds.
SLOW_FIXTURES = {"prefect_server", "postgresql", "mysql", "s3_server", "browser"}


@pytest.fixture(scope="session")
def prefect_server():
    """The API's address. Runs in this process and in its children use it. PREFECT_API_URL names an existing one."""
    server = None if os.environ.get("PREFECT_API_URL") else Server()
    url = server.url() if server else os.environ["PREFECT_API_URL"]
    if server:  # a test that needs a database of its own can copy this empty one, which took seconds to migrate
        with closing(sqlite3.connect(f"{HOME}/prefect.db")) as database:
            database.execute("VACUUM INTO ?", [f"{HOME}/empty.db"])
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


@pytest.fixture(scope="session")
def postgresql():
    skip_without("initdb")
    with database_servers.postgresql("-c", "fsync=off") as url:
        yield url


@pytest.fixture(scope="session")
def mysql():
    skip_without("mariadbd")
    with database_servers.mariadb() as url:
        yield url


def skip_without(program):
    if not database_servers.find_program(program):
        pytest.skip(f"needs {program}, from Debian's package {DEBIAN_PACKAGES[program]}")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        skip_without(*marker.args)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that starts a server or a browser is slow without saying so."""
    for item in items:
        target = item.callspec.params.get("target") if hasattr(item, "callspec") else None
        if SLOW_FIXTURES & {*item.fixturenames, str(target)} or item.get_closest_marker("needs"):
            item.add_marker("slow")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped, as CI does")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


def pytest_collection_finish():
    gc.freeze()  # else each full collection goes through all that the test modules imported


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)
