"""The output folder, local or on any fsspec storage. Files appear whole or not at all."""

import hashlib
import json
import os
import posixpath
import re
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem, make_path_posix

from untemplate.schemas.extras import require_extra

LOCK_FILE = ".lock"
DIGEST_LENGTH = 24
# Leaves room for a digest and a suffix within the 255 bytes of a file name, in any script.
LONGEST_SITE_NAME = 40
# A smaller table is read sooner than threads are woken.
ROWS_WORTH_THREADS = 10_000
# Reviewers write here while a run holds the workspace.
UNLOCKED_FOLDER = "reviews"
# These hold pages or their text, which may have been fetched or saved with a login.
PRIVATE_FOLDERS = ("store", "crawl", "cache", "history")

_DRAFT = re.compile(r"\.[0-9a-f]{32}\.tmp(?:\.wal)?")  # DuckDB may leave a log beside its draft
_DIGEST_NAME = re.compile(rf"[0-9a-f]{{{DIGEST_LENGTH}}}\.\w+")


def digest(*parts: object) -> str:
    """A name for some bytes, or for data that JSON can hold."""
    hasher = hashlib.sha256()
    for part in parts:
        content = part if isinstance(part, bytes) else json.dumps(part).encode()
        hasher.update(b"%d:" % len(content))
        hasher.update(content)
    return hasher.hexdigest()[:DIGEST_LENGTH]


def site_folder(site: str) -> str:
    """A file name for a site, distinct for distinct sites even where file names ignore case."""
    plain = re.sub(r"[^\w-]+", "-", site.lower()).strip("-")[:LONGEST_SITE_NAME]
    return plain if plain == site else f"{plain}.{digest(site)[:8]}".lstrip(".")


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())


def _make_private(path: Path) -> None:
    with suppress(PermissionError):  # some mounts have no modes, and only the owner may change one
        if (mode := path.stat().st_mode) & (stat.S_IRWXG | stat.S_IRWXO):
            path.chmod(mode & stat.S_IRWXU)


class Workspace:
    def __init__(self, location: str | Path) -> None:
        if str(location).startswith("s3://"):
            require_extra("s3", f"The workspace {location}")
        if "://" in str(location):
            self.fs, self.root = fsspec.core.url_to_fs(str(location), use_listings_cache=False)
        else:  # fsspec would read "::" in a folder's name as a chain of file systems
            self.fs, self.root = LocalFileSystem(), make_path_posix(str(location)).rstrip("/") or "/"
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.location: str = self.root if self.is_local else str(location)

    def path(self, name: str) -> str:
        return posixpath.join(self.root, name)

    def exists(self, name: str) -> bool:
        return bool(self.fs.exists(self.path(name)))

    def names(self, folder: str) -> list[str]:
        """The finished files in a folder, as names within the workspace."""
        try:
            found = self.fs.ls(self.path(folder), detail=False)
        except FileNotFoundError:
            return []
        return sorted(posixpath.join(folder, base) for base in map(posixpath.basename, found) if base[:1] != ".")

    def open(self, name: str) -> Any:
        """For Arrow to read. It reads a local file faster by itself than through Python."""
        return pa.OSFile(os.fsencode(self.path(name))) if self.is_local else self.fs.open(self.path(name))

    def read_bytes(self, name: str) -> bytes:
        return bytes(self.fs.cat_file(self.path(name)))

    def write_bytes(self, name: str, content: bytes) -> None:
        with self.drafting(name) as draft:
            draft.write_bytes(content)

    @contextmanager
    def drafting(self, name: str, is_private: bool = False) -> Iterator[Path]:
        """A local path to write to. If the block ends well, the file takes the name, and an older file's mode."""
        draft_name = f".{uuid.uuid4().hex}.tmp"
        if not self.is_local:
            with tempfile.TemporaryDirectory() as folder:  # which only its owner can enter
                yield Path(folder, draft_name)
                self.fs.put_file(str(Path(folder, draft_name)), self.path(name))  # an object store's put is atomic
            return
        target, top = Path(self.path(name)), name.partition("/")[0]
        target.parent.mkdir(parents=True, exist_ok=True)
        if top in PRIVATE_FOLDERS:
            _make_private(Path(self.path(top)))
        draft = target.with_name(draft_name)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())  # else a power cut can leave the name without the content
            with suppress(FileNotFoundError, PermissionError):
                shutil.copymode(target, draft)
            if is_private or top in PRIVATE_FOLDERS:
                _make_private(draft)  # a copy of the file keeps its mode, but not its folder's
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def discard_drafts(self) -> None:
        """Delete what a killed run was writing in a local workspace. Only for the holder of its lock."""
        for folder, inner, files in os.walk(self.root):
            inner[:] = [name for name in inner if name != UNLOCKED_FOLDER]
            # The workspace of another project may lie within this one.
            inner[:] = [name for name in inner if not Path(folder, name, LOCK_FILE).exists()]
            for name in filter(_DRAFT.fullmatch, files):
                Path(folder, name).unlink(missing_ok=True)

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self.open(name) as file:
            stored = pq.ParquetFile(file, pre_buffer=not self.is_local)
            return stored.read(columns=columns, use_threads=stored.metadata.num_rows >= ROWS_WORTH_THREADS)

    def read_tables(self, names: Iterable[str], schema: pa.Schema) -> pa.Table:
        return pa.concat_tables([schema.empty_table(), *map(self.read_table, names)], promote_options="default")

    def write_table(self, name: str, table: pa.Table) -> None:
        self.write_bytes(name, to_parquet(table))

    def keep(self, content: pa.Table | str) -> str:
        """Store a table, or JSON text, under a name made from its content, and return the name."""
        stored, suffix = (content.encode(), "json") if isinstance(content, str) else (to_parquet(content), "parquet")
        name = f"history/{digest(stored)}.{suffix}"
        if not self.exists(name):
            self.write_bytes(name, stored)
        return name

    def remove(self, name: str) -> None:
        self.fs.rm_file(self.path(name))

    def sweep(self, folder: str, wanted: Iterable[str]) -> None:
        """Delete unwanted files that are named by a digest. Anything else is not ours to delete."""
        kept = set(wanted)
        for name in self.names(folder):
            if name not in kept and _DIGEST_NAME.fullmatch(posixpath.basename(name)):
                self.remove(name)
