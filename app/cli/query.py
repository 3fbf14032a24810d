"""The commands that read rows out of the warehouse."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TextIO

from cyclopts import Parameter

from untemplate.cli.output import DEFAULT_OUT, DEFAULT_PROJECT, count, printable, say, show_table
from untemplate.schemas.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection

    from untemplate.warehouse import Workspace

Switch = Annotated[bool, Parameter(negative=(), show_default=False)]

ROWS_ON_SCREEN = 100
_TABLES = """
    SELECT table_name AS "table", estimated_size AS "rows",
        string_agg(column_name, ', ' ORDER BY column_index) AS "columns"
    FROM duckdb_tables() JOIN duckdb_columns() USING (database_name, schema_name, table_name)
    GROUP BY ALL ORDER BY 1"""


def workspace_at(out: str) -> "Workspace":
    from untemplate.warehouse import Workspace

    try:
        return Workspace(out)
    except (ValueError, ImportError) as error:
        raise InputError(f"--out {out}: {error}. Give a folder, or an s3:// address with the `s3` extra.") from None


@contextmanager
def opened(out: str) -> Iterator["DuckDBPyConnection"]:
    import duckdb

    from untemplate.warehouse import connect

    try:
        with connect(workspace_at(out)) as db:
            yield db
    except duckdb.IOException as error:
        raise InputError(
            f"The warehouse in {out} cannot be read: {error}\n`untemplate run` builds a new one."
        ) from None


def rows(db: "DuckDBPyConnection", query: str, *values: object) -> list[dict[str, Any]]:
    return list(db.sql(query, params=values).to_arrow_table().to_pylist())


def _answer(db: "DuckDBPyConnection", query: str) -> "pa.Table":
    import duckdb

    try:
        result: duckdb.DuckDBPyRelation | None = db.sql(query)
        if result is None:
            raise InputError('That SQL returns no rows to show. Try: untemplate sql "FROM facts LIMIT 10"')
        return result.to_arrow_table()
    except duckdb.Error as error:
        hint = "\n`untemplate sql` alone lists the tables." if isinstance(error, duckdb.CatalogException) else ""
        raise InputError(f"{error}{hint}") from None


def _use_utf8(stream: TextIO) -> None:
    """A pipe or a file would otherwise get the system's code page, and on Windows other line ends."""
    if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
        stream.reconfigure(encoding="utf-8", newline="")


def sql(
    query: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    out: str = DEFAULT_OUT,
    format: Literal["table", "csv", "jsonl"] | None = None,
    raw: Switch = False,
) -> None:
    """Query the warehouse, or list its tables.

    Piped output is CSV that is safe to open in a spreadsheet: text that starts with =, +, - or @, such as
    +39 347 123, gets an apostrophe (') before it. For the values as they are stored, give --raw or --format jsonl.

    Parameters
    ----------
    query
        DuckDB SQL, or - to read it from standard input. The warehouse is read-only.
    out
        The workspace of a finished run.
    format
        The default is a table of the first 100 rows on a terminal, and CSV of all rows elsewhere.
    raw
        Write CSV for a program: the values as they are stored, with no apostrophe before any.
    """
    from untemplate.engine.tables.writing import rows_of, write_json_lines, write_separated

    if query == "-":
        _use_utf8(sys.stdin)
        try:
            query = sys.stdin.read().removeprefix("\ufeff")
        except UnicodeDecodeError:
            raise InputError("The query on standard input is not UTF-8. Save it as UTF-8.") from None
    elif query and re.fullmatch(r"--?[\w=-]+", query):
        raise InputError(f"Unknown option: {query}. See `untemplate sql --help`.")
    with opened(out) as db:
        table = _answer(db, _TABLES if query is None else query)
    on_screen = sys.stdout.isatty()
    if format == "table" or (format is None and on_screen):
        shown = table if format else table.slice(0, ROWS_ON_SCREEN)
        show_table(table.column_names, rows_of(shown))
        more = f", of which {len(shown)} are shown; --format table shows all" if len(shown) < len(table) else ""
        say(count(len(table), "row") + more, "dim")
        return
    text = io.StringIO(newline=None)
    _use_utf8(sys.stdout)
    if format == "jsonl":
        write_json_lines(text if on_screen else sys.stdout, table)
    else:
        write_separated(text if on_screen else sys.stdout, table, raw=raw)
    sys.stdout.write(printable(text.getvalue()))


def export(
    file: Path, /, *, out: str = DEFAULT_OUT, table: str | None = None, query: str | None = None, raw: Switch = False
) -> None:
    """Write the merged table, another table or a query's result to a file.

    Parameters
    ----------
    file
        Its ending gives the format: .csv, .tsv, .parquet, .jsonl or .xlsx.
    out
        The workspace of a finished run.
    table
        A table other than the merged one, such as facts.
    query
        DuckDB SQL whose result to write.
    raw
        In CSV and TSV, write no byte-order mark, and no ' before text that a spreadsheet would run as a formula.
    """
    from untemplate.engine.tables import write_rows
    from untemplate.engine.tables.sql import entity_name, identifier

    if table and query:
        raise InputError("Give either --table or --query.")
    if file.exists() and any(map(file.samefile, _project_inputs())):
        raise InputError(f"{file} is an input of {DEFAULT_PROJECT}, and would be lost. Export to another name.")
    with opened(out) as db:
        result = _answer(db, query or f"FROM {identifier(table or entity_name(db))}")
    write_rows(file, result, raw)
    say(f"Wrote {count(len(result), 'row')} to {file}.")


def _project_inputs() -> list[str | Path]:
    from untemplate.schemas.project import is_url, load_project

    try:
        project = load_project(DEFAULT_PROJECT)
    except InputError:  # exporting needs no project
        return []
    return [*project.seeds, *(source for site in project.sites for source in site.source if not is_url(source))]
