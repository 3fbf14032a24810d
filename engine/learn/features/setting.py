"""Features of the setting: where a value stands on its page."""

import math
from collections.abc import Callable
from functools import cached_property

from untemplate.engine.learn.features.feature import FALLS, UNKNOWN, Feature, mean
from untemplate.engine.learn.features.values import RowValues
from untemplate.engine.learn.seeds.forms import LONGEST_TYPED, letters, number_of
from untemplate.engine.page.embedded import LINKED_DATA
from untemplate.engine.page.text import INLINE
from untemplate.engine.template.elements import HEADINGS, Element, within
from untemplate.engine.template.roles import Role, heading_roles, roles
from untemplate.engine.template.slots import inline_label, is_written_as_label
from untemplate.engine.wrapper.reader import has_digit

# A number below this share of its neighbour is another quantity, such as a saving, and not a later state of it.
LARGEST_CHANGE = 0.4
# A value, its parent and the element around that are one block, such as a heading or a price with its former one.
BLOCK_LEVELS = 3
# Bounds on the work: the elements within a value, and the pieces beside it, that are looked at.
INNER_EXAMINED, PIECES_BESIDE = 30, 30
# The end of a label, in characters, and the first elements within a value, may mark it as former or partial.
LABEL_READ, INNER_MARKED = 30, 3
# A repeat is sought among the first siblings of so many elements around a value.
LEVELS_FOR_REPEAT, SIBLINGS_FOR_REPEAT = 5, 4
# Counts beyond these say nothing more.
MANY_REPEATS, MANY_BLOCKS, MANY_ELEMENTS = 4, 6, 10
# A width of more digits is no picture's, and may be too long to read as a number.
WIDTH_DIGITS = 6
FIRST_ATTRIBUTE = 3
_READS = {"text": 0, "line": 1, "own": 2, "@content": FIRST_ATTRIBUTE, "@src": 4, "@href": 5}
_OTHER_READ = 6
SHOWN, IN_HEAD, IN_LINKED_DATA, IN_SCRIPT = range(4)


def source_of(element: Element) -> int:
    if element.scripts:
        return IN_LINKED_DATA if element.scripts == LINKED_DATA else IN_SCRIPT
    return IN_HEAD if element.tag in ("meta", "link", "title") else SHOWN


def read_number(read: str) -> int:
    return _READS.get(read, _OTHER_READ)


def heading_rank(element: Element) -> int:
    """6 within an h1, 1 within an h6, and 0 elsewhere."""
    return next((7 - int(tag[1]) for tag in element.steps[:BLOCK_LEVELS] if tag in HEADINGS), 0)


class ElementSetting:
    def __init__(self, values: RowValues) -> None:
        self.values, self.element, self.outline = values, values.element, values.outline
        element = values.element
        self.inner = self.outline.inside(element)[:INNER_EXAMINED] if values.read == "text" else []
        self.main_heading = self.outline.main_heading if values.is_shown else None
        heading = element.heading if values.is_shown and element.is_under_its_heading else None
        self.roles = element.roles | (heading_roles(heading.text) if heading and heading.tag != "h1" else Role.NONE)
        self.marks = self._marks()

    def _marks(self) -> int:
        """What the value's label and its nearest markup say of it."""
        values = self.values
        label = values.before.text[-LABEL_READ:] if values.before and values.is_shown else ""
        declared = (self.element.attributes.get(name) or "" for name in ("itemprop", "property", "name", "style"))
        marks = roles(f"{label} {inline_label(values.whole)}") | roles(" ".join(declared) + values.read)
        if any(own.struck or own.own_roles & Role.FORMER for own in (self.element, *self.inner[:INNER_MARKED])):
            marks |= Role.FORMER
        return marks | self.element.own_roles | values.parent.own_roles

    @cached_property
    def ratios_beside(self) -> list[float]:
        """The numbers in the same unit that stand with this one, as multiples of it."""
        values = self.values
        blocks = [above for above in values.lineage[:BLOCK_LEVELS] if above.length <= LONGEST_TYPED]
        own = number_of(values.text) if blocks and values.field.profile.similarity.numeric else None
        if not own:
            return []
        pieces = within(self.outline.pieces, blocks[-1].order, blocks[-1].last)[:PIECES_BESIDE]
        texts = [piece.text for piece in pieces if piece.is_seen and has_digit(piece.text)]
        return [(number_of(text) or 0) / own for text in texts if _unit(values.text) in _unit(text)]


def _unit(text: str) -> str:
    return "".join(character for character in text if character not in "0123456789., ")


def _has_role(role: int) -> Callable[[ElementSetting], bool]:
    return lambda setting: bool(setting.roles & role)


def _is_marked(role: int) -> Callable[[ElementSetting], bool]:
    """A field that is itself named like a former or partial value wants such a mark."""
    return lambda setting: bool(setting.marks & role) != bool(roles(setting.values.field.profile.name) & role)


def _is_superseded(setting: ElementSetting) -> bool:
    """A struck-out value, or one marked as former beside another in the same unit."""
    has_successor = any(LARGEST_CHANGE < ratio < 1 for ratio in setting.ratios_beside)
    is_wanted = bool(roles(setting.values.field.profile.name) & Role.FORMER)
    return not is_wanted and (setting.element.struck or (has_successor and bool(setting.marks & Role.FORMER)))


def _has_fellow(element: Element) -> bool:
    if element.parent is None or not (element.name or element.tag in ("li", "tr")):
        return False
    siblings = element.parent.children[:SIBLINGS_FOR_REPEAT]
    return any(other is not element and other.name == element.name for other in siblings)


def _repeats_around(setting: ElementSetting) -> int:
    return min(MANY_REPEATS, sum(map(_has_fellow, setting.values.lineage[1 : 1 + LEVELS_FOR_REPEAT])))


