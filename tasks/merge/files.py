"""The workspace's tables, read and written a piece at a time."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from untemplate.engine.merge import Pieces
from untemplate.warehouse.workspace import DIGEST_LENGTH, Workspace

PIECE_ROWS = 250_000
# Columns whose texts repeat from row to row. As dictionaries they take little memory, however long a page's name is.
_REPEATING = ("site", "page", "field", "rule_id", "link", "language", "currency")


def read_pieces(
    workspace: Workspace, names: Iterable[str], schema: pa.Schema, columns: Sequence[str]
) -> Iterator[pa.Table]:
    """Some columns of the tables. One that an older file lacks is null."""
    for name in names:
        with workspace.fs.open(workspace.path(name)) as file:
            stored = pq.read_schema(file).names
            present = [column for column in columns if column in stored]
            parquet = pq.ParquetFile(file, read_dictionary=[c for c in present if c in _REPEATING], pre_buffer=False)
            for batch in parquet.iter_batches(PIECE_ROWS, columns=present, use_threads=False) if present else ():
                found = [batch[c] if c in present else pa.nulls(len(batch), schema.field(c).type) for c in columns]
                yield pa.table(found, names=list(columns))


def measure(workspace: Workspace, name: str) -> tuple[int, int]:
    """The rows of a table, and its bytes before compression."""
    with workspace.fs.open(workspace.path(name)) as file:
        metadata = pq.read_metadata(file)
    return metadata.num_rows, sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))


def keep_pieces(workspace: Workspace, pieces: Pieces) -> str:
    """As `Workspace.keep`, for a table that may not fit in memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        with pq.ParquetWriter(path, pieces.schema, compression="zstd", write_statistics=False) as writer:
            for table in pieces.tables:
                writer.write_table(table)
        with path.open("rb") as file:
            name = f"history/{hashlib.file_digest(file, 'sha256').hexdigest()[:DIGEST_LENGTH]}.parquet"
        if not workspace.exists(name):
            with workspace.drafting(name) as draft:
                shutil.move(path, draft)
    return name
