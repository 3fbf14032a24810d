"""Features of how a rule is worded: whether its path and its cut would still hold on a page that differs."""

import math
from collections.abc import Sequence
from functools import cached_property

from untemplate.engine.learn.features.feature import FALLS, RISES, UNKNOWN, Feature, mean
from untemplate.engine.learn.features.template import SlotUse
from untemplate.engine.learn.propose.candidates import Candidate
from untemplate.engine.learn.propose.cuts import Cut
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.forms import halves, letters
from untemplate.engine.page.text import has_word
from untemplate.engine.template.markup import StepNaming
from untemplate.engine.template.selectors import Selector, frailty
from untemplate.engine.template.slots import inline_label
from untemplate.engine.values.amounts.measures import find_measure
from untemplate.schemas.wrapper import Locator, Mark

# Bounds on the work: the rows whose matches are counted, those whose units are read, and the known values searched.
ROWS_COUNTED, ROWS_MEASURED, KNOWN_SEARCHED = 8, 12, 200
NO_COLUMN, BY_NUMBER, BY_HEADER = range(3)
UNCUT, AT_LABEL, AT_WORD, AT_SIGN, AT_SPACE = range(5)


def _steps_named(selector: Selector, naming: StepNaming) -> int:
    return sum(step.naming == naming for step in selector)


SELECTOR: list[Feature[Selector]] = [
    Feature("path: frailty", frailty),
    Feature("path: steps", len),
    Feature("path: own step", lambda selector: selector[-1].naming),
    Feature("path: best step", lambda selector: min(step.naming for step in selector)),
    Feature("path: counted steps", lambda selector: _steps_named(selector, StepNaming.INDEX)),
    Feature("path: generated names", lambda selector: _steps_named(selector, StepNaming.GENERATED), FALLS),
]


class Wording:
    """One way to word a rule. `use` is of the values that it gives."""

    def __init__(self, candidate: Candidate, use: SlotUse, are_seeds_copied: bool) -> None:
        self.locator, self.selector, self.use = candidate.locator, candidate.selector, use
        self.values, self.profile, self.are_seeds_copied = use.values, use.values.profile, are_seeds_copied
        locator = self.locator
        self.column = NO_COLUMN if locator.column is None else BY_NUMBER if locator.column[0] == "#" else BY_HEADER
        self.is_after_label = locator.after is not None and bool(inline_label(f"{locator.after.text} 0"))
        self.label_recurs = UNKNOWN if locator.label is None else 1 - use.labels[None] / use.count
        self.goes_by_words = (
            self.label_recurs == 1 or self.column == BY_HEADER or locator.under is not None or self.is_after_label
        )
        self.matches: Sequence[int] = []  # how many texts it picks one from, in each row
        if locator.label is None and locator.nth:
            self.matches = [_texts_selected(row, locator) for row, _ in self.values.filled[:ROWS_COUNTED]]

    @cached_property
    def left_behind(self) -> float:
        """The share of rows in which a column that no field asks for takes one of several values."""
        if self.profile.name or not self.locator.nth:
            return 0.0
        every = self.locator.model_copy(update={"nth": 0})
        return mean(len(row.read(every)) > 1 for row in self.values.field.rows)


def _texts_selected(row: SampledRow, locator: Locator) -> int:
    nodes = row.page_rows.nodes(locator, row.number)
    is_several = locator.read in ("line", "own") and len(nodes) == 1
    return max(1, len(row.page.view.items(nodes[0], locator.read, locator.visible))) if is_several else len(nodes)


def _counts_its_way(wording: Wording) -> bool:
    picks_by_count = max(wording.matches, default=1) > 1 or wording.locator.nth not in (0, 1)
    has_counted_step = any(step.naming == StepNaming.INDEX or step.joint == " + " for step in wording.selector)
    return has_counted_step or (picks_by_count and not wording.goes_by_words)


def _passes_a_label_by(wording: Wording) -> float:
    is_vague = not wording.goes_by_words and wording.selector[-1].naming >= StepNaming.TAG
    return 1 - wording.use.labels[None] / wording.use.count if is_vague else 0.0


def _is_all_of_a_label(wording: Wording) -> bool:
    """Whether the rule goes by a label that it has in every row, and reads all that stands there."""
    is_labelled = len(wording.use.labels) == 1 and None not in wording.use.labels
    is_anchored = wording.goes_by_words or wording.selector[-1].naming == StepNaming.MEANING
    if not is_labelled or not is_anchored or wording.locator.before or wording.left_behind:
        return False
    return all(len({(element.steps, element.name) for element in row.elements}) == 1 for row in wording.values.close)


