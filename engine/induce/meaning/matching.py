"""Weigh all the evidence that a column is a field, and pair columns with fields one to one."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from untemplate.engine.induce.meaning.profiles import Profile
from untemplate.engine.values.taxonomy import Taxonomy
from untemplate.schemas.fields import Field
from untemplate.schemas.wrapper import WrapperSpec

Evidence = Literal["values", "labels", "corpus"]
ALL_EVIDENCE: tuple[Evidence, ...] = get_args(Evidence)

# A column is a field from this score on: a good label with plausible values, or values that could be nothing else.
MATCHES = 0.5
LABEL_WEIGHT, WORDING_WEIGHT, SHAPE_WEIGHT = 0.45, 0.4, 0.15
TYPE_ALONE = 0.6
# A page's heading is its record's name, whatever the field is called.
HEADING_AS_LABEL = 0.7
# Among about equal columns, the more prominent one is the page's own value: the price, not the list price.
PROMINENCE = 0.05


@dataclass
class Described:
    """A column or a field, as far as it can be known without shared records."""

    names: Sequence[str]
    field: Field
    profile: Profile
    is_name: bool  # the core field, or the page's heading
    prominence: float = 0.0


class Match(NamedTuple):
    column: int
    score: float
    label: float
    wording: float


class Corpus:
    """The labels that other sites were seen to use.

    Terms that label one field on different sites form its concept. A term that also labels other columns of the same
    schemas, as "price" does in "list price", belongs to the concept only in part.
    """

    def __init__(self, wrappers: Sequence[WrapperSpec], taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._labels = [(name, label) for spec in wrappers for name, label in spec.labels.items()]
        others = [("", s.label) for spec in wrappers for s in spec.suggestions if s.label]
        self._within = Counter((name, t) for name, label in self._labels for t in set(taxonomy.terms(label)))
        self._anywhere = Counter(t for _, label in (*self._labels, *others) for t in set(taxonomy.terms(label)))

    def similarity(self, label: str, name: str) -> float:
        terms = list(self._taxonomy.terms(label))
        concept = sum(self._within[name, term] / self._anywhere[term] for term in terms if self._anywhere[term])
        alike = (self._taxonomy.similarity(label, known) for field, known in self._labels if field == name)
        return max([concept / max(1, len(terms)), *alike])


class Matcher:
    def __init__(
        self, taxonomy: Taxonomy, wrappers: Sequence[WrapperSpec] = (), evidence: Collection[Evidence] = ALL_EVIDENCE
    ) -> None:
        self.taxonomy = taxonomy
        self.corpus = Corpus(wrappers, taxonomy)
        self.evidence = evidence

    def weigh(self, name: str, wanted: Described, column: Described, number: int) -> Match:
        labels = [HEADING_AS_LABEL * (wanted.is_name and column.is_name)]
        if "labels" in self.evidence:
            labels += [self.taxonomy.similarity(ours, theirs) for ours in wanted.names for theirs in column.names]
        if "corpus" in self.evidence:
            labels += [self.corpus.similarity(theirs, name) for theirs in column.names]
        label = max(labels)
        if "values" not in self.evidence or not wanted.profile.values:
            return Match(number, label * column.profile.share_of_type(wanted.field.type), label, 0.0)
        wording = column.profile.wording(wanted.profile)
        shape = column.profile.shape(wanted.profile, wanted.field.type)
        if wanted.field.type not in ("text", "id"):
            # A page has many numbers, dates and links, but seldom a second phone.
            wording = shape * (1.0 if wanted.field.type == column.field.type == "phone" else TYPE_ALONE)
        score = LABEL_WEIGHT * label + WORDING_WEIGHT * wording + SHAPE_WEIGHT * shape
        plausible = column.profile.share_of_type(wanted.field.type) * min(1.0, max(2 * shape, label**2))
        return Match(number, score * plausible + PROMINENCE * column.prominence, label, wording)

    def match(
        self, fields: Mapping[str, Described], columns: Sequence[Described], agreed: Mapping[tuple[str, int], float]
    ) -> dict[str, Match]:
        """`agreed` is, for a field and a column, the share of shared entities on which their values agree."""
        found = [
            (name, self.weigh(name, wanted, column, number))
            for name, wanted in fields.items()
            for number, column in enumerate(columns)
        ]
        scored = [(name, m._replace(score=m.score + agreed.get((name, m.column), 0.0))) for name, m in found]
        matches: dict[str, Match] = {}
        for name, match in sorted(scored, key=lambda pair: -pair[1].score):
            if (
                match.score >= MATCHES
                and name not in matches
                and all(m.column != match.column for m in matches.values())
            ):
                matches[name] = match
        return matches
