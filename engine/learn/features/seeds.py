"""Features of redundancy: how well a rule gives the values of the records that are known."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

from untemplate.engine.learn.features.feature import FALLS, RISES, UNKNOWN, Feature, mean
from untemplate.engine.learn.propose.candidates import Output
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.learn.seeds.similarity import EXACT, SAME_LETTERS
from untemplate.engine.page.text import tidy

# A value at least this similar counts as reproduced.
AGREES = 0.5
# Where some rule gives the seeds exactly, one that gives this much less of them is not worth describing.
HOPELESS = 0.4
# Bounds on the work for each seed: a rule's values, the seed's fields, the places of each, and their characters.
VALUES_COMPARED, MOST_FIELDS, MOST_HITS, CHARACTERS_COMPARED = 60, 12, 20, 600
# Bounds on the work: the seeds that show how they are spelt or what chance gives, and those sought within a value.
SEEDS_TESTED, SEEDS_SOUGHT = 8, 4
# Chance is measured on a rule's first values, against so many of the next seeds.
VALUES_FOR_CHANCE, SEEDS_FOR_CHANCE = 3, 2
# In letters. Another field's shorter value is within a text by chance.
SHORTEST_HELD = 3
# More examples than this make agreement no surer.
AMPLE_EXAMPLES = 12


class SeedEvidence:
    def __init__(self, rows: Sequence[SampledRow], profile: FieldProfile) -> None:
        self.profile, self.rows = profile, rows
        self.examples = [
            (at, values)
            for at, row in enumerate(rows)
            if row.pair and (values := row.pair.seed.values.get(profile.name))
        ]
        self.lacking = [
            at
            for at, row in enumerate(rows)
            if row.pair and not row.pair.seed.page and profile.name not in row.pair.seed.values
        ]
        self._weak: dict[Output, list[float]] = {}

    def texts(self, output: Output, at: int) -> list[str]:
        return [item.text for item in output.items[at][:VALUES_COMPARED]]

    def weak(self, output: Output) -> list[float]:
        """For each example."""
        if output not in self._weak:
            self._weak[output] = [
                self.profile.similarity.both_ways(self.texts(output, at), values) for at, values in self.examples
            ]
        return self._weak[output]

    def support(self, output: Output) -> int:
        return sum(alike >= AGREES for alike in self.weak(output))

    def contenders(self, outputs: Sequence[Output]) -> list[Output]:
        """The outputs that the seeds do not rule out. Only these are worth their costly features."""
        scores = [mean(self.weak(output)) for output in outputs]
        best = max(scores, default=0.0) if self.examples else 0.0
        if best < EXACT:
            return list(outputs)
        # A text that was copied from this site says just where the value ends.
        is_spelt_out = self.are_copied and self.profile.field.type == "text" and not self.profile.field.many
        least = best * (EXACT if is_spelt_out and best >= SAME_LETTERS else HOPELESS)
        close = [output for output, score in zip(outputs, scores, strict=True) if score >= least]
        # Where some rule gives every seed whole, the seeds contradict one that drops their cents or their time.
        partial = [output for output in close if self.parts_lost(output)]
        if partial and any(self.same_values(output) == 1 for output in close):
            return [output for output in close if output not in partial]
        return close

    def _share(self, output: Output, test: Callable[[str, str], bool]) -> float:
        firsts = ((output.items[at], values[0]) for at, values in self.examples)
        return mean(bool(items) and test(items[0].text, value) for items, value in firsts)

    def same_values(self, output: Output) -> float:
        """The share of the examples whose very value the rule gives, as the field's type reads it."""
        return self._share(output, self.profile.similarity.is_same)

    def parts_lost(self, output: Output) -> float:
        return self._share(output, self.profile.similarity.loses_a_part)

    @cached_property
    def spellings(self) -> list[list[bool]]:
        """For each value of a few seeds, whether each text that is like it has its very characters."""
        pairs = [row.pair for row in self.rows if row.pair and self.profile.values][:SEEDS_TESTED]
        return [
            [tidy(values[0]) in hit.piece.text for hit in pair.hits.get(name, ())[:MOST_HITS]]
            for pair in pairs
            for name, values in list(pair.seed.values.items())[:MOST_FIELDS]
        ]

    @cached_property
    def are_copied(self) -> bool:
        """Whether the seeds come from this site. A field that the site lacks says nothing against that."""
        return bool(self.spellings) and all(any(same) for same in self.spellings if same)


