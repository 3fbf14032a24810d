"""The command line. Commands import what they need when they run, so that --help answers at once."""

import io
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from untemplate.cli.ask import ask
from untemplate.cli.demo import demo
from untemplate.cli.evaluate import evaluate
from untemplate.cli.explain import explain
from untemplate.cli.init import init
from untemplate.cli.output import complain, printable, showing_warnings
from untemplate.cli.query import export, sql
from untemplate.cli.review import review
from untemplate.cli.run import prune, rollback, run, schedule
from untemplate.cli.sources import sources
from untemplate.cli.trial import try_
from untemplate.schemas.errors import InputError

OUR_FAULT, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
COMMANDS: list[Callable[..., object]] = [
    demo,
    try_,
    init,
    run,
    sql,
    ask,
    export,
    explain,
    evaluate,
    review,
    sources,
    schedule,
    rollback,
    prune,
]

app = App(
    name="untemplate",
    help="Turn template-built websites back into a database, from a few records you already know.",
    help_format="plaintext",
    version=lambda: version("untemplate"),
    default_parameter=Parameter(negative_iterable=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for place, command in enumerate(COMMANDS):
    app.command(command, sort_key=place)


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a terminal may have no Chinese
    try:
        with showing_warnings():
            status = app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
        return int(status or 0)
    except CycloptsError as error:
        problem = str(error)
        if isinstance(error, UnusedCliTokensError):
            extra = " ".join(error.unused_tokens or ())
            problem = f'Too many arguments: "{extra}". Put quotes around SQL and around a path with spaces.'
        complain(f"{problem} See `{' '.join(['untemplate', *(error.command_chain or ())])} --help`.")
        return BAD_INPUT
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        complain("Interrupted. The last warehouse is whole, and the next run picks up from here.")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python reports it again on exit
        return PIPE_CLOSED
    except OSError as error:
        complain(f"{error}. The last warehouse is whole.")
        return OUR_FAULT
    except Exception:
        print(printable(traceback.format_exc()), file=sys.stderr)
        complain("This is a fault in untemplate. Please report it with the text above.")
        return OUR_FAULT
