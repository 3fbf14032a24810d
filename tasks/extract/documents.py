"""The `documents` table: each page's true title and main text, read shard by shard as records are."""

import json
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.template.boilerplate import Boilerplate
from untemplate.schemas.arrow.pages import DOCUMENT_READINGS, DOCUMENTS
from untemplate.schemas.records import FetchedSite, Page
from untemplate.tasks.extract.shards import fault_of
from untemplate.tasks.job import Job
from untemplate.tasks.readings import ShardReader
from untemplate.tasks.stage import Stage, unless_done
from untemplate.warehouse.cache import made_once, step_file
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.workspace import Workspace, digest


def find_boilerplate(job: Job, fetched: FetchedSite) -> ShardReader:
    workspace = job.workspace

    def find() -> bytes:
        store = PageStore(workspace, fetched.site)
        return json.dumps(list(map(sorted, Boilerplate.of(store.sample(store.index()))))).encode()

    file = made_once(workspace, step_file("json", "boilerplate", job.code, fetched.site, fetched.version), find)
    return ShardReader(job.location, fetched.site, file, digest(job.code, fetched.site, workspace.read_bytes(file)))


def read_documents(reader: ShardReader, shard: str) -> None:
    workspace = Workspace(reader.location)
    boilerplate = Boilerplate(*map(frozenset, json.loads(workspace.read_bytes(reader.wrapper))))
    rows = [_read(boilerplate, page) for page in PageStore(workspace, reader.site).read_shard(shard)]
    workspace.write_table(reader.output(shard), pa.Table.from_pylist(rows, DOCUMENT_READINGS))


def _read(boilerplate: Boilerplate, page: Page) -> dict[str, str]:
    try:
        return boilerplate.document(page)._asdict()
    except Exception as error:
        return {"reason": fault_of(error)}


def documents_of(reader: ShardReader) -> pa.Table:
    """A row for each page that has a stored copy."""
    read = reader.readings(DOCUMENT_READINGS, index_columns=["page", "shard"]).filter(pc.field("shard").is_valid())
    return read.append_column("site", pa.repeat(reader.site, len(read))).select(DOCUMENTS.names)


def gather_documents(job: Job, readers: Sequence[ShardReader]) -> Stage:
    ordered = sorted(readers, key=lambda reader: reader.site)
    cached = tuple(file for reader in ordered for file in reader.files())
    stage = unless_done(
        job, "documents", digest(cached), lambda: {"documents": pa.concat_tables(map(documents_of, ordered))}
    )
    return stage._replace(cached=cached)
