"""Give a wrapper to a site that has no record in common with anything, by what its columns mean."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from untemplate.engine.induce.discover.descriptions import described_columns, described_fields
from untemplate.engine.induce.discover.suggest import learn_and_suggest
from untemplate.engine.induce.discover.survey import as_records, survey
from untemplate.engine.induce.meaning.matching import ALL_EVIDENCE, Evidence, Match, Matcher
from untemplate.engine.induce.seeded.screen import FIRST_PAGES
from untemplate.engine.values.taxonomy import Taxonomy
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.records import MEANING, Page, Seed
from untemplate.schemas.wrapper import WrapperSpec

# Fewer known records, or fewer records on the site, say too little about what a field's values are like.
FEWEST_RECORDS = 5
# The site is about the entity when its fields score this much on average, counting those it lacks as nothing.
ON_TOPIC = 0.55
# From this similarity on, a label bears a match out.
LABELLED = 0.55


def topicality(matches: Mapping[str, Match], fields: Fields) -> float:
    if not set(core_fields(fields)) <= matches.keys() or len(matches) < 2:
        return 0.0
    # Names, dates and prices are on sites of every kind. Without a label to say so, a match counts for half.
    return sum(match.score * (1 if match.label >= LABELLED else 1 / 2) for match in matches.values()) / len(fields)


def guess_wrapper(
    pages: Iterable[Page],
    seeds: Sequence[Seed],
    fields: Fields,
    judged: Sequence[Seed] = (),
    *,
    pins: Mapping[str, str] | None = None,
    wrappers: Sequence[WrapperSpec] = (),
    taxonomy: Sequence[Path] = (),
    evidence: Collection[Evidence] = ALL_EVIDENCE,
) -> WrapperSpec:
    """The site's columns that mean what the fields do become seeds, and its rules are learned from those."""
    first = list(islice(pages, FIRST_PAGES)) if len(seeds) >= FEWEST_RECORDS else []
    columns = survey(first)
    if not columns or columns[0].size < FEWEST_RECORDS:
        return WrapperSpec(fields=dict(fields))
    matcher = Matcher(Taxonomy(taxonomy), wrappers, evidence)
    matches = matcher.match(described_fields(fields, seeds), described_columns(columns), {})
    if topicality(matches, fields) < ON_TOPIC:
        return WrapperSpec(fields=dict(fields))
    chosen = {name: columns[match.column] for name, match in matches.items()}
    spec = learn_and_suggest(
        first, [*judged, *as_records(chosen, fields, MEANING)], fields, pins=pins, taxonomy=taxonomy
    )
    missing = dict.fromkeys(spec.missing, "No seed is on this site, and no column of it means the same.")
    return spec.model_copy(update={"missing": missing})