SEED_CONTEXT: list[Feature[SeedEvidence]] = [
    Feature("seeds: examples", lambda seeds: min(len(seeds.examples), AMPLE_EXAMPLES)),
    Feature("seeds: copied", lambda seeds: mean(map(any, seeds.spellings))),
]


class SeedComparison:
    """One rule's values beside those of the examples."""

    def __init__(self, seeds: SeedEvidence, output: Output) -> None:
        self.seeds, self.output, self.similarity = seeds, output, seeds.profile.similarity
        self.weak = seeds.weak(output)
        self.pairs = [(seeds.texts(output, at), values) for at, values in seeds.examples]
        self.given = [pair for pair in self.pairs if pair[0]]
        self.weak_where_given = [alike for (texts, _), alike in zip(self.pairs, self.weak, strict=True) if texts]


def _above_chance(compared: SeedComparison) -> float:
    """How much better the rule's values fit their own seeds than the next ones."""
    others = [values for _, values in compared.pairs]
    chance = [
        compared.similarity.both_ways(texts[:VALUES_FOR_CHANCE], others[(at + shift) % len(others)])
        for at, (texts, _) in enumerate(compared.pairs[:SEEDS_TESTED])
        for shift in range(1, 1 + SEEDS_FOR_CHANCE)
        if texts and shift < len(others)
    ]
    return mean(compared.weak_where_given) - mean(chance)


def _rare_values(compared: SeedComparison) -> float:
    given = zip(compared.given, compared.weak_where_given, strict=True)
    return math.log1p(sum(compared.similarity.rarity(values[0]) for (_, values), alike in given if alike >= EXACT))


def _holds_another(compared: SeedComparison) -> float:
    holding = []
    for at, values in compared.seeds.examples[:SEEDS_SOUGHT]:
        pair, items = compared.seeds.rows[at].pair, compared.output.items[at]
        if pair and items:
            own, found = letters("".join(values)[:CHARACTERS_COMPARED]), letters(items[0].text[:CHARACTERS_COMPARED])
            others = (letters(other[0][:CHARACTERS_COMPARED]) for other in pair.seed.values.values())
            holding.append(any(len(other) >= SHORTEST_HELD and other in found and other not in own for other in others))
    return mean(holding)


SEEDS: list[Feature[SeedComparison]] = [
    Feature("seeds: weak", lambda compared: mean(compared.weak), RISES, compared=True),
    Feature("seeds: strong", lambda c: mean(c.similarity.strong(c.pairs)), RISES, compared=True),
    Feature("seeds: same", lambda compared: mean(alike >= EXACT for alike in compared.weak), RISES, compared=True),
    Feature("seeds: same text", lambda c: mean(texts == list(map(tidy, values)) for texts, values in c.pairs), RISES),
    Feature("seeds: same value", lambda c: c.seeds.same_values(c.output), RISES, compared=True),
    Feature("seeds: loses a part", lambda compared: compared.seeds.parts_lost(compared.output), FALLS),
    Feature("seeds: given", lambda compared: len(compared.given) / len(compared.pairs)),
    Feature("seeds: invented", lambda c: mean(bool(c.output.items[at]) for at in c.seeds.lacking), FALLS),
    Feature("seeds: weak where given", lambda compared: mean(compared.weak_where_given), RISES),
    Feature("seeds: worst where given", lambda compared: min(compared.weak_where_given, default=UNKNOWN), RISES),
    Feature("seeds: above chance", _above_chance, RISES),
    Feature("seeds: rare values given", _rare_values, RISES),
    Feature("seeds: more values", lambda c: mean(math.log(len(texts) / len(values)) for texts, values in c.given)),
    Feature("seeds: holds another field", _holds_another, FALLS),
]
