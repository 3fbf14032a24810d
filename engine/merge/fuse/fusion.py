"""One shard of entities: the value of each field, the merged children, and what became of each fact."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, best, combine, compact, hash_strings, label, run_starts
from untemplate.engine.merge.fuse.children import Child, match_children
from untemplate.engine.merge.fuse.voting import Claims, count_agreement, elect, estimate_agreement
from untemplate.engine.merge.identity import id_texts
from untemplate.engine.merge.prepare.origins import Origin, rows_of, sites_of
from untemplate.engine.merge.store import Store
from untemplate.engine.values import is_converted, value_of
from untemplate.schemas.arrow.merge import currency_column, value_type
from untemplate.schemas.fields import Field, leaf_fields
from untemplate.schemas.records import REVIEWS

GUESSED = ("meaning", "discovered", "taught")


class RuleStanding(NamedTuple):
    """A table's column and a reviewer's correction count as the default."""

    basis: str = "pinned"
    confidence: float = 1.0


class Electorate(NamedTuple):
    fields: dict[str, Field]
    origins: list[Origin]
    rules: list[RuleStanding]  # for each origin


class _Shard:
    def __init__(self, facts: pa.Table, electorate: Electorate) -> None:
        self.fields, self.origins, rules = electorate
        # The sort is stable, so a record's facts keep their order.
        self.facts = facts.sort_by([(name, "ascending") for name in ("entity", "page", "record")]).combine_chunks()
        self.sites, site = sites_of(self.origins)
        origin, starts = self["origin"], run_starts(self["entity"])
        self.ids, self.entity, self.site = self["entity"][starts], np.cumsum(starts) - 1, site[origin]
        self.place = np.cumsum(run_starts(self["page"], self["record"])) - 1
        is_reviewed = np.array([rule.rule_id == REVIEWS for rule in self.origins], bool)[origin]
        # A correction without confidence was overtaken by another record's new value, and counts as a stale one does.
        is_overtaken = is_reviewed & (self["confidence"] == 0)
        self.is_corrected, self.is_fresh = is_reviewed & ~is_overtaken, ~self["stale"] & ~is_overtaken
        self.is_confirmed = np.array([rule.basis not in GUESSED for rule in rules], bool)[origin]
        self.confidence = np.array([rule.confidence for rule in rules])[origin] * self["confidence"]
        self.position = np.full(len(facts), -1)  # of a fact's child among its entity's
        self.subject = self.entity.copy()  # the entity, or the merged child among all of its field's
        self.counts = {name: self._merge_children(name, field) for name, field in self.fields.items() if field.fields}

    def __getitem__(self, column: str) -> Array:
        return np.asarray(self.facts[column])

    def preference(self, prefer: Sequence[str]) -> Array:
        """For each site: higher is better, and 0 is no preference."""
        return np.array([len(prefer) - prefer.index(site) if site in prefer else 0 for site in self.sites], np.int64)

    def claims(self) -> Iterator[tuple[str, Field, Claims, Array, Array]]:
        """Each leaf with its claims, the facts in their cells, and the claim of each of those."""
        for name, field in leaf_fields(self.fields).items():
            rows = rows_of(self.origins, self["origin"], name)
            rows = rows[self["in_cell"][rows] & (self.subject[rows] >= 0)]
            starts = run_starts(self.place[rows], self["child"][rows])
            claim, first = np.cumsum(starts) - 1, rows[starts]
            cell = np.zeros(len(first), np.uint64)
            np.add.at(cell, claim, self["hash"][rows])
            parent = next((outer for inner, outer in self.fields.items() if name in leaf_fields({inner: outer})), field)
            claims = Claims(
                subject=self.subject[first],
                site=self.site[first],
                cell=cell,
                texts=self.facts.select(["value", "key", "currency"]).take(first),
                size=np.bincount(claim, np.asarray(pc.utf8_length(self.facts["key"].take(rows)))),
                is_corrected=np.bincount(claim, self.is_corrected[rows]) > 0,
                preference=self.preference(field.prefer or parent.prefer)[self.site[first]],
                is_fresh=self.is_fresh[first],
                is_confirmed=self.is_confirmed[first],
                is_row=self["is_row"][first],
                confidence=self.confidence[first],
            )
            yield name, field, claims, rows, claim

    def _merge_children(self, name: str, field: Field) -> Array:
        """Place the facts of a records field, and give the number of children of each entity."""
        inner = {f"{name}.{leaf}": leaf for leaf in field.fields}
        own = np.flatnonzero(np.array([rule.field in inner for rule in self.origins], bool)[self["origin"]])
        rows = own[self["in_cell"][own]]
        starts = run_starts(self.place[rows], self["child"][rows])
        child, first = np.cumsum(starts) - 1, rows[starts]
        holder = np.cumsum(run_starts(self.place[first])) - 1
        position = np.arange(len(first)) - best(holder)[holder]
        entity = self.entity[first]
        is_shared = (np.bincount(entity, position == 0) > 1)[entity]

        children: dict[int, Child] = {number: {} for number in np.flatnonzero(is_shared).tolist()}
        shared = self.facts.select(["origin", "key", "value"]).take(rows[is_shared[child]]).to_pydict().values()
        for number, origin, key, text in zip(child[is_shared[child]].tolist(), *shared, strict=True):
            children[number].setdefault(inner[self.origins[origin].field], {})[key] = text
        site, is_own = self.site[first], ~self["is_row"][first]
        standing = self.preference(field.prefer)[site] * 4 + ~self["stale"][first] * 2 + self.is_confirmed[first]
        for _, numbers in groupby(children, entity.__getitem__):
            lists = [list(some) for _, some in groupby(numbers, holder.__getitem__)]
            lists.sort(key=lambda some: (-standing[some[0]], not is_own[some[0]], -len(some), site[some[0]]))
            heads = [some[0] for some in lists]
            # A list of lower standing, or a row whose page has the children too, only fills gaps.
            has_page = {site[head] for head in heads if is_own[head] and standing[head] == standing[heads[0]]}
            may_add = [standing[h] == standing[heads[0]] and (is_own[h] or site[h] not in has_page) for h in heads]
            found = match_children([[children[number] for number in some] for some in lists], field.fields, may_add)
            for some, positions in zip(lists, found, strict=True):
                position[some] = positions

        counts = np.zeros(len(self.ids), np.int64)
        np.maximum.at(counts, entity, position + 1)
        # A fact that is outside its cell still belongs to its child, if that has any value.
        holds = label(combine(self.place[np.append(first, own)], self["child"][np.append(first, own)]))[len(first) :]
        self.position[own] = np.append(position, -1)[np.minimum(holds, len(first))]
        self.subject[own] = np.where(
            self.position[own] < 0, -1, (np.cumsum(counts) - counts)[self.entity[own]] + self.position[own]
        )
        return counts


def weigh_sites(store: Store, sample: str, electorate: Electorate) -> dict[str, pa.Table]:
    """For each leaf, each site's agreement with the consensus."""
    shard = _Shard(store.get(sample), electorate)
    found = {name: estimate_agreement(claims, field, len(shard.sites)) for name, field, claims, *_ in shard.claims()}
    return {"agreement": pa.table(found)}


