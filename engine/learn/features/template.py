"""Features of the template: whether a rule reads one slot, which is filled on most pages and changes among them."""

import math
from collections import Counter
from functools import cached_property
from itertools import pairwise
from os.path import commonprefix

from untemplate.engine.learn.features.feature import FALLS, RISES, UNKNOWN, Feature, mean
from untemplate.engine.learn.features.values import RowValues, RuleValues
from untemplate.engine.learn.seeds.shapes import shape
from untemplate.engine.template.elements import HEADINGS, Piece
from untemplate.engine.template.slots import inline_label

# A text is taken for a number above this `Shape.digits`, which is the root of its share of digits.
MOSTLY_DIGITS = 0.6
# Bounds on the work: a rule's texts, the values of one row, and the siblings of the first, that a feature looks at.
TEXTS_TESTED, VALUES_TESTED, MOST_SIBLINGS = 12, 8, 60
# Counts beyond these say nothing more.
AMPLE_ROWS, MANY_LEFT_OUT = 20, 5
# A rule that gives several times what its slot or its page has is plainly too wide.
LARGEST_SHARE = 2


class SlotUse:
    """Where in their template a rule's first values stand."""

    def __init__(self, values: RuleValues) -> None:
        self.values, self.slots = values, values.field.slots
        self.count = len(values.filled)
        self.fill = self.count / len(values.field.rows)
        self.sizes = [len(items) for _, items in values.filled]
        self.places: Counter[object] = Counter()
        self.labels: Counter[str | None] = Counter()
        self.inline_labels: set[str] = set()
        for row, (first, *_) in values.filled:
            outline = row.page.outline
            element = outline.element_at(first.node)
            self.places[element.steps, element.name, element.parent and element.parent.name] += 1
            self.labels[self.slots.label(outline, outline.before(first.node))] += 1
            self.inline_labels.add(inline_label(element.text) if first.text != element.text else "")

    @cached_property
    def variety(self) -> float:
        distinct = {tuple(item.text for item in items) for _, items in self.values.filled}
        return (len(distinct) - 1) / (self.count - 1) if self.count > 1 else UNKNOWN


def _fill_without_seeds(use: SlotUse) -> float:
    rows = zip(use.values.field.rows, use.values.output.items, strict=True)
    return mean(bool(items) for row, items in rows if not row.pair)


def _unsteady_length(use: SlotUse) -> float:
    lengths = [len(text) for text in use.values.firsts]
    return math.log(max(lengths) / min(lengths))


def _unsteady_kind(use: SlotUse) -> float:
    numbers = mean(shape(text).digits > MOSTLY_DIGITS for text in use.values.firsts)
    return min(numbers, 1 - numbers)


def _shared_start(use: SlotUse) -> float:
    distinct = use.values.distinct
    return len(commonprefix(distinct)) if len(distinct) > 1 and use.values.profile.field.type != "url" else UNKNOWN


def _shared_end(use: SlotUse) -> float:
    distinct = use.values.distinct
    return len(commonprefix([text[::-1] for text in distinct])) if len(distinct) > 1 else UNKNOWN


def _leaves_out_the_same(use: SlotUse) -> float:
    rests = [row.whole.replace(row.text, "") for row in use.values.close if row.whole != row.text]
    return rests[0] == rests[1] if len(rests) > 1 and len(use.values.close[0].items) == 1 else UNKNOWN


def _under_other_labels(use: SlotUse) -> float:
    usual, times = use.labels.most_common(1)[0]
    return 1 - (times + (use.labels[None] if usual else 0)) / use.count


def _starts_with_label(use: SlotUse) -> float:
    return mean(bool(inline_label(text)) for text in use.values.texts[:TEXTS_TESTED])


def _is_after_other_labels(use: SlotUse) -> bool:
    return len(use.inline_labels) > 1 and "" not in use.inline_labels


def _is_constant_number(use: SlotUse) -> bool:
    """The same number or code in every record is the site's own, such as a tracking id."""
    return use.variety == 0 and use.values.shape.digits > 1 / 2


