"""What is added to the trees' log-odds, for cases that the labelled sites show too seldom for a fit to learn.

A leaning is a function of the same named features, with a weight that is set by hand. Cross-validation and the
confidence curves include them. Delete one when a fit on more sites passes its test in tests/learn without it.
"""

import math
from collections.abc import Callable, Sequence

from untemplate.engine.induce.model import UNKNOWN, Features
from untemplate.engine.induce.rule_features import AT_LABEL, AT_SPACE, AT_WORD, BY_HEADER, MONEY, UNCUT
from untemplate.engine.template.markup import Naming

# From this many examples on, agreement above chance can be measured. A rule that is right usually has this much of it.
ENOUGH_EXAMPLES, USUAL_MARGIN = 5, 0.25
# A list that is this much shorter than another, in logarithms, is another list.
OTHER_LIST = -0.3
# Lists with this share of the best score are near enough for a leaning to choose between them.
NEAR_TIE = 0.85
# The share of a page's text that makes it a list's page, and of the fields that makes a row complete.
MOSTLY, NEARLY_ALL = 0.7, 0.95


def _known(features: Features) -> Features:
    return {name: value for name, value in features.items() if value > UNKNOWN and not math.isnan(value)}


def _is_named(get: Callable[[str, float], float]) -> bool:
    """Whether a rule finds its place by a label, a header or a name of its own, or needs none."""
    by_words = get("path: label recurs", 0) == 1 or get("path: by column", 0) == BY_HEADER
    if by_words or get("path: by heading", 0) or get("cut: after a label's words", 0):
        return True
    counts = get("path: other matches", 0) or get("path: counted steps", 0) or get("path: which match", 1) not in (0, 1)
    needs_a_name = get("template: labelled", 0) or get("cut: by type", 0) or get("cut: start", 0) == AT_LABEL
    return not counts and (get("path: own step", 0) < Naming.TAG or not needs_a_name)


def _is_labelled_slot(get: Callable[[str, float], float]) -> bool:
    is_labelled = get("template: labelled", 0) == 1 and not get("template: under other labels", 0)
    is_plain = get("template: kinds of element", 1) == 1 and not get("cut: separators", 0) and not get("cut: end", 0)
    is_anchored = get("path: by label", 0) or get("path: own step", Naming.TAG) == Naming.MEANING
    return bool(is_labelled and is_plain and is_anchored) and get("template: variety", 1) > 0


def rule_leaning(features: Features) -> float:
    get = _known(features).get
    is_loose = get("seeds: examples", 0) >= ENOUGH_EXAMPLES and get("seeds: same", 1) < 1 / 2
    is_text = get("field: type") == 0
    is_exact = get("seeds: same") == 1
    return (
        # Another site's "Elm Road" confirms "Elm Rd.", and a menu's "Help" confirms nothing.
        3.0 * is_loose * is_text * (get("seeds: above chance", USUAL_MARGIN) - USUAL_MARGIN)
        # Seeds from another site may have one half of a bilingual name. They do not say where this site's ends.
        - 3.5 * is_text * (AT_SPACE in (get("cut: start"), get("cut: end"))) * (get("seeds: copied", 1) < 1)
        # A mark that ends the known values may stand within others, as " - " does in a page's title.
        - 0.8 * is_text * (get("seeds: examples", 0) > 0) * (get("cut: end", UNCUT) != UNCUT)
        # The word after an amount is its currency.
        - 1.5 * (get("field: type") == MONEY and get("cut: end") == AT_WORD)
        # An amount without the currency that the others have is some other number.
        - 1.5 * (get("field: type") == MONEY and 0 < get("likeness: has a currency", 0) < 1)
        # Of rules that all give the seeds, one that counts goes wrong where a field is absent.
        - 1.5 * (is_exact and not _is_named(get))
        - 1.0 * (is_exact and bool(get("path: after a sibling") or get("path: counted steps")))
        # Where a labelled row is absent, a rule that counts takes the next row's value.
        - 1.2 * (get("template: under other labels", 0) > 0 and get("template: labelled") == 1)
        - 2.0 * get("template: after other labels in its text", 0)
        # A field that no seed has a value for, such as a suggested one, is what the page labels with its very name.
        + 3.0 * (get("field: known records") == 0 and get("name: label", 0) * get("name: label purely", 0) > NEARLY_ALL)
        # Whatever a page labels is worth a column, though labelled sites name only a few fields. A list is taken whole.
        + (2.5 + 0.8 * (get("template: values", 0) > 0)) * (not get("field: is asked for") and _is_labelled_slot(get))
        # A discovered column's values do not all start with the template's word, such as "by".
        - 0.7 * (not get("field: is asked for") and get("template: shared start", 0) > 2)
        # The values of one list have one markup.
        - 1.0 * is_loose * (get("template: kinds of element", 1) > 1)
    )


