"""Which pages the teacher is asked about: two of each kind that needs it, and a third where the rules are unsure."""

import re
from collections.abc import Collection, Iterable, Sequence

from untemplate.engine.learn import Options
from untemplate.engine.learn.teacher.grafting import is_confirmed, open_fields
from untemplate.engine.learn.teacher.grounding import ShownText, ground
from untemplate.engine.learn.teacher.rules import RuleLearner
from untemplate.engine.learn.teacher.sample import Readings, SampledPage, SiteSample, most_instructive, read
from untemplate.engine.learn.teacher.teacher import Teacher
from untemplate.engine.learn.teacher.weighing import PageLesson, weigh
from untemplate.engine.template.cluster import SAME_TEMPLATE, resemblance
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Page, Seed
from untemplate.schemas.wrapper import Template, WrapperSpec

# One answer cannot be outvoted, so a kind starts with two.
FIRST_LESSONS, MOST_LESSONS = 2, 3
# The site is learned again after each round.
MOST_ROUNDS = 3
# A rule with less confidence is worth another page.
SURE = 0.8
# Among more pages than this, one that is like no other is an oddity and no template.
FEW_PAGES = 8


def teachable(fields: Fields, ignored: Sequence[str]) -> Fields:
    """Running text is learned from hundreds of examples, which a teacher does not give."""
    kept = {}
    for name, field in fields.items():
        children = {inner: child for inner, child in field.fields.items() if f"{name}.{inner}" not in ignored}
        if name not in ignored and not field.prose and (children or not field.fields):
            kept[name] = field.model_copy(update={"fields": children})
    return kept


def teach(
    spec: WrapperSpec,
    pages: Iterable[Page],
    teacher: Teacher,
    options: Options | None = None,
    verdicts: Sequence[Seed] = (),
    *,
    are_leftovers: bool = False,
    known_absent: Collection[str] = (),
) -> WrapperSpec:
    """A wrapper that was learned from these pages, with what the teacher can add to it.

    `are_leftovers` says that the pages are only those which the site's wrapper does not read. That a template lacks
    a field of `known_absent` is no reason to ask.
    """
    options = options or Options()
    fields = teachable(spec.fields, options.pins.ignore)
    if not fields:
        return spec
    sample = SiteSample(page for page in pages if not any(re.search(pattern, page.name) for pattern in spec.ignored))
    readings = guesses = read(spec, sample.pages)
    learner, course = RuleLearner(spec, guesses, fields, verdicts, options), _Course(sample, guesses, fields, teacher)

    def needs_a_teacher(kind: Sequence[SampledPage]) -> bool:
        if template := readings[kind[0]].template:
            return any(name not in known_absent for name in open_fields(template, fields))
        return len(kind) > 1 or (len(sample.pages) <= FEW_PAGES and not are_leftovers)

    for _ in range(MOST_ROUNDS):
        if not course.ask_more([kind for kind in sample.kinds(readings) if needs_a_teacher(kind)], readings):
            break
        weigh(course.lessons)
        spec = learner.wrapper(course.lessons)
        readings = read(spec, sample.pages)
    course.conclude(readings)
    if are_leftovers:  # they come up every night until a template for them is adopted, so they get one chance
        teacher.fruitless.update(lesson.page.signature for lesson in course.lessons)
    return _tidied(spec, readings) if readings is not guesses else spec


def _tidied(spec: WrapperSpec, readings: Readings) -> WrapperSpec:
    """A column that no field asked for may by now be a field's, and a kind of page without rules may be read."""

    def is_read(barren: Template) -> bool:
        alike = [reading for page, reading in readings.items() if _is_like_any(page, [barren.signature])]
        return bool(alike) and all(reading.template for reading in alike)

    taken = {value for reading in readings.values() for values in reading.values.values() for value in values}
    suggestions = tuple(column for column in spec.suggestions if not taken.issuperset(column.examples))
    templates = tuple(template for template in spec.templates if template.rules or not is_read(template))
    return spec.model_copy(update={"suggestions": suggestions, "templates": templates})


class _Course:
    def __init__(self, sample: SiteSample, guesses: Readings, fields: Fields, teacher: Teacher) -> None:
        self.sample, self.guesses, self.fields, self.teacher = sample, guesses, fields, teacher
        self.lessons: list[PageLesson] = []
        self._tried: set[SampledPage] = set()

    def ask_more(self, kinds: Sequence[Sequence[SampledPage]], readings: Readings) -> bool:
        """One round over some kinds of page, the largest first. Whether it brought a record."""
        before = len(self.lessons)
        for kind in kinds:
            lessons = [lesson for lesson in self.lessons if lesson.page in kind]
            if self._tried.isdisjoint(kind):
                is_main_kind = not self._tried
                for _ in range(FIRST_LESSONS):
                    # A page without a record ends the matter, but in the main kind it may have been bad luck.
                    if not self._ask(kind, kind) and not is_main_kind:
                        break
            elif len(lessons) < MOST_LESSONS and any(lesson.is_believed for lesson in lessons):
                self._ask(self._unsure_pages(kind, lessons, readings), kind)
        return any(lesson.answer.records for lesson in self.lessons[before:])

    def _unsure_pages(
        self, kind: Sequence[SampledPage], lessons: Sequence[PageLesson], readings: Readings
    ) -> list[SampledPage]:
        """The pages on which most of the fields that the teacher saw are empty, or read by a doubtful rule."""
        template = readings[kind[0]].template
        confirmed = {rule.field for rule in template.rules if is_confirmed(rule)} if template else set()
        claimed = {name for lesson in lessons for name in lesson.answer.claims} - confirmed
        doubts = {
            page: sum(readings[page].confidence.get(name, 0.0) < SURE for name in claimed)
            for page in kind
            if page not in self._tried
        }
        most = max(doubts.values(), default=0)
        return [page for page, count in doubts.items() if count == most > 0]

    def _ask(self, candidates: Sequence[SampledPage], kind: Sequence[SampledPage]) -> bool:
        """Ask about the best of some pages. Whether it had a record."""
        untried = [page for page in candidates if page not in self._tried]
        if not untried or len(self._tried) >= self.teacher.settings.max_site_requests:
            return False
        page = most_instructive(untried, [page for page in kind if page in self._tried])
        self._tried.add(page)
        is_fruitless = _is_like_any(page, self.teacher.fruitless)
        digest = self.sample.digest(page, self.fields)
        records = self.teacher.read(page.page.name, digest, self.fields, only_kept=is_fruitless)
        if records is None:
            return False
        answer = ground(records, ShownText(page.lines), self.fields)
        self.lessons.append(PageLesson(page, answer, self.guesses[page]))
        return bool(answer.claims)

    def conclude(self, readings: Readings) -> None:
        """Tell the teacher what came of it, so that pages which teach nothing are not sent again each night."""
        believed = [lesson for lesson in self.lessons if lesson.is_believed]
        if believed:
            self.teacher.has_helped = True
        elif any(lesson.answer.claims for lesson in self.lessons):
            self.teacher.problem = "its answers were not on the pages, or at odds with them. Try a larger model."
        fruitful = [lesson.page.signature for lesson in believed if readings[lesson.page].template]
        for lesson in self.lessons:
            if not _is_like_any(lesson.page, fruitful):
                self.teacher.fruitless.add(lesson.page.signature)


def _is_like_any(page: SampledPage, signatures: Iterable[str]) -> bool:
    return any(resemblance(page.signature, other) >= SAME_TEMPLATE for other in signatures)
