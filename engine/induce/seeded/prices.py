"""Tell what a shop charges from the list prices and savings that it shows beside it."""

import re
from itertools import islice

from untemplate.engine.induce.seeded.sheet import Sheet
from untemplate.engine.page.tree import lineage
from untemplate.engine.wrapper.reader import Item

_STRUCK = frozenset({"del", "s", "strike"})
_FORMER = re.compile(
    r"(?<![a-z])(?:list|was|old|orig(?:inal)?|reg(?:ular)?|retail|compare)[\W_]*(?:price|at|$)"
    r"|msrp|\brrp\b|invoice|strike|line-through|you[\W_]*save|saving|原价|市场价|定价|节省",
    re.IGNORECASE,
).search


def names_former_price(name: str) -> bool:
    return bool(_FORMER(name))


def is_former_price(sheet: Sheet, item: Item) -> bool:
    around = [node for node in islice(lineage(item.node), 3) if node.is_element_node][:2]
    inside = item.node.css("*")[:3] if item.node.is_element_node else []
    words = [node.attrs.sget(name) for node in (*around, *inside) for name in ("class", "id", "style")]
    is_struck = any(node.tag in _STRUCK for node in (*around, *inside))
    return is_struck or any(map(names_former_price, (sheet.reader.label(item.node), *words)))
