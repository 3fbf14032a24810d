"""Everything that commands print passes through here, so that text from pages is never markup or an escape."""

import logging
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

DEFAULT_PROJECT = Path("project.toml")
DEFAULT_OUT = "out"
# A file or a pipe has no width to fit.
UNBOUNDED_WIDTH = 400
LONGEST_CELL = 200
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def console(*, stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else UNBOUNDED_WIDTH
    )


def say(text: str = "", style: str = "", indent: int = 0) -> None:
    screen = console()
    if indent and screen.is_terminal:
        screen.print(Padding(Text(printable(text), style), (0, 0, 0, indent), expand=False))
    else:
        screen.print(Text(" " * indent + printable(text), style), soft_wrap=not screen.is_terminal)


def complain(text: str, label: str = "Error", style: str = "bold red") -> None:
    console(stderr=True).print(Text.assemble((f"{label}: ", style), printable(text)), soft_wrap=True)


def type_in_words(type: str, many: bool) -> str:
    return f"{type} (many)" if many else type


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def brief(value: object) -> str:
    """A value on one line, cut to a length that a table can hold."""
    from untemplate.engine.tables.writing import cell_text

    text = " ".join((" | ".join(map(cell_text, value)) if isinstance(value, list) else cell_text(value)).split())
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows = list(rows)
    table = Table(box=None, pad_edge=False, header_style="bold")
    for at, name in enumerate(header):
        is_numeric = any(isinstance(row[at], int | float | Decimal) for row in rows)
        table.add_column(Text(printable(name)), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(brief(value))) for value in row))
    screen = console()
    with screen.capture() as drawn:
        screen.print(table)
    print(re.sub(r" +$", "", drawn.get(), flags=re.MULTILINE), end="")


def command(*words: str, out: str = DEFAULT_OUT) -> str:
    """A command line that can be pasted."""
    return shlex.join(["untemplate", *words, *(["--out", out] if out != DEFAULT_OUT else [])])


def suggest(commands: Iterable[str]) -> None:
    say("\nNext", "bold")
    for line in commands:
        console().print(Text(f"  {printable(line)}", "cyan"), soft_wrap=True)


class _Warnings(logging.Handler):
    """Shows each warning once, though a table may be read several times."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.shown:
            self.shown.add(message)
            complain(message, "Warning", "bold yellow")


@contextmanager
def showing_warnings() -> Iterator[None]:
    logger, handler = logging.getLogger("untemplate"), _Warnings()
    logger.addHandler(handler)
    logger.propagate = False  # Prefect puts a handler on the root
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
