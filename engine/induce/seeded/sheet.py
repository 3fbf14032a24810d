"""A page laid out for study: every place that could hold a value, and where a seed's values stand."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.induce.seeded.cuts import Span, spans
from untemplate.engine.induce.seeded.screen import headline
from untemplate.engine.induce.seeded.selectors import CLASS, classes, name_cost
from untemplate.engine.induce.seeded.similarity import EXACT, LONGEST_TYPED, Comparer, bag, halves, key_of, number_of
from untemplate.engine.page.document import parse
from untemplate.engine.page.embedded import json_values
from untemplate.engine.page.text import TEXT, UNSEEN, tidy
from untemplate.engine.page.tree import element_of, lineage
from untemplate.engine.values.folding import has_han
from untemplate.engine.values.typed import NUMBER_PATTERN
from untemplate.engine.wrapper.reader import Item, Reader, has_digit
from untemplate.schemas.records import Page

# A longer text is a section of the page, not a value. Both bound the time that a page takes.
LONGEST_VALUE, MOST_ELEMENTS = 3_000, 30_000
# One value may be spread over elements, but not over more than this many.
MOST_PARTS = 60
# Texts less alike than this are not worth a rule's trial.
WEAKEST_HIT = 0.4
# A value inside a longer text is worth this much, and less as the rest grows. In a paragraph it is only a mention.
CONTAINED, LONGEST_CONTAINER = 0.8, 400

_VALUE_ATTRIBUTES = re.compile(r"alt|content|datetime|href|src|title|value|aria-label|data-[a-z0-9-]+").fullmatch
_YEAR = re.compile(r"\d{4}")


class Slot(NamedTuple):
    element: LexborNode
    read: str
    item: Item
    order: int  # in the document


class Hit(NamedTuple):
    slot: Slot
    score: float
    span: Span | None  # where in the slot's text the value stands, if it is only a part


class Sheet:
    def __init__(self, page: Page, cluster: str) -> None:
        self.name = page.name
        self.cluster = cluster
        self.reader = Reader(parse(page.body, page.content_type))
        self.template_classes: set[str] = set()  # those that most pages of the cluster have
        self._paths: dict[int, tuple[str, str]] = {}
        self._hits: dict[tuple[int, Sequence[str]], list[Hit]] = {}
        self._boxes: dict[tuple[str, str, str], Counter[int]] = {}

    @cached_property
    def classes(self) -> set[str]:
        return {name for node in self.reader.select("body [class]") for name in classes(node)}

    @cached_property
    def headline(self) -> frozenset[str]:
        return bag(headline(self.reader.tree))

    def paths(self, element: LexborNode) -> tuple[str, str]:
        """The element's path by tags alone, and with the template's class names."""
        unknown = []
        tags = named = ""
        for node in lineage(element_of(element)):
            if node.mem_id in self._paths:
                tags, named = self._paths[node.mem_id]
                break
            unknown.append(node)
        for node in reversed(unknown):
            names = [name for name in classes(node) if name in self.template_classes and name_cost(name) == CLASS]
            role = node.attrs.sget("itemprop") or node.attrs.sget("property")
            tags, named = f"{tags}/{node.tag}", f"{named}/{node.tag}.{names[0] if names else ''}.{role}"
            self._paths[node.mem_id] = tags, named
        return tags, named

    @cached_property
    def all_paths(self) -> set[str]:
        return {self.paths(element)[1] for element in self.reader.select("html *")[:MOST_ELEMENTS]}

    def position(self, slot: Slot) -> str:
        return f"{self.paths(slot.element)[1]} {slot.read}"

    @cached_property
    def slots(self) -> list[Slot]:
        return [
            Slot(element, read, item, order)
            for order, element in enumerate(self.reader.select("html *")[:MOST_ELEMENTS])
            for read, item in self._readings(element)
            if len(item.text) <= LONGEST_VALUE
        ]

    def _readings(self, element: LexborNode) -> Iterator[tuple[str, Item]]:
        attributes = element.attributes
        for name, value in attributes.items():
            if value and _VALUE_ATTRIBUTES(name) and (text := tidy(value)):
                yield f"@{name}", Item(text, element)
        reads = []
        if element.tag == "script" and "ld+json" in (attributes.get("type") or ""):
            reads = list(dict.fromkeys(f"json:{path}" for path, _ in json_values(element.text())))
        elif element.tag not in UNSEEN and element.tag not in ("head", "option", "select"):
            children = [child for child in element.iter(include_text=True, skip_empty=True) if child.tag not in UNSEEN]
            has_own = any(child.tag == TEXT for child in children)
            # An element that only wraps another adds no text of its own.
            if has_own if len(children) < 2 else not _is_section(element):
                reads.append("text")
            if len(children) > 1:
                reads += ["own"] * has_own + ["line"] * (has_own or any(child.tag == "br" for child in children))
        seen = set()
        for read in reads:
            for item in self.reader.items(element, read):
                if read[0] == "j" or item.text not in seen:
                    yield read, item
            if read[0] != "j":
                seen |= {item.text for item in self.reader.items(element, read)}

    @cached_property
    def texts(self) -> Counter[str]:
        return Counter(slot.item.text for slot in self.slots if slot.read in ("text", "own"))

    def twins(self, slot: Slot) -> list[Slot]:
        """The slots under the same tags with the same class of their own, this one among them."""
        return self._twins[self._likeness(slot)]

    def boxes_of_twins(self, slot: Slot) -> Counter[int]:
        """For each element, how many of the slot's twins are within it."""
        if (likeness := self._likeness(slot)) not in self._boxes:
            elements = {twin.element.mem_id: twin.element for twin in self.twins(slot)}
            self._boxes[likeness] = Counter(box.mem_id for element in elements.values() for box in lineage(element))
        return self._boxes[likeness]

    def _likeness(self, slot: Slot) -> tuple[str, str, str]:
        tags, named = self.paths(slot.element)
        return tags, named.rpartition("/")[2], slot.read

    @cached_property
    def _twins(self) -> dict[tuple[str, str, str], list[Slot]]:
        grouped = defaultdict(list)
        for slot in self.slots:
            grouped[self._likeness(slot)].append(slot)
        return dict(grouped)

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, slot in enumerate(self.slots):
            for word in bag(slot.item.text):
                index[word].append(number)
        return dict(index)

    @cached_property
    def _keys(self) -> list[str]:
        return [key_of(slot.item.text) if len(slot.item.text) <= LONGEST_CONTAINER else "" for slot in self.slots]

    @cached_property
    def _with_digits(self) -> list[tuple[str, Slot]]:
        short = (slot for slot in self.slots if len(slot.item.text) <= 2 * LONGEST_TYPED)
        return [(key_of(slot.item.text), slot) for slot in short if has_digit(slot.item.text)]

    @cached_property
    def _numbers(self) -> list[tuple[float, Slot]]:
        found = (
            (number, slot)
            for _, slot in self._with_digits
            if slot.read not in ("@href", "@src")
            for digits in NUMBER_PATTERN.findall(slot.item.text)
            if (number := number_of(digits)) is not None
        )
        return sorted(found, key=lambda entry: entry[0])

    def _candidates(self, comparer: Comparer, value: str) -> list[Slot]:
        if comparer.numeric and (reach := comparer.reach(value)):
            low, high = (bisect_left(self._numbers, end, key=lambda entry: entry[0]) for end in reach)
            return [slot for _, slot in self._numbers[low:high]]
        if comparer.field.type not in ("text", "url") and has_digit(value):
            # Whatever the spelling, a date keeps the end of its year, and an id or phone number its last digits.
            year = comparer.field.type == "date" and _YEAR.search(value)
            telling = year[0][2:] if year else key_of(value)[-4:] if comparer.field.type != "date" else ""
            return [slot for key, slot in self._with_digits if telling in key]
        shared: dict[int, float] = defaultdict(float)
        for word in sorted(bag(value)):
            weight = comparer.weight(frozenset({word}))
            for number in self._by_word.get(word, ()):
                shared[number] += weight
        whole, size = comparer.weight(bag(value)), len(bag(value))
        found = {
            n for n, some in shared.items() if some >= whole * _least_share(len(bag(self.slots[n].item.text)) / size)
        }
        # Words may be divided otherwise on the page: always a risk in Chinese, and elsewhere if none is shared.
        if key_of(value) and (not shared or has_han(value)):
            wanted = (halves(value) or (key_of(value),))[0]
            found |= {number for number, key in enumerate(self._keys) if wanted in key}
        return [self.slots[number] for number in sorted(found)]

    def hits(self, comparer: Comparer, values: Sequence[str]) -> list[Hit]:
        """The slots that resemble or contain a field's values, best first, without those that merely wrap one."""
        if (known := self._hits.get((id(comparer), values))) is not None:
            return known
        slots = {id(slot): slot for value in values for slot in self._candidates(comparer, value)}
        found = [hit for slot in slots.values() if (hit := _hit(slot, comparer, values)).score >= WEAKEST_HIT]
        kept = []
        wrapped: dict[int, list[tuple[Slot, str]]] = defaultdict(list)
        for hit in sorted(found, key=lambda hit: (-hit.score, len(hit.slot.item.text), -hit.slot.order)):
            slot = hit.slot
            if slot.read[0] not in "@j":
                value = slot.item.text[hit.span.start : hit.span.end] if hit.span else slot.item.text
                if any(_adds_nothing(hit, value, *inner) for inner in wrapped[slot.element.mem_id]):
                    continue
                for node in lineage(slot.element):
                    wrapped[node.mem_id].append((slot, value))
            kept.append(hit)
        kept.sort(key=lambda hit: (-hit.score, hit.slot.order))
        self._hits[id(comparer), values] = kept
        return kept


