"""The steps of a merge, in order. Texts are only ever in memory a shard at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from untemplate.engine.arrays import Array, best, distinct, group_sums, number, occurrences
from untemplate.engine.merge.fuse import output
from untemplate.engine.merge.fuse.fusion import Electorate, RuleStanding, fuse_shard, weigh_sites
from untemplate.engine.merge.fuse.output import PageNames, Pieces
from untemplate.engine.merge.fuse.voting import vote_weight
from untemplate.engine.merge.identity import Earlier, Run, name_entities
from untemplate.engine.merge.match.doubts import doubtful_pairs, member_probabilities, near_pairs
from untemplate.engine.merge.match.links import read_links
from untemplate.engine.merge.match.matching import match
from untemplate.engine.merge.prepare.origins import sites_of
from untemplate.engine.merge.prepare.reading import FactsReading
from untemplate.engine.merge.prepare.records import Places, Records
from untemplate.engine.merge.store import Store
from untemplate.schemas.arrow.merge import DOUBTFUL, HASHED_MEMBERS, VALUES, currency_column, entity_schema
from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.merge_rule import MergeRule

# Sites are weighed on about this many of the entities that they share, and each site on at least so many.
WEIGHED_ENTITIES, LEAST_WEIGHED = 20_000, 300


class Tables(NamedTuple):
    members: Pieces
    entities: Pieces
    values: Pieces
    site_agreement: Pieces
    doubtful: Pieces
    notes: Pieces
    children: dict[str, Pieces]  # by records field
    listings: pa.Table  # the site, entity and probability of each member, with ids as numbers
    near: pa.Table  # pairs of such ids that may be one entity
    shared_values: pa.Table  # the normalised values of a sample of the entities that several sites have
    former_ids: pa.Table  # for the next merge's Earlier
    units: dict[str, str]  # by leaf


def merge_reading(
    store: Store,
    reading: FactsReading,
    fields: Fields,
    *,
    earlier: Earlier | None = None,
    links: pa.Table | None = None,
    rules: pa.Table | None = None,
    by: MergeRule = "auto",
) -> Tables:
    """`links` are a reviewer's LINKS, `rules` the RULES that read the facts, and `by` the project's `merge`."""
    run, surest, doubts, (left, right, probability) = _match(store, reading, fields, links, by)
    ids, former_ids = name_entities(store, run, earlier)

    origins, sites = reading.origins, sites_of(reading.origins)[0]
    known = {}
    if rules:
        known = {row["rule_id"]: RuleStanding(row["basis"], row["confidence"] or 0) for row in rules.to_pylist()}
    electorate = Electorate(dict(fields), origins, [known.get(origin.rule_id, RuleStanding()) for origin in origins])
    *shards, sample = store.partition(_by_entity(store, run, ids, _weighed(run)), len(reading.shards) + 1)
    agreement = store.get(store.each(weigh_sites, [(sample, electorate)])[0]["agreement"])
    weights = {name: vote_weight(agreement[name].to_numpy()).tolist() for name in agreement.column_names}
    found = output.findings(store, reading.files("findings"), origins)
    mixed = [name for name in weights if _is_mixed(name, found, fields)]
    fused = store.each(fuse_shard, [(shard, electorate, weights, mixed) for shard in shards])

    tallies = [store.get(parts["tallies"]) for parts in fused]
    totals = {name: np.sum([table[name].to_numpy() for table in tallies], axis=0) for name in tallies[0].column_names}
    pages, schema = PageNames(store, reading.pages), entity_schema(fields, mixed)

    def entities() -> Iterator[pa.Table]:
        return (store.get(parts["entities"]).cast(schema) for parts in fused)

    def children(name: str) -> Pieces:
        return Pieces(
            output.child_rows(schema.empty_table(), name).schema, (output.child_rows(t, name) for t in entities())
        )

    values = (piece for parts in fused for piece in output.values(store.get(parts["values"]), origins, pages))
    return Tables(
        members=Pieces(HASHED_MEMBERS, output.members(run, ids, surest, pages)),
        entities=Pieces(schema, entities()),
        values=Pieces(VALUES, values),
        site_agreement=Pieces.of(output.site_agreement(found, sites, agreement, totals)),
        doubtful=Pieces(DOUBTFUL, output.doubtful(run, ids, doubts, pages)),
        notes=Pieces.of(output.notes(found, origins, fields)),
        children={name: children(name) for name, field in fields.items() if field.fields},
        listings=output.listings(run, ids, surest),
        near=pa.table({"left_entity_id": ids[left], "right_entity_id": ids[right], "probability": probability}),
        shared_values=output.normalised(store.get(sample), origins),
        former_ids=former_ids,
        units=output.units(found, origins),
    )


def _match(
    store: Store, reading: FactsReading, fields: Fields, links: pa.Table | None, by: MergeRule
) -> tuple[Run, Array, pa.Table, tuple[Array, ...]]:
    """The entities, how sure each record's place is, the doubtful pairs, and the near ones."""
    records = Records.of(store, reading)
    reviewed = read_links(Places.of(store, reading), links)
    matching = match(store, reading, fields, records, reviewed, by)
    surest, places = member_probabilities(matching, reviewed), Places.of(store, reading)
    return (
        Run(reading, places, records, matching.entity[places.owner]),
        surest,
        doubtful_pairs(matching, reviewed, surest),
        near_pairs(matching),
    )


def _weighed(run: Run) -> Array:
    """Whether each entity is in the sample on which sites are weighed. The sample goes by a hash of the content."""
    listings = best(number(run.entity << 32 | run.places.site))
    listings = listings[group_sums(run.entity[listings]) > 1]
    listings = listings[np.argsort(run.records.steady[run.places.owner[listings]], kind="stable")]
    site = run.places.site[listings]
    quota = max(WEIGHED_ENTITIES // max(len(distinct(site)), 1), LEAST_WEIGHED)
    is_weighed = np.zeros(len(run.entity), bool)
    is_weighed[run.entity[listings[occurrences(site) < quota]]] = True
    return is_weighed


def _by_entity(store: Store, run: Run, ids: Array, is_weighed: Array) -> Iterator[tuple[pa.Table, Array]]:
    """Facts with the shard of their entity. Those of the sample come again, for one shard more."""
    start, count = 0, len(run.reading.shards)
    for facts in map(store.get, run.reading.files("values")):
        place = facts["place"].to_numpy()
        entity, start = run.entity[start + place], start + int(place.max(initial=-1)) + 1
        facts = facts.drop_columns("place").append_column("entity", [ids[entity]])
        yield facts, ids[entity] % count
        yield facts.filter(is_weighed[entity]), np.full(is_weighed[entity].sum(), count)


def _is_mixed(name: str, found: dict[tuple[str, str], output.ReadingFinding], fields: Fields) -> bool:
    """Whether a leaf's amounts need a column of currencies, and the user has not taken its name."""
    currencies = {code for (field, _), finding in found.items() if field == name for code in finding.currencies}
    return len(currencies) > 1 and currency_column(name).casefold() not in map(
        str.casefold, [*fields, *leaf_fields(fields)]
    )
