"""The fields of a project that has no seeds: every site's columns, aligned into one table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from untemplate.engine.induce.discover.columns import Column
from untemplate.engine.induce.discover.descriptions import described_columns
from untemplate.engine.induce.discover.suggest import adopt
from untemplate.engine.induce.discover.survey import as_records, survey
from untemplate.engine.induce.meaning.matching import Matcher
from untemplate.engine.induce.seeded.similarity import key_of
from untemplate.engine.values.taxonomy import Taxonomy
from untemplate.schemas.fields import Field, Fields
from untemplate.schemas.records import DISCOVERY, Page, Seed
from untemplate.schemas.wrapper import WrapperSpec

# A wider table is no longer one that a person takes in.
MOST_FIELDS = 36
# Sites may have the same kinds of value in different fields, so joining two columns takes more than a likeness.
JOINED = 0.65
# Agreement on fewer shared entities than this may be chance.
FEWEST_SHARED = 2


class Discovery(NamedTuple):
    fields: dict[str, Field]  # best first; the first is core
    seeds: dict[str, list[Seed]]  # by site, some of its own records, to learn its rules from


@dataclass
class _Shared:
    """One field, and its column on each site that has it."""

    columns: dict[str, Column]

    @property
    def first(self) -> Column:
        return next(iter(self.columns.values()))


def discover_fields(sites: Mapping[str, Iterable[Page]], declared: Fields, taxonomy: Sequence[Path] = ()) -> Discovery:
    """With declared fields, only the columns that have their names or mean the same are kept."""
    tables = {site: survey(pages) for site, pages in sorted(sites.items())}
    shared: dict[str, _Shared] = {}
    for site in sorted(tables, key=lambda site: -len(tables[site])):
        _join(shared, site, tables[site], Taxonomy(taxonomy))
    for name, one in shared.items():
        one.first.name = name
    if declared:
        by_column = {one.first: one for one in shared.values()}
        kept = {name: by_column[column] for name, column in adopt(declared, list(by_column), [], taxonomy).items()}
    else:
        ranked = sorted(
            shared, key=lambda n: (not shared[n].first.heading, -sum(c.score for c in shared[n].columns.values()))
        )
        kept = {name: shared[name] for name in ranked[:MOST_FIELDS]}
    fields = dict(declared) or {name: _field(one, core=at == 0) for at, (name, one) in enumerate(kept.items())}
    seeds = {
        site: as_records(
            {name: one.columns[site] for name, one in kept.items() if site in one.columns}, fields, DISCOVERY
        )
        for site in tables
    }
    return Discovery(fields, seeds)


def _field(one: _Shared, core: bool) -> Field:
    types = {column.field.type for column in one.columns.values()}
    labels = dict.fromkeys(column.label for column in list(one.columns.values())[1:] if column.label)
    return Field(
        type=types.pop() if len(types) == 1 else "text",
        core=core,
        many=not core and any(column.field.many for column in one.columns.values()),
        aliases=tuple(label for label in labels if label != one.first.label),
    )


def _join(shared: dict[str, _Shared], site: str, columns: Sequence[Column], taxonomy: Taxonomy) -> None:
    """Add a site's columns to the fields that they match, and the rest as new fields."""
    joined: dict[int, str] = {}
    if shared and columns:
        core = next(iter(shared))
        joined[0] = core
        schemas = [
            WrapperSpec(labels={name: label})
            for name, one in shared.items()
            for column in one.columns.values()
            if (label := column.label)
        ]
        known = dict(zip(shared, described_columns([one.first for one in shared.values()]), strict=True))
        del known[core]
        matches = Matcher(taxonomy, schemas).match(known, described_columns(columns), _agreement(shared, columns))
        joined = {match.column: name for name, match in matches.items() if match.score >= JOINED} | joined
    for number, column in enumerate(columns):
        names = (column.name if n == 1 else f"{column.name}_{n}" for n in range(1, len(shared) + 2))
        name = joined.get(number) or next(name for name in names if name not in shared)
        shared.setdefault(name, _Shared({})).columns[site] = column


def _agreement(shared: Mapping[str, _Shared], columns: Sequence[Column]) -> dict[tuple[str, int], float]:
    """For each field and column, how often their values agree on the records that have the same name."""
    names = next(iter(shared.values())).columns
    known = defaultdict(list)
    for site, column in names.items():
        for unit, values in column.values.items():
            known[key_of(values[0])].append((site, unit))
    pairs = [(unit, *other) for unit, values in columns[0].values.items() for other in known[key_of(values[0])]]
    agreeing = Counter(
        (name, number)
        for unit, site, other in pairs
        for name, one in shared.items()
        if site in one.columns and (theirs := one.columns[site].values.get(other))
        for number, column in enumerate(columns)
        if not set(map(key_of, theirs)).isdisjoint(map(key_of, column.values.get(unit, ())))
    )
    return {pair: n / len(pairs) for pair, n in agreeing.items() if n >= FEWEST_SHARED}
