"""Learn a site, one template after another, until its seeds are explained."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from untemplate.engine.garbage import without_collecting
from untemplate.engine.learn import verdicts
from untemplate.engine.learn.discover.columns import find_columns
from untemplate.engine.learn.failures import Failures, why_missing, why_nothing
from untemplate.engine.learn.lessons import site_labels
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.learn.prose import with_prose
from untemplate.engine.learn.sample import Sample
from untemplate.engine.learn.seeds.alignment import pair
from untemplate.engine.learn.seeds.profiles import FieldProfiles
from untemplate.engine.learn.seeds.search import Scanned, SeedIndex, scan
from untemplate.engine.learn.templates import Learned, TemplateLearner
from untemplate.engine.learn.topic import topic_words
from untemplate.engine.learn.writing import as_pinned
from untemplate.engine.template.cluster import template_id
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.pins import PinOptions, Pins
from untemplate.schemas.records import Page, ParallelMap, Seed, Values
from untemplate.schemas.wrapper import Rule, Suggestion, Template, WrapperSpec

# Only a bound on the work: sites have a handful of record templates.
MOST_TEMPLATES = 40
# Without seeds on the site, only its largest clusters are looked at.
KINDS_TRIED = 3
MOST_SUGGESTIONS = 30
# So many pages of each learned template show what the site's other pages have in common with it.
EXPLAINED_PAGES = 4
# Wording varies far more than markup, so prose is learned from more pages than a template is.
PAGES_FOR_PROSE = 2_000


@dataclass
class Options:
    pins: PinOptions = field(default_factory=PinOptions)
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # what other sites call each field
    examples: Sequence[Values] = ()  # and some of their values, which show what the fields are like
    taxonomy: Sequence[Path] = ()
    by_meaning: bool = True  # whether pages that hold no seed are read by what their fields are like
    is_on_topic: bool = False  # it is known to be, so its fields need not show it
    suggest: bool = False  # also find the columns that no field asks for
    spread: ParallelMap = map
    scorer: Scorer = field(default_factory=Scorer)


def learn_wrapper(
    pages: Iterable[Page], seeds: Sequence[Seed], fields: Fields, options: Options | None = None
) -> WrapperSpec:
    """Learn from as many of the pages as it takes. They should come in random order, reviewed ones first."""
    options = options or Options()
    pins = options.pins
    wanted = _without(fields, pins.ignore)
    seeds = _canonical(seeds, wanted)
    profiles = FieldProfiles(wanted, seeds, options.labels, options.taxonomy, examples=options.examples)
    index = SeedIndex(seeds, {name: own.similarity for name, own in profiles.fields.items()}, profiles.identifying)
    heeded: Iterator[Page] = (
        page for page in pages if not any(re.search(pattern, page.name) for pattern in pins.ignore_pages)
    )
    first = list(islice(heeded, PAGES_FOR_PROSE if profiles.prose else 0))
    scanned, read = scan(chain(first, heeded), seeds, index, options.spread)
    about: dict[str, Any] = {"ignored": pins.ignore_pages, "topic": topic_words(seeds, fields)}
    if not scanned:
        return WrapperSpec(fields=dict(fields), reason="No page could be read. Check the source.", **about)
    with without_collecting():  # studied pages are millions of objects, and none is garbage until the site is learned
        found = SiteLearner(Sample(scanned), fields, profiles, options).wrapper(read)
    templates = _with_idle_pins([template for template in found.templates if template.rules], fields, pins)
    barren = [template for template in found.templates if not template.rules]
    if templates and profiles.prose:
        templates = with_prose(templates, first, fields, profiles)
    ruled = {rule.field for template in templates for rule in template.rules}
    missing = [name for name in leaf_fields(wanted) if name not in ruled] if templates else []
    return found.model_copy(
        update={
            "templates": (*templates, *barren),
            "labels": site_labels(templates),
            "missing": {name: why_missing(name, seeds) for name in missing},
            **about,
        }
    )


class SiteLearner:
    def __init__(self, sample: Sample, fields: Fields, profiles: FieldProfiles, options: Options) -> None:
        self.sample, self.fields, self.profiles, self.options = sample, fields, profiles, options
        self.learned: list[Learned] = []
        self.failures = Failures()
        self._used: set[int] = set()

    def wrapper(self, pages_read: int) -> WrapperSpec:
        """The templates with and without records, or the reason why none has any."""
        waiting, sample = self._learn_all(), self.sample
        spec = WrapperSpec(fields=dict(self.fields), notes=tuple(self._idle_parts()))
        if not self.learned:
            pages = sample.study(sample.fair(sample.scanned))
            cause, advice = why_nothing(self.failures, self.profiles, pages, pages_read)
            reason = f"{cause[0].upper()}{cause[1:]}. {advice}"
            return spec.model_copy(update={"templates": tuple(sample.barren(waiting, cause)), "reason": reason})
        is_full = len(self.learned) >= MOST_TEMPLATES
        unread = f"the site has more than {MOST_TEMPLATES} templates" if is_full else "no seed stands in these pages"
        origins = sum((learned.origins for learned in self.learned), Counter[str]())
        return spec.model_copy(
            update={
                "templates": (*(learned.template for learned in self.learned), *sample.barren(waiting, unread)),
                "learned_from": dict(sorted(origins.items())),
                "suggestions": self._suggestions() if self.options.suggest else (),
            }
        )

    def _learn_all(self) -> list[Scanned]:
        """Returns the pages that no template reads. Pages with pins of their own are learned apart, and first."""
        waiting, pins = list(self.sample.scanned), self.options.pins
        for part in pins.parts:
            own = [
                scanned
                for scanned in waiting
                if (part.pages and re.search(part.pages, scanned.page.name))
                or part.template == template_id(self.sample.leaders[scanned])
            ]
            left = set(self._learn(own, part.over(pins), part.pages))
            if len(left) < len(own):
                self._used.add(id(part))
            waiting = [scanned for scanned in waiting if scanned in left or scanned not in own]
        return self._learn(waiting, pins, None)

    def _learn(self, waiting: list[Scanned], pins: Pins, only: str | None) -> list[Scanned]:
        needs_topic = bool(self.profiles.seeds) and not self.options.is_on_topic
        learner = TemplateLearner(self.fields, self.profiles, self.options.scorer, pins, needs_topic, self.failures)
        before = len(self.learned)
        while waiting and len(self.learned) < MOST_TEMPLATES:
            if len(left := self._adopt(learner, waiting, None, only)) == len(waiting):
                break
            waiting = left
        has_places = any(pin.value is None for own in pins.pin.values() for pin in own)
        if len(self.learned) == before and (self.options.by_meaning or has_places):
            for kind in self.sample.kinds(waiting)[:KINDS_TRIED]:
                if unread := [scanned for scanned in kind if scanned in waiting]:
                    waiting = self._adopt(learner, waiting, unread, only)
        return waiting

    def _adopt(
        self, learner: TemplateLearner, waiting: list[Scanned], kind: list[Scanned] | None, only: str | None
    ) -> list[Scanned]:
        """Learn one more template, from seeds or else from a kind of page. Returns the pages that still wait."""
        if (learned := self._next(learner, waiting, kind)) is None:
            return waiting
        identity = learned.template.id
        for part in self.options.pins.parts:
            if part.template == identity:
                self._used.add(id(part))
                learned = self._next(replace(learner, pins=part.over(learner.pins)), waiting, kind) or learned
        while any(known.template.id == identity for known in self.learned):
            identity = template_id(identity)
        template = learned.template.model_copy(update={"id": identity, "only": only})
        left = self.sample.unexplained(waiting, Extractor(WrapperSpec(fields=dict(self.fields), templates=(template,))))
        if len(left) < len(waiting):
            self.learned.append(
                learned._replace(template=template.model_copy(update={"pages": len(waiting) - len(left)}))
            )
        return left

    def _next(self, learner: TemplateLearner, waiting: Sequence[Scanned], kind: list[Scanned] | None) -> Learned | None:
        explained = [page for known in self.learned for page in known.choice.search.scope.pages[:EXPLAINED_PAGES]]
        if kind is not None:
            return learner.from_likeness(self.sample.study(kind), explained)
        seeds, promising = self.profiles.seeds, self.sample.promising(waiting, self.profiles.seeds)
        pairs = []
        for scanned, page in zip(promising, self.sample.study(promising), strict=True):
            for seed in (seeds[sighting.seed] for sighting in scanned.sightings):
                shown = verdicts.as_shown(seed, page, self.profiles) if seed.page else seed
                if found := pair(page, shown, self.profiles):
                    pairs.append(found)
        if not pairs:
            return None
        self.failures.seeds_sighted.update(id(found.seed) for found in pairs)
        return learner.from_seeds(pairs, self.sample.study([*promising, *self.sample.fair(waiting)]), explained)

    def _idle_parts(self) -> list[str]:
        idle = (part for part in self.options.pins.parts if id(part) not in self._used)
        return [
            f"The pins for {part.pages or part.template} fit no page that gives a record. Check them with `explain`."
            for part in idle
        ]

    def _suggestions(self) -> tuple[Suggestion, ...]:
        found = (column.suggestion() for known in self.learned[:KINDS_TRIED] for column in find_columns(known.choice))
        by_name = {column.name: column for column in found if column.name not in self.fields}
        return tuple(by_name.values())[:MOST_SUGGESTIONS]


def _without(fields: Fields, ignored: Sequence[str]) -> Fields:
    return {
        name: declared.model_copy(
            update={"fields": {inner: f for inner, f in declared.fields.items() if f"{name}.{inner}" not in ignored}}
        )
        for name, declared in fields.items()
        if name not in ignored
    }


def _with_idle_pins(templates: Sequence[Template], fields: Fields, pins: PinOptions) -> list[Template]:
    """A pin that selects nothing on any template still overrules learning, so that the run can report it."""
    used = {rule.field for template in templates for rule in template.rules if rule.basis == "pinned"}
    leaves = leaf_fields(fields)
    idle = [
        Rule(field=name, locator=as_pinned(pin, leaves[name].many), basis="pinned", confidence=1.0)
        for name, given in pins.pin.items()
        for pin in given
        if name in leaves and name not in used
    ]
    names = {rule.field for rule in idle}
    return [t.model_copy(update={"rules": (*(r for r in t.rules if r.field not in names), *idle)}) for t in templates]


def _canonical(seeds: Sequence[Seed], fields: Fields) -> list[Seed]:
    """The seeds in one fixed order, without repeats, so that their given order cannot matter."""
    distinct: dict[Any, Seed] = {}
    for seed in sorted(seeds, key=lambda seed: seed.origin):
        values = {name: tuple(found) for name in fields if (found := seed.values.get(name))}
        children = repr(sorted(seed.children.items())) if seed.children else ""
        identity = seed.page or "", tuple(values.items()), tuple(sorted(seed.rejected.items())), children
        if values or seed.rejected:
            distinct.setdefault(identity, replace(seed, values=values))
    return [distinct[identity] for identity in sorted(distinct)]


def combine(old: WrapperSpec, new: WrapperSpec) -> WrapperSpec:
    """The old wrapper's templates, and those learned from the pages that fitted none of them."""
    known = {template.id for template in old.templates}
    templates = (*old.templates, *(template for template in new.templates if template.id not in known))
    learned = {rule.field for template in templates for rule in template.rules}
    return WrapperSpec(
        fields=old.fields or new.fields,
        templates=templates,
        learned_from=dict(Counter(old.learned_from) + Counter(new.learned_from)),
        labels=new.labels | old.labels,
        topic=old.topic,
        suggestions=old.suggestions or new.suggestions,
        missing={name: why for name, why in (new.missing | old.missing).items() if name not in learned},
        reason=None if learned else old.reason,
        notes=old.notes,
        ignored=old.ignored,
    )
