"""Tables that may not fit in memory, read from and written to the workspace a piece at a time."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from untemplate.schemas.arrow.shared import conformed
from untemplate.warehouse.database import BATCH_ROWS
from untemplate.warehouse.workspace import DIGEST_LENGTH, Workspace

PIECE_ROWS = 250_000
# Columns whose texts repeat from row to row. As dictionaries they take little memory, however long a page's name is.
_REPEATING = ("site", "page", "field", "rule_id", "link", "language", "currency")


class TableSize(NamedTuple):
    rows: int
    bytes: int  # before compression


def measure(workspace: Workspace, file: str) -> TableSize:
    with workspace.open(file) as opened:
        metadata = pq.read_metadata(opened)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return TableSize(metadata.num_rows, sum(group.total_byte_size for group in groups))


def schema_of(workspace: Workspace, file: str) -> pa.Schema:
    with workspace.open(file) as opened:
        return pq.ParquetFile(opened).schema_arrow


def batches(
    workspace: Workspace,
    file: str,
    columns: Sequence[str] | None = None,
    rows: int = BATCH_ROWS,
    dictionaries: Sequence[str] = (),
) -> Iterator[pa.Table]:
    with workspace.open(file) as opened:
        parquet = pq.ParquetFile(opened, read_dictionary=list(dictionaries), pre_buffer=False)
        for batch in parquet.iter_batches(rows, columns=columns, use_threads=False):
            yield pa.Table.from_batches([batch])


def read_pieces(
    workspace: Workspace, files: Iterable[str], schema: pa.Schema, columns: Sequence[str]
) -> Iterator[pa.Table]:
    """Some columns of the tables, the repeating ones as dictionaries. One that an older file lacks is null."""
    for file in files:
        stored = schema_of(workspace, file).names
        if not (present := [name for name in columns if name in stored]):
            continue
        for piece in batches(workspace, file, present, PIECE_ROWS, [name for name in present if name in _REPEATING]):
            found = [piece[c] if c in present else pa.nulls(len(piece), schema.field(c).type) for c in columns]
            yield pa.table(found, names=list(columns))


def stream_of(tables: Iterator[pa.Table], schema: pa.Schema) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_batches(schema, (b for t in tables for b in conformed(t, schema).to_batches()))


def stream_files(workspace: Workspace, files: Sequence[str], schema: pa.Schema | None = None) -> pa.RecordBatchReader:
    """The files' rows, which can be read once."""
    rows = (table for file in files for table in batches(workspace, file))
    return stream_of(rows, schema or schema_of(workspace, files[0]))


def keep_pieces(workspace: Workspace, schema: pa.Schema, pieces: Iterable[pa.Table | pa.RecordBatch]) -> str:
    """As `Workspace.keep`: stores the table under a name made from its content, and returns the name."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        with pq.ParquetWriter(path, schema, compression="zstd", write_statistics=False) as writer:
            for piece in pieces:
                writer.write(piece)
        with path.open("rb") as file:
            name = f"history/{hashlib.file_digest(file, 'sha256').hexdigest()[:DIGEST_LENGTH]}.parquet"
        if not workspace.exists(name):
            with workspace.drafting(name) as draft:
                shutil.move(path, draft)
    return name
