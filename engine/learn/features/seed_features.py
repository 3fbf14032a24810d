"""Features of redundancy: how well a rule gives the values of the records that are known."""

import math
from collections.abc import Sequence
from functools import cached_property

from untemplate.engine.learn.model.trees import Features, mean
from untemplate.engine.learn.propose.candidates import Output
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.knowledge import KnownField
from untemplate.engine.learn.seeds.similarity import EXACT, SAME_LETTERS, bag, letters
from untemplate.engine.page.text import tidy

# A value at least this similar counts as reproduced.
AGREES = 0.5
# Where some rule gives the seeds exactly, one that gives this much less of them is not worth describing.
HOPELESS = 0.4
LONGEST_COMPARED = 60


class SeedEvidence:
    def __init__(self, rows: Sequence[SampledRow], known: KnownField) -> None:
        self.known, self.rows = known, rows
        self.examples = [
            (at, values) for at, row in enumerate(rows) if row.pair and (values := row.pair.seed.values.get(known.name))
        ]
        self._lacking = [
            at
            for at, row in enumerate(rows)
            if row.pair and not row.pair.seed.page and known.name not in row.pair.seed.values
        ]
        self._weak: dict[Output, list[float]] = {}

    def _texts(self, output: Output, at: int) -> list[str]:
        return [item.text for item in output.items[at][:LONGEST_COMPARED]]

    def weak(self, output: Output) -> list[float]:
        """For each example."""
        if output not in self._weak:
            self._weak[output] = [
                self.known.similarity.both_ways(self._texts(output, at), values) for at, values in self.examples
            ]
        return self._weak[output]

    def support(self, output: Output) -> int:
        return sum(alike >= AGREES for alike in self.weak(output))

    def contenders(self, outputs: Sequence[Output]) -> list[Output]:
        scores = [mean(self.weak(output)) for output in outputs]
        best = max(scores, default=0.0) if self.examples else 0.0
        if best < EXACT:
            return list(outputs)
        # A text that was copied from this site says just where the value ends.
        is_spelt_out = self.are_copied and self.known.field.type == "text" and not self.known.field.many
        least = best * (EXACT if is_spelt_out and best >= SAME_LETTERS else HOPELESS)
        return [output for output, score in zip(outputs, scores, strict=True) if score >= least]

    @cached_property
    def _spellings(self) -> list[list[bool]]:
        """For each value of a few seeds, whether each text that is like it has its very characters."""
        pairs = [row.pair for row in self.rows if row.pair and self.known.values][:8]
        return [
            [tidy(values[0]) in hit.piece.text for hit in pair.hits.get(name, ())[:20]]
            for pair in pairs
            for name, values in list(pair.seed.values.items())[:12]
        ]

    @property
    def are_copied(self) -> bool:
        """Whether the seeds come from this site. A field that the site lacks says nothing against that."""
        return bool(self._spellings) and all(any(same) for same in self._spellings if same)

    def context(self) -> Features:
        return {"seeds: examples": min(len(self.examples), 12), "seeds: copied": mean(map(any, self._spellings))}

    def describe(self, output: Output) -> Features:
        if not self.examples:
            return {}
        similarity, weak = self.known.similarity, self.weak(output)
        pairs = [(self._texts(output, at), values) for at, values in self.examples]
        given = [(texts, values, alike) for (texts, values), alike in zip(pairs, weak, strict=True) if texts]
        found: Features = {
            "seeds: weak": mean(weak),
            "seeds: strong": mean(similarity.strong(pairs)),
            "seeds: same": mean(alike >= EXACT for alike in weak),
            "seeds: same letters": mean(alike >= SAME_LETTERS - 1e-6 for alike in weak),
            "seeds: same text": mean(texts == list(map(tidy, values)) for texts, values in pairs),
            "seeds: given": len(given) / len(pairs),
            "seeds: invented": mean(bool(output.items[at]) for at in self._lacking),
        }
        if not given:
            return found
        others = [values for _, values in self.examples]
        chance = [
            similarity.both_ways(texts[:3], others[(at + shift) % len(others)])
            for at, (texts, _) in enumerate(pairs[:8])
            for shift in (1, 2)
            if texts and shift < len(others)
        ]
        rare = sum(similarity.rarity(values[0]) for _, values, alike in given if alike >= EXACT)
        found |= {
            "seeds: weak where given": mean(alike for *_, alike in given),
            "seeds: worst where given": min(alike for *_, alike in given),
            "seeds: above chance": mean(alike for *_, alike in given) - mean(chance),
            "seeds: rare values given": math.log1p(rare),
            "seeds: more values": mean(math.log(len(texts) / len(values)) for texts, values, _ in given),
        }
        words = [(bag(" ".join(texts)[:2000]), bag(" ".join(values)[:2000])) for texts, values, _ in given[:8]]
        found["seeds: words that the seed has"] = mean(len(ours & theirs) / len(ours) for ours, theirs in words if ours)
        found["seeds: words that it has of the seed"] = mean(
            len(ours & theirs) / len(theirs) for ours, theirs in words if theirs
        )
        if self.known.field.many:
            grids = [similarity.grid(texts, values) for texts, values, _ in given[:8]]
            found["seeds: values that the seed has"] = mean(max(row) >= EXACT for grid in grids for row in grid)
            found["seeds: values that it has of the seed"] = mean(
                max(c) >= EXACT for grid in grids for c in zip(*grid, strict=True)
            )
        found["seeds: holds another field"] = mean(
            self._holds_another(output, at) for at, _ in self.examples[:4] if output.items[at]
        )
        return found

    def _holds_another(self, output: Output, at: int) -> bool:
        pair = self.rows[at].pair
        known = pair.seed.values if pair else {}
        own, found = letters("".join(known[self.known.name])[:600]), letters(output.items[at][0].text[:600])
        others = (letters(values[0][:600]) for values in known.values())
        return any(len(other) > 2 and other in found and other not in own for other in others)