def fuse_shard(
    store: Store, file: str, electorate: Electorate, weights: Mapping[str, list[float]], mixed: list[str]
) -> dict[str, pa.Table]:
    """`weights` go by leaf and site. The leaves in `mixed` have amounts in several currencies."""
    shard = _Shard(store.get(file), electorate)
    sizes = {
        leaf: int(shard.counts[name].sum()) for name in shard.counts for leaf in leaf_fields({name: shard.fields[name]})
    }
    chosen, columns, tallies = np.zeros(len(shard.facts), bool), {}, {}
    for name, field, claims, rows, claim in shard.claims():
        winners, agrees = elect(claims, field, np.array(weights[name]))
        taken, size = rows[np.isin(claim, winners, kind="table")], sizes.get(name, len(shard.ids))
        chosen[rows[agrees[claim]]] = True
        _choose_equal(shard, rows_of(shard.origins, shard["origin"], name), taken, chosen)
        columns[name] = _typed_column(shard, field, taken, size)
        if name in mixed:
            named = rows[agrees[claim] & np.asarray(pc.not_equal(shard.facts["currency"].take(rows), ""))]
            named = named[best(shard.subject[named])]
            columns[currency_column(name)] = _spread(shard.facts["currency"].take(named), shard.subject[named], size)
        tallies[f"compared {name}"], tallies[f"agreed {name}"] = count_agreement(claims, field, len(shard.sites))

    entities = {"entity_id": id_texts(shard.ids)}
    for name, field in shard.fields.items():
        entities[name] = _children_column(name, field, columns, shard.counts[name]) if field.fields else columns[name]
    entities |= {currency_column(name): columns[currency_column(name)] for name in mixed if name in shard.fields}
    values = shard.facts.select(["entity", "origin", "page", "record", "value", "key", "currency"])
    values = values.append_column("chosen", [chosen]).append_column("child", [shard.position.astype(np.int32)])
    return {"entities": pa.table(entities), "values": values, "tallies": pa.table(tallies)}


def _choose_equal(shard: _Shard, rows: Array, taken: Array, chosen: Array) -> None:
    """A fact of a losing cell, or outside its cell, is chosen too if the entity has that very value."""
    others = rows[~chosen[rows]]
    ours, theirs = (
        combine(shard.subject[some], shard["hash"][some], hash_strings(shard.facts["currency"].take(some)))
        for some in (others, taken)
    )
    chosen[others] = np.isin(ours, theirs)


def _typed_column(shard: _Shard, field: Field, taken: Array, size: int) -> pa.Array:
    taken = taken[np.argsort(shard.subject[taken], kind="stable")]
    if is_converted(field.type):
        index, keys = compact(shard.facts["key"].take(taken))
        items = pa.array([value_of(key, field.type) for key in keys.to_pylist()], value_type(field)).take(index)
    else:
        items = shard.facts["value"].take(taken).combine_chunks().cast(pa.string())
    return (
        _lists(items, np.bincount(shard.subject[taken], minlength=size))
        if field.many
        else _spread(items, shard.subject[taken], size)
    )


def _spread(items: pa.Array | pa.ChunkedArray, subjects: Array, size: int) -> pa.Array:
    """A column with each item in the row of its subject."""
    row = np.full(size, -1)
    row[subjects] = np.arange(len(subjects))
    column = items.take(pa.array(row, mask=row < 0))
    return column.combine_chunks().cast(pa.string()) if isinstance(column, pa.ChunkedArray) else column


def _lists(items: pa.Array, lengths: Array) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, items, mask=pa.array(lengths == 0))


def _children_column(name: str, field: Field, columns: dict[str, pa.Array], counts: Array) -> pa.Array:
    inner = [*field.fields, *(currency_column(leaf) for leaf in field.fields)]
    found = {leaf: columns[f"{name}.{leaf}"] for leaf in inner if f"{name}.{leaf}" in columns}
    return _lists(pa.StructArray.from_arrays(list(found.values()), list(found)), counts)
