"""The claims that are believed become seeds, and the rules learned from those replace the learner's guesses."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from untemplate.engine.learn import Options, learn_wrapper
from untemplate.engine.learn.teacher.grafting import (
    has_confirmed_rule,
    is_confirmed,
    open_fields,
    rules_of,
    with_field,
    with_templates,
)
from untemplate.engine.learn.teacher.grounding import FieldClaim, share_found
from untemplate.engine.learn.teacher.request import MOST_VALUES
from untemplate.engine.learn.teacher.sample import Readings, SampledPage, WrapperReading, read
from untemplate.engine.learn.teacher.weighing import PageLesson
from untemplate.engine.template.cluster import template_id
from untemplate.schemas.fields import Fields, core_fields, leaf_fields
from untemplate.schemas.records import TEACHER, Seed, Values
from untemplate.schemas.wrapper import Rule, Template, WrapperSpec

# A rule counts as taught if it gives this much of what is believed of its field.
LEAST_AGREEMENT = 0.3
# A rule that gives all that is believed still fails on this share of the other pages.
SLIPS = 0.04
# A guess that the teacher contradicts goes if its chance falls below this: a missing value beats a wrong one.
LEAST_CONFIDENCE = 0.2


class RuleLearner:
    """`guessed` is what the learner found without a teacher, and `guesses` what that reads on the sample."""

    def __init__(
        self,
        guessed: WrapperSpec,
        guesses: Readings,
        fields: Fields,
        verdicts: Sequence[Seed],
        options: Options,
    ) -> None:
        self.guessed, self.guesses, self.fields = guessed, guesses, fields
        self.verdicts, self.options = verdicts, options

    def wrapper(self, lessons: Sequence[PageLesson]) -> WrapperSpec:
        lessons = [lesson for lesson in lessons if lesson.is_believed]
        templates = [template for template in self.guessed.templates if template.rules]
        confirmed = [template for template in templates if has_confirmed_rule(template)]
        taught = [self._completed(template, lessons) for template in confirmed]
        pages = [page for page, guess in self.guesses.items() if guess.template not in confirmed]
        rest = [lesson for lesson in lessons if lesson.page in pages]
        learned = self._learn(rest, pages, self.options)
        for template in templates:
            if template not in confirmed and not self._is_divided_wrongly(template, learned, rest):
                taught.append(self._improved(template, learned, rest))
        for template in learned:
            self._add_if_new(taught, template, rest)
        return with_templates(self.guessed, taught, len(lessons), self.fields)

    def _completed(self, template: Template, lessons: Sequence[PageLesson]) -> Template:
        """A confirmed template keeps its way of dividing pages, and is taught only the fields that are open."""
        pages = [page for page, guess in self.guesses.items() if guess.template == template]
        own = [lesson for lesson in lessons if lesson.page in pages]
        settled = {name: rows for name, rows in template.children.items() if self._is_settled(template, name)}
        pins = self.options.pins.model_copy(update={"rows": template.rows, "children": settled})
        return self._improved(template, self._learn(own, pages, replace(self.options, pins=pins)), own)

    def _is_settled(self, template: Template, name: str) -> bool:
        return name in self.fields and any(map(is_confirmed, rules_of(template, name, self.fields)))

    def _learn(self, lessons: Sequence[PageLesson], pages: Sequence[SampledPage], options: Options) -> list[Template]:
        if not (seeds := [seed for lesson in lessons for seed in _seeds(lesson, self.fields)]):
            return []
        ordered = dict.fromkeys([*(lesson.page for lesson in lessons), *pages])
        options = replace(options, by_meaning=False, suggest=False)
        spec = learn_wrapper([sampled.page for sampled in ordered], [*self.verdicts, *seeds], self.fields, options)
        learned = [template for template in spec.templates if template.rules]
        # A record may also stand in a list on its own page, as among "more by this author". The page is no list.
        has_record_pages = any(template.rules and not template.rows for template in (*learned, *self.guessed.templates))
        if has_record_pages and not options.pins.rows and all(len(lesson.answer.records) == 1 for lesson in lessons):
            return [template for template in learned if not template.rows]
        return learned

    def _read(self, template: Template, pages: Collection[SampledPage]) -> Readings:
        return read(WrapperSpec(fields=dict(self.fields), templates=(template,)), pages)

    def _fitting(self, template: Template, lessons: Sequence[PageLesson]) -> list[PageLesson]:
        readings = self._read(template, [lesson.page for lesson in lessons])
        return [lesson for lesson in lessons if readings[lesson.page].template]

    def _is_divided_wrongly(self, guess: Template, learned: Sequence[Template], lessons: Sequence[PageLesson]) -> bool:
        """Whether the teacher's records are other parts of the pages than the guess took for records."""
        core = core_fields(self.fields)[0]
        named = [lesson for lesson in lessons if lesson.guess.template == guess and lesson.believed(core)]
        divisions = [template.rows for template in learned if self._fitting(template, named)]
        return bool(divisions) and guess.rows not in divisions

    def _improved(self, guess: Template, learned: Sequence[Template], lessons: Sequence[PageLesson]) -> Template:
        """Field by field, the rules that give more of what is believed. Where they are equal the guess stays."""
        lessons = [lesson for lesson in lessons if lesson.guess.template == guess]
        rivals = [template for template in learned if template.rows == guess.rows and self._fitting(template, lessons)]
        best = guess
        for name in sorted(open_fields(guess, self.fields), key=lambda name: name not in core_fields(self.fields)):
            if not any(_believed(lesson, name, self.fields) for lesson in lessons):
                continue
            sources = [*rivals, _in_turn(rivals)] if len(rivals) > 1 else rivals
            choices = [best, *(with_field(best, name, self.fields, source) for source in sources)]
            best = max(choices, key=lambda choice: self._worth(choice, name, lessons))
        return self._labelled(best, lessons, guess)

    def _worth(self, template: Template, name: str, lessons: Sequence[PageLesson]) -> float:
        readings = self._read(template, [lesson.page for lesson in lessons])
        claims = [(claim, lesson) for lesson in lessons for claim in _believed(lesson, name, self.fields)]
        return round(sum(claim.chance * _agreement(claim, readings[lesson.page]) for claim, lesson in claims), 6)

    def _add_if_new(self, templates: list[Template], new: Template, lessons: Sequence[PageLesson]) -> None:
        """A template is added if it reads pages that had none, and takes no page from a confirmed one."""
        while any(new.id == template.id for template in templates):
            new = new.model_copy(update={"id": template_id(new.id)})
        new = self._labelled(new, self._fitting(new, lessons), None)
        before = read(self.guessed.model_copy(update={"templates": tuple(templates)}), self.guesses)
        unread = [page for page, reading in before.items() if reading.template is None]
        if not any(reading.template for reading in self._read(new, unread).values()):
            return
        owned = [page for page, now in before.items() if has_confirmed_rule(now.template)]
        after = read(self.guessed.model_copy(update={"templates": (*templates, new)}), owned)
        if all(after[page].template == before[page].template for page in owned):
            templates.append(new)

    def _labelled(self, template: Template, lessons: Sequence[PageLesson], guess: Template | None) -> Template:
        """The template with a basis and a confidence for each rule that the teacher had a say in."""
        readings = self._read(template, [lesson.page for lesson in lessons])
        rules = []
        for rule in template.rules:
            is_guess = guess is not None and rule in guess.rules
            if rule.basis == "pinned" or (is_guess and is_confirmed(rule)):
                rules.append(rule)
                continue
            claims = [(lesson.believed(rule.field), readings[lesson.page]) for lesson in lessons]
            judged = _judged(rule, [(claim, _agreement(claim, reading)) for claim, reading in claims if claim])
            is_needed = rule.field in core_fields(self.fields)
            if is_needed or judged == rule or judged.basis == "taught" or judged.confidence >= LEAST_CONFIDENCE:
                rules.append(judged)
        return template.model_copy(update={"rules": tuple(rules)})


