"""The amounts in a part of a page, and what their words and markup say that each is."""

import re
from bisect import bisect_right
from decimal import Decimal
from itertools import islice
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.evidence.runs import text_runs
from untemplate.engine.page.text import INLINE
from untemplate.engine.page.tree import element_of, lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.values import find_spans, parse_number
from untemplate.engine.values.folding import fold
from untemplate.schemas.guard import JUMP

Role = Literal["struck", "former", "saving", "instalment", "extra", "current", "plain"]

# A price stands in a box with its other forms. An element with more text than this is no such box.
LONGEST_BOX = 300

_FORMER = (
    r"\b(?:was|before|previously|formerly|instead of|rrp|msrp|uvp|statt|vorher|avant|au lieu de|antes|prima|compare at"
    r"|originally|usually|(?:reduced|down) from|reg"
    r"|(?:old|list|regular|original|retail|previous|former|normal)(?: price)?)\b"
    r"|原价|划线价|市场价|吊牌价|通常[价価]格"
)
_SAVING = (
    r"\b(?:save|savings?|discount|reduced by|sparen|ersparnis|rabatt|economisez|economie|ahorras?|risparmi\w*)\b"
    r"|[立直已]?[省减]|直降|优惠"
)
_INSTALMENT = (
    r"\b\d+ ?[x×]|\b(?:payments?|instal?lments?|pay in \d+|raten|cuotas|parcelas)\b(?: of| de)?|\d+期|分期|月供|每期"
)
# The words just before an amount that say what it is.
_LEADS: dict[Role, str] = {
    "saving": rf"(?<!% )(?:{_SAVING})(?: up to| \d+ ?% ?\()?",
    "former": _FORMER,
    "instalment": _INSTALMENT,
    "extra": r"\b(?:shipping|delivery|postage|deposit|versand)\b|运费|定金|押金",
    "current": r"\b(?:now(?: only)?|sale(?: price)?|today|jetzt|nur|maintenant|ahora)\b|(?:现|售|特|促销|到手|券后)价",
}
_TAILS: dict[Role, str] = {
    "saving": r"(?:off|saved|gespart|de reduction|de descuento)\b|(?:discount|savings?) ?[!.,)]",
    "instalment": (
        r"[x×*] ?\d+期?|/期"
        r"|(?:/|per |a )(?:mo|month)\b(?=.*\b(?:for \d+|with|financ)|\W*or \W?\d[\d.,]*+(?! ?(?:/|per |a )))"
    ),
    "extra": r"(?:shipping|delivery|postage|deposit)\W*$",
}
_leads = {role: re.compile(rf"(?:{words})\W*$").search for role, words in _LEADS.items()}
_tails = {role: re.compile(rf" ?(?:{words})").match for role, words in _TAILS.items()}
# By the month is the very price of a rent or a plan, so it marks an instalment only as another way to pay.
_other_way = re.compile(r"\b(?:or|or from|as low as)\W*$").search
_monthly = re.compile(r" ?(?:/ ?|per |a )(?:mo|month|week)").match
_former_class = re.compile(
    r"(?<![a-z])(?:price)?(?:old|was|strike\w*|crossed|compare|before|original|rrp|msrp)(?:price)?(?![a-z])"
).search
_current_class = re.compile(r"(?:sale|special|final|current|new|now)\W?_*price|price\W?[-_]*(?:sale|new|now)").search
_any_mark = re.compile("|".join([*_LEADS.values(), *_TAILS.values(), r"\bor\b|as low as"])).search
_names_other_amount = re.compile("|".join([_FORMER, _SAVING, _INSTALMENT, "monthly|定价"])).search
_names_reduced_price = re.compile(r"\b(?:sale|special|promo\w*|deal|reduced|discounted)\b|促销|特价|折[后扣]").search
# A box that shows two amounts, each as "¤" here, and besides them at most a label, an arrow and a percentage.
_bare_pair = re.compile(r"(?:[^\n¤]*:)?[\s~]*¤[\s~→]*¤[\s~]*(?:\(?-?\d+ ?%(?: off)?\)?\s*)?").fullmatch
_side_by_side = re.compile(
    r"([^\d\s.,]{1,3})\s?\d[\d.,]*[\s~→]+\1\s?\d|\d\s?([^\d\s.,]{1,3})[\s~→]+\d[\d.,]*\s?\2"
).search
_overstruck = re.compile(".[\u0335-\u0338]")  # plain text is struck out letter by letter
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


