"""Features of how a rule is worded: whether it would still find its place on a page that differs."""

import math
from collections.abc import Iterator, Sequence

from untemplate.engine.learn.model.trees import Features, mean
from untemplate.engine.learn.propose.candidates import Candidate
from untemplate.engine.learn.propose.cuts import LIST_SEPARATORS
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.knowledge import KnownField
from untemplate.engine.page.text import has_word
from untemplate.engine.template.markup import Naming
from untemplate.engine.template.selectors import frailty
from untemplate.engine.template.slots import Slots, inline_label
from untemplate.schemas.wrapper import Locator, Mark

BY_NUMBER, BY_HEADER = 1, 2
UNCUT, AT_LABEL, AT_WORD, AT_SIGN, AT_SPACE = range(5)


def wording(
    candidate: Candidate, rows: Sequence[SampledRow], known: KnownField, slots: Slots, output: Features
) -> Features:
    """`output` describes the values that the rule gives."""
    found = dict(_path(candidate, rows, slots)) | dict(_cut(candidate.locator, known))
    if not known.name:
        found["path: leaves values behind"] = _left_behind(candidate, rows)
    by_words = (
        found.get("path: label recurs") == 1
        or found["path: by column"] == BY_HEADER
        or found["path: by heading"]
        or found["cut: after a label's words"]
    )
    counts_matches = not by_words and (found.get("path: other matches") or candidate.locator.nth not in (0, 1))
    is_anchored = by_words or found["path: own step"] == Naming.MEANING
    is_plain = output["template: kinds of element"] == 1 and not found["cut: end"]
    is_whole = not found.get("path: leaves values behind")
    is_labelled = output["template: labelled"] == 1 and not output["template: under other labels"]
    return found | {
        "path: counts its way": bool(counts_matches or found["path: counted steps"] or found["path: after a sibling"]),
        "path: passes a label by": output["template: labelled"]
        * (not by_words and found["path: own step"] >= Naming.TAG),
        "path: all that a label stands for": bool(is_labelled and is_plain and is_anchored) and is_whole,
    }


def _path(candidate: Candidate, rows: Sequence[SampledRow], slots: Slots) -> Iterator[tuple[str, float]]:
    locator, selector = candidate.locator, candidate.selector
    kinds = [step.naming for step in selector]
    yield "path: frailty", frailty(selector)
    yield "path: steps", len(selector)
    yield "path: own step", kinds[-1]
    yield "path: best step", min(kinds)
    yield "path: counted steps", kinds.count(Naming.INDEX)
    yield "path: generated names", kinds.count(Naming.GENERATED)
    yield "path: skips levels", sum(step.joint == " " for step in selector)
    yield "path: after a sibling", any(step.joint == " + " for step in selector)
    yield "path: by label", locator.label is not None
    yield "path: by heading", locator.under is not None
    yield "path: by column", 0 if locator.column is None else BY_NUMBER if locator.column[0] == "#" else BY_HEADER
    yield "path: outside the row", locator.shared + 2 * locator.above
    yield "path: which match", locator.nth
    filled = [(row, items) for row, items in zip(rows, candidate.output.items, strict=True) if items][:8]
    if locator.label is not None:
        firsts = ((row.page.outline, items[0].node) for row, items in filled[:3])
        yield "path: label recurs", mean(slots.label(page, page.before(node)) is not None for page, node in firsts)
    elif locator.nth:
        counts = [_texts_selected(row, locator) for row, _ in filled]
        yield "path: other matches", math.log(mean(counts))
        yield "path: unsteady matches", max(counts) != min(counts)


def _texts_selected(row: SampledRow, locator: Locator) -> int:
    nodes = row.division.nodes(locator, row.number)
    is_several = locator.read in ("line", "own") and len(nodes) == 1
    return max(1, len(row.page.view.items(nodes[0], locator.read, locator.visible))) if is_several else len(nodes)


def _left_behind(candidate: Candidate, rows: Sequence[SampledRow]) -> float:
    """The share of rows in which a column of single values takes one of several."""
    every = candidate.locator.model_copy(update={"nth": 0})
    return mean(len(row.read(every)) > 1 for row in rows) if candidate.locator.nth else 0.0


def _cut(locator: Locator, known: KnownField) -> Iterator[tuple[str, float]]:
    for side, mark in (("start", locator.after), ("end", locator.before)):
        yield f"cut: {side}", _kind_of_cut(mark)
        yield f"cut: {side} count", mark.nth if mark else 0
    yield "cut: after a label's words", locator.after is not None and bool(inline_label(f"{locator.after.text} 0"))
    yield "cut: ends at a separator", locator.before is not None and locator.before.text.strip() in LIST_SEPARATORS
    yield "cut: by type", locator.find is not None
    yield "cut: separators", len(locator.split)
    marks = [*locator.split, *([locator.before.text] if locator.before else ())]
    yield "cut: within known values", any(mark in value for mark in marks for value in known.values[:200])


def _kind_of_cut(mark: Mark | None) -> int:
    if mark is None:
        return UNCUT
    if mark.text.rstrip()[-1:] in (":", "："):
        return AT_LABEL
    return AT_WORD if has_word(mark.text) else AT_SPACE if mark.text.isspace() else AT_SIGN
