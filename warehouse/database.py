"""The DuckDB file: building a new one beside the old, and reading whichever is newest."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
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


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _engine() -> duckdb.DuckDBPyConnection:
    """A private instance: DuckDB shares one among connections to a path, and that would outlive a swap of the file."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false")  # it would be drawn amid a command's output
    return db


@cache
def _idle_engines(process: int) -> list[duckdb.DuckDBPyConnection]:
    """Starting an instance costs more than most queries do. A forked process needs its own."""
    return []


@contextmanager
def _borrowed(memory_limit: str | None) -> Iterator[duckdb.DuckDBPyConnection]:
    """An instance that nobody else uses meanwhile. It is lent again unless it failed or spilled to disk."""
    idle = _idle_engines(os.getpid())
    try:
        engine = idle.pop()
    except IndexError:
        engine = _engine()
    with tempfile.TemporaryDirectory() as spill, ExitStack() as closing:
        closing.enter_context(engine)
        with engine.cursor() as db:
            db.execute("SET enable_progress_bar = false")
            db.execute("SET temp_directory = ?", [spill])
            db.execute(f"SET memory_limit = '{memory_limit}'" if memory_limit else "RESET memory_limit")
            yield db
        with suppress(duckdb.Error):  # which says that the directory has been used
            engine.execute("RESET temp_directory; RESET disabled_optimizers")
            closing.pop_all()
            idle.append(engine)


def _memory_limit() -> str | None:
    return MEMORY_LIMIT if _is_limited.get() else None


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


def _attach(db: duckdb.DuckDBPyConnection, path: Path, options: str) -> None:
    db.execute(f"""ATTACH {_quoted(str(path), "'")} AS warehouse ({options})""")
    db.execute("USE warehouse")


@contextmanager
def _reading(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """An instance of its own, since the caller may run a user's SQL or lock its settings."""
    with _engine() as db, tempfile.TemporaryDirectory() as spill:
        db.execute("SET temp_directory = ?", [spill])
        _attach(db, path, "READ_ONLY")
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
                db = stack.enter_context(_reading(Path(workspace.path(WAREHOUSE_FILE))))
        yield db or stack.enter_context(_private_copy(workspace))


@contextmanager
def _private_copy(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), WAREHOUSE_FILE)
        workspace.fs.get_file(workspace.path(WAREHOUSE_FILE), str(copy))
        try:
            db = stack.enter_context(_reading(copy))
        except duckdb.Error as error:
            raise InputError(
                f"{workspace.location}/{WAREHOUSE_FILE} is damaged. `untemplate run` builds it again."
            ) from error
        yield db


@contextmanager
def building(workspace: Workspace, is_private: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty warehouse, which replaces the old one in one step if the block ends well."""
    with workspace.drafting(WAREHOUSE_FILE, is_private) as draft:
        try:
            with _writable_as(draft) as path, _borrowed(_memory_limit()) as db:
                # The old storage format is for DuckDB 1.x clients. A draft is never recovered, so it needs no log.
                _attach(db, path, "STORAGE_VERSION 'v1.0.0', RECOVERY_MODE 'no_wal_writes'")
                yield db
                db.execute("CHECKPOINT warehouse")  # detaching would do this too, but would hide a full disk
                db.execute("USE memory; DETACH warehouse")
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


@contextmanager
def _in_memory(memory_limit: str | None, tables: Mapping[str, object]) -> Iterator[duckdb.DuckDBPyConnection]:
    with _borrowed(memory_limit) as db:
        db.execute("ATTACH ':memory:' AS scratch; USE scratch")
        for name, table in tables.items():
            db.register(name, table)
        yield db
        db.abort()  # a result that the caller left unread
        db.execute("USE memory; DETACH scratch")


def scratch(**tables: pa.Table) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
    """A database in memory, with Arrow tables as its views. Its instance is used again, so change no global setting."""
    return _in_memory(None, tables)


def spilling(**tables: pa.Table | pa.RecordBatchReader) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
    """Like `scratch`, within MEMORY_LIMIT, for a query that may not fit in memory."""
    return _in_memory(_memory_limit(), tables)


def statement(name: str) -> str:
    return (files("untemplate.warehouse") / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def query(db: duckdb.DuckDBPyConnection, name: str, values: Mapping[str, object] | None = None) -> pa.Table:
    """The result of one of the statements under sql/."""
    return db.sql(statement(name), params=values).to_arrow_table(BATCH_ROWS)
