"""What a Python process and its workers cost, with a Prefect server already up."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

from untemplate.flows.server import Server

# What any flow costs before it does a thing: the interpreter, importing Prefect, and one flow run with one task.
EMPTY_FLOW = """
from untemplate.flows.server import importing, quieten
quieten()
with importing():
    from prefect import flow, task
flow(lambda: task(lambda: None, name="nothing")(), name="empty")()
"""
# Looking more often takes a share of the cores that are being measured.
POLL_SECONDS = 0.5


class Cost(NamedTuple):
    wall: float
    cpu: float  # without the server's
    megabytes: float  # the peak of all resident memory together, with the server's if it was started here
    output: str

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} CPU s, peak {self.megabytes:,.0f} MB"


@contextmanager
def prefect_server() -> Iterator[None]:
    if os.environ.get("PREFECT_API_URL"):
        yield
        return
    with tempfile.TemporaryDirectory() as home:
        os.environ["PREFECT_HOME"] = home
        server = Server()
        os.environ["PREFECT_API_URL"] = server.url()
        try:
            yield
        finally:
            server.stop()


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _children_megabytes() -> float:
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total / 2**20


def measure(*arguments: object, cores: int | None = None) -> Cost:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    wall, cpu, peak = time.perf_counter(), _children_cpu(), 0.0
    with subprocess.Popen(
        [sys.executable, "-P", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    ) as process:
        while process.returncode is None:
            peak = max(peak, _children_megabytes())
            with suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=POLL_SECONDS)
    if process.returncode not in (0, 3):
        sys.exit(errors)
    return Cost(time.perf_counter() - wall, _children_cpu() - cpu, peak, output)


def start_up() -> Cost:
    measure("-c", EMPTY_FLOW)  # the server's first flow is slower
    return measure("-c", EMPTY_FLOW)
