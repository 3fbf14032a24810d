"""From pages and their known values to the cases that a rule is fitted and tried on."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from untemplate.engine.prose.features import DescribedPage
from untemplate.engine.prose.fitting import STARTING_WEIGHTS, Case, EncodedPage
from untemplate.engine.prose.reading import Contest, Mask
from untemplate.engine.prose.spans import OUTLINED_TYPES, value_key
from untemplate.schemas.fields import Field

# When a known value is not on its page, the page may lack the fact, or may spell it in another way.
UNSTATED_WEIGHT = 0.5


class ProseExample(NamedTuple):
    """A page, and what is known of the field there. With no values and no rejections it is an unlabelled page."""

    passages: Sequence[str]
    values: Sequence[str] = ()
    rejected: Sequence[str] = ()
    name: str = ""  # of the record


class PageCases(NamedTuple):
    whole: list[Case]
    without_fact: list[Case]  # seeds seldom show a page that lacks the fact, so such pages are made by hiding it

    @property
    def states_fact(self) -> bool:
        return bool(self.without_fact)


def encoded(pages: Sequence[DescribedPage]) -> tuple[list[str], list[EncodedPage]]:
    """The features' names, and the pages as matrices. A feature of one page alone says nothing of another."""
    counts = Counter(feature for page in pages for feature in set().union(*page.parts))
    names = sorted({feature for feature, count in counts.items() if count > 1} | STARTING_WEIGHTS.keys())
    columns = {name: at for at, name in enumerate(names)}
    result = []
    for page in pages:
        rows = [[columns[feature] for feature in part if feature in columns] for part in page.parts]
        cells = np.array([column for row in rows for column in row], dtype=np.int32)
        ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        matrix = sparse.csr_array((np.ones(len(cells)), cells, ends), shape=(len(rows), len(names)))
        result.append(EncodedPage(Contest(page.candidates), matrix))
    return names, result


def cases_of_example(page: EncodedPage, example: ProseExample, field: Field) -> PageCases | None:
    """None when the example says nothing of its page."""
    contest = page.contest
    rejected = _spans_with(contest, {value_key(value, field.type) for value in example.rejected})
    known = sorted({value_key(value, field.type) for value in example.values} - {""})
    stated = [spans for key in known if (spans := _stating(contest, key, field) & ~rejected).any()]
    everything = np.ones_like(rejected)
    if stated:
        return cases_of_values(page, stated, field.many)
    if rejected.any():
        return PageCases([Case(page, rejected, ~everything)], [])
    if not known or (field.type in OUTLINED_TYPES and any(_is_most_of(key, known) for key in contest.keys)):
        return None
    return PageCases([Case(page, everything, ~everything, UNSTATED_WEIGHT)], [])


def cases_of_values(page: EncodedPage, values: Sequence[Mask], many: bool, weight: float = 1.0) -> PageCases:
    """`values` has the spans of each value. Unless the field is `many`, they are spellings of one."""
    contest, right = page.contest, np.any(values, axis=0)
    same_sentence = np.isin(contest.sentences, contest.sentences[right])
    if many:
        close = contest.overlapping(right)
        whole = [Case(page, ~close | contest.overlapping(spans), spans, weight) for spans in values]
    else:
        close = np.isin(contest.clauses, contest.clauses[right])
        whole = [Case(page, np.ones_like(right), right, weight)]
    nothing = np.zeros_like(right)
    return PageCases(whole, [Case(page, ~hidden, nothing, weight / 2) for hidden in (same_sentence, close)])


def _spans_with(contest: Contest, keys: Collection[str]) -> Mask:
    return np.isin(contest.values, [at for at, key in enumerate(contest.keys) if key in keys])


def _stating(contest: Contest, known: str, field: Field) -> Mask:
    if known in contest.keys or field.type != "date":
        return _spans_with(contest, {known})
    # The year 1981 agrees with 1981-10-10, whichever of them the seed has.
    return _spans_with(contest, {key for key in contest.keys if key.startswith(known) or known.startswith(key)})


def _is_most_of(key: str, known: Sequence[str]) -> bool:
    """A page with "New York" may well state "New York City", so it must not teach silence."""
    return any(key in value and 2 * len(key) >= len(value) for value in known)
