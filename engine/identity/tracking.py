"""Giving each fact the id of its record and child."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, combine, group_sums, label, occurrences
from untemplate.engine.identity.likeness import Matcher, is_volatile
from untemplate.engine.identity.versions import Versions
from untemplate.schemas.arrow.shared import FACTS, conformed
from untemplate.schemas.fields import Fields, core_fields, leaf_fields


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
    records = [Versions(facts, steady, of_children=False) for facts in (old, new)]
    returning = Versions(departed, steady, of_children=False) if departed else None
    new = _with_column(new, "record_id", _ids(records[0], records[1], Matcher(fields, unchanged_pages), returning))
    is_child = np.asarray(pc.is_valid(new["child"]))
    if not is_child.any():
        return new
    inner = {
        f"{name}.{child}": leaf.model_copy(update={"core": child in core_fields(field.fields)})
        for name, field in fields.items()
        for child, leaf in field.fields.items()
    }
    children = [Versions(facts, steady, of_children=True) for facts in (old, new)]
    child_ids = np.full(len(new), -1)
    child_ids[is_child] = _ids(children[0], children[1], Matcher(inner))
    return _with_column(new, "child_id", child_ids)


def _with_column(facts: pa.Table, name: str, ids: Array) -> pa.Table:
    return facts.set_column(facts.schema.get_field_index(name), name, pa.array(ids, pa.int64(), mask=ids < 0))


def _ids(old: Versions, new: Versions, matcher: Matcher, departed: Versions | None = None) -> Array:
    """For each new fact, the id of its version. The plainest pairs are made first."""
    was = np.full(len(new), -1)  # for each new version, the old one that it continues

    def unpaired() -> tuple[Array, Array]:
        return np.setdiff1d(np.arange(len(old)), was), np.flatnonzero(was < 0)

    # On the same page with the same values, in order where several are alike.
    unmoved = [combine(side.page, side.whole) for side in (old, new)]
    before, now = _equal(*(combine(keys, occurrences(keys)) for keys in unmoved))
    was[now] = before
    # Anywhere, if they alone have their steady values.
    old_rest, new_rest = unpaired()
    before, now = _equal(old.steady[old_rest], new.steady[new_rest])
    was[new_rest[now]] = old_rest[before]
    # By how much they have in common.
    old_rest, new_rest = unpaired()
    if len(old_rest) and len(new_rest):
        earlier = old.spelt_out(old_rest)
        for scope, later in new.spelt_out(new_rest).items():
            for at, continued in matcher.pair(earlier[scope], later).items():
                was[at] = continued

    ids, arrivals = np.append(old.ids, -1)[was], np.flatnonzero(was < 0)
    # A hash of the steady values, so that a record which leaves and returns is likely to get its id again.
    wanted = (combine(new.steady[arrivals], occurrences(new.steady[arrivals])) >> 2).astype(np.int64)
    if departed is not None:
        is_away = ~np.isin(departed.ids, old.ids)
        before, now = _equal(departed.steady[is_away], new.steady[arrivals])
        wanted[now] = departed.ids[is_away][before]
    ids[arrivals] = _free(wanted, old.ids)
    return np.asarray(ids[new.owner])


def _equal(left: Array, right: Array) -> tuple[Array, Array]:
    """The places of the keys that each side has exactly once."""
    ours, theirs = (np.flatnonzero(group_sums(label(keys)) == 1) for keys in (left, right))
    _, at_left, at_right = np.intersect1d(left[ours], right[theirs], assume_unique=True, return_indices=True)
    return ours[at_left], theirs[at_right]


def _free(wanted: Array, taken: Array) -> Array:
    """Twins want the same id, and one of them may have it already. Each takes the next number that is free."""
    while True:
        is_free = np.zeros(len(wanted), bool)
        is_free[np.unique(wanted, return_index=True)[1]] = True
        is_free &= ~np.isin(wanted, taken)
        if is_free.all():
            return wanted
        wanted = wanted + ~is_free
