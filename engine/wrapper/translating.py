"""Values that a page shows in another form: as icons, as a word of its markup, or in smaller units."""

import re
from decimal import Decimal

from selectolax.lexbor import LexborNode

from untemplate.engine.page.tree import Node
from untemplate.engine.page.view import FoundText, PageView
from untemplate.engine.values import find_spans, parse_number
from untemplate.engine.wrapper.joining import currency_in, with_currency
from untemplate.schemas.wrapper import Locator, Table, is_sign, number_as_text

# A number at this scale keeps both its decimals, as prices do.
CENTS = 0.01
# Data writes its numbers so, whatever the page's language.
is_bare_number = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{1,20})?").fullmatch
_STARS = frozenset("★☆⭐●○♥♡")


def counted(view: PageView, node: Node, locator: Locator) -> list[FoundText]:
    """How many of the locator's icons an element holds. One without any icon, full or not, shows no number."""
    if not isinstance(node, LexborNode) or not locator.count or (locator.visible and view.is_hidden(node)):
        return []
    if is_sign(locator.count):
        text = node.text()
        halves = text.count(locator.half) if locator.half else 0
        whole, has_icons = text.count(locator.count), not _STARS.isdisjoint(text)
    else:
        halved = _icons(node, locator.half) if locator.half else set()
        whole, halves = len(_icons(node, locator.count) - halved), len(halved)
        has_icons = any(child.is_element_node for child in node.iter()) and not node.text(strip=True).isalpha()
    return [FoundText(f"{whole + halves / 2:g}", node)] if whole or halves or has_icons else []


def _icons(holder: LexborNode, css: str) -> set[int]:
    return {icon.mem_id for icon in holder.css(css)} - {holder.mem_id}


def mapped(text: str, table: Table) -> str:
    """The value for the whole text, or else for its words if they agree. An unknown text has none."""
    values = dict(table)
    if text in values:
        return values[text]
    found = {values[word] for word in text.split() if word in values}
    return found.pop() if len(found) == 1 else ""


def scaled(text: str, scale: float) -> str:
    """The text's first number times the scale, with its currency."""
    if is_bare_number(text):
        number: Decimal | None = Decimal(text)
    else:
        number = next((parse_number(text[start:end]) for start, end in find_spans(text, "number")), None)
    if number is None:
        return ""
    amount = number * Decimal(str(scale))
    return with_currency(number_as_text(amount if scale == CENTS else amount.normalize()), currency_in(text))
