"""Ending long tasks with their run. Ctrl-C and SIGTERM reach only the flow's own thread, which then waits for them."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from untemplate.schemas.progress import Progress

_ENDED: ContextVar[threading.Event | None] = ContextVar("ended", default=None)


class RunEnded(Exception):
    """Nobody waits for this task any more."""


@contextmanager
def ending_tasks() -> Iterator[None]:
    """Tasks submitted within the block stop when it ends. Enter it after the task runner."""
    token = _ENDED.set(ended := threading.Event())
    try:
        yield
    finally:
        ended.set()
        _ENDED.reset(token)


def stoppable(report: Callable[[Progress], None]) -> Callable[[Progress], None]:
    """For a task that reports often, even when it has no news: reporting raises RunEnded once its run has ended."""
    ended, is_cancelled = _ENDED.get(), _dask_cancellation()
    last: Progress | None = None

    def check() -> None:
        if (ended and ended.is_set()) or is_cancelled():
            raise RunEnded

    def checked(progress: Progress) -> None:
        nonlocal last
        check()
        if progress != last:
            report(last := progress)

    check()  # a retry ends here
    return checked


def _dask_cancellation() -> Callable[[], bool]:
    """Dask marks the tasks of a client that has gone as cancelled, but lets them run on."""
    try:
        worker = sys.modules["distributed"].get_worker()
        task = worker.state.tasks[worker.get_current_task()]
    except (KeyError, ValueError):  # not on a worker
        return lambda: False
    return lambda: bool(task.state == "cancelled")