TEMPLATE: list[Feature[SlotUse]] = [
    Feature("field: in rows", lambda use: use.values.field.rows[0].start is not None),
    Feature("field: rows in the sample", lambda use: min(len(use.values.field.rows), AMPLE_ROWS)),
    Feature("template: fill", lambda use: use.fill, RISES, compared=True),
    Feature("template: records lost", lambda use: 1 - use.fill if use.values.profile.is_core else 0, FALLS),
    Feature("template: fill without seeds", _fill_without_seeds, RISES),
    Feature("template: variety", lambda use: use.variety),
    Feature("template: variety against the known", lambda use: use.variety - use.values.profile.variety),
    Feature("template: a number that stays the same", _is_constant_number, FALLS),
    Feature("template: values", lambda use: math.log(mean(use.sizes)), compared=True),
    Feature("template: unsteady count", lambda use: 1 - min(use.sizes) / max(use.sizes)),
    Feature("template: unsteady length", _unsteady_length),
    Feature("template: unsteady kind", _unsteady_kind),
    Feature("template: shared start", _shared_start),
    Feature("template: shared end", _shared_end),
    Feature("template: starts with a label", _starts_with_label),
    Feature("template: same place", lambda use: max(use.places.values()) / use.count, RISES),
    Feature("template: labelled", lambda use: 1 - use.labels[None] / use.count),
    Feature("template: under other labels", _under_other_labels, FALLS),
    Feature("template: after other labels in its text", _is_after_other_labels, FALLS),
    Feature("cut: leaves out the same text", _leaves_out_the_same),
]


def _twins(values: RowValues) -> list[Piece]:
    twins = values.field.slots.twins(values.outline, values.piece) if values.piece else []
    return [piece for piece in twins if values.row.holds(piece)] if values.row.start else twins


def _length(values: RowValues) -> int:
    return sum(len(item.text) for item in values.items)


def _on_other_pages(values: RowValues) -> float:
    return mean(values.field.slots.constancy(item.text) for item in values.items[:VALUES_TESTED])


def _share_of_slot(values: RowValues) -> float:
    return min(LARGEST_SHARE, len(values.items) / max(1, len(_twins(values))))


def _share_of_page(values: RowValues) -> float:
    return min(LARGEST_SHARE, _length(values) / max(1, values.outline.length))


def _share_of_block(values: RowValues) -> float:
    block = values.element.meet(values.outline.element_at(values.items[-1].node))
    return _length(values) / max(1, block.length) if block and values.is_text else UNKNOWN


def _siblings_left_out(values: RowValues) -> int:
    own, taken = values.element, set(values.elements)
    siblings = values.parent.children[:MOST_SIBLINGS]
    left_out = sum(other.tag == own.tag and other.name == own.name and other not in taken for other in siblings)
    return min(MANY_LEFT_OUT, left_out)


def _gaps(values: RowValues) -> list[int]:
    return [following.order - element.last for element, following in pairwise(values.elements)]


def _nested(values: RowValues) -> float:
    is_several = values.read == "text" and len(set(values.elements)) > 1
    return mean(gap < 0 for gap in _gaps(values)) if is_several else 0.0


def _headings_among(values: RowValues) -> float:
    pairs = zip(values.items, values.elements, strict=False)
    return mean(item.text.endswith(":") or e.tag in HEADINGS or e.tag == "strong" for item, e in pairs)


LISTS: list[Feature[RowValues]] = [
    Feature("template: on other pages", _on_other_pages),
    Feature("template: repeated on its page", lambda v: math.log1p(v.field.slots.times(v.outline, v.text))),
    Feature("template: kinds of element", lambda v: len({(element.steps, element.name) for element in v.elements})),
    Feature("template: share of its slot", _share_of_slot),
    Feature("template: slot size", lambda values: math.log1p(len(_twins(values)))),
    Feature("template: share of its block", _share_of_block),
    Feature("template: share of the page", _share_of_page, compared=True),
    Feature("template: siblings left out", _siblings_left_out),
    Feature("template: longest gap", lambda values: math.log1p(max([0, *_gaps(values)]))),
    Feature("template: nested values", _nested, FALLS, least_weight=1),
    Feature("template: headings among values", _headings_among),
    Feature("template: headings crossed", lambda values: len({element.heading for element in values.elements}) - 1),
]
