"""One page, asked what has become of a record or a value."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Literal

from selectolax.lexbor import LexborNode

from untemplate.engine.evidence import notices
from untemplate.engine.evidence.amounts import amounts_in
from untemplate.engine.evidence.runs import TextRun, text_runs
from untemplate.engine.identity import is_volatile
from untemplate.engine.page.text import LONGEST_LABEL
from untemplate.engine.page.tree import element_of, lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.values import find_spans, parse_number, typed_key
from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Field

_DIGITS = re.compile(r"\d+")

Standing = Literal[
    "alone",  # as a text of its own, or after a label
    "within",  # among a few other words
    "former",  # struck out, or called a former price
]
Frame = Callable[[], Collection[str]]
"""Gives the keys of the texts that a site has on every page. It reads other pages, so it is asked as late as can be."""


class Area:
    """The part of a page that is about one record."""

    def __init__(self, view: PageView, element: LexborNode | None, frame: Frame = frozenset) -> None:
        self.view, self._element, self._frame = view, element, frame
        self.runs = [run for run in text_runs(view, element) if run.text.strip()] if element else []

    def _says(self, is_notice: Callable[[str], bool]) -> bool:
        """A banner such as "Our sale has ended" stands on every page, and says nothing of this one."""
        return any(not run.is_link and is_notice(run.text) and key(run.text) not in self._frame() for run in self.runs)

    @cached_property
    def says_withdrawn(self) -> bool:
        return self._says(notices.says_withdrawn)

    @cached_property
    def says_sold_out(self) -> bool:
        return self._says(notices.says_sold_out)

    @cached_property
    def says_fault(self) -> bool:
        return self._says(notices.says_fault)

    @cached_property
    def says_no_rows(self) -> bool:
        return self._says(notices.says_no_rows)

    @cached_property
    def links(self) -> set[str | None]:
        return {link.attributes["href"] for link in self._element.css("a[href]")} if self._element else set()

    @cached_property
    def texts(self) -> set[str]:
        """The key of each text."""
        return {key(run.text) for run in self.runs}

    @property
    def own_texts(self) -> set[str]:
        """Those that the site's other pages do not share."""
        return self.texts.difference(self._frame())

    def only_value_like(self, old: str, field: Field, known: Collection[str]) -> str | None:
        """The one value here that is written as `old` is, apart from the `known` texts, former prices and the like."""
        keys = set(map(key, known))
        runs = [run for run in self.runs if len(run.text.strip()) <= LONGEST_LABEL and key(run.text) not in keys]
        if field.type == "money" and self._element is not None:
            nodes = {run.node.mem_id for run in runs}
            amounts = (amount for amount in amounts_in(self.view, self._element) if amount.node.mem_id in nodes)
            texts = [amount.text for amount in amounts if amount.role in ("plain", "current")]
        else:
            texts = [run.text[start:end] for run in runs for start, end in find_spans(run.text, field.type)]
        alike = {text for text in texts if _DIGITS.sub("9", text) == _DIGITS.sub("9", old) and key(text) not in keys}
        return alike.pop() if len(alike) == 1 else None

    def standing(self, value: str, field: Field) -> Standing | None:
        """How the value stands here, if it does."""
        found = set()
        for run in self.runs:
            if len(run.text.strip()) <= len(value) + LONGEST_LABEL and (how := _holds(run.text, value, field)):
                found.add("former" if self._is_former(run, value, field) else how)
        order: tuple[Standing, ...] = ("former", "alone", "within")
        return next((how for how in order if how in found), None)

    def _is_former(self, run: TextRun, value: str, field: Field) -> bool:
        if self.view.is_struck(run.node):
            return True
        element = element_of(run.node)
        amounts = amounts_in(self.view, element.parent or element) if field.type == "money" else []
        return any(amount.role == "former" and amount.value == parse_number(value, is_money=True) for amount in amounts)


def _holds(text: str, value: str, field: Field) -> Standing | None:
    wanted = key(value)
    if wanted and wanted in (key(text), key(text.replace("：", ":").rpartition(":")[2])):
        return "alone"
    if not is_volatile(field):
        return "within" if wanted and wanted in key(text) else None
    keys = {typed_key(text[start:end], field.type) for start, end in find_spans(text, field.type)}
    return "within" if typed_key(value, field.type) in keys - {""} else None


class PageEvidence:
    def __init__(self, view: PageView, names: Collection[str] = (), frame: Frame = frozenset) -> None:
        """`names` are those of the page's records."""
        self.view, self._names, self._frame = view, names, frame

    @cached_property
    def whole(self) -> Area:
        return Area(self.view, self.view.tree.body, self._frame)

    def around(self, name: str) -> Area:
        """On a list, the largest element that has this record's name and no other's."""
        if len(self._names) <= 1:
            return self.whole
        anchors, holders = self._anchors
        if (anchor := anchors.get(key(name))) is None:
            return Area(self.view, None)
        return Area(self.view, [node for node in lineage(anchor) if holders[node.mem_id] == 1][-1])

    @cached_property
    def _anchors(self) -> tuple[dict[str, LexborNode], Counter[int]]:
        """Where each name stands, and how many names each element holds. Rows of one name cannot be told apart."""
        counts = Counter(map(key, self._names))
        found = [(name, run.node) for run in self.whole.runs if (name := key(run.text)) in counts]
        anchors = {name: node for name, node in reversed(found) if counts[name] == 1}
        nodes = [*anchors.values(), *(node for name, node in found if counts[name] > 1)]
        return anchors, Counter(above.mem_id for node in nodes for above in lineage(node))
