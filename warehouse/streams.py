"""Tables that may not fit in memory, on their way between Parquet files and DuckDB."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from untemplate.schemas.tables import conformed
from untemplate.warehouse.database import BATCH_ROWS
from untemplate.warehouse.workspace import Workspace


def schema_of(workspace: Workspace, file: str) -> pa.Schema:
    with workspace.fs.open(workspace.path(file)) as opened:
        return pq.ParquetFile(opened).schema_arrow


def batches(workspace: Workspace, file: str) -> Iterator[pa.Table]:
    with workspace.fs.open(workspace.path(file)) as opened:
        for batch in pq.ParquetFile(opened, pre_buffer=False).iter_batches(BATCH_ROWS, use_threads=False):
            yield pa.Table.from_batches([batch])


def stream_of(tables: Iterator[pa.Table], schema: pa.Schema) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_batches(schema, (b for t in tables for b in conformed(t, schema).to_batches()))


def stream_files(workspace: Workspace, files: Sequence[str], schema: pa.Schema | None = None) -> pa.RecordBatchReader:
    """The files' rows, which can be read once."""
    rows = (table for file in files for table in batches(workspace, file))
    return stream_of(rows, schema or schema_of(workspace, files[0]))


def write_stream(workspace: Workspace, name: str, rows: pa.RecordBatchReader) -> None:
    with (
        workspace.drafting(name) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, rows.schema, compression="zstd") as writer,
    ):
        for batch in rows:
            writer.write_batch(batch)
