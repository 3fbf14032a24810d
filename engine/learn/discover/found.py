"""A column that no field asks for: its values, its type, and what the page calls it."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

from untemplate.engine.learn.features.feature import mean
from untemplate.engine.learn.propose.candidates import Candidate, Output
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.writing import EXAMPLES_SHOWN
from untemplate.engine.page.text import tidy
from untemplate.engine.page.view import FoundText
from untemplate.engine.tables import infer_fields
from untemplate.engine.template.elements import Element
from untemplate.engine.template.markup import StepNaming, naming
from untemplate.engine.template.slots import Slots, is_written_as_label
from untemplate.engine.values.folding import split_camel_case
from untemplate.schemas.fields import Field
from untemplate.schemas.wrapper import LONGEST_EXAMPLE, Locator, Suggestion

# Values of more words than this are sentences.
PROSE_WORDS = 12
# A column's label is chosen among this many rows. One of no more bytes than this is a sign, unless written as a label.
LABELS_READ, LONGEST_SIGN = 12, 4
# A column's name is sought in the markup of this many rows, in a value's element and so many around it.
NAMES_READ, LEVELS_NAMED = 8, 2
# In characters.
LONGEST_NAME = 40

# Class names that are about looks, and so name nothing.
_LOOKS = re.compile(
    r"col|row|cell|text|txt|item|value|val|data|info|content|inner|wrap\w*|left|right|cent\w+|bold|small|large|big"
    r"|block|flex|fill|link|box|container|span|div|hidden|main|btn|aside|list|card|[a-z]{1,2}|\d+"
).fullmatch
_TYPE_NAMES = {"money": "price", "id": "code", "integer": "number", "datetime": "date"}


@dataclass(eq=False)
class FoundColumn:
    rows: Sequence[SampledRow]
    candidate: Candidate
    slots: Slots
    name: str = ""

    @classmethod
    def of(cls, locator: Locator, rows: Sequence[SampledRow], slots: Slots) -> "FoundColumn":
        output = Output([row.read(locator) for row in rows], locator.read, [])
        return cls(rows, Candidate(locator, (), output), slots)

    @cached_property
    def values(self) -> dict[SampledRow, tuple[str, ...]]:
        pairs = zip(self.rows, self.candidate.output.items, strict=True)
        return {row: tuple(item.text for item in items) for row, items in pairs if items}

    @cached_property
    def label(self) -> str | None:
        """The page's own word for it: never one of its values, nor a text that only some records have there."""
        if label := label_of(self.candidate.locator, written=True):
            return label
        labels: Counter[str | None] = Counter()
        written: set[str | None] = set()
        for row, first in self._firsts[:LABELS_READ]:
            label, is_written = self._label_in(row, first)
            if is_written:
                written.add(label)
            is_sign = label not in written and len((label or "").encode()) <= LONGEST_SIGN
            labels[None if is_sign else label] += 1
        label, times = labels.most_common(1)[0]
        is_steady = times == labels.total() or (label in written and 2 * times > labels.total())
        is_value = any(label in found for found in self.values.values())
        return label if is_steady and not is_value and any(map(str.isalpha, label or "")) else None

    def _label_in(self, row: SampledRow, value: FoundText) -> tuple[str | None, bool]:
        """The header over a value or the words before it, and whether they are set as a label or heading is."""
        cell = row.page.view.cell(value.node)
        if cell and cell.headers[0][0] != "#":
            return cell.headers[0], True
        if (before := row.page.outline.before(value.node)) is None:
            return None, False
        tag = before.element.tag
        is_control = tag in ("a", "button") and not before.colon
        is_own = row.range[0] <= before.element.order and not is_control
        is_written = is_written_as_label(before) or (tag[0] == "h" and tag != "h1")
        return self.slots.label(row.page.outline, before) if is_own else None, is_written

    @property
    def _firsts(self) -> list[tuple[SampledRow, FoundText]]:
        return [(row, items[0]) for row, items in zip(self.rows, self.candidate.output.items, strict=True) if items]

    @cached_property
    def field(self) -> Field:
        several = sum(len(found) > 1 for found in self.values.values())
        name = self.label or self.markup_name or "value"
        kind = infer_fields([{name: value} for found in self.values.values() for value in found])[name].type
        return Field(type=kind, many=several > 0)

    @cached_property
    def markup_name(self) -> str:
        """The name that the markup gives the column on every record."""
        offers = [
            list(map(snake, _markup_names(row.page.outline.element_at(first.node), row)))
            for row, first in self._firsts[:NAMES_READ]
        ]
        for name in offers[0]:
            words = [word for word in name.split("_") if word and not _LOOKS(word)]
            if words and all(name in offer for offer in offers):
                return "_".join(words)
        return ""

    def natural_name(self, is_label_shared: bool) -> str:
        """A header such as "Rank & Title" names neither of the columns under it."""
        if name := ("" if is_label_shared else snake(self.label or "")) or self.markup_name:
            return name
        is_prose = mean(len(found[0].split()) for found in self.values.values()) > PROSE_WORDS
        kind = self.field.type
        return _TYPE_NAMES.get(kind, kind) if kind != "text" else "description" if is_prose else "text"

    def suggestion(self) -> Suggestion:
        examples = dict.fromkeys("|".join(found)[:LONGEST_EXAMPLE] for found in self.values.values())
        return Suggestion(
            name=self.name,
            label=self.label,
            type=self.field.type,
            many=self.field.many,
            fill=round(len(self.values) / len(self.rows), 3),
            examples=tuple(examples)[:EXAMPLES_SHOWN],
        )


def label_of(locator: Locator, written: bool = False) -> str | None:
    """What the site calls a rule's value. `written` keeps to the words in the text itself or over its column."""
    inline = locator.after.text if locator.after and locator.after.text.endswith((":", "：")) else ""
    column = locator.column if locator.column and locator.column[0] != "#" else ""
    others = (
        ()
        if written
        else (locator.label, locator.under and locator.under.text, (locator.path or "").rpartition(".")[2])
    )
    return next((tidy(label) for label in (inline, column, *others) if label and any(map(str.isalpha, label))), None)


def snake(words: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", split_camel_case(words))).lower()[:LONGEST_NAME]


def _markup_names(element: Element, row: SampledRow) -> Iterator[str]:
    if element.scripts:
        key, outer = (e.attributes.get("k") or "" for e in (element, element.parent or element))
        yield f"{outer} {key}" if key in ("url", "text", "value") else outer if key == "name" and outer != "_" else key
        return
    link = element.attributes.get("href") or ""
    if link.startswith(("tel:", "mailto:")):
        yield "phone" if link.startswith("tel:") else "email"
    for above in islice(element.lineage(), 1 + LEVELS_NAMED):
        if above.order > row.range[0] or above is element:
            yield from ((above.attributes.get(name) or "").rpartition(":")[2] for name in ("itemprop", "property"))
            names = (*above.classes, above.attributes.get("id") or "")
            yield from (name.rpartition("__")[2] for name in names if name and naming(name) == StepNaming.CLASS)
    if element.tag == "img":
        yield "image"


def free_name(stem: str, taken: Container[str]) -> str:
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)
