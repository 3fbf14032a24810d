"""The file in which a crawl leaves its visits for the next one."""

from collections.abc import Iterable

import pyarrow as pa

from untemplate.engine.crawl.visits import Visit
from untemplate.schemas.errors import InputError
from untemplate.warehouse.workspace import Workspace, site_folder

CRAWL_FORMAT = 1

_VISITS = pa.schema(
    [
        ("page", pa.string()),
        ("status", pa.string()),
        ("reason", pa.string()),
        ("asked", pa.string()),
        ("redirect", pa.string()),
        ("etag", pa.string()),
        ("last_modified", pa.string()),
        ("digest", pa.string()),
        ("outline", pa.binary()),
        ("keyword", pa.string()),
    ]
)


def crawl_folder(site: str) -> str:
    return f"crawl/{site_folder(site)}"


def load_visits(workspace: Workspace, site: str) -> tuple[dict[str, Visit], str]:
    """The last finished crawl's visits, and the variant of settings that it ran under."""
    name = f"{crawl_folder(site)}/visits.parquet"
    if not workspace.exists(name):
        return {}, ""
    table = workspace.read_table(name)
    if int(table.schema.metadata[b"format"]) > CRAWL_FORMAT:
        raise InputError(f"{workspace.path(name)} was written by a newer untemplate; upgrade to read it.")
    return {row["page"]: Visit(**row) for row in table.to_pylist()}, table.schema.metadata[b"variant"].decode()


def save_visits(workspace: Workspace, site: str, visits: Iterable[Visit], variant: str) -> None:
    schema = _VISITS.with_metadata({"format": str(CRAWL_FORMAT), "variant": variant})
    table = pa.Table.from_pylist([vars(visit) for visit in visits], schema)
    workspace.write_table(f"{crawl_folder(site)}/visits.parquet", table)
