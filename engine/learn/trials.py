"""Try a field on a scope's rows: find where to start, propose rules there, and score them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from untemplate.engine.learn import verdicts
from untemplate.engine.learn.features.feature import Features, measure
from untemplate.engine.learn.features.name_reader import NameReader
from untemplate.engine.learn.features.rules import describe_rules
from untemplate.engine.learn.features.seeds import SeedEvidence
from untemplate.engine.learn.features.survey import SITE, SITE_AS_KNOWN, SlotSurvey
from untemplate.engine.learn.features.values import FieldSample
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.learn.propose.candidates import Candidate, Proposer, SharedWork
from untemplate.engine.learn.propose.composed.composer import with_composed
from untemplate.engine.learn.propose.origins import ValueOrigin, likely_origins, matched_origins
from untemplate.engine.learn.propose.scopes import SampledRow, Scope
from untemplate.engine.learn.propose.slots import FilledSlot
from untemplate.engine.learn.seeds.profiles import FieldProfile, FieldProfiles
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.template.slots import Slots

# Bounds on the work: the pages or the rows whose slots are surveyed, and the slots at which rules are proposed.
PAGES_SURVEYED, ROWS_SURVEYED, SHORTLIST = 3, 10, 9
# A page repeats its title in a dozen places, which would otherwise fill the shortlist.
SAME_TEXT = 3


@dataclass
class Trial:
    """One field's candidates on some rows, best first."""

    rows: Sequence[SampledRow]
    candidates: list[Candidate]
    features: dict[Candidate, Features]
    seeds: SeedEvidence


class RuleSearch:
    def __init__(self, scope: Scope, profiles: FieldProfiles, slots: Slots, scorer: Scorer) -> None:
        self.scope, self.profiles, self.slots, self.scorer = scope, profiles, slots, scorer
        self.rows = [*scope.examples, *scope.others]
        self._names = NameReader(profiles.names, len(profiles.fields))
        self._shared = SharedWork()

    @cached_property
    def _survey(self) -> SlotSurvey:
        most = PAGES_SURVEYED if self.scope.rows is None else ROWS_SURVEYED
        return SlotSurvey(self.rows[:: len(self.rows) // most or 1][:most], self.slots, self.profiles, self._names)

    @cached_property
    def _site(self) -> Features:
        """How much the site is like what is asked for, where no seed is on it."""
        if self.scope.examples or not self._survey.slots:
            return {}
        return measure([*SITE, *SITE_AS_KNOWN] if self.profiles.has_values else SITE, self._survey)

    @cached_property
    def _origins(self) -> dict[str, list[ValueOrigin]]:
        return {name: self._origins_in(self.rows, profile) for name, profile in self.profiles.fields.items()}

    def _origins_in(self, rows: Sequence[SampledRow], profile: FieldProfile) -> list[ValueOrigin]:
        """Slots that are merely like the field are tried too, unless the seeds' very values are on the pages."""
        examples = [row for row in rows if row.pair and profile.name in row.pair.seed.values]
        hits = (row.pair.hits.get(profile.name, []) for row in examples if row.pair)
        exact = sum(bool(own) and own[0].score >= EXACT for own in hits)
        matched = matched_origins(examples, profile, self.slots)
        return matched if 2 * exact > len(examples) else [*matched, *likely_origins(self._shortlist(profile), profile)]

    def _shortlist(self, profile: FieldProfile) -> list[FilledSlot]:
        survey = self._survey
        scores = self.scorer.slots(self.scope, survey, profile) if survey.slots else np.zeros(0)
        seen: Counter[str] = Counter()
        shortlist: list[FilledSlot] = []
        for at in np.argsort(-scores.round(9), kind="stable"):
            if len(shortlist) == SHORTLIST or not scores[at]:
                break
            seen[survey.values[at]] += 1
            if seen[survey.values[at]] <= SAME_TEXT:
                shortlist.append(survey.slots[at])
        return shortlist

    def trial(self, profile: FieldProfile, rows: Sequence[SampledRow] | None = None) -> Trial:
        if rows is None:
            return self.trial_from(self._origins[profile.name], profile, self.rows)
        return self.trial_from(self._origins_in(rows, profile), profile, rows)

    def trial_from(self, origins: Sequence[ValueOrigin], profile: FieldProfile, rows: Sequence[SampledRow]) -> Trial:
        shared = self._shared if rows is self.rows else None
        outputs = Proposer(rows, profile, self.slots, shared=shared).outputs(origins)
        outputs = with_composed(rows, profile, self.slots, outputs)
        outputs = [output for output in outputs if not verdicts.is_rejected(output, rows, profile.name)]
        # A column that no field asks for is scored by itself.
        others, site = (self._origins, self._site) if profile.name else ({}, {})
        field, seeds = (
            FieldSample(rows, profile, self.profiles, self._names, self.slots, others),
            SeedEvidence(rows, profile),
        )
        described = describe_rules(field, seeds, outputs, site)
        for candidate, score in zip(described, self.scorer.rules(self.scope, profile, described), strict=True):
            candidate.score = score
        return Trial(rows, sorted(described, key=lambda candidate: -round(candidate.score, 6)), described, seeds)
