"""The output folder, local or on any fsspec storage. Files appear whole or not at all."""

import posixpath
import uuid
from collections.abc import Sequence
from pathlib import Path

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem


class Workspace:
    def __init__(self, location: str | Path) -> None:
        self.fs, self.root = fsspec.core.url_to_fs(str(location))
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.location: str = self.root if self.is_local else str(location)

    def path(self, name: str) -> str:
        return posixpath.join(self.root, name)

    def exists(self, name: str) -> bool:
        return bool(self.fs.exists(self.path(name)))

    def names(self, folder: str) -> list[str]:
        """The finished files in a folder, as names within the workspace."""
        found = self.fs.ls(self.path(folder), detail=False) if self.exists(folder) else []
        return sorted(f"{folder}/{base}" for base in map(posixpath.basename, found) if not base.startswith("."))

    def read_bytes(self, name: str) -> bytes:
        return bytes(self.fs.cat_file(self.path(name)))

    def write_bytes(self, name: str, content: bytes) -> None:
        target = self.path(name)
        if not self.is_local:  # an object store's put is atomic
            self.fs.pipe_file(target, content)
            return
        draft = Path(target).with_name(f".{uuid.uuid4().hex}.tmp")
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self.fs.open(self.path(name)) as file:
            return pq.ParquetFile(file).read(columns=columns)

    def write_table(self, name: str, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd")
        self.write_bytes(name, sink.getvalue().to_pybytes())
