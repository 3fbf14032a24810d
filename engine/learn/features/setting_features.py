"""Features of where a value stands on its page."""

import math
from collections.abc import Sequence
from itertools import islice

from untemplate.engine.learn.model.trees import Features
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.similarity import LONGEST_TYPED, number_of
from untemplate.engine.page.embedded import LINKED_DATA
from untemplate.engine.page.text import INLINE
from untemplate.engine.page.view import Item
from untemplate.engine.template.outline import HEADINGS, Element, within
from untemplate.engine.template.roles import Role, roles
from untemplate.engine.template.slots import inline_label, is_written_as_label
from untemplate.engine.values.money import read_money
from untemplate.engine.wrapper.reader import has_digit

# An amount below this share of another is a saving or an instalment, not its reduced price.
LARGEST_DISCOUNT = 0.4
FIRST_ATTRIBUTE = 3
_READS = {"text": 0, "line": 1, "own": 2, "@content": FIRST_ATTRIBUTE, "@src": 4, "@href": 5}


class Sighted:
    """A rule's values in one row, and the piece that the first comes from."""

    def __init__(self, row: SampledRow, items: Sequence[Item], read: str) -> None:
        self.row, self.items, self.read, self.outline = row, items, read, row.page.outline
        self.element = element = self.outline.element_at(items[0].node)
        own = within(self.outline.pieces, element.order, element.last)[:12]
        fitting = [piece for piece in own if piece.read == read]
        self.piece = next(
            (piece for piece in fitting if piece.node.mem_id == items[0].node.mem_id), fitting[0] if fitting else None
        )
        self.whole = self.piece.text if self.piece else items[0].text


def setting(one: Sighted, wants_former: bool) -> Features:
    """`wants_former` is for a field that is itself named like a former price."""
    outline, element = one.outline, one.element
    near = list(islice(element.lineage(), 4))
    inner = outline.elements[element.order + 1 : element.last + 1][:30] if one.read == "text" else []
    before = outline.before(one.items[0].node)
    is_shown = not element.scripts and element.tag not in ("meta", "link", "title")
    label = roles(f"{before.text[-30:] if before and is_shown else ''} {inline_label(one.whole)}")
    declared = roles(
        " ".join(element.attributes.get(name) or "" for name in ("itemprop", "property", "name", "style")) + one.read
    )
    marks = label | declared | element.own_roles | near[min(1, len(near) - 1)].own_roles
    for within_it in inner[:3]:
        marks |= within_it.own_roles & Role.FORMER
    heading = element.heading if is_shown and element.is_under_its_heading else None
    headed = roles(heading.text[:60]) if heading and heading.tag != "h1" else 0
    found: Features = {
        "setting: source": 3 if element.scripts == LINKED_DATA else 4 if element.scripts else 0 if is_shown else 2,
        "setting: read": _READS.get(one.read, 6),
        "setting: hidden": element.hidden,
        "setting: heading rank": next((7 - int(above.tag[1]) for above in near[:3] if above.tag in HEADINGS), 0),
        "setting: in the frame": bool(element.roles & Role.FRAME),
        "setting: among other records": bool((element.roles | headed) & Role.OTHERS),
        "setting: among remarks": bool((element.roles | headed) & Role.REMARKS),
        "setting: in the main block": bool(element.roles & Role.MAIN),
        "setting: in a control": bool(element.roles & Role.CONTROL),
        "setting: marked former": bool(marks & Role.FORMER) != wants_former,
        "setting: marked partial": bool(marks & Role.PARTIAL),
        "setting: marked current": bool(marks & Role.CURRENT),
        "setting: in a link": any(above.tag == "a" for above in near),
        "setting: in a list item": next((3 - at for at, above in enumerate(near[:3]) if above.tag == "li"), 0),
        "setting: in a repeat": min(4, sum(_has_fellow(above) for above in islice(element.lineage(), 1, 6))),
        "setting: share of its text": len(one.items[0].text) / max(1, len(one.whole)),
        "setting: share of its parent": len(one.items[0].text) / max(1, near[min(1, len(near) - 1)].length)
        if is_shown and one.read[0] != "@"
        else -1,
        "setting: share of its element": min(
            1,
            sum(len(item.text) for item in one.items if item.node.mem_id == one.items[0].node.mem_id)
            / max(1, element.length),
        )
        if one.read[0] != "@"
        else -1,
        "setting: inner blocks": min(6, sum(bool(e.text) and e.tag not in INLINE for e in inner)),
        "setting: inner elements": min(10, sum(bool(e.text) for e in inner)),
        "setting: after a written label": is_shown and is_written_as_label(before),
        "setting: order": element.order / outline.markup,
        "setting: depth": element.depth if element.scripts else -1,
    }
    if (width := element.attributes.get("width") or "").isdecimal():
        found["setting: picture width"] = math.log1p(int(width[:6]))
    if element.scripts:
        root = next(above for above in element.lineage() if above.depth <= 1)
        found["setting: size of its object"] = math.log1p(len(element.parent.children) if element.parent else 0)
        found["setting: size of its root"] = math.log1p(root.last - root.order)
    elif is_shown and (heading := outline.main_heading):
        shared = element.meet(heading)
        found["setting: near heading"] = -math.log1p(abs(element.order - heading.order))
        found["setting: after heading"] = element.order >= heading.order
        found["setting: block shared with heading"] = shared.length / max(1, outline.length) if shared else 1.0
    if one.row.start:
        first, last = one.row.range
        found["setting: order in its row"] = (element.order - first) / (last - first + 1)
    return found


def has_currency(text: str) -> bool:
    money = read_money(text) if len(text) <= LONGEST_TYPED else None
    return bool(money and money.symbol)


def amounts_beside(one: Sighted) -> Features:
    """Of two prices that stand together, the higher is mostly a former one."""
    own = number_of(one.items[0].text[:LONGEST_TYPED])
    block = [above for above in islice(one.element.lineage(), 3) if above.length <= LONGEST_TYPED]
    pieces = within(one.outline.pieces, block[-1].order, block[-1].last) if block and own else ()
    others = [number_of(p.text) or 0 for p in pieces[:30] if p.is_seen and has_digit(p.text) and has_currency(p.text)]
    ratios = [other / own for other in others if own]
    return {
        "setting: a lower amount beside": any(LARGEST_DISCOUNT < ratio < 1 for ratio in ratios),
        "setting: a higher amount beside": any(1 < ratio < 1 / LARGEST_DISCOUNT for ratio in ratios),
    }


def _has_fellow(element: Element) -> bool:
    siblings = element.parent.children[:4] if element.parent and (element.name or element.tag in ("li", "tr")) else ()
    return any(other is not element and other.name == element.name for other in siblings)
