"""What a caller in this process hands to the flow, beside the parameters that Prefect records."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from untemplate.schemas.progress import Progress
from untemplate.tasks.job import Inputs

T = TypeVar("T")

REPORT: ContextVar[Callable[[Progress], None]] = ContextVar("report", default=lambda _: None)
CHECKED: ContextVar[Inputs | None] = ContextVar("checked", default=None)


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def reporter() -> Callable[[Progress], None]:
    return REPORT.get()


def checked_inputs() -> Inputs | None:
    return CHECKED.get()


def synchronous(function: Callable[..., Any]) -> Callable[..., Any]:
    """Prefect's functions return a coroutine if the caller has an event loop, as a notebook does."""
    return partial(function, _sync=True)
