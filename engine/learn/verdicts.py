"""What reviewers' verdicts may do to a rule.

A correction always holds for its own value; that is no business of learning. It changes a rule only if the new rule
explains it and still gives what was confirmed.
"""

from collections.abc import Sequence
from dataclasses import replace

from untemplate.engine.learn.propose.candidates import Output
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfile, FieldProfiles
from untemplate.engine.learn.seeds.similarity import EXACT, Similarity
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.schemas.fields import Field
from untemplate.schemas.records import DISCOVERY, TEACHER, Seed, Values

# A rule is dropped when reviewers reject this many of its values, and more than they confirm.
REJECTIONS = 3
# Reviewers slip, so a new rule may contradict this share of what they confirmed.
SLIPS = 0.2


def as_shown(seed: Seed, page: StudiedPage, profiles: FieldProfiles) -> Seed:
    """The seed without corrections that the page does not show. They say that the site is wrong, not the rule."""

    def is_unshown(name: str, values: Sequence[str], field: Field) -> bool:
        return name in seed.rejected and not all(_is_shown(page, Similarity(field, []), value) for value in values)

    def shown(parent: str, child: Values) -> Values:
        fields = profiles.lists[parent].fields
        return {n: v for n, v in child.items() if n in fields and not is_unshown(f"{parent}.{n}", v, fields[n])}

    unshown = {n for n, profile in profiles.fields.items() if is_unshown(n, seed.values.get(n, ()), profile.field)}
    children = {name: tuple(shown(name, child) for child in seed.children.get(name, ())) for name in profiles.lists}
    values = {name: seed.rejected[name] if name in unshown else found for name, found in seed.values.items()}
    rejected = {name: found for name, found in seed.rejected.items() if name not in unshown}
    return replace(seed, values=values, rejected=rejected, children=children)


def _is_shown(page: StudiedPage, similarity: Similarity, value: str) -> bool:
    hits = (hit for hit in page.hits(similarity, value) if hit.score >= EXACT * EXACT)
    texts = (hit.piece.text[hit.span.start : hit.span.end] if hit.span else hit.piece.text for hit in hits)
    return any(_is_same(similarity, text, value) for text in texts)


def _is_same(similarity: Similarity, text: str, value: str) -> bool:
    return letters(text) == letters(value) if similarity.field.type == "text" else similarity.weak(text, value) >= EXACT


def _gives(output: Output | None, at: int, seed: Seed, profile: FieldProfile) -> bool:
    """Whether it gives the seed's values, and none that was rejected. A seed may have only some of a list."""
    texts = [item.text for item in output.items[at]] if output else []
    wanted = seed.values[profile.name]
    found = (any(_is_same(profile.similarity, text, value) for text in texts) for value in wanted)
    rejected = set(seed.rejected.get(profile.name, ())).difference(wanted)
    return (all if profile.field.many else any)(found) and rejected.isdisjoint(texts)


def _seeds(rows: Sequence[SampledRow], name: str, reviewed: bool) -> dict[int, Seed]:
    guessed = (DISCOVERY, TEACHER)
    seeds = {at: row.pair.seed for at, row in enumerate(rows) if row.pair and name in row.pair.seed.values}
    return {
        at: seed for at, seed in seeds.items() if (seed.page is not None) == reviewed and seed.origin not in guessed
    }


def failures(output: Output | None, rows: Sequence[SampledRow], profile: FieldProfile) -> list[int]:
    """The rows in which a reviewer wants something else."""
    return [
        at for at, seed in _seeds(rows, profile.name, reviewed=True).items() if not _gives(output, at, seed, profile)
    ]


def mends(new: Output, old: Output | None, rows: Sequence[SampledRow], profile: FieldProfile) -> bool:
    failed, failing = set(failures(old, rows, profile)), set(failures(new, rows, profile))
    mended, confirmed = len(failed - failing), len(_seeds(rows, profile.name, reviewed=True)) - len(failed)
    if 2 * mended <= len(failed) or len(failing - failed) > min(SLIPS * confirmed, mended - 1):
        return False
    # One correction may be a slip, or be explained by chance. It is not enough to overrule the user's seeds.
    seeds = _seeds(rows, profile.name, reviewed=False).items()
    return mended > 1 or all(_gives(new, at, seed, profile) for at, seed in seeds if _gives(old, at, seed, profile))


def is_rejected(output: Output, rows: Sequence[SampledRow], name: str) -> bool:
    """Whether reviewers keep finding it wrong, with nothing to put in its place."""
    rejections = confirmations = 0
    for row, items in zip(rows, output.items, strict=True):
        if items and row.pair and (seed := row.pair.seed).page is not None:
            texts = {letters(item.text) for item in items}
            if name in seed.values:
                confirmations += not texts.isdisjoint(map(letters, seed.values[name]))
            elif not seed.exceptional:
                rejections += not texts.isdisjoint(map(letters, seed.rejected.get(name, ())))
    return rejections >= REJECTIONS and rejections > confirmations
