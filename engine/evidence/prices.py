"""Telling the current price from a former one, a saving and an instalment beside it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import islice
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.evidence.runs import text_runs
from untemplate.engine.page.text import INLINE
from untemplate.engine.page.tree import contains, element_of, lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.values import find_spans, parse_number
from untemplate.engine.values.folding import fold

Role = Literal["struck", "former", "saving", "instalment", "extra", "current", "plain"]

# A price stands in a box with its other forms. An element with more text than this is no such box.
LONGEST_BOX = 300

_FORMER = (
    r"\b(?:was|before|previously|formerly|instead of|rrp|msrp|uvp|statt|vorher|avant|au lieu de|antes|prima|compare at"
    r"|reg|(?:old|list|regular|original|retail|previous|former|normal)(?: price)?)\b"
    r"|原价|划线价|市场价|吊牌价|通常[价価]格"
)
_SAVING = (
    r"\b(?:save|savings?|discount|reduced by|sparen|ersparnis|rabatt|economisez|economie|ahorras?|risparmi\w*)\b"
    r"|[立直已]?[省减]|直降|优惠"
)
_INSTALMENT = r"\b\d+ ?[x×]|\b(?:payments?|instal?lments?|raten|cuotas|parcelas)\b(?: of| de)?|\d+期|分期|月供|每期"
# The words just before an amount that say what it is.
_LEADS: dict[Role, str] = {
    "saving": rf"(?:{_SAVING})(?: up to)?",
    "former": _FORMER,
    "instalment": _INSTALMENT,
    "extra": r"\b(?:shipping|delivery|postage|deposit|versand)\b|运费|定金|押金",
    "current": r"\b(?:now|now only|sale|sale price|today|jetzt|nur|maintenant|ahora)\b|现价|售价|特价|促销价|到手价",
}
_TAILS: dict[Role, str] = {
    "saving": r"(?:off|saved|gespart|de reduction|de descuento)\b",
    "instalment": r"[x×*] ?\d+|(?:/|per |a )(?:mo|month)\b.*\b(?:for \d+|with|financ)|/期",
    "extra": r"(?:shipping|delivery|postage|deposit)\W*$",
}
_leads = {role: re.compile(rf"(?:{words})\W*$").search for role, words in _LEADS.items()}
_tails = {role: re.compile(rf" ?(?:{words})").match for role, words in _TAILS.items()}
# By the month is the very price of a rent or a plan, so it marks an instalment only as another way to pay.
_other_way = re.compile(r"\b(?:or|or from|as low as)\W*$").search
_monthly = re.compile(r" ?(?:/ ?|per |a )(?:mo|month|week)").match
_former_class = re.compile(r"(?<![a-z])(?:old|was|strike\w*|crossed|compare|before|original|rrp|msrp)(?![a-z])").search
_current_class = re.compile(r"(?:sale|special|final|current|new|now)\W?_*price|price\W?[-_]*(?:sale|new|now)").search
_any_mark = re.compile("|".join([*_LEADS.values(), *_TAILS.values(), r"\bor\b|as low as"])).search
_names_other_amount = re.compile("|".join([_FORMER, _SAVING, _INSTALMENT, "monthly|定价"])).search
_loose_cents = re.compile(r" \d\d(?![\d%])").match
_number = re.compile(r"\d[\d.,]*\d|\d")


class Amount(NamedTuple):
    text: str
    value: Decimal
    role: Role
    node: LexborNode


def names_other_amount(name: str) -> bool:
    """Whether a field's name asks for a former price, a saving or an instalment."""
    return bool(_names_other_amount(fold(name).replace("_", " ")))


def amounts_in(view: PageView, element: LexborNode) -> list[Amount]:
    """The amounts that an element shows, each with what its words and markup say that it is."""
    text, starts, nodes = _joined_text(view, element)
    spans = list(find_spans(text, "money"))
    amounts = []
    for at, (start, end) in enumerate(spans):
        digit = _number.search(text, start, end)
        value = parse_number(text[start:end], is_money=True)
        if digit is None or value is None or (digit[0].isdigit() and _loose_cents(text, end)):
            continue
        node = nodes[bisect_right(starts, digit.start()) - 1]
        # A bare count, as in "4 payments of", is part of the words.
        earlier = [span[1] for span in spans[:at] if not text[span[0] : span[1]].isdigit()]
        before, after = fold(text[max(earlier, default=0) : start]), fold(text[end:].partition("\n")[0])
        role = "saving" if value < 0 else _role(view, node, before, after)
        amounts.append(Amount(text[start:end], abs(value), role, node))
    return amounts


def _joined_text(view: PageView, element: LexborNode) -> tuple[str, list[int], list[LexborNode]]:
    """The element's text, and the text node that starts at each offset."""
    text, starts, nodes = "", [], []
    last_block = None
    for run in text_runs(view, element):
        block = next((above.mem_id for above in lineage(run.node) if above.tag not in INLINE), None)
        piece = re.sub(r"\s+", " ", run.text)
        if text and block != last_block:
            text += "\n"
        elif text[-1:].isdigit() and piece[:1].isdigit() and element_of(run.node).tag == "sup":
            text += "."
        elif text[-1:] not in " .," and piece[:1] not in " .,":
            text += " "
        starts.append(len(text))
        nodes.append(run.node)
        text, last_block = text + piece, block
    return text, starts, nodes


def _role(view: PageView, node: LexborNode, before: str, after: str) -> Role:
    if view.is_struck(node):
        return "struck"
    for role, leads in _leads.items():
        if leads(before):
            return role
    for role, follows in _tails.items():
        if follows(after):
            return role
    if _other_way(before) and _monthly(after):
        return "instalment"
    return _role_by_class(node)


def _role_by_class(node: LexborNode) -> Role:
    """By the names of its element, or else of the one around that."""
    for element in islice(lineage(element_of(node)), 2):
        names = (element.attributes.get("class") or "").lower()
        if _former_class(names):
            return "former"
        if _current_class(names):
            return "current"
    return "plain"


def current_price(
    view: PageView, node: LexborNode, text: str, others: Sequence[str], is_shared: Callable[[LexborNode], bool]
) -> str | None:
    """The current price, if `text`, which was read at the node, is some other amount; empty if the page shows none.

    None if the text is right as it is. `others` are the record's other values, and `is_shared` says whether an
    element holds another record too.
    """
    element, value = element_of(node), parse_number(text, is_money=True)
    if value is None or not _may_be_marked(view, element):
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


def _may_be_marked(view: PageView, element: LexborNode) -> bool:
    """Most prices have no sign of it around them, and this is far quicker than reading their boxes."""
    around = element.parent or element
    words = fold(f"{view.label(element)} {around.text(separator=' ')[:LONGEST_BOX]} {element.text(separator=' ')}")
    if _any_mark(words):
        return True
    is_box = len(" ".join(around.text().split())) <= LONGEST_BOX
    nearby = (around if is_box else element).traverse()
    return any(view.is_struck(near) or _role_by_class(near) != "plain" for near in nearby)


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
    signs = [bool(_number.sub("", text).strip(" -−")) for text in (one, other)]
    return all(signs) or (not any(signs) and one.isdigit() == other.isdigit())
