"""Where the steps of a merge keep their tables, and how a step is skipped when its input is what it was."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from untemplate.engine.arrays import Array
from untemplate.schemas.records import ParallelMap

NAME_LENGTH = 24
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)

Parts = dict[str, str]
"""The tables that a step made: what each is -> its file."""

Step = Callable[..., Mapping[str, pa.Table]]
"""A pure function of a store and of arguments that JSON can hold, such as the names of files."""


class Files(Protocol):
    def __contains__(self, name: str, /) -> bool: ...
    def __getitem__(self, name: str, /) -> bytes: ...
    def __setitem__(self, name: str, content: bytes, /) -> None: ...


@dataclass(frozen=True)
class Hint:
    """An argument that may spare a step some work but never changes its result: a file, if there is one."""

    file: str | None


class Store:
    def __init__(self, files: Files, code: str = "", parallel_map: ParallelMap = map) -> None:
        self.files, self.code, self.parallel_map = files, code, parallel_map
        self.kept: set[str] = set()  # the files that the next merge may use again

    def put(self, table: pa.Table) -> str:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema, options=_COMPRESSED) as writer:
            writer.write_table(table.combine_chunks())
        content = sink.getvalue()
        name = f"{hashlib.sha256(content).hexdigest()[:NAME_LENGTH]}.arrow"
        if name not in self.files:
            self.files[name] = content.to_pybytes()
        return name

    def get(self, name: str) -> pa.Table:
        return pa.ipc.open_file(self.files[name], options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()

    def arrays(self, names: Iterable[str], *columns: str) -> list[Array]:
        """Columns of numbers, each joined over several files."""
        pieces = [[table[column].to_numpy() for column in columns] for table in map(self.get, names)]
        return [np.concatenate(column) for column in zip(*pieces, strict=True)]

    def recall(self, *key: object) -> Parts | None:
        """What was remembered under this key, if it is all still there."""
        return self._recall(self._name(key))

    def remember(self, parts: Parts, *key: object) -> Parts:
        name = self._name(key)
        self.files[name] = json.dumps(parts).encode()
        self.kept.update([name, *parts.values()])
        return parts

    def each(self, step: Step, calls: Sequence[Sequence[object]], keep: bool = True) -> list[Parts]:
        """The results of these calls. Those not made before are made now, maybe on other machines."""
        kept = set(self.kept)
        names = [self._name([step.__name__, *call]) for call in calls]
        results = {name: parts for name in names if (parts := self._recall(name)) is not None}
        missing = {name: call for name, call in zip(names, calls, strict=True) if name not in results}
        made = self.parallel_map(partial(_run, self.files, step), list(missing.items())) if missing else ()
        for name, parts in zip(missing, made, strict=True):
            results[name] = parts
            self.kept.update([name, *parts.values()])
        if not keep:
            self.kept = kept
        return [results[name] for name in names]

    def partition(self, pieces: Iterable[tuple[pa.Table, Array]], count: int) -> Iterator[str]:
        """Deal rows to `count` files, through the local disk. Each table comes with the file number of each row."""
        if count == 1:
            yield self.put(pa.concat_tables(table for table, _ in pieces))
            return
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(shard)) for shard in range(count)]
            for table, shard in pieces:
                order = np.argsort(shard.astype(np.uint16), kind="stable")
                table, ends = table.take(order), np.searchsorted(shard[order], np.arange(count + 1))
                for path, start, end in zip(paths, ends[:-1], ends[1:], strict=True):
                    _append(path, table[start:end])
            for path in paths:
                with pa.OSFile(str(path)) as file:
                    name = self.put(pa.ipc.open_stream(file).read_all())
                path.unlink()
                yield name

    def _name(self, key: Sequence[object]) -> str:
        text = json.dumps([self.code, key], default=_plain)
        return f"{hashlib.sha256(text.encode()).hexdigest()[:NAME_LENGTH]}.json"

    def _recall(self, name: str) -> Parts | None:
        if name not in self.files:
            return None
        parts: Parts = json.loads(self.files[name])
        if not all(file in self.files for file in parts.values()):
            return None
        self.kept.update([name, *parts.values()])
        return parts


def _append(path: Path, table: pa.Table) -> None:
    """Add to an Arrow stream. The file is opened each time, as there can be more than a process may hold open."""
    with path.open("ab") as file:
        if not file.tell():
            file.write(table.schema.serialize())
        for batch in table.to_batches():
            file.write(batch.serialize())


def _plain(value: object) -> object:
    if isinstance(value, Hint):
        return None
    if isinstance(value, BaseModel):
        return value.model_dump()
    return vars(value)


def _run(files: Files, step: Step, call: tuple[str, Sequence[object]]) -> Parts:
    name, arguments = call
    store = Store(files)
    parts = {part: store.put(table) for part, table in step(store, *arguments).items()}
    files[name] = json.dumps(parts).encode()
    return parts
