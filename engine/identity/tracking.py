"""Giving each fact the id of its record and child. Queries pair what is as it was, and likeness.py pairs the rest."""

import math
import os
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from untemplate.engine.identity.likeness import Matcher, Version, is_volatile
from untemplate.schemas.fields import Fields, core_fields, leaf_fields
from untemplate.schemas.tables import FACTS, conformed

# Records and children are paired alike. A record may move anywhere in its site, and a child anywhere in its record.
_RECORDS = "SELECT site AS scope, page, record AS row, field, value, record_id AS id, n FROM {}"
_CHILDREN = """
    SELECT concat_ws(' ', site, record_id, split_part(field, '.', 1)) AS scope, '' AS page, child AS row,
        field, value, child_id AS id, n
    FROM {} WHERE child IS NOT NULL
"""


@cache
def _engine(process: int) -> duckdb.DuckDBPyConnection:
    """Starting an instance costs more than these queries do. A forked process needs its own."""
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false")
    return db


@cache
def _statement(name: str) -> str:
    return (files(__package__) / f"{name}.sql").read_text(encoding="utf-8")


def _replaced(table: pa.Table, name: str, column: Any) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, column)


def with_ids(facts: pa.Table, fields: Fields) -> pa.Table:
    """Facts that formats 1 and 2 stored have no ids. They get those of a first run, the same ones each time."""
    facts = conformed(facts, FACTS)
    return carry_ids(FACTS.empty_table(), facts, fields) if facts["record_id"].null_count else facts


def carry_ids(
    old: pa.Table,
    new: pa.Table,
    fields: Fields,
    unchanged_pages: Collection[str] = (),
    departed: pa.Table | None = None,
) -> pa.Table:
    """The `new` facts, with the ids of the `old` records and children that they continue, and new ids for the others.

    `departed` are the facts of records that left earlier. One that returns with the same texts has its id again.
    """
    old, new = with_ids(old, fields), conformed(new, FACTS)
    leaves, names = leaf_fields(fields), core_fields(fields)
    steady = [name for name, leaf in leaves.items() if name in names or not is_volatile(leaf)]
    sides = {"old": old, "new": new, "departed": FACTS.empty_table() if departed is None else departed}
    new = _replaced(new, "record_id", _ids(_RECORDS, sides, steady, Matcher(fields, unchanged_pages)))
    if new["child"].null_count == len(new):
        return new
    inner = {
        f"{name}.{child}": leaf.model_copy(update={"core": child in core_fields(field.fields)})
        for name, field in fields.items()
        for child, leaf in field.fields.items()
    }
    return _replaced(new, "child_id", _ids(_CHILDREN, sides | {"new": new}, steady, Matcher(inner)))


def _ids(cells: str, sides: dict[str, pa.Table], steady: list[str], matcher: Matcher) -> pa.Array:
    """For each new fact, the id of its record or child. `cells` is the query that says which."""
    with _engine(os.getpid()).cursor() as db:
        for side, facts in sides.items():
            db.register(f"{side}_facts", facts.append_column("n", pa.array(np.arange(len(facts)))))
            db.execute(f"CREATE TEMP VIEW {side} AS {cells.format(f'{side}_facts')}")
        versions = db.sql(_statement("equal_versions"), params={"steady": steady}).to_arrow_table()
        is_new = versions["is_new"].to_numpy()
        ids = versions["id"].fill_null(-1).to_numpy().copy()
        taken = ids[ids >= 0]
        is_open = ~np.isin(ids, ids[is_new & (ids >= 0)])
        db.register("versions", versions.append_column("number", pa.array(np.arange(len(versions)))))
        if (is_open & is_new).any() and (is_open & ~is_new).any():
            db.register("unpaired", pa.table({"number": np.flatnonzero(is_open)}))
            for now, was in _pairs(db, matcher).items():
                ids[now] = ids[was]
        arrivals = np.flatnonzero(ids < 0)
        returning = versions["departed_id"].fill_null(-1).to_numpy()[arrivals]
        ids[arrivals] = _free(np.where(returning >= 0, returning, versions["fresh_id"].to_numpy()[arrivals]), taken)
        owners = db.sql("SELECT n, number FROM new JOIN versions USING (scope, page, row) WHERE is_new").fetchnumpy()
    by_fact = np.full(len(sides["new"]), -1)
    by_fact[owners["n"]] = ids[owners["number"]]
    return pa.array(by_fact, pa.int64(), mask=by_fact < 0)


def _free(wanted: Any, taken: Any) -> Any:
    """Twins want the same id, and one of them may have it already. Each takes the next number that is free."""
    while True:
        is_free = np.zeros(len(wanted), bool)
        is_free[np.unique(wanted, return_index=True)[1]] = True
        is_free &= ~np.isin(wanted, taken)
        if is_free.all():
            return wanted
        wanted = wanted + ~is_free


def _pairs(db: duckdb.DuckDBPyConnection, matcher: Matcher) -> dict[int, int]:
    """Among the `unpaired` versions, the number of the old one that each new one continues."""
    scopes: dict[str, tuple[dict[int, Version], dict[int, Version]]] = defaultdict(lambda: ({}, {}))
    rows = db.sql(_statement("unpaired_values")).fetchall()
    for number, is_new, scope, page, row, is_alone, field, value, holders, size in rows:
        version = scopes[scope][is_new].setdefault(number, Version(page, row, is_alone))
        version.values.setdefault(field, {})[value] = 1 - math.log(holders) / math.log(size + 1)
    pairs = {}
    for old, new in scopes.values():
        old_numbers, new_numbers = list(old), list(new)
        found = matcher.pair(list(old.values()), list(new.values()))
        pairs |= {new_numbers[now]: old_numbers[was] for now, was in found.items()}
    return pairs