def rows_leaning(features: Features, most_alike: float) -> float:
    """Among ways to select the rows around known records. `most_alike` counts the rows that are just like those."""
    get = _known(features).get
    alone = get("rows: name alone", 0)
    # A row that has only its name is a record too, if others also lack fields, or if it is no link.
    are_optional = get("rows: other fields", 1) < NEARLY_ALL * (get("rows: one name", 1) - alone)
    are_optional |= alone > 0 and get("rows: linked") == 0
    return (
        # A thread's opening post is like its replies within, whatever its own markup.
        6.0 * min(0, max(OTHER_LIST, get("rows: alike count", 0) - most_alike))
        # A row that has the other fields is a record, though its name may be no link.
        + 1.0 * (get("rows: a page", 0) + math.log(max(0.01, get("rows: other fields", 1))))
        # A header has a record's cells with other things in them. A menu's entry or a pager has only a name.
        - 8.0 * max(0, get("rows: unlike", 0) - alone) * (not are_optional) * (get("rows: one name") == 1)
        + (0.6 * (alone > 0) if are_optional else -6.0 * alone)
        - 15.0 * get("rows: aside", 0)
    )


def page_leaning(features: Features) -> float:
    """A page is not one record if it is nearly all a list, and taking it as a list explains more seeds."""
    get = _known(features).get
    is_listed = get("largest list: text share", 0) * (1 - get("largest list: aside", 0)) > MOSTLY
    is_list = get("page: is one record", 0) * is_listed * (get("seeds: evidence, against the best", 0) < 0)
    # One seed on each page is no sign that its values repeat after every so many siblings.
    is_guessed_period = get("path: counted steps", 0) * get("path: with siblings", 0) * (get("seeds: a page") == 1)
    return -2.0 * is_list - 1.0 * bool(is_guessed_period)


def leaned(score: float, leaning: float) -> float:
    odds = score * math.exp(leaning)
    return odds / (odds + 1 - score)


def leaned_rules(scores: Sequence[float], described: Sequence[Features]) -> list[float]:
    return [leaned(score, rule_leaning(features)) for score, features in zip(scores, described, strict=True)]


def leaned_scopes(scores: Sequence[float], described: Sequence[Features]) -> list[float]:
    """Seeded lists trade scores among themselves, so that their leanings do not decide whether a page is a list."""
    scores = [leaned(score, page_leaning(features)) for score, features in zip(scores, described, strict=True)]
    least = NEAR_TIE * max(scores)
    lists = [at for at, one in enumerate(described) if "rows: one name" in _known(one) and scores[at] >= least]
    alike = (described[at]["rows: alike count"] for at in lists if described[at]["rows: least alike"] == 1)
    most_alike = max(alike, default=0.0)
    preferred = sorted(lists, key=lambda at: -leaned(scores[at], rows_leaning(described[at], most_alike)))
    traded = dict(zip(preferred, sorted((scores[at] for at in lists), reverse=True), strict=True))
    return [traded.get(at, score) for at, score in enumerate(scores)]
