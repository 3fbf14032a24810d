"""The DuckDB file: building a new one beside the old, and reading whichever is newest."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import duckdb
import pyarrow as pa

from untemplate.schemas.errors import InputError
from untemplate.warehouse.state import load_state
from untemplate.warehouse.workspace import Workspace

WAREHOUSE_FILE = "warehouse.duckdb"


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _engine() -> duckdb.DuckDBPyConnection:
    """A private instance: DuckDB shares one among connections to a path, and that would outlive a swap of the file."""
    return duckdb.connect(config={"autoinstall_known_extensions": False})


@contextmanager
def _attached(path: Path, options: str) -> Iterator[duckdb.DuckDBPyConnection]:
    with _engine() as db, tempfile.TemporaryDirectory() as spill:
        db.execute("SET temp_directory = ?", [spill])
        db.execute(f"""ATTACH {_quoted(str(path), "'")} AS warehouse ({options})""")
        db.execute("USE warehouse")
        yield db


@contextmanager
def connect(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only connection to the newest warehouse. It never blocks a publish."""
    load_state(workspace)
    if not workspace.exists(WAREHOUSE_FILE):
        raise InputError(f"{workspace.location} holds no warehouse. Run `untemplate run` first, or name it with --out.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(workspace.path(WAREHOUSE_FILE)) if workspace.is_local else Path(folder, WAREHOUSE_FILE)
        if not workspace.is_local:
            workspace.fs.get_file(workspace.path(WAREHOUSE_FILE), str(path))
        with _attached(path, "READ_ONLY") as db:
            yield db


@contextmanager
def building(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty warehouse, which replaces the old one in one step if the block ends well."""
    with workspace.drafting(WAREHOUSE_FILE) as draft:
        with _attached(draft, "STORAGE_VERSION 'v1.0.0'") as db:
            yield db
            db.execute("CHECKPOINT warehouse")  # closing would do this too, but would hide a full disk
        # An analyst's log of writes to the old file would be replayed into the new one.
        if workspace.exists(log := f"{WAREHOUSE_FILE}.wal"):
            workspace.remove(log)


def add_file(db: duckdb.DuckDBPyConnection, name: str, workspace: Workspace, file: str) -> None:
    add_rows(db, name, workspace.read_table(file))


def add_rows(db: duckdb.DuckDBPyConnection, name: str, rows: pa.Table) -> None:
    """Append to a table, which the first rows create."""
    table = "warehouse.main." + _quoted(name, '"')
    db.register("incoming", rows)
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM temp.incoming LIMIT 0")
    db.execute(f"INSERT INTO {table} BY NAME FROM temp.incoming")
    db.unregister("incoming")


@contextmanager
def scratch(**tables: pa.Table) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database in memory, with Arrow tables as its views."""
    with _engine() as db:
        for name, table in tables.items():
            db.register(name, table)
        yield db


def query(db: duckdb.DuckDBPyConnection, name: str, values: Mapping[str, object] | None = None) -> pa.Table:
    """The result of one of the statements under sql/."""
    statement = (files("untemplate.warehouse") / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    return db.sql(statement, params=values).to_arrow_table()
