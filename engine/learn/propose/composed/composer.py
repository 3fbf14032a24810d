"""Propose rules whose values are made: joined from parts, scaled, counted or mapped.

But for a price's cents and a declared date format, they are sought only where the plain rules fail some seeds,
and proposed only if they give more of the seeds.
"""

import copy
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from untemplate.engine.learn.propose.candidates import Output, Proposer
from untemplate.engine.learn.propose.composed.dates import date_recipes, format_recipes
from untemplate.engine.learn.propose.composed.markup import markup_recipes
from untemplate.engine.learn.propose.composed.numbers import cents_recipes, scale_recipes, split_price
from untemplate.engine.learn.propose.composed.recipe import Recipe, SeedExample
from untemplate.engine.learn.propose.composed.texts import text_recipes
from untemplate.engine.learn.propose.cuts import Cut
from untemplate.engine.learn.propose.origins import ValueOrigin
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.seeds.similarity import EXACT, NUMERIC
from untemplate.engine.template.elements import Piece
from untemplate.engine.template.selectors import frailty
from untemplate.engine.template.slots import Slots
from untemplate.schemas.wrapper import Locator

# Bounds on the work: the failed examples that are searched, and the ways to make each one's value.
EXAMPLES_SEARCHED, RECIPES_TRIED = 3, 5
# A bound on the work: the places on a page that fit a field's date format.
FORMATTED_TRIED = 4
# A rule that gives no more than this share of the seeds does so by chance. Amounts are often out of date.
LEAST_SHARE, LEAST_SHARE_OF_AMOUNTS = 0.5, 0.25


def with_composed(
    rows: Sequence[SampledRow], profile: FieldProfile, slots: Slots, plain: Sequence[Output]
) -> list[Output]:
    """`plain` are the outputs of the rules that read one text as it stands."""
    if profile.field.many or profile.field.type in ("url", "id", "phone", "duration"):
        return list(plain)
    composer = _Composer(rows, profile, slots)
    outputs = _with_whole_prices(composer, plain) if profile.field.type == "money" else list(plain)
    for row, recipe in islice(format_recipes(rows, profile.field.format), FORMATTED_TRIED):
        outputs += composer.outputs(row, recipe)
    made = _called_for_by_seeds(composer, outputs)
    if made and profile.field.type in ("date", "datetime"):
        # A month passes for its days only on a site that does not show them.
        outputs = [output for output in outputs if composer.explained(output)]
    return outputs + made


def _with_whole_prices(composer: "_Composer", plain: Sequence[Output]) -> list[Output]:
    """The markup of a price shows its cents without any seed. A rule that joins them replaces one that does not."""
    kept: list[Output] = []
    joining: dict[object, list[Output]] = {}
    for output in plain:
        found = split_price(composer.rows, output)
        if found is None:
            kept.append(output)
            continue
        row, recipe = found
        if recipe.piece.place not in joining:
            joining[recipe.piece.place] = composer.outputs(row, recipe)
        best = max((len(composer.explained(own)) for own in joining[recipe.piece.place]), default=-1)
        if len(composer.explained(output)) > best:
            kept.append(output)
    return kept + [output for outputs in joining.values() for output in outputs]


def _called_for_by_seeds(composer: "_Composer", rivals: Sequence[Output]) -> list[Output]:
    examples = composer.examples
    best_rival = max(map(composer.given_alone, rivals), key=len, default=[])
    # An answer or a small number is often given by chance, so markup that gives as many seeds is a rival too.
    is_open = composer.profile.field.type in ("boolean", "integer") and len({own.value for own in examples}) <= 2
    sought = examples if is_open else [example for example in examples if example not in best_rival]
    outputs: list[Output] = []
    for example in sought[:EXAMPLES_SEARCHED]:
        if any(example in composer.explained(output) for output in outputs):
            continue
        for recipe in islice(_recipes(example, examples, composer.rows, composer.profile), RECIPES_TRIED):
            is_amount = composer.profile.similarity.numeric and not recipe.is_markup
            share = LEAST_SHARE_OF_AMOUNTS if is_amount else LEAST_SHARE
            to_beat = len(best_rival) - 1 if is_open and recipe.is_markup else len(best_rival)
            least = max(to_beat, share * len(examples), 1 if recipe.needs_second else 0)
            outputs += [own for own in composer.outputs(example.row, recipe) if len(composer.explained(own)) > least]
    return outputs


