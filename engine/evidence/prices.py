"""Telling the current price from a former one, a saving and an instalment beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from selectolax.lexbor import LexborNode

from untemplate.engine.evidence.amounts import (
    LONGEST_BOX,
    Amount,
    amounts_in,
    has_overstruck_text,
    may_be_marked,
    names_currency,
    names_other_amount,
)
from untemplate.engine.evidence.notices import says_sold_out
from untemplate.engine.page.tree import contains, element_of, lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.values import parse_number
from untemplate.engine.wrapper.records import Record, Value
from untemplate.schemas.fields import Fields, core_fields, leaf_fields

_has_cents = re.compile(r"\d[.,]\d\d\b").search


def price_fields(fields: Fields) -> list[str]:
    """Those that hold one amount of money, and whose names do not ask for another amount than the current price."""
    return [
        name
        for name, field in leaf_fields(fields).items()
        if field.type == "money" and not field.many and not field.prose and name not in core_fields(fields)
        if not any(map(names_other_amount, (name, *field.aliases)))
    ]


def current_prices(view: PageView, records: Sequence[Record], fields: Fields) -> dict[tuple[int, str, int | None], str]:
    """By record, field and child, the current price where some other amount was read; empty if the page shows none."""
    names = price_fields(fields)
    amounts = {name for name, field in leaf_fields(fields).items() if field.type == "money"}
    shown = [
        (number, name, value, node) for number, record in enumerate(records) for name, value, node in _shown(record)
    ]

    @cache
    def holders(of_children: bool) -> Counter[int]:
        """How many records, or children, have a value in each element."""
        elements: dict[tuple[int, int | None], set[int]] = defaultdict(set)
        for number, _, value, node in shown:
            if (value.child is not None) == of_children:
                elements[number, value.child].update(above.mem_id for above in lineage(node))
        return Counter(element for own in elements.values() for element in own)

    def is_shared(of_children: bool, box: LexborNode) -> bool:
        return holders(of_children)[box.mem_id] > 1

    readers = defaultdict(set)
    for _, name, value, node in shown:
        readers[element_of(node).mem_id, value.text].add(name)
    found = {}
    for number, name, value, node in shown:
        if name not in names:
            continue
        record = records[number]
        others = [
            other.text for field in record if field != name for other in record[field] if other.child == value.child
        ]
        if readers[element_of(node).mem_id, value.text] - amounts or _is_next_number(view, node, value):
            price: str | None = ""  # the price is missing, and its rule has slid on to another value's place
        elif value.rule.locator.is_composed:  # its text is not on the page, so neither is its place among the others
            price = "" if view.is_struck(node) else None
        else:
            price = current_price(view, node, value.text, others, partial(is_shared, value.child is not None))
        if price is not None:
            found[number, name, value.child] = price
    return found


def _is_next_number(view: PageView, node: LexborNode, value: Value) -> bool:
    """Whether a rule that counts its way to a price has passed over the price's place, and found a bare number.

    Where prices name no currency either, the place before must show it: by a notice, or by being empty while the
    number is not written as the prices are.
    """
    examples, locator, element = value.rule.examples, value.rule.locator, element_of(node)
    if names_currency(value.text):
        return False
    if not any(map(names_currency, examples)):  # some of them may be such numbers themselves
        passed = _text_of_sibling_before(element)
        is_unlike = not any(_is_written_alike(value.text, example) for example in examples)
        if passed is None or not (says_sold_out(passed) if passed else is_unlike):
            return False
    elif ":nth-" in locator.css and value.text.isdigit() and all(map(_has_cents, examples)):
        return True  # an element before the price is missing, so another has its number
    parent = element.parent
    if locator.nth != 1 or not locator.css or locator.label or parent is None:
        return locator.nth != 1
    return sum(match.parent == parent for match in view.tree.css(locator.css)) > 1


def _text_of_sibling_before(element: LexborNode) -> str | None:
    sibling = element.prev
    while sibling is not None and sibling.tag != element.tag:
        sibling = sibling.prev
    return None if sibling is None else sibling.text().strip()


def sale_box(view: PageView, record: Record, name: str, fields: Fields) -> LexborNode | None:
    """The smallest element that shows the field's amount, its other forms in a sale, and nothing else of the record."""
    nodes = {field: node for field, _, node in _shown(record)}
    if name not in nodes or not may_be_marked(view, element_of(nodes[name])):
        return None
    for box in lineage(element_of(nodes[name])):
        inside = {field for field, node in nodes.items() if field != name and contains(box, node)}
        if any(leaf_fields(fields)[field].type != "money" for field in inside) or _is_too_long(box):
            return None
        amounts = amounts_in(view, box)
        current = {amount.value for amount in amounts if amount.role in ("plain", "current")}
        if any(amount.role in ("struck", "former", "saving", "instalment") for amount in amounts) and current:
            is_another_fields = inside and parse_number(record[name][0].text, is_money=True) not in current
            return None if is_another_fields or any(amount.role == "extra" for amount in amounts) else box
    return None


