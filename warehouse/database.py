"""The DuckDB file: building a new one beside the old, and reading whichever is newest."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, wraps
from importlib.resources import files
from pathlib import Path
from typing import ParamSpec, TypeVar

import duckdb
import pyarrow as pa

from untemplate.schemas.errors import InputError
from untemplate.warehouse.locking import confirm_held
from untemplate.warehouse.state import load_state
from untemplate.warehouse.workspace import Workspace

WAREHOUSE_FILE = "warehouse.duckdb"
WRITE_LOG = f"{WAREHOUSE_FILE}.wal"
# Few enough that a batch of long texts stays within the 2 GB of an Arrow string column.
BATCH_ROWS = 1 << 16
# Past this DuckDB spills to disk. By itself it would take most of the machine.
MEMORY_LIMIT = "1GB"
STORAGE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)

P = ParamSpec("P")
R = TypeVar("R")
_is_limited = ContextVar("is_limited", default=True)


def with_memory_as_needed(step: Callable[P, R]) -> Callable[P, R]:
    """Not every query can spill, such as one on very long texts. Then the step is done again without MEMORY_LIMIT."""

    @wraps(step)
    def attempt(*args: P.args, **kwargs: P.kwargs) -> R:
        with suppress(duckdb.OutOfMemoryException):
            return step(*args, **kwargs)
        token = _is_limited.set(False)
        try:
            return step(*args, **kwargs)
        finally:
            _is_limited.reset(token)

    return attempt


def _limit_memory(db: duckdb.DuckDBPyConnection) -> None:
    if _is_limited.get():
        db.execute(f"SET memory_limit = '{MEMORY_LIMIT}'")


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _engine() -> duckdb.DuckDBPyConnection:
    """A private instance: DuckDB shares one among connections to a path, and that would outlive a swap of the file."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false")  # it would be drawn amid a command's output
    return db


def _is_misread(path: Path) -> bool:
    """DuckDB takes what follows a "?" for a query string, and any backslash for a separator. Links do not help."""
    return any(sign in path.resolve().as_posix() for sign in "?\\")


@contextmanager
def _writable_as(draft: Path) -> Iterator[Path]:
    """A path that DuckDB can write to. What it holds at the end of the block is in `draft`."""
    if not _is_misread(draft):
        yield draft
        return
    with tempfile.TemporaryDirectory() as folder:
        yield (elsewhere := Path(folder, draft.name))
        shutil.move(elsewhere, draft)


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
    with ExitStack() as stack:
        db = None
        # Someone who has the file open for writing locks readers out, and their log may belong to an older file.
        if workspace.is_local and not workspace.exists(WRITE_LOG) and not _is_misread(Path(workspace.root)):
            with suppress(duckdb.Error):
                db = stack.enter_context(_attached(Path(workspace.path(WAREHOUSE_FILE)), "READ_ONLY"))
        yield db or stack.enter_context(_private_copy(workspace))


@contextmanager
def _private_copy(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), WAREHOUSE_FILE)
        workspace.fs.get_file(workspace.path(WAREHOUSE_FILE), str(copy))
        try:
            db = stack.enter_context(_attached(copy, "READ_ONLY"))
        except duckdb.Error as error:
            raise InputError(
                f"{workspace.location}/{WAREHOUSE_FILE} is damaged. `untemplate run` builds it again."
            ) from error
        yield db


@contextmanager
def building(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty warehouse, which replaces the old one in one step if the block ends well."""
    with workspace.drafting(WAREHOUSE_FILE) as draft:
        try:
            # The old storage format is for DuckDB 1.x clients. A draft is never recovered, so it needs no log.
            with (
                _writable_as(draft) as path,
                _attached(path, "STORAGE_VERSION 'v1.0.0', RECOVERY_MODE 'no_wal_writes'") as db,
            ):
                _limit_memory(db)
                yield db
                db.execute("CHECKPOINT warehouse")  # closing would do this too, but would hide a full disk
        except duckdb.Error as error:
            # DuckDB reports a failed write as one of several kinds, according to when it happened.
            if code := next((code for code in STORAGE_FAULTS if os.strerror(code) in str(error)), None):
                raise OSError(code, os.strerror(code), str(draft.parent)) from error
            raise
        confirm_held(workspace)
        if workspace.exists(WRITE_LOG):  # an analyst's writes to the old file would be replayed into the new one
            workspace.remove(WRITE_LOG)


def add_rows(db: duckdb.DuckDBPyConnection, name: str, rows: pa.Table | pa.RecordBatchReader) -> None:
    """Append to a table, which the first rows create."""
    table = "warehouse.main." + _quoted(name, '"')
    db.register("incoming", rows)
    if not db.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM temp.incoming").fetchall():  # no count: it existed
        db.execute(f"INSERT INTO {table} BY NAME FROM temp.incoming")
    db.unregister("incoming")


@cache
def _shared_engine(process: int) -> duckdb.DuckDBPyConnection:
    """Starting an instance costs more than most queries do. A forked process needs its own."""
    return _engine()


@contextmanager
def scratch(**tables: pa.Table) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database in memory, with Arrow tables as its views. Global settings are shared, so change none."""
    with _shared_engine(os.getpid()).cursor() as db:
        own = f"scratch_{uuid.uuid4().hex}"
        db.execute(f"ATTACH ':memory:' AS {own}; USE {own}")
        try:
            for name, table in tables.items():
                db.register(name, table)
            yield db
        finally:
            db.execute(f"USE memory; DETACH {own}")


@contextmanager
def spilling(**tables: pa.Table | pa.RecordBatchReader) -> Iterator[duckdb.DuckDBPyConnection]:
    """Like `scratch`, for a query that may not fit in memory."""
    with tempfile.TemporaryDirectory() as spill, _engine() as db:
        db.execute("SET temp_directory = ?", [spill])
        _limit_memory(db)
        for name, table in tables.items():
            db.register(name, table)
        yield db


def statement(name: str) -> str:
    return (files("untemplate.warehouse") / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def query(db: duckdb.DuckDBPyConnection, name: str, values: Mapping[str, object] | None = None) -> pa.Table:
    """The result of one of the statements under sql/."""
    return db.sql(statement(name), params=values).to_arrow_table(BATCH_ROWS)
