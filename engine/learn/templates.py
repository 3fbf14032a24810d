"""Learn one template: its scope, its rules, its children and its landmarks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from untemplate.engine.learn.choice import Chooser
from untemplate.engine.learn.features.likeness import Likeness
from untemplate.engine.learn.features.names import NameReader
from untemplate.engine.learn.features.scope_features import ScopeDescriber
from untemplate.engine.learn.landmarks import landmarks
from untemplate.engine.learn.model.judge import Judge
from untemplate.engine.learn.model.trees import mean
from untemplate.engine.learn.propose.scopes import Scope, aligned_scopes, evident_scopes
from untemplate.engine.learn.seeds.alignment import Pair, align, pair
from untemplate.engine.learn.seeds.knowledge import Knowledge, child_seeds
from untemplate.engine.learn.studied import StudiedPage
from untemplate.engine.template.cluster import template_id
from untemplate.engine.template.slots import Slots
from untemplate.engine.wrapper.records import TemplateReader
from untemplate.schemas.fields import Fields
from untemplate.schemas.pins import Pins
from untemplate.schemas.records import MEANING
from untemplate.schemas.wrapper import Rows, Rule, Template

# A scope whose rows are predicted to be the records less often than this is not tried.
# Known children check their scope, so far less likely ones are worth a try.
LEAST_SCOPE, LEAST_CHECKED_SCOPE = 0.2, 0.005
# With no seed on it, a site is about the entity if its name scores this much, and its other fields on average.
ON_TOPIC = 0.25
SCOPES_TRIED, CHILD_SCOPES_TRIED, CHILDREN_SOUGHT = 2, 6, 6


class Learned(NamedTuple):
    template: Template
    chooser: Chooser
    origins: Counter[str]  # of the seeds that were found


@dataclass
class TemplateLearner:
    fields: Fields
    knowledge: Knowledge
    judge: Judge
    pins: Pins
    needs_topic: bool  # whether a site without seeds must show that it is about the same things

    def from_seeds(
        self, pairs: Sequence[Pair], pages: Sequence[StudiedPage], explained: Sequence[StudiedPage]
    ) -> Learned | None:
        slots = Slots([page.outline for page in pages])
        return self._first(self._aligned(self.knowledge, pairs, pages, slots, explained, self.pins.rows), pages, slots)

    def from_likeness(self, pages: Sequence[StudiedPage], explained: Sequence[StudiedPage]) -> Learned | None:
        slots = Slots([page.outline for page in pages])
        knowledge = self.knowledge.for_pages_titled("".join(page.outline.title for page in pages))
        is_pinned = self.pins.rows or any(name in self.pins.pin for name in knowledge.core)
        scopes = (
            iter([Scope(self.pins.rows, (), None, pages).widened(pages)])
            if is_pinned
            else self.evident(knowledge, pages, slots, explained)
        )
        return replace(self, knowledge=knowledge)._first(scopes, pages, slots)

    def _aligned(
        self,
        knowledge: Knowledge,
        pairs: Sequence[Pair],
        pages: Sequence[StudiedPage],
        slots: Slots,
        explained: Sequence[StudiedPage],
        pinned: Rows | None,
    ) -> Iterator[Scope]:
        alignments = align(pairs, slots, knowledge)
        if pinned and alignments:
            yield Scope(pinned, (), None, pages, pairs=pairs).widened(pages)
        scopes = aligned_scopes(alignments, pairs, pages, slots, of_children=knowledge.parent is not None)
        yield from self._ranked(scopes, ScopeDescriber(knowledge, slots, explained, None), pages)

    def evident(
        self, knowledge: Knowledge, pages: Sequence[StudiedPage], slots: Slots, explained: Sequence[StudiedPage] = ()
    ) -> Iterator[Scope]:
        """The likeliest scopes with no seed to go by."""
        scopes = evident_scopes(pages, slots, of_children=knowledge.parent is not None)
        whole = Scope(None, (), None, pages[:2]).others
        likeness = Likeness(whole, slots, knowledge, NameReader(knowledge)) if knowledge.fields else None
        return self._ranked(scopes, ScopeDescriber(knowledge, slots, explained, likeness), pages)

    def _ranked(
        self, scopes: Sequence[Scope], describer: ScopeDescriber, pages: Sequence[StudiedPage]
    ) -> Iterator[Scope]:
        scores = self.judge.scopes(scopes, describer.describe(scopes), describer.knowledge.parent) if scopes else []
        tried: set[Scope] = set()
        of_children = describer.knowledge.parent is not None
        most = CHILD_SCOPES_TRIED if of_children else SCOPES_TRIED
        for score, scope in sorted(zip(scores, scopes, strict=True), key=lambda scored: -round(scored[0], 6)):
            least = LEAST_CHECKED_SCOPE if of_children and scope.alignment else LEAST_SCOPE
            if score >= least and (scope.same_as or scope) not in tried and len(tried) < most:
                tried.add(scope.same_as or scope)
                yield scope.widened(pages)

    def _first(self, scopes: Iterator[Scope], pages: Sequence[StudiedPage], slots: Slots) -> Learned | None:
        for scope in scopes:
            if not scope.pages:
                continue
            own = slots if len(scope.pages) == len(pages) else Slots([page.outline for page in scope.pages])
            chooser = Chooser(scope, self.knowledge, own, self.judge)
            rules = chooser.rules(self.pins.pin)
            if self._is_sound(chooser, rules) and (learned := self._template(chooser, rules, pages)):
                return learned
        return None

    def _is_sound(self, chooser: Chooser, rules: Sequence[Rule]) -> bool:
        """A record needs its core field. One that no seed or pin confirms needs the site to be on topic too."""
        core = [rule for rule in rules if rule.field in self.knowledge.core]
        if not core or not self.needs_topic or any(rule.basis != "meaning" for rule in rules):
            return bool(core)
        if (examples := chooser.scope.examples) and not any(row.pair and row.pair.seed.page for row in examples):
            return False  # no rule gives these seeds, so they were found by chance and would only mislead
        scores = [chooser.scores.get(name, 0.0) for name in self.knowledge.fields if name not in self.knowledge.core]
        named = chooser.scores[core[0].field]
        return min(named, mean(scores or [named / 2])) >= ON_TOPIC

    def _template(self, chooser: Chooser, rules: list[Rule], pages: Sequence[StudiedPage]) -> Learned | None:
        scope = chooser.scope
        named_by = next(rule.locator for rule in rules if rule.field in self.knowledge.core)
        identity = [place.model_dump_json(exclude_defaults=True) for place in (named_by, scope.rows) if place]
        children: dict[str, Rows] = {}
        for name in self.knowledge.lists:
            if found := self._children(name, chooser):
                children[name], own = found
                rules = [*rules, *own]
        template = Template(
            id=template_id(repr(identity)),
            pages=0,
            rows=scope.rows,
            rules=tuple(rules),
            children=children,
            seeds_matched=len(scope.examples),
        )
        reader = TemplateReader(template, self.fields)
        records = {page: list(reader.rows(page.view)[1].values()) for page in pages}
        if not (filled := [page for page in scope.pages if records[page]]):
            return None
        if scope.rows is None:
            fullest = max(filled, key=lambda page: len(records[page][0]))
            ordered = sorted(records[fullest][0].items(), key=lambda field: field[0] in self.knowledge.core)
            elements = [fullest.outline.element_at(values[0].node) for _, values in ordered if values[0].child is None]
            foreign = [page for page in pages if page not in scope.divisions and records[page]]
            template = template.model_copy(update={"landmarks": landmarks(elements, [fullest, *filled], foreign)})
        origins = Counter(row.pair.seed.origin for row in scope.examples if row.pair)
        is_guessed = not origins and any(rule.basis == "meaning" for rule in rules)
        return Learned(template, chooser, Counter({MEANING: len(filled)}) if is_guessed else origins)

    def _children(self, name: str, parent: Chooser) -> tuple[Rows, list[Rule]] | None:
        """Children are learned as a list's rows are, within the records that were found."""
        knowledge, pages, slots = self.knowledge.children(name), parent.scope.pages, parent.slots
        pairs = [
            found
            for row in parent.scope.examples
            for child in (child_seeds(row.pair.seed, name)[:CHILDREN_SOUGHT] if row.pair else ())
            if (found := pair(row.page, child, knowledge, row.range))
        ]
        pinned = self.pins.children.get(name)
        scopes = [Scope(pinned, (), None, pages, pairs=pairs).widened(pages)] if pinned else None
        given = sum(len(found.seed.values) for found in pairs)
        best, most = None, -1
        for scope in scopes or (
            self._aligned(knowledge, pairs, pages, slots, (), None) if pairs else self.evident(knowledge, pages, slots)
        ):
            rules = Chooser(scope, knowledge, slots, self.judge).rules(self.pins.pin) if scope.pages else []
            # Another list may have the children's names too. Theirs is the one that gives most of their values.
            confirmed = sum(rule.support for rule in rules)
            if scope.rows and any(rule.field in knowledge.core for rule in rules) and confirmed > most:
                best, most = (scope.rows, rules), confirmed
                if confirmed >= given:
                    break
        return best