def _is_too_long(box: LexborNode) -> bool:
    return len(" ".join(box.text().split())) > LONGEST_BOX


def _shown(record: Record) -> Iterator[tuple[str, Value, LexborNode]]:
    """The values that are the page's own text, and not its data or attributes, with their fields and nodes."""
    for name, values in record.items():
        for value in values:
            path, read = value.rule.locator.reading
            is_text = path is None and not read.startswith("@") and value.rule.locator.value is None
            if is_text and isinstance(value.node, LexborNode):
                yield name, value, value.node


def current_price(
    view: PageView, node: LexborNode, text: str, others: Sequence[str], is_shared: Callable[[LexborNode], bool]
) -> str | None:
    """The current price, if `text`, which was read at the node, is some other amount; empty if the page shows none.

    None if the text is right as it is. `others` are the record's other values, and `is_shared` says whether an
    element holds another record too.
    """
    element, value = element_of(node), parse_number(text, is_money=True)
    if has_overstruck_text(element):
        prices = {amount.text for amount in amounts_in(view, element) if amount.role in ("plain", "current")}
        return prices.pop() if len(prices) == 1 else ""
    if value is None or not may_be_marked(view, element):
        return None
    read = None
    for box in lineage(element):
        if box.mem_id != element.mem_id and (is_shared(box) or _is_too_long(box)):
            break
        amounts = amounts_in(view, box)
        own = [amount for amount in amounts if amount.value == abs(value) and contains(element, amount.node)]
        read = max(own, key=lambda amount: _is_written_alike(amount.text, text), default=None)
        if read and read.role not in ("current", "extra") and (rivals := _rivals(read, amounts, others)):
            if any(rival.value == parse_number(other, is_money=True) for rival in rivals for other in others):
                return None  # another field has the current price, so this one is meant to be what it is
            return rivals[0].text if len({rival.value for rival in rivals}) == 1 else ""
    # Many shops call their only price the regular one.
    return "" if read and read.role in ("struck", "saving", "instalment") else None


def _rivals(read: Amount, amounts: Sequence[Amount], others: Sequence[str]) -> list[Amount]:
    """The amounts that may be the current price: written like the one read, and no part of a text that a field has."""
    rivals = [
        amount
        for amount in amounts
        if amount.role in ("plain", "current") and _is_written_alike(amount.text, read.text)
        if read.role not in ("former", "plain") or amount.value < read.value
        if not any(amount.text in other and amount.text != other for other in others)
    ]
    # A plain price gives way only to one that is called the current one. Another file's styles may strike it out.
    called_current = [amount for amount in rivals if amount.role == "current"]
    return called_current if called_current or read.role == "plain" else rivals


def _is_written_alike(one: str, other: str) -> bool:
    """Both name a currency or, where neither does, both have decimals or neither has."""
    signs = [names_currency(text) for text in (one, other)]
    return all(signs) or (not any(signs) and one.isdigit() == other.isdigit())