def _is_section(element: LexborNode) -> bool:
    return len(element.css("*")) > MOST_PARTS


def _least_share(times_longer: float) -> float:
    """How much of a value's weight a text must have to be worth comparing: more, the longer the text is."""
    return min(1 / 3, WEAKEST_HIT**2 * max(1, times_longer))


def _adds_nothing(hit: Hit, value: str, inner: Slot, inner_value: str) -> bool:
    """Whether a hit only repeats a better one that stands within its element."""
    if inner.item.text == hit.slot.item.text:
        return hit.slot.read == "text"
    return inner.item.text in hit.slot.item.text and (hit.span is None or key_of(value) in key_of(inner_value))


def _hit(slot: Slot, comparer: Comparer, values: Sequence[str]) -> Hit:
    text = slot.item.text
    whole = max(comparer.weak(text, value) for value in values)
    in_link = slot.read in ("@href", "@src") and comparer.field.type == "text"
    if whole > EXACT or len(text) > LONGEST_CONTAINER or in_link:
        return Hit(slot, whole, None)
    found = [best for value in values if (best := max(spans(text, value, comparer), default=None))]
    if not found:
        return Hit(slot, whole, None)
    start, end = min(span.start for span in found), max(span.end for span in found)
    inside = max(found).score * CONTAINED * ((end - start) / len(text)) ** 0.15
    # A text that lists several of the values is a better place than any one of them.
    return Hit(
        slot,
        max(whole, inside, 1.0 if len(found) > 1 and end - start > len(text) / 2 else 0.0),
        Span(inside, start, end),
    )
