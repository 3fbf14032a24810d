"""What a run shows while it works."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import Progress as Display
from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

from untemplate.cli.output import console, printable
from untemplate.schemas.progress import Progress

SECONDS_BETWEEN_LINES = 60
_WORDS = {"start": "starting Prefect", "wait": "waiting for another run on this workspace"}
_LOGGED = {"wait", "fetch", "discover", "learn", "extract", "merge", "publish", "deliver"}


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    """One live line on a terminal. In a log, a line for each main stage, and one a minute within a long one."""
    screen = console(stderr=True)
    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Display(*columns, console=screen, transient=True, disable=not screen.is_terminal) as display:
        line, awaited, logged_at = display.add_task("checking the input"), set(_LOGGED), time.monotonic()

        def report(step: Progress) -> None:
            nonlocal logged_at
            stage = _WORDS.get(step.stage, step.stage)
            counted = f": {step.done:,} of {step.total:,}" if step.total > 1 else ""
            description = printable(stage + (f" {step.site}" if step.site else "") + counted)
            display.update(line, description=description)
            if not screen.is_terminal and (
                step.stage in awaited or time.monotonic() - logged_at > SECONDS_BETWEEN_LINES
            ):
                screen.print(f"{stage} ..." if step.stage in awaited else description)
                awaited.discard(step.stage)
                logged_at = time.monotonic()

        yield report