def _nearness_to_list_item(setting: ElementSetting) -> int:
    steps = setting.element.steps
    return BLOCK_LEVELS - steps.index("li") if "li" in steps else 0


def _inner_blocks(setting: ElementSetting) -> int:
    return min(MANY_BLOCKS, sum(bool(inner.text) and inner.tag not in INLINE for inner in setting.inner))


def _share_of_element(setting: ElementSetting) -> float:
    items = setting.values.items
    length = sum(len(item.text) for item in items if item.node.mem_id == items[0].node.mem_id)
    return min(1, length / max(1, setting.element.length)) if setting.values.read[0] != "@" else UNKNOWN


def _share_of_parent(setting: ElementSetting) -> float:
    values = setting.values
    return len(values.text) / max(1, values.parent.length) if values.is_text else UNKNOWN


def _is_set_as_label(setting: ElementSetting) -> bool:
    """Whether the text is itself what stands before the next value, with a colon or in a label's tag."""
    elements, own = setting.outline.elements, setting.element
    following = elements[own.last + 1].before if own.last + 1 < len(elements) else None
    if following is None or not own.holds(following.element):
        return False
    is_marked = following.colon or own.tag in ("dt", "th", "label")
    return is_marked and letters(following.text) == letters(setting.values.text)


def _picture_width(setting: ElementSetting) -> float:
    width = setting.element.attributes.get("width") or ""
    return math.log1p(int(width[:WIDTH_DIGITS])) if width.isdecimal() else UNKNOWN


def _size_of_root(setting: ElementSetting) -> float:
    root = next(above for above in setting.element.lineage() if above.depth <= 1)
    return math.log1p(root.last - root.order) if root.scripts else UNKNOWN


def _from_heading(setting: ElementSetting) -> float:
    return setting.element.order - setting.main_heading.order if setting.main_heading else UNKNOWN


def _shared_with_heading(setting: ElementSetting) -> float:
    shared = setting.element.meet(setting.main_heading) if setting.main_heading else None
    return shared.length / max(1, setting.outline.length) if shared else UNKNOWN


def _order_in_row(setting: ElementSetting) -> float:
    row = setting.values.row
    return (setting.element.order - row.range[0]) / (row.range[1] - row.range[0] + 1) if row.start else UNKNOWN


def _strays(setting: ElementSetting) -> float:
    """The share of the later values that stand in another sort of place than the first."""
    return mean(element.roles != setting.element.roles for element in setting.values.elements)


SETTING: list[Feature[ElementSetting]] = [
    Feature("setting: source", lambda setting: source_of(setting.element)),
    Feature("setting: read", lambda setting: read_number(setting.values.read)),
    Feature("setting: hidden", lambda setting: setting.element.hidden),
    Feature("setting: heading rank", lambda setting: heading_rank(setting.element)),
    Feature("setting: in the frame", lambda setting: bool(setting.element.roles & Role.FRAME)),
    Feature("setting: among other records", _has_role(Role.OTHERS), FALLS, least_weight=1),
    Feature("setting: among remarks", _has_role(Role.REMARKS), FALLS, least_weight=2.7),
    Feature("setting: in the main block", _has_role(Role.MAIN)),
    Feature("setting: in a control", _has_role(Role.CONTROL), FALLS),
    Feature("setting: marked former", _is_marked(Role.FORMER), FALLS, least_weight=1),
    Feature("setting: superseded", _is_superseded, FALLS, least_weight=2),
    Feature("setting: marked partial", _is_marked(Role.PARTIAL), FALLS, least_weight=0.5),
    Feature("setting: marked current", _is_marked(Role.CURRENT)),
    Feature("setting: values that stray", _strays),
    Feature("setting: in a link", lambda setting: "a" in setting.element.steps),
    Feature("setting: linked text", lambda s: mean(e.linked / max(1, e.length) for e in s.values.elements)),
    Feature("setting: is a paragraph", lambda s: mean(element.tag == "p" for element in s.values.elements)),
    Feature("setting: in a list item", _nearness_to_list_item),
    Feature("setting: in a repeat", _repeats_around),
    Feature("setting: share of its text", lambda s: len(s.values.text) / max(1, len(s.values.whole))),
    Feature("setting: share of its parent", _share_of_parent),
    Feature("setting: share of its element", _share_of_element),
    Feature("setting: inner blocks", _inner_blocks),
    Feature("setting: inner elements", lambda setting: min(MANY_ELEMENTS, sum(bool(e.text) for e in setting.inner))),
    Feature("setting: after a written label", lambda s: s.values.is_shown and is_written_as_label(s.values.before)),
    Feature("setting: is set as a label", _is_set_as_label, FALLS),
    Feature("setting: order", lambda setting: setting.element.order / setting.outline.markup),
    Feature("setting: order in its row", _order_in_row),
    Feature("setting: picture width", _picture_width, compared=True),
    Feature("setting: depth in JSON", lambda setting: setting.element.depth if setting.element.scripts else UNKNOWN),
    Feature("setting: size of its object", lambda s: len(s.values.parent.children) if s.element.scripts else UNKNOWN),
    Feature("setting: size of its root", _size_of_root),
    Feature("setting: near heading", lambda setting: -math.log1p(abs(_from_heading(setting))), compared=True),
    Feature("setting: after heading", lambda setting: _from_heading(setting) >= 0),
    Feature("setting: block shared with heading", _shared_with_heading),
    Feature("setting: a lower number beside", lambda s: any(LARGEST_CHANGE < r < 1 for r in s.ratios_beside), FALLS),
    Feature("setting: a higher number beside", lambda s: any(1 < r < 1 / LARGEST_CHANGE for r in s.ratios_beside)),
]
