"""Telling the current price from a former one, a saving and an instalment beside it."""

from collections.abc import Callable, Sequence

from selectolax.lexbor import LexborNode

from untemplate.engine.evidence.amounts import (
    LONGEST_BOX,
    Amount,
    amounts_in,
    has_overstruck_text,
    may_be_marked,
    names_currency,
)
from untemplate.engine.page.tree import contains, element_of, lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.values import parse_number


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
        if box.mem_id != element.mem_id and (is_shared(box) or len(" ".join(box.text().split())) > LONGEST_BOX):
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