def names_reduced_price(name: str) -> bool:
    """Whether a field's name asks for a price that only items on sale have."""
    return bool(_names_reduced_price(fold(name).replace("_", " ")))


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
        if earlier and (taken := _tails["saving"](before) or _tails["instalment"](before)):
            before = before[taken.end() :]  # those words are about the amount before
        role = "saving" if value < 0 else _role(view, node, before, after)
        amounts.append(Amount(text[start:end], abs(value), role, node))
    return _with_higher_as_former(amounts, text)


def _with_higher_as_former(amounts: list[Amount], text: str) -> list[Amount]:
    """Two prices side by side, with no word on either, are a sale whose styles are in another file."""
    prices = [amount for amount in amounts if names_currency(amount.text)]
    if len(prices) != 2 or _cell_of(prices[0]) != _cell_of(prices[1]):
        return amounts
    lower, higher = sorted(prices, key=lambda price: price.value)
    outline = fold(text.replace(higher.text, "¤").replace(lower.text, "¤"))
    # A label such as "Sale price:" is about both.
    are_plain = all(price.role == "plain" or (price.role == "current" and ":" in outline) for price in prices)
    is_one_currency = _number.sub("", lower.text) == _number.sub("", higher.text)
    if not (are_plain and is_one_currency and lower.value < higher.value < JUMP * lower.value and _bare_pair(outline)):
        return amounts
    return [amount._replace(role="former") if amount is higher else amount for amount in amounts]


def _cell_of(amount: Amount) -> int | None:
    return next((above.mem_id for above in lineage(amount.node) if above.tag == "td"), None)


def _joined_text(view: PageView, element: LexborNode) -> tuple[str, list[int], list[LexborNode]]:
    """The element's text, and the text node that starts at each offset."""
    text, starts = "", []
    nodes: list[LexborNode] = []
    last_block = None
    for run in text_runs(view, element):
        block = next((above.mem_id for above in lineage(run.node) if above.tag not in INLINE), None)
        piece = re.sub(r"\s+", " ", _overstruck.sub(" ", run.text))
        is_between_digits = text.rstrip()[-1:].isdigit() and piece.lstrip()[:1].isdigit()
        if is_between_digits and (block != last_block or view.is_struck(nodes[-1]) != view.is_struck(run.node)):
            text += "\n→ "  # across mere space, 176 and 126 would be one number
        elif text and block != last_block:
            text += "\n"
        elif text[-1:].isdigit() and piece[:1].isdigit() and element_of(run.node).tag == "sup":
            text += "."
        elif text[-1:] not in " .," and piece[:1] not in " .,":
            text += " "
        if piece.strip() or not nodes:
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


def has_overstruck_text(element: LexborNode) -> bool:
    return bool(_overstruck.search(element.text()))


def may_be_marked(view: PageView, element: LexborNode) -> bool:
    """Most prices have no sign of it around them, and this is far quicker than reading their boxes."""
    around = element.parent or element
    words = fold(f"{view.label(element)} {around.text(separator=' ')[:LONGEST_BOX]} {element.text(separator=' ')}")
    if _any_mark(words):
        return True
    box = around if len(" ".join(around.text().split())) <= LONGEST_BOX else element
    if _side_by_side(box.text(separator=" ")):
        return True
    return any(view.is_struck(near) or _role_by_class(near) != "plain" for near in box.traverse())


def currency_of(amount: str) -> str:
    """Its sign or code, as written."""
    return next(iter(_number.sub(" ", amount).strip(" -−").split()), "")


def names_currency(amount: str) -> bool:
    return bool(currency_of(amount))
