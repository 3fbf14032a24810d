"""Choose a field's rules: try each proposal on the known records, and validate it on the unknown ones."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from untemplate.engine.induce.seeded.cuts import LIST_SEPARATORS
from untemplate.engine.induce.seeded.prices import is_former_price, names_former_price
from untemplate.engine.induce.seeded.proposals import Example, propose
from untemplate.engine.induce.seeded.selectors import classes
from untemplate.engine.induce.seeded.shapes import Shape
from untemplate.engine.induce.seeded.similarity import EXACT, Comparer, bag, key_of
from untemplate.engine.induce.seeded.vocabulary import Vocabulary
from untemplate.engine.page.text import tidy
from untemplate.engine.page.tree import contains, lineage, siblings
from untemplate.engine.values.folding import has_han
from untemplate.engine.wrapper.reader import Item, Records, continues, has_digit
from untemplate.schemas.records import DISCOVERY, MEANING, REVIEWS
from untemplate.schemas.wrapper import Basis, Locator, Mark, Rule

# A score is mean similarity to the seeds, with these smaller terms to settle near ties.
STRONG_WEIGHT = 0.7
# On unknown records: a value that looks right; one that does not; one under another label; several to pick from.
FILL, ODD_VALUES, WRONG_LABEL, AMBIGUOUS = 0.06, 0.1, 0.1, 0.03
# A missing core value loses the whole record.
CORE_FILL = 2.5
# On known records: another field's value, a part of it, or more than it; a value where the seed has none.
SAME_PLACE, PART_OF_ANOTHER, HOLDS_ANOTHER, INVENTED = 0.05, 0.12, 0.25, 0.05
# A label that is the field's name; and, when seeds word it loosely, a core value that is the page's heading,
# and any value in an important block.
NAMED_ALIKE, HEADING, PROMINENT = 0.04, 0.06, 0.03
# Seeds copied from the site settle where a value ends; seeds from elsewhere only suggest it.
# Nor should chance in their wording favour markup that no reader sees.
COPIED_SHARE, LOOSE_CUT, LOOSE_UNSEEN = 0.85, 0.14, 0.07
# One field may be spelt alike on two sites, but hardly ever this share of all values.
FROM_HERE = 0.95
# Another site's prices are as near to this one's list price as to what it charges.
FORMER_PRICE = 0.3
# Seeds often name only the first of several authors, so stopping short of a list must not pay.
STOPS_SHORT = 0.5
# A value at least this similar counts as reproduced.
AGREES = 0.5
# A rule must reproduce this share of the values it can be checked on, and beat a shuffled pairing by this much.
LEAST_AGREEMENT, LIFT = 0.2, 0.12
# So many rare values in one place are no accident, even if most seeds are of other editions.
BEYOND_CHANCE = 4
# A rule is dropped when reviewers reject this many of its values, and more than they confirm.
REJECTIONS = 3
MOST_RULES = 3
# Where a page lacks the field, something always resembles it a little. A fallback must be nearly as close as the rule.
FALLBACK_CLOSENESS = 0.75
# The most that a rule is trusted when no known record bears it out: less than it takes to teach other sites.
GUESSED = 0.6
_BASES: dict[str, Basis] = {MEANING: "meaning", DISCOVERY: "discovered"}
# Locators first compete on this many examples. Validation adds about this much at most to a score.
FIRST_HEAT, MOST_MERIT = 10, CORE_FILL * FILL + HEADING

_LINK_IN_BOX = re.compile(r"(.*[.#\[:][^ ]*) > a(?:[.#][\w.-]+)?").fullmatch
_INLINE_LABEL = re.compile(r"[^\W\d][^:：]*(?:：|: |:(?![ -~]))").match
# When this share of a rule's values start with one label, the others are from pages that lack the field.
LABELLED_SHARE = 0.6

Unknown = tuple[Records, int]
"""A record on a page of the template that no seed describes."""


class Trial(NamedTuple):
    score: float
    locator: Locator
    outputs: list[list[Item]]  # one for each example
    similarities: list[float]

    @property
    def support(self) -> int:
        return sum(similarity >= AGREES for similarity in self.similarities)


def _confidence(agreed: int, differed: int) -> float:
    """The share of seeds reproduced. The more of them agree, the likelier it is that the rest are other editions."""
    return round((agreed + 0.5) / (agreed + 1 + differed / math.sqrt(1 + agreed)), 3)


def _outputs(locator: Locator, examples: Sequence[Example]) -> list[list[Item]]:
    return [example.records.values(locator, example.row) for example in examples]


def _stops_short(output: Sequence[Item]) -> bool:
    """Whether a twin of the last value's element follows it, with no label between them."""
    for node in islice(lineage(output[-1].node), 2):
        later = (other for other in siblings(node) if other.tag == node.tag != "td" and classes(other) == classes(node))
        if any(continues(output[-1], Item("", other)) for other in later if not contains(other, output[-1].node)):
            return True
    return False


