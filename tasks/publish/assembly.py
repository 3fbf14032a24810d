"""A warehouse from a state alone, so that a run, a rollback and a late alert all build the same one."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from untemplate.schemas.arrow.pages import PAGES
from untemplate.schemas.arrow.runs import ALERTS, CHAIN, CHANGES, FIELDS, RUNS, SITES, SUGGESTED_FIELDS
from untemplate.schemas.arrow.shared import RULES
from untemplate.schemas.fields import core_fields, leaf_fields
from untemplate.schemas.runs import State
from untemplate.tasks.stage import ENTITIES, FORMER_IDS, MERGE_INPUTS, NOTES, UNITS, in_order, units_of
from untemplate.warehouse.database import add_rows, building
from untemplate.warehouse.state import load_state, read_wrapper, save_state, wrapper_file
from untemplate.warehouse.streams import stream_files
from untemplate.warehouse.workspace import Workspace

HISTORY = {"changes": CHANGES, "alerts": ALERTS, "runs": RUNS}
"""The tables that only grow. Each run adds a file to those that it has rows for."""


@contextmanager
def assembling(
    workspace: Workspace, state: State, into: Workspace | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """The state's warehouse, which replaces the old one if the block ends well."""
    results = in_order(state.sites.values())
    # Documents are the pages' text, which may have needed a login. Their owner can then open the file to others.
    gains_documents = "documents" in state.tables and "documents" not in load_state(workspace).tables
    with building(into or workspace, is_private=gains_documents) as db:
        for tables in state.tables.values():
            for name, file in tables.items():
                if name not in (NOTES, FORMER_IDS, MERGE_INPUTS, UNITS):
                    add_rows(db, _published_name(name, state.entity), stream_files(workspace, [file]))
        add_rows(db, "pages", stream_files(workspace, [result.pages for result in results], PAGES))
        add_rows(db, "rules", stream_files(workspace, [result.rules for result in results], RULES))
        for name, rows in _descriptions(workspace, state).items():
            add_rows(db, name, rows)
        for name, schema in HISTORY.items():
            add_rows(db, name, stream_files(workspace, state.history.get(name, []), schema))
        yield db


def _published_name(table: str, entity: str) -> str:
    head, _, field = table.partition(".")
    return table if head != ENTITIES else f"{entity}_{field}" if field else entity


def _descriptions(workspace: Workspace, state: State) -> dict[str, pa.Table]:
    results, core = in_order(state.sites.values()), core_fields(state.fields)
    fields, units = [], units_of(workspace, state)
    for name, field in state.fields.items():
        inner_core = [f"{name}.{inner}" for inner in core_fields(field.fields)]
        for leaf, described in ({name: field} | leaf_fields({name: field})).items():
            place = {
                "field": leaf,
                "parent": None if leaf == name else name,
                "core": leaf in core or leaf in inner_core,
                "unit": described.unit or units.get(leaf),
            }
            fields.append(dict(described) | place)
    chain = [
        {"site": result.summary.name, "learned_from": origin, "seeds_matched": matched, "round": result.round}
        for result in results
        for origin, matched in sorted(result.summary.learned_from.items())
    ]
    sites = [dict(result.summary) | {"site": result.summary.name} for result in results]
    suggested = [
        dict(suggestion) | {"site": result.summary.name, "field": suggestion.name, "rank": rank}
        for result in results
        for rank, suggestion in enumerate(read_wrapper(workspace, result.wrapper).suggestions, 1)
    ]
    return {
        "suggested_fields": pa.Table.from_pylist(suggested, SUGGESTED_FIELDS),
        "fields": pa.Table.from_pylist(fields, FIELDS),
        "chain": pa.Table.from_pylist(chain, CHAIN),
        "sites": pa.Table.from_pylist(sites, SITES),
    }


def make_current(workspace: Workspace, state: State) -> None:
    """Until the state is saved, the next run starts from the last one, and so repeats this one's work."""
    for name, site in state.sites.items():
        if site.summary.kind == "pages":
            wrapper, editable = workspace.read_bytes(site.wrapper), wrapper_file(name)
            if not workspace.exists(editable) or workspace.read_bytes(editable) != wrapper:
                workspace.write_bytes(editable, wrapper)
    save_state(workspace, state)
