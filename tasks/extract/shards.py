"""Applying a wrapper to stored pages, one shard at a time."""

from itertools import groupby, islice
from operator import attrgetter
from typing import Any

import pyarrow as pa

from untemplate.engine.evidence.prices import current_prices, price_fields
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.arrow.pages import READINGS
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Page
from untemplate.tasks.readings import ShardReader
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.state import read_wrapper
from untemplate.warehouse.workspace import Workspace

_child = attrgetter("child")


def read_shard(reader: ShardReader, shard: str) -> int:
    """Write the shard's readings under a name made from all that they depend on. Returns the pages parsed."""
    workspace = Workspace(reader.location)
    spec = read_wrapper(workspace, reader.wrapper)
    extractor, priced = Extractor(spec, reader.site), spec.fields if price_fields(spec.fields) else {}
    pages = PageStore(workspace, reader.site).read_shard(shard)
    if reader.base is None:
        rows = [_read(extractor, page, priced) for page in pages]
        parsed = len(rows)
    else:
        rows = workspace.read_table(reader._replace(key=reader.base).output(shard)).to_pylist()
        again = {row for row, reading in enumerate(rows) if not reading["records"] and not reading["fault"]}
        for row, page in enumerate(islice(pages, max(again, default=-1) + 1)):
            if row in again:
                rows[row] = _read(extractor, page, priced)
        parsed = len(again)
    workspace.write_table(reader.output(shard), pa.Table.from_pylist(rows, READINGS))
    return parsed


def fault_of(error: Exception) -> str:
    """One page must not fail the run, even where the fault is ours. A lack of memory is no fault of the page."""
    if isinstance(error, MemoryError):
        raise error
    return str(error) if isinstance(error, BadPage) else f"could not be read: {type(error).__name__}: {error}"


def _read(extractor: Extractor, page: Page, priced: Fields) -> dict[str, Any]:
    """`priced` are the fields if one of them is a price, and else none."""
    try:
        tree = parse(page.body, page.content_type)
        reading = extractor.read(tree, page.name)
        current = current_prices(reading.view, reading.values, priced) if priced and reading.view else {}
    except Exception as error:
        return {"fault": fault_of(error), "records": 0}
    facts = [
        {"record": number, "field": field, "position": position, **fact._asdict()}
        | {"current": current.get((number, field, fact.child))}
        for number, record in enumerate(reading.records)
        for field, found in record.items()
        for _, values in groupby(found, key=_child)
        for position, fact in enumerate(values)
    ]
    return {
        "template_id": reading.template_id,
        "signature": reading.signature,
        "relevance": reading.relevance,
        "language": (tree.root and tree.root.attrs.sget("lang").strip()) or None,
        "records": len(reading.records),
        "facts": facts,
        "links": reading.links,
        "addresses": reading.addresses,
    }