@dataclass
class Chooser:
    name: str
    comparer: Comparer
    examples: Sequence[Example]
    unknown: Sequence[Unknown]
    vocabulary: Vocabulary
    taken: Mapping[Example, Sequence[Item]]  # what other fields' rules read
    is_core: bool

    def __post_init__(self) -> None:
        known = self.comparer.known
        self._digits = self.comparer.field.type not in ("text", "url") and all(map(has_digit, known[:1000]))
        self._compared: dict[tuple[object, ...], tuple[list[float], float]] = {}
        self._names = [bag(name) or frozenset({name}) for name in (self.name, *self.comparer.field.aliases)]
        self._wants_current_price = self.comparer.field.type == "money" and not names_former_price(self.name)

    @cached_property
    def _seeds_are_from_here(self) -> bool:
        """Whether the seeds are spelt as this site spells them, in all their fields."""
        verbatim = [
            any(tidy(value) in hit.slot.item.text for hit in example.hits.get(name, ()))
            for example in self.examples
            for name, values in example.seed.values.items()
            for value in values
        ]
        return statistics.fmean(verbatim) >= FROM_HERE

    def rules(self) -> list[Rule]:
        """The best rule, then fallbacks for the known records on which the earlier ones find nothing."""
        rules: list[Rule] = []
        waiting = [example for example in self.examples if self.name in example.seed.values]
        known, first = len(waiting), 0.0
        while waiting and len(rules) < MOST_RULES:
            proposals = propose(self.name, self.comparer.field.many, waiting, self.vocabulary)
            sound = self._contenders(proposals, waiting, rules, known)
            if not sound:
                break
            # max keeps the first of equals, and proposals come in the page's order.
            best = max(sound, key=lambda trial: round(trial.score, 9))
            closeness = statistics.fmean(s for s, out in zip(best.similarities, best.outputs, strict=True) if out)
            if closeness < FALLBACK_CLOSENESS * (first := first or closeness):
                break
            rules.append(self._rule(best, sound))
            waiting = [example for example, output in zip(waiting, best.outputs, strict=True) if not output]
        return rules + self._unlinked(rules)

    def _unlinked(self, rules: Sequence[Rule]) -> list[Rule]:
        """A value that is a link on the known records may be plain text on others, in the element around it."""
        if self.is_core or not rules or not (found := _LINK_IN_BOX(rules[0].locator.css)):
            return []
        inner, outer = rules[0].locator, rules[0].locator.model_copy(update={"css": found[1]})
        shape = Shape(self.comparer.known[:50])
        for records, row in (*((example.records, example.row) for example in self.examples), *self.unknown):
            linked, around = ([item.text for item in records.values(locator, row)] for locator in (inner, outer))
            if (linked and linked != around) or not (linked or all(map(shape.fits, around))):
                return []
        return [rules[0].model_copy(update={"locator": outer, "runner_up": None, "runner_up_support": 0})]

    def _contenders(
        self, proposals: Mapping[Locator, float], examples: Sequence[Example], earlier: Sequence[Rule], known: int
    ) -> list[Trial]:
        """The sound trials that could win. Each step is dearer than the last, so each tries fewer locators."""
        if self._digits:
            proposals = {locator.model_copy(update={"digits": True}): cost for locator, cost in proposals.items()}
        hopeful = list(proposals)
        for some in (examples[:: len(examples) // FIRST_HEAT or 1], examples)[len(examples) < 2 * FIRST_HEAT :]:
            bounds = {
                locator: self._compare(_outputs(locator, some), some)[1] - proposals[locator] for locator in hopeful
            }
            hopeful = sorted(bounds, key=lambda locator: -round(bounds[locator], 9))
            if len(some) < len(examples) and not any(example.seed.rejected for example in examples):
                hopeful = [locator for locator in hopeful if bounds[locator] >= bounds[hopeful[0]] - 2 * MOST_MERIT]
        unknown = [(r, row) for r, row in self.unknown if not any(r.values(rule.locator, row) for rule in earlier)]
        sound: list[Trial] = []
        best = -math.inf
        for locator in hopeful:
            if len(sound) > 1 and bounds[locator] + MOST_MERIT < best:
                break
            trial = self._try(locator, proposals[locator], examples, unknown, to_beat=best)
            if trial.support and self._is_sound(trial, examples, known) and not self._rejected(trial):
                sound.append(trial)
                best = max(best, trial.score)
        return sound

    def pinned(self, locator: Locator) -> Rule:
        known = [example for example in self.examples if self.name in example.seed.values]
        trial = self._try(locator, 0.0, known, self.unknown)
        return self._rule(trial, []).model_copy(update={"basis": "pinned", "confidence": 1.0, "locator": locator})

    def _try(
        self,
        locator: Locator,
        cost: float,
        examples: Sequence[Example],
        unknown: Sequence[Unknown],
        to_beat: float = -math.inf,
    ) -> Trial:
        outputs = _outputs(locator, examples)
        similarities, agreement = self._compare(outputs, examples)
        agreed = [(e, out) for e, out, alike in zip(examples, outputs, similarities, strict=True) if alike >= AGREES]
        if not agreed:
            return Trial(-1.0, locator, outputs, similarities)
        copied = statistics.fmean(self._weak(out, e) >= EXACT for e, out in agreed) >= COPIED_SHARE
        score = agreement - cost
        score += statistics.fmean(self._setting(locator, example, out[0], copied) for example, out in agreed[:8])
        if self.comparer.field.many and not locator.split:
            score -= STOPS_SHORT * statistics.fmean(_stops_short(output) for _, output in agreed)
        # Keywords and summaries for search engines are not laid out by field, however well a few of them cut.
        score -= LOOSE_UNSEEN * (locator.read[0] in "@j" and (not copied or locator.before is not None))
        if not copied:
            score -= LOOSE_CUT * (locator.before is not None)
        # Seeds copied from these pages lack a value because the page does.
        elif lacking := [e for e in self.examples if self.name not in e.seed.values and e.seed.page is None]:
            score -= INVENTED * statistics.fmean(bool(e.records.values(locator, e.row)) for e in lacking)
        return Trial(score + self._validate(locator, agreed, unknown, to_beat - score), locator, outputs, similarities)

    def _setting(self, locator: Locator, example: Example, item: Item, copied: bool) -> float:
        """What the value's surroundings say for it or against it."""
        label = bag(example.sheet.reader.label(item.node)) if locator.read[0] not in "@j" else frozenset()
        markup = bag(f"{locator.css.rsplit(' ', 1)[-1]} {locator.read}")
        merit = max(
            NAMED_ALIKE * len(name & label) / len(name | label) + NAMED_ALIKE / 4 * len(name & markup) / len(name)
            for name in self._names
        )
        sources = [source.text for source in example.sheet.reader.items(item.node, locator.read)]
        for other in self.taken.get(example, ()):
            is_there = other.node.mem_id == item.node.mem_id
            if other.text == item.text:
                merit -= SAME_PLACE * is_there
            elif item.text in other.text:  # there, or in a copy such as the page's title
                merit -= PART_OF_ANOTHER * (is_there or any(other.text in source for source in sources))
        own, found = key_of("".join(example.seed.values[self.name])), key_of(item.text)
        others = (key_of(value) for values in example.seed.values.values() for value in values)
        merit -= HOLDS_ANOTHER * any(len(other) > 2 and other in found and other not in own for other in others)
        if copied:  # another site's seeds that spell a part of the heading do not outweigh the whole of it
            return merit + (PROMINENT + HEADING * self.is_core) * self._seeds_are_from_here
        merit += PROMINENT * self.vocabulary.importance(example.sheet, item.node)
        merit += HEADING * (self.is_core and any(node.tag in ("h1", "h2") for node in lineage(item.node)))
        return merit - FORMER_PRICE * (self._wants_current_price and is_former_price(example.sheet, item))

    def _weak(self, output: Sequence[Item], example: Example) -> float:
        return self.comparer.both_ways([item.text for item in output], example.seed.values[self.name])

    def _compare(self, outputs: list[list[Item]], examples: Sequence[Example]) -> tuple[list[float], float]:
        """Each example's strong similarity, and the weighted mean of both kinds."""
        pairs = [
            (tuple(i.text for i in out), e.seed.values[self.name]) for out, e in zip(outputs, examples, strict=True)
        ]
        if (known := self._compared.get(tuple(pairs))) is None:
            strong = self.comparer.strong(pairs)
            mixed = [
                STRONG_WEIGHT * alike + (1 - STRONG_WEIGHT) * self.comparer.both_ways(*pair)
                for alike, pair in zip(strong, pairs, strict=True)
            ]
            # Corrections outvote the seeds that misled the old rule, once there is more than one.
            corrected = [self.name in example.seed.rejected for example in examples]
            heavy = max(1.0, 2 * len(examples) / sum(corrected)) if sum(corrected) > 1 else 1.0
            mean = statistics.fmean(mixed, [heavy if flag else 1.0 for flag in corrected]) if mixed else 0.0
            known = self._compared[tuple(pairs)] = strong, mean
        return known

    def _validate(
        self, locator: Locator, agreed: list[tuple[Example, list[Item]]], unknown: Sequence[Unknown], needed: float
    ) -> float:
        """The merit of what the locator finds on unknown records. It stops once it cannot reach the merit needed."""
        fill = FILL * (CORE_FILL if self.is_core else 1)
        if not unknown or fill <= needed:
            return 0.0
        shape = Shape([item.text for _, output in agreed for item in output] + list(self.comparer.known[:50]))
        labels = {example.sheet.reader.label(output[0].node) for example, output in agreed}
        labelled = locator.read[0] not in "@j" and all(map(self.vocabulary.is_constant, labels))
        merit = 0.0
        for done, (records, row) in enumerate(unknown):
            if merit + fill * (len(unknown) - done) < needed * len(unknown):
                break
            if not (output := records.values(locator, row)):
                continue
            if not all(shape.fits(item.text) for item in output):
                merit -= ODD_VALUES
            elif labelled and (label := records.reader.label(output[0].node)) not in labels:
                # Another of the template's labels: this row has moved into the place of a missing one.
                merit -= WRONG_LABEL if self.vocabulary.is_constant(label) else 0.0
            else:
                merit += fill
            if locator.nth and len({i.text for i in records.reader.matches(records.nodes(locator, row), locator)}) > 1:
                merit -= AMBIGUOUS
        return merit / len(unknown)

    def _is_sound(self, trial: Trial, examples: Sequence[Example], known: int) -> bool:
        """Whether the agreement is more than chance. A wrong column is worse than a missing one."""
        checked = [(e, out) for e, out in zip(examples, trial.outputs, strict=True) if out]
        exact = [e for e, out in checked if self._weak(out, e) >= EXACT]
        corrections = [
            alike for e, alike in zip(examples, trial.similarities, strict=True) if self.name in e.seed.rejected
        ]
        if sum(alike >= EXACT for alike in corrections) > max(1, len(corrections) / 2):
            return True
        if not exact and len(checked) > 2 and len({out[0].text for _, out in checked}) == 1:
            return False  # the template's own text, which some seeds resemble
        least = 1 if known <= 3 and exact else 3 if self.comparer.numeric and len(exact) < 2 else 2
        rare = sum(max(map(self.comparer.rarity, e.seed.values[self.name])) for e in exact)
        if rare >= BEYOND_CHANCE and len({e.seed.values[self.name] for e in exact}) > BEYOND_CHANCE:
            return True
        if trial.support < max(min(least, known), LEAST_AGREEMENT * len(checked)):
            return False
        if len(exact) >= COPIED_SHARE * len(checked) and len(checked) > known / 2:
            return True
        others = [e for e in self.examples if self.name in e.seed.values]
        chance = [self._weak(out, other) for e, out in checked for other in others[:12] if other is not e]
        return statistics.fmean(self._weak(out, e) for e, out in checked) - statistics.fmean(chance or [0]) >= LIFT

    def _rejected(self, trial: Trial) -> bool:
        rejections = confirmations = 0
        for example in self.examples:
            if example.seed.origin == REVIEWS and (found := example.records.values(trial.locator, example.row)):
                keys = {key_of(item.text) for item in found}
                if keys.intersection(map(key_of, example.seed.rejected.get(self.name, ()))):
                    rejections += not example.seed.exceptional
                else:
                    confirmations += bool(keys.intersection(map(key_of, example.seed.values.get(self.name, ()))))
        return rejections >= REJECTIONS and rejections > confirmations

    def _rule(self, best: Trial, trials: Sequence[Trial]) -> Rule:
        def place(trial: Trial) -> list[list[str]]:
            return [[item.text for item in output] for output in trial.outputs]

        rivals = [trial for trial in trials if trial is not best]
        runner_up = max(rivals, key=lambda trial: (place(trial) != place(best), trial.score), default=None)
        sample = [*((example.records, example.row) for example in self.examples), *self.unknown]
        locator = self._refined(best.locator, [[i.text for i in r.values(best.locator, row)] for r, row in sample])
        values = [[item.text for item in records.values(locator, row)] for records, row in sample]
        # A rule learned from our own guesses reproduces them, which proves nothing.
        agreeing = (e for e in self.examples if self.name in e.seed.values and e.seed.origin != REVIEWS)
        bases = {_BASES.get(example.seed.origin, "seeds") for example in agreeing}
        basis: Basis = "seeds" if "seeds" in bases or not bases else min(bases)
        confidence = _confidence(best.support, sum(map(bool, best.outputs)) - best.support)
        return Rule(
            field=self.name,
            locator=locator,
            basis=basis,
            support=best.support,
            confidence=confidence if basis == "seeds" else round(GUESSED * confidence, 3),
            fill=round(statistics.fmean(map(bool, values)), 3) if values else 0.0,
            examples=tuple(dict.fromkeys(text[:120] for texts in values for text in texts))[:3],
            runner_up=runner_up.locator if runner_up else None,
            runner_up_support=runner_up.support if runner_up else 0,
        )

    def _refined(self, locator: Locator, values: list[list[str]]) -> Locator:
        """Add what only the whole column shows: a label that starts its values, or a list's separator."""
        texts = list(dict.fromkeys(text for found in values for text in found))
        known = self.comparer.known[:1000]
        firsts = {found[0] for found in values if found}
        labels = Counter(found[0].rstrip() for text in sorted(firsts) if (found := _INLINE_LABEL(text)))
        for label, count in labels.most_common(locator.after is None and self.comparer.field.type != "url"):
            if count > max(2, LABELLED_SHARE * len(firsts)) and not any(v.startswith(label) for v in known):
                locator = locator.model_copy(update={"after": Mark(text=label)})
        if self.comparer.field.many and (locator.split or all(len(found) <= 1 for found in values)):
            seen = Counter(separator for separator in LIST_SEPARATORS[:7] for text in texts if separator in text)
            seen.update("、" * any(map(has_han, texts)))  # it parts nothing but lists, so it need not be seen first
            extra = [
                separator
                for separator in seen
                if separator not in locator.split and not any(separator in value for value in known)
            ]
            locator = locator.model_copy(update={"split": (*locator.split, *extra)})
        return locator
