"""One value for each entity and field, by a vote in which a site counts as far as it agrees with the others."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.match.arrays import Array, best, encode, group_sums, number
from untemplate.engine.match.records import Column, Records
from untemplate.schemas.merge import SITE_AGREEMENT, VALUES, entity_schema

# A site that is wrong picks one of about this many wrong values, so two wrong sites seldom agree.
WRONG_VALUES = 10
# Every site starts as if it had agreed 4 times in 5, so that a few comparisons cannot make or break it.
PRIOR_AGREED, PRIOR_COMPARED = 4, 5
LEAST_WEIGHT = 0.01
ROUNDS = 10
# The lengths of "2010", "2010-01" and "2010-01-27".
DATE_PRECISIONS = (4, 7, 10)


class Fused(NamedTuple):
    entities: pa.Table
    values: pa.Table
    site_agreement: pa.Table


def fuse(records: Records, entity: Array, ids: pa.Array) -> Fused:
    """`entity` holds each record's place in `ids`."""
    fullness = sum((column.cell != 0 for column in records.columns), np.zeros(len(records), int))
    typed, values, agreement = [ids], [VALUES.empty_table()], [SITE_AGREEMENT.empty_table()]
    for column in records.columns:
        ballots = _ballots(column)
        weight, measured = _weigh_sites(records, column, entity, ballots[0])
        winner, agrees = _elect(records, column, entity, ballots, weight, fullness)
        taken = column.in_cell & np.isin(column.record, winner)
        claim = entity[column.record] * len(column.keys) + column.key
        chosen = np.isin(claim, claim[taken]) | (column.in_cell & agrees[column.record])
        typed.append(_typed_column(records, column, entity, taken, len(ids)))
        values.append(_values(records, column, ids.take(entity[column.record]), chosen))
        agreement.append(measured)
    schema = entity_schema({column.name: column.field for column in records.columns})
    return Fused(pa.table(typed, schema=schema), pa.concat_tables(values), pa.concat_tables(agreement))


def _ballots(column: Column) -> list[Array]:
    """What each record votes for, round by round; 0 abstains. Dates elect a year, then a month, then a day."""
    if column.field.type != "date" or column.field.many:
        return [column.cell]
    key = np.zeros(len(column.cell), int)
    key[column.record[column.in_cell]] = column.key[column.in_cell]
    cuts = ([text[:length] if len(text) >= length else "" for text in column.keys] for length in DATE_PRECISIONS)
    return [encode(pa.array(cut))[0][key] for cut in cuts]


def _vote_weight(agreement: Array) -> Array:
    # Rounded, so that sites which differ only by floating-point error tie.
    return np.asarray(np.maximum(np.log(WRONG_VALUES * agreement / (1 - agreement)), LEAST_WEIGHT).round(6))


def _weigh_sites(records: Records, column: Column, entity: Array, ballot: Array) -> tuple[Array, pa.Table]:
    """Measure sites against the consensus and the consensus by the sites' weights, in turn."""
    sites = len(records.sites)
    voters = np.flatnonzero(ballot)
    share = 1 / group_sums(number(entity[voters], records.site[voters]))  # a site has one vote for each entity
    contested = group_sums(entity[voters], share) > 1.5
    voters, share = voters[contested], share[contested]
    site, option = records.site[voters], number(entity[voters], ballot[voters])
    entity_of_option = entity[voters[best(option)]]
    compared = np.bincount(site, share, sites)
    agreement = np.full(sites, PRIOR_AGREED / PRIOR_COMPARED)
    for _ in range(ROUNDS):
        votes = np.bincount(option, share * _vote_weight(agreement)[site])
        most = np.zeros(len(records))
        np.maximum.at(most, entity_of_option, votes)
        odds = np.exp(votes - most[entity_of_option])
        belief = odds / group_sums(entity_of_option, odds)
        agreement = (np.bincount(site, share * belief[option], sites) + PRIOR_AGREED) / (compared + PRIOR_COMPARED)

    seconded = group_sums(option) > group_sums(number(option, site))
    site_of_fact = records.site[column.record]
    weight = _vote_weight(agreement)
    table = {
        "site": records.sites,
        "field": [column.name] * sites,
        "compared": compared.round().astype(int),
        "agreed": np.bincount(site, share * seconded, sites).round().astype(int),
        "agreement": pa.array(agreement, mask=compared == 0),
        "weight": weight,
        "unparsed": np.bincount(site_of_fact[column.key == 0], minlength=sites),
    }
    return weight, pa.table(table, schema=SITE_AGREEMENT).take(np.unique(site_of_fact))


def _elect(
    records: Records, column: Column, entity: Array, ballots: list[Array], weight: Array, fullness: Array
) -> tuple[Array, Array]:
    """The record whose cell each entity takes, and whether each record's cell agrees with that one."""
    size = np.bincount(column.record, np.array([len(key) for key in column.keys])[column.key], len(records))
    fresh = np.ones(len(records), bool)
    fresh[column.record] = ~np.asarray(records.facts["stale"].take(column.row).fill_null(False))
    agrees = column.cell != 0
    winner = np.full(len(records), -1)
    for ballot in ballots:
        voters = np.flatnonzero(agrees & (ballot != 0))
        group, site = entity[voters], records.site[voters]
        option = number(group, ballot[voters])
        votes = group_sums(option, weight[site] / group_sums(number(group, site))).round(6)
        current = group_sums(option, fresh[voters]) > 0
        elected = voters[best(group, current, votes, weight[site], size[voters], fullness[voters])]
        winner[entity[elected]] = elected
        agrees[voters] = ballot[voters] == ballot[winner[group]]
    return winner[winner >= 0], agrees


def _typed_column(records: Records, column: Column, entity: Array, taken: Array, count: int) -> pa.Array:
    facts = np.flatnonzero(taken)
    facts = facts[np.argsort(entity[column.record[facts]], kind="stable")]
    match column.field.type:
        case "number" | "money":
            items = pa.array([float(key or 0) for key in column.keys]).take(column.key[facts])
        case "date":
            days = [date.fromisoformat(f"{key}-01-01"[:10]) if key else None for key in column.keys]
            items = pa.array(days, pa.date32()).take(column.key[facts])
        case _:
            items = records.facts["value"].take(column.row[facts]).combine_chunks()
    lengths = np.bincount(entity[column.record[facts]], minlength=count)
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    if column.field.many:
        return pa.ListArray.from_arrays(offsets, items, mask=pa.array(lengths == 0))
    return items.take(pa.array(offsets[:-1], mask=lengths == 0))


def _values(records: Records, column: Column, ids: pa.Array, chosen: Array) -> pa.Table:
    facts = records.facts.select(["field", "value", "site", "page", "record", "rule_id"]).take(column.row)
    keys = pa.array(column.keys)
    normalized = pc.if_else(pc.equal(keys, ""), None, keys).take(column.key)
    made = {"entity_id": ids, "normalized": normalized, "chosen": chosen}
    return pa.table({**made, **dict(zip(facts.column_names, facts.columns, strict=True))}, schema=VALUES)