def _kind_of_cut(mark: Mark | None) -> int:
    if mark is None:
        return UNCUT
    if mark.text.rstrip()[-1:] in (":", "："):
        return AT_LABEL
    if has_word(mark.text):
        return AT_WORD
    return AT_SPACE if mark.text.isspace() else AT_SIGN


def _cuts_within_known(wording: Wording) -> bool:
    locator = wording.locator
    marks = [*locator.split, locator.before.text] if locator.before else locator.split
    return any(mark in value for mark in marks for value in wording.profile.values[:KNOWN_SEARCHED])


def _is_at_neighbour(wording: Wording) -> bool:
    """In "Center | Oslo" the word before the bar is another value, though the sample may show only one."""
    after = wording.locator.after
    return after is not None and bool(has_word(after.text)) and after.text.rstrip().endswith(("|", "·", "•", ",", "/"))


def _drops_unit(wording: Wording) -> bool:
    """750 g beside 1.5 kg must not become 750 and 1.5."""
    if wording.profile.field.type not in ("number", "integer") or not wording.locator.before:
        return False
    whole = wording.locator.model_copy(update={"before": None})
    rows, firsts = wording.values.filled[:ROWS_MEASURED], wording.values.firsts[:ROWS_MEASURED]
    measures = (find_measure(item.text) for row, _ in rows for item in row.read(whole)[:1])
    is_bare = not any(measure and measure.unit for measure in map(find_measure, firsts))
    return is_bare and len({measure.unit for measure in measures if measure and measure.unit}) > 1


def _halves_a_name(wording: Wording) -> float:
    """Seeds from another site do not say where this one's bilingual names end."""
    if wording.are_seeds_copied:
        return UNKNOWN
    # The name may itself be a part of the text, as in a page's title.
    ways = Cut(), Cut(after=wording.locator.after), Cut(before=wording.locator.before)
    return mean(
        any(letters(row.text) in halves(name) for way in ways for name in way.parts(row.whole))
        for row in wording.values.close
    )


WORDING: list[Feature[Wording]] = [
    Feature("path: skips levels", lambda wording: sum(step.joint == " " for step in wording.selector)),
    Feature("path: by label", lambda wording: wording.locator.label is not None),
    Feature("path: label recurs", lambda wording: wording.label_recurs),
    Feature("path: by heading", lambda wording: wording.locator.under is not None),
    Feature("path: by column", lambda wording: wording.column),
    Feature("composition: parts", lambda wording: len(wording.locator.parts)),
    Feature("path: outside the row", lambda wording: wording.locator.shared + 2 * wording.locator.above),
    Feature("path: which match", lambda wording: wording.locator.nth),
    Feature("path: other matches", lambda wording: math.log(mean(wording.matches))),
    Feature("path: unsteady matches", lambda wording: len(set(wording.matches)) > 1),
    Feature("path: counts its way", _counts_its_way, FALLS),
    Feature("path: passes a label by", _passes_a_label_by, FALLS),
    Feature("path: all that a label stands for", _is_all_of_a_label, RISES),
    Feature("path: leaves values behind", lambda wording: wording.left_behind, FALLS),
    Feature("cut: start", lambda wording: _kind_of_cut(wording.locator.after)),
    Feature("cut: end", lambda wording: _kind_of_cut(wording.locator.before)),
    Feature("cut: start count", lambda wording: wording.locator.after.nth if wording.locator.after else 0),
    Feature("cut: end count", lambda wording: wording.locator.before.nth if wording.locator.before else 0),
    Feature("cut: after a label's words", lambda wording: wording.is_after_label),
    Feature("cut: by look", lambda wording: bool(wording.locator.find or wording.locator.regex)),
    Feature("cut: separators", lambda wording: len(wording.locator.split)),
    Feature("cut: within known values", _cuts_within_known, FALLS, least_weight=1),
    Feature("cut: half of a bilingual name", _halves_a_name, FALLS, least_weight=4),
    Feature("cut: at a neighbouring value", _is_at_neighbour, FALLS, least_weight=2),
    Feature("cut: drops a unit that varies", _drops_unit, FALLS, least_weight=3),
]