def _judged(rule: Rule, claims: Sequence[tuple[FieldClaim, float]]) -> Rule:
    """The rule, given how far it agrees with each believed claim of its field."""
    if not claims:  # it names the record where the teacher did not, or is the learner's own guess
        if rule.basis == "meaning":
            return rule
        return rule.model_copy(update={"basis": "meaning", "support": 0, "confidence": min(rule.confidence, 0.5)})
    agreeing = [claim for claim, agreement in claims if agreement >= LEAST_AGREEMENT]
    if not agreeing:
        confidence = rule.confidence * (1 - max(claim.chance for claim, _ in claims))
        return rule.model_copy(update={"basis": "meaning", "support": 0, "confidence": round(confidence, 3)})
    share = sum(claim.chance * agreement for claim, agreement in claims) / sum(claim.chance for claim, _ in claims)
    confidence = max(claim.chance for claim in agreeing) * share * (1 - SLIPS)
    return rule.model_copy(update={"basis": "taught", "support": len(agreeing), "confidence": round(confidence, 3)})


def _believed(lesson: PageLesson, name: str, fields: Fields) -> list[FieldClaim]:
    return [claim for leaf in leaf_fields({name: fields[name]}) if (claim := lesson.believed(leaf))]


def _agreement(claim: FieldClaim, reading: WrapperReading) -> float:
    """How much of the claim is read. Where the claim is a whole list, what else is read counts against it."""
    found, kind = reading.values.get(claim.name, []), claim.field.type
    recall = share_found(claim.values, found, kind)
    if not recall or reading.records > 1 or claim.given == MOST_VALUES:
        return recall
    precision = share_found(found, claim.values, kind)
    return 2 * precision * recall / (precision + recall)


def _in_turn(templates: Sequence[Template]) -> Template:
    """One template with the rules of them all, each a fallback for those before it."""
    rules = {(rule.field, rule.locator): rule for template in templates for rule in template.rules}
    return templates[0].model_copy(update={"rules": tuple(rules.values())})


def _seeds(lesson: PageLesson, fields: Fields) -> list[Seed]:
    def believed(values: Values, prefix: str = "") -> Values:
        return {name: found for name, found in values.items() if lesson.believed(prefix + name)}

    seeds = []
    for record in lesson.answer.records:
        values = dict(believed(record.values))
        children = {
            name: tuple(filter(None, (believed(child, f"{name}.") for child in listed)))
            for name, listed in record.children.items()
        }
        if len(lesson.answer.records) == 1:
            values = _own_names(lesson, fields) | values
        seeds.append(Seed(values, TEACHER, children={name: found for name, found in children.items() if found}))
    return seeds


def _own_names(lesson: PageLesson, fields: Fields) -> dict[str, tuple[str, ...]]:
    """A seed is found by its core values. Where the teacher has none, the guess or the page's heading stands in."""
    core, guess = core_fields(fields), lesson.guess
    if guess.records == 1:
        return {name: tuple(guess.values[name]) for name in core if name in guess.values}
    headings = [line for line in lesson.page.lines if line.heading and line.text and not line.is_aside]
    if not headings or fields[core[0]].type != "text":
        return {}
    return {core[0]: (min(headings, key=lambda line: line.heading).text,)}
