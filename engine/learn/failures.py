"""Why a site or a field got no rule, and what would help."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from untemplate.engine.learn.seeds.profiles import FieldProfiles
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.schemas.records import Seed

# Bounds on the work of looking for the seeds' other values.
SEEDS_SOUGHT = 30
# Fewer seeds than this may all be missing from the pages by chance.
ENOUGH_SEEDS = 3
# A value this rare says which record a page shows.
TELLING = 0.7

_OR_PIN = "or pin the fields with CSS"


@dataclass
class Failures:
    """How far learning got on the attempts that gave nothing."""

    seeds_sighted: set[int] = field(default_factory=set)
    nameless_fields: set[str] = field(default_factory=set)  # had rules, in a scope whose records had no name
    off_topic_fields: set[str] = field(default_factory=set)  # had rules, on a site that was taken as off topic


def why_nothing(
    failures: Failures, profiles: FieldProfiles, pages: Sequence[StudiedPage], read: int
) -> tuple[str, str]:
    """The cause, and the advice. `pages` are a few of the `read` ones."""
    seeds, names = profiles.seeds, _listed(profiles.identifying, "or")
    if not any(page.outline.length for page in pages) and all(
        len(p.outline.elements) == p.outline.markup for p in pages
    ):
        return "the pages show no text", "If scripts fill them in, set render = true for the site."
    nameless = sorted(failures.nameless_fields) or _shown_without_names(profiles, pages)
    if nameless:
        return (
            f"the pages show {_listed(nameless, 'and')}, but no {names} was found, and a record needs one",
            f"Copy {names} into the seeds as this site spells it, or mark a field that it has with core = true.",
        )
    if not seeds:
        return (
            "there are no seeds, and no part of the pages is named like the fields",
            f"Add a seed or two from this site, {_OR_PIN}.",
        )
    unlike = "the pages do not look like the seeds' records"
    if failures.off_topic_fields:
        shown = _listed(sorted(failures.off_topic_fields), "and")
        unlike = f"the site seems to be about something else, as it shows only {shown}"
    if failures.seeds_sighted:
        found = "one seed's name occurs" if len(failures.seeds_sighted) == 1 else "some seeds' names occur"
        return (
            f"{found}, but not with other values of the same record, and {unlike}",
            f"Check the seeds' other values against the site, {_OR_PIN}.",
        )
    searched = "the one page" if read == 1 else f"the {read:,} pages"
    if len(seeds) >= ENOUGH_SEEDS:
        advice = f"None of the {len(seeds):,} seeds is there: copy one from a page of this site, {_OR_PIN}."
    else:
        advice = f"Add a few seeds that are on this site, with several fields each, {_OR_PIN}."
    return f"no seed was found on {searched} read, and {unlike}", advice


def _shown_without_names(profiles: FieldProfiles, pages: Sequence[StudiedPage]) -> list[str]:
    """The fields in which seeds stand on the pages, though none of their names does."""
    shown: Counter[str] = Counter()
    for seed in profiles.seeds[:SEEDS_SOUGHT]:
        for page in pages:
            found = [name for name in profiles.fields if _is_shown(seed, name, profiles, page)]
            weight = sum(profiles.fields[name].similarity.rarity(seed.values[name][0]) for name in found)
            if len(found) > 1 and weight >= TELLING and not set(found) & set(profiles.identifying):
                shown.update(found)
    return sorted(shown)


def _is_shown(seed: Seed, name: str, profiles: FieldProfiles, page: StudiedPage) -> bool:
    similarity = profiles.fields[name].similarity
    return any(hit.score >= EXACT for value in seed.values.get(name, ())[:1] for hit in page.hits(similarity, value))


def _listed(names: Sequence[str], word: str) -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def why_missing(name: str, seeds: Sequence[Seed]) -> str:
    parent, _, inner = name.partition(".")
    if not any(name in seed.values or any(inner in child for child in seed.children.get(parent, ())) for seed in seeds):
        return "No seed has a value for it. Fill it in for a few records of this site, or pin it."
    return "No place on the pages agrees with the seeds and verdicts. If the site has it, copy a few values from it."
