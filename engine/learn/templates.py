"""Learn one template: its scope, its rules, its children and its landmarks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from untemplate.engine.learn.children import learn_children
from untemplate.engine.learn.choice import LEAST_SCORE, Choice, choose_rules
from untemplate.engine.learn.failures import Failures
from untemplate.engine.learn.features.feature import measure
from untemplate.engine.learn.features.scopes import ScopeContext
from untemplate.engine.learn.features.topic import TOPIC, BestRule, Findings
from untemplate.engine.learn.landmarks import landmarks
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.learn.propose.scopes import Scope
from untemplate.engine.learn.scoping import seeded_scopes, unseeded_scopes
from untemplate.engine.learn.seeds.alignment import Pair
from untemplate.engine.learn.seeds.profiles import FieldProfiles
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.learn.trials import RuleSearch
from untemplate.engine.template.cluster import template_id
from untemplate.engine.template.slots import Slots
from untemplate.engine.wrapper.template_reader import TemplateReader
from untemplate.schemas.fields import Fields
from untemplate.schemas.pins import Pins
from untemplate.schemas.records import MEANING
from untemplate.schemas.wrapper import Rows, Template

# A site is read unless it is more likely than not to be about something else.
LEAST_TOPIC = 0.5


class Learned(NamedTuple):
    template: Template
    choice: Choice
    origins: Counter[str]  # of the seeds that were found


def _is_site_wide(values: Sequence[str], pages: Sequence[StudiedPage]) -> bool:
    """Whether other pages all show these values too, as they do the telephone number in a footer."""
    return all(any(value in piece.text for piece in page.outline.pieces) for page in pages for value in set(values))


@dataclass
class TemplateLearner:
    fields: Fields
    profiles: FieldProfiles
    scorer: Scorer
    pins: Pins
    needs_topic: bool  # whether a site without seeds must show that it is about the same things
    failures: Failures

    def from_seeds(
        self, pairs: Sequence[Pair], pages: Sequence[StudiedPage], explained: Sequence[StudiedPage]
    ) -> Learned | None:
        context = ScopeContext(self.profiles, Slots([page.outline for page in pages]), explained)
        return self._first(seeded_scopes(self.scorer, context, pages, pairs, self.pins.rows), pages, context)

    def from_likeness(self, pages: Sequence[StudiedPage], explained: Sequence[StudiedPage]) -> Learned | None:
        profiles = self.profiles.for_pages_titled("".join(page.outline.title for page in pages))
        context = ScopeContext(profiles, Slots([page.outline for page in pages]), explained)
        if self.pins.rows or any(name in self.pins.pin for name in profiles.identifying):
            return self._first([Scope(self.pins.rows, (), None, pages).widened(pages)], pages, context)
        return self._first(unseeded_scopes(self.scorer, context, pages), pages, context)

    def _first(self, scopes: Iterable[Scope], pages: Sequence[StudiedPage], context: ScopeContext) -> Learned | None:
        for scope in scopes:
            if not scope.pages:
                continue
            slots = context.slots if len(scope.pages) == len(pages) else Slots([page.outline for page in scope.pages])
            search = RuleSearch(scope, context.profiles, slots, self.scorer)
            choice = choose_rules(search, self.pins.pin, needs_name=not scope.examples)
            if not self._has_records(choice, context.explained):
                continue
            if not self._is_on_topic(choice):
                return None  # trying scope after scope would in the end find something like the fields
            if learned := self._template(choice, pages):
                return learned
        return None

    def _has_records(self, choice: Choice, explained: Sequence[StudiedPage]) -> bool:
        """A record needs a field that identifies it."""
        if not choice.has_identity:
            self.failures.nameless_fields.update(choice.by_field)
            return False
        if choice.is_confirmed:
            return True
        scope, profiles = choice.search.scope, choice.search.profiles
        if scope.examples:  # no rule gives these seeds, so unless they were pointed at, they were found by chance
            return any(row.pair and row.pair.seed.page for row in scope.examples)
        if not explained or scope.rows or len(profiles.fields) == 1:
            return True
        # Any page has a name. Beside the pages of records, those with nothing more are menus and notices.
        return sum(not _is_site_wide(outputs[0].texts, explained) for outputs in choice.outputs.values()) > 1

    def _is_on_topic(self, choice: Choice) -> bool:
        if choice.is_confirmed or choice.search.scope.examples:
            return True
        profiles = choice.search.profiles
        guessed = {name: rule for name, rule in choice.best.items() if name in choice.by_field}
        names = [rule for name, rule in guessed.items() if name in profiles.identifying]
        name = max(names, key=lambda rule: rule.score, default=BestRule(0.0, {}))
        if not self.needs_topic and (name.score >= LEAST_SCORE or choice.search.scope.rows):
            return True
        others = [choice.best.get(other, BestRule(0.0, {})) for other in profiles.fields if other not in profiles.core]
        findings = Findings(name, sorted(others, key=lambda rule: -rule.score))
        shows_more = len(guessed) > 1 or not others  # any page has a name
        if shows_more and self.scorer.topic(measure(TOPIC, findings)) >= LEAST_TOPIC:
            return True
        self.failures.off_topic_fields.update(field for field, rule in guessed.items() if rule.score >= LEAST_SCORE)
        return False

    def _template(self, choice: Choice, pages: Sequence[StudiedPage]) -> Learned | None:
        scope, rules = choice.search.scope, choice.rules
        named_by = next(rule.locator for rule in rules if rule.field in self.profiles.identifying)
        identity = [place.model_dump_json(exclude_defaults=True) for place in (named_by, scope.rows) if place]
        children: dict[str, Rows] = {}
        for name in self.profiles.lists:
            if found := learn_children(name, choice, self.pins):
                children[name], own = found
                rules += own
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
            ordered = sorted(records[fullest][0].items(), key=lambda field: field[0] in self.profiles.core)
            elements = [fullest.outline.element_at(values[0].node) for _, values in ordered if values[0].child is None]
            foreign = [page for page in pages if page not in scope.divisions and records[page]]
            template = template.model_copy(update={"landmarks": landmarks(elements, [fullest, *filled], foreign)})
        origins = Counter(row.pair.seed.origin for row in scope.examples if row.pair)
        is_guessed = not origins and any(rule.basis == "meaning" for rule in rules)
        return Learned(template, choice, Counter({MEANING: len(filled)}) if is_guessed else origins)
