"""The tables of a merge, piece by piece, with names in place of numbers again."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import Array, best, find, group_sums
from untemplate.engine.merge.fuse.voting import vote_weight
from untemplate.engine.merge.identity import Run, id_texts
from untemplate.engine.merge.prepare.origins import Origin, sites_of
from untemplate.engine.merge.store import Store
from untemplate.schemas.arrow.merge import DOUBTFUL, HASHED_MEMBERS, NOTES, SITE_AGREEMENT, VALUES
from untemplate.schemas.fields import Fields, leaf_fields

# A piece stays far below the 2 GB that a string column holds.
PIECE_ROWS, PIECE_BYTES = 250_000, 64 << 20
LONGEST_EXAMPLE = 60


class Pieces(NamedTuple):
    """A table that may be too large for memory. Its pieces can be read once."""

    schema: pa.Schema
    tables: Iterable[pa.Table]

    @classmethod
    def of(cls, table: pa.Table) -> "Pieces":
        return cls(table.schema, [table])

    def whole(self) -> pa.Table:
        return pa.concat_tables([self.schema.empty_table(), *self.tables])


def plain(table: pa.Table, schema: pa.Schema) -> Iterator[pa.Table]:
    """A table with dictionaries and large strings, in pieces that the schema's strings can hold."""
    size = table.nbytes
    for chunk in (chunk for column in table.columns if pa.types.is_dictionary(column.type) for chunk in column.chunks):
        size += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
    count = max(size // PIECE_BYTES, len(table) // PIECE_ROWS) + 1
    for rows in np.array_split(np.arange(len(table)), count):
        yield (table if count == 1 else table.take(rows)).select(schema.names).cast(schema)


def _coded(names: pa.Array | list[str | None] | list[str], index: Array) -> pa.Array:
    names = pa.array(names, pa.large_string()) if isinstance(names, list) else names
    is_null = np.asarray(names.is_null())[index] if names.null_count else None
    return pa.DictionaryArray.from_arrays(pa.array(index, mask=is_null), names.fill_null(""))


class PageNames:
    """The name of each page, by its hash."""

    def __init__(self, store: Store, file: str) -> None:
        pages = store.get(file)
        hashes, self.names = pages["hash"].to_numpy(), pages["page"].combine_chunks()
        self.order = np.argsort(hashes)
        self.hashes = hashes[self.order]

    def rank(self, hashes: Array) -> Array:
        """By site and name."""
        kinds, kind = np.unique(hashes, return_inverse=True)
        return np.asarray(self.order[find(self.hashes, kinds)][kind])

    def named(self, hashes: Array) -> pa.Array:
        ranks, index = np.unique(self.rank(hashes), return_inverse=True)
        return _coded(self.names.take(ranks), index)


def _places(run: Run, ids: Array, pages: PageNames, rows: Array) -> dict[str, pa.Array | Array]:
    return {
        "entity_id": id_texts(ids[run.entity[rows]]),
        "site": _coded(sites_of(run.reading.origins)[0], run.places.site[rows]),
        "page": pages.named(run.places.page[rows]),
        "record": run.places.record[rows],
    }


def _probabilities(run: Run, surest: Array) -> pa.Array:
    """`surest` goes by record. The places of one record are joined by a link, which is certain."""
    owner = run.places.owner
    return pa.array(np.where(group_sums(owner) > 1, 1, surest[owner]), mask=group_sums(run.entity) == 1)


def listings(run: Run, ids: Array, surest: Array) -> pa.Table:
    site = pa.array(sites_of(run.reading.origins)[0], pa.large_string()).take(run.places.site)
    return pa.table({"site": site, "entity_id": ids[run.entity], "probability": _probabilities(run, surest)})


def members(run: Run, ids: Array, surest: Array, pages: PageNames) -> Iterator[pa.Table]:
    owner, key, probability = run.places.owner, run.records.key, _probabilities(run, surest)
    order = np.lexsort((run.places.record, pages.rank(run.places.page)))
    for rows in np.array_split(order, len(order) // PIECE_ROWS + 1):
        columns = _places(run, ids, pages, rows) | {
            "probability": probability.take(rows),
            "content_hash": run.records.content[owner[rows]].view(np.int64),
            "key_hash": key[owner[rows]].view(np.int64),
        }
        yield from plain(pa.table(columns), HASHED_MEMBERS)


def doubtful(run: Run, ids: Array, pairs: pa.Table, pages: PageNames) -> Iterator[pa.Table]:
    """A joined record is shown by its own page, not by a row."""
    is_own = np.flatnonzero(run.places.is_own)
    place = is_own[best(run.places.owner[is_own])]
    for side in ("left", "right"):
        for name, column in _places(run, ids, pages, place[pairs[side].to_numpy()]).items():
            pairs = pairs.append_column(f"{side}_{name}", [column])
    return plain(pairs, DOUBTFUL)


def values(fused: pa.Table, origins: list[Origin], pages: PageNames) -> Iterator[pa.Table]:
    origin, child = fused["origin"].to_numpy(), fused["child"].to_numpy()
    columns = {name: _coded([getattr(rule, name) for rule in origins], origin) for name in ("field", "site", "rule_id")}
    columns |= {name: fused[name] for name in ("value", "chosen", "record")}
    columns |= {
        "entity_id": id_texts(fused["entity"].to_numpy()),
        "page": pages.named(fused["page"].to_numpy()),
        "normalized": pc.if_else(pc.equal(fused["key"], ""), None, fused["key"]),
        "currency": pc.if_else(pc.equal(fused["currency"], ""), None, fused["currency"]),
        "child": pa.array(child, mask=child < 0),
    }
    return plain(pa.table(columns), VALUES)


def normalised(facts: pa.Table, origins: list[Origin]) -> pa.Table:
    """The site, entity, field and key of each fact that has a value."""
    facts = facts.filter(pc.not_equal(facts["key"], ""))
    columns = {name: pa.array([getattr(rule, name) for rule in origins], pa.string()) for name in ("site", "field")}
    named = {name: column.take(facts["origin"]) for name, column in columns.items()}
    return pa.table(named | {"entity_id": facts["entity"], "normalized": facts["key"]})


def child_rows(entities: pa.Table, name: str) -> pa.Table:
    """A records column as a table of its own."""
    lists = entities[name].combine_chunks()
    children, parent = lists.flatten(), np.asarray(pc.list_parent_indices(lists))
    columns = {
        "entity_id": entities["entity_id"].take(parent),
        "position": np.arange(len(parent)) - np.searchsorted(parent, parent),
    }
    return pa.table(columns | {field.name: children.field(field.name) for field in children.type})


class ReadingFinding(NamedTuple):
    """What reading found in one site's values of one leaf."""

    values: int = 0
    unparsed: int = 0
    example: str | None = None  # of a value that did not parse
    currencies: frozenset[str] = frozenset()


def findings(store: Store, files: list[str], origins: list[Origin]) -> dict[tuple[str, str], ReadingFinding]:
    """By leaf and site."""
    found: dict[tuple[str, str], ReadingFinding] = {}
    for row in (row for file in files for row in store.get(file).to_pylist()):
        origin = origins[row["origin"]]
        had = found.get((origin.field, origin.site), ReadingFinding())
        found[origin.field, origin.site] = ReadingFinding(
            had.values + row["count_all"],
            had.unparsed + row["unparsed_sum"],
            min((text for text in (had.example, row["example_min"]) if text is not None), default=None),
            had.currencies | {row["currency"]} - {""},
        )
    return dict(sorted(found.items()))


def units(found: Mapping[tuple[str, str], ReadingFinding], origins: list[Origin]) -> dict[str, str]:
    """By leaf, the unit of its numbers, or the currency of its amounts if they have only one."""
    used: dict[str, set[str]] = {origin.field: set(filter(None, [origin.notation.unit])) for origin in origins}
    for (field, _), finding in found.items():
        used[field] |= finding.currencies
    return {field: min(names) for field, names in sorted(used.items()) if len(names) == 1}


def site_agreement(
    found: Mapping[tuple[str, str], ReadingFinding], sites: list[str], agreement: pa.Table, tallies: Mapping[str, Array]
) -> pa.Table:
    rows = []
    for field, site in ((field, site) for field in agreement.column_names for site in sites if (field, site) in found):
        place = sites.index(site)
        compared, agreed = (round(tallies[f"{tally} {field}"][place]) for tally in ("compared", "agreed"))
        share = agreement[field].to_numpy()[place]
        row = {
            "site": site,
            "field": field,
            "compared": compared,
            "agreed": agreed,
            "agreement": share if compared else None,
        }
        rows.append(row | {"weight": float(vote_weight(share)), "unparsed": found[field, site].unparsed})
    return pa.Table.from_pylist(rows, SITE_AGREEMENT)


def notes(found: Mapping[tuple[str, str], ReadingFinding], origins: list[Origin], fields: Fields) -> pa.Table:
    """What a user should know of how values were read."""
    said = {(origin.site, origin.field, doubt) for origin in origins for doubt in origin.doubts}
    unit_of = {origin.field: origin.notation.unit for origin in origins}
    for (field, site), finding in found.items():
        if finding.unparsed:
            count, example = f"{finding.unparsed:,} of {finding.values:,}", (finding.example or "")[:LONGEST_EXAMPLE]
            kind = leaf_fields(fields)[field].type + (f" in {unit_of[field]}" if unit_of[field] else "")
            fault = f'{count} values could not be read as {kind}, such as "{example}".'
            said.add((site, field, f"{fault} They are left out of the merged table; facts has their text."))
    rows = [{"site": site, "field": field, "note": f'{site}, "{field}": {note}'} for site, field, note in sorted(said)]
    return pa.Table.from_pylist(rows, NOTES)