def _recipes(
    example: SeedExample, examples: Sequence[SeedExample], rows: Sequence[SampledRow], profile: FieldProfile
) -> Iterator[Recipe]:
    kind = profile.field.type
    if kind in NUMERIC:
        return chain(
            cents_recipes(example), markup_recipes(example, examples, rows, kind), scale_recipes(example, examples)
        )
    if kind in ("date", "datetime"):
        return date_recipes(example, kind)
    if kind == "boolean":
        return markup_recipes(example, examples, rows, kind)
    return text_recipes(example)


class _Composer:
    """Turns the pieces of one example into rules for all rows."""

    def __init__(self, rows: Sequence[SampledRow], profile: FieldProfile, slots: Slots) -> None:
        self.rows, self.profile, self.slots = rows, profile, slots
        self.examples = [
            SeedExample(at, row, values[0])
            for at, row in enumerate(rows)
            if row.pair and (values := row.pair.seed.values.get(profile.name))
        ]

    def explained(self, output: Output) -> list[SeedExample]:
        """The examples whose very value a rule gives."""
        is_same, items = self.profile.similarity.is_same, output.items
        return [own for own in self.examples if items[own.at] and is_same(items[own.at][0].text, own.value)]

    def given_alone(self, output: Output) -> list[SeedExample]:
        """Without those whose date it gives amid other words, as the text of a whole row does."""
        explained, weak = self.explained(output), self.profile.similarity.weak
        if self.profile.field.type not in ("date", "datetime"):
            return explained
        return [own for own in explained if weak(output.items[own.at][0].text, own.value) >= EXACT]

    def outputs(self, row: SampledRow, recipe: Recipe) -> list[Output]:
        keys: dict[str, Any] = dict(recipe.keys)
        for name, piece in recipe.parts:
            if (part := self._locator_of(row, piece)) is None:
                return []
            keys[name] = (*keys.get(name, ()), part) if name == "append" else part
        return self._read(ValueOrigin(row, recipe.piece, [recipe.cut]), keys)

    def _read(self, origin: ValueOrigin, keys: dict[str, Any]) -> list[Output]:
        # A part need not look like the whole: a month has no digit.
        profile = copy.copy(self.profile)
        profile.has_digits = profile.has_digits and any(map(str.isdigit, origin.piece.text))
        return Proposer(self.rows, profile, self.slots, keys).outputs([origin])

    def _locator_of(self, row: SampledRow, piece: Piece) -> Locator | None:
        """The surest way to one part: it reads this piece, and one like it in the most rows."""
        at = self.rows.index(row)

        def rank(output: Output, locator: Locator) -> tuple[int, ...]:
            pairs = zip(self.rows, output.items, strict=True)
            places = [own.page.outline.element_at(items[0].node) for own, items in pairs if items]
            alike = sum((place.steps, place.name) == (piece.element.steps, piece.element.name) for place in places)
            # With one heading in the sample, only `above` would be right on a page that has two.
            return -alike, len(places), locator.shared, locator.nth != 1, locator.label is None

        ranked = [
            (rank(output, candidate.locator), frailty(candidate.selector), candidate.locator)
            for output in self._read(ValueOrigin(row, piece, [Cut()]), {})
            if output.items[at] and output.items[at][0].text == piece.text
            for candidate in output.candidates
        ]
        return min(ranked, key=lambda own: own[:2])[2] if ranked else None
