"""Which found record stands for each true one, and which values are equal."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from untemplate.engine.values import Notation, column_notation, possible_keys, typed_key
from untemplate.engine.values.folding import key
from untemplate.engine.values.notation import ALONE
from untemplate.evaluate.labels import Pages, Record
from untemplate.schemas.fields import Field, Fields

_AS_STORED = Notation(decimal_mark=".")

log = logging.getLogger(__name__)


class Value(NamedTuple):
    text: str
    keys: frozenset[str]  # two values are equal if they share one


def _comparable(typed: str, text: str, field: Field) -> str:
    # The merged table holds a month or a year as its first day.
    return re.sub("(-01)+$", "", typed) if typed and field.type == "date" else typed or key(text) or text


def key_of(text: str, field: Field, notation: Notation = ALONE) -> str:
    return _comparable(typed_key(text, field.type, notation), text, field)


def _with_children(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        yield record
        for children in record.children.values():
            yield from children.values()


class Comparer:
    """Labels are read in their column's notation. A page's text is right if any reading of it is the label's.

    The merged table's values are already read, so there a wrong reading is a mistake.
    """

    def __init__(self, leaves: Fields, truth: Pages, is_merged: bool) -> None:
        self._fields: dict[str, Field] = defaultdict(Field, leaves)
        self._is_merged = is_merged
        columns: dict[tuple[str, str], set[str]] = defaultdict(set)
        for (site, _), records in truth.items():
            for record in _with_children(records):
                for name, texts in record.values.items():
                    columns[site, name].update(texts)
        self._notations = {}
        for (site, name), column in columns.items():
            self._notations[site, name], doubts = column_notation(column, self._fields[name].type)
            for doubt in doubts if is_merged else ():
                log.warning('In the labels of "%s", %s.', name, doubt.partition(". Set ")[0].rstrip("."))

    def _true(self, site: str, name: str, record: Record) -> list[Value]:
        field = self._fields[name]
        texts = record.values.get(name, [])
        return [Value(text, frozenset([key_of(text, field, self._notations[site, name])])) for text in texts]

    def _found(self, name: str, record: Record) -> list[Value]:
        field = self._fields[name]
        values = []
        for text in record.values.get(name, []):
            typed = [typed_key(text, field.type, _AS_STORED)] if self._is_merged else possible_keys(text, field.type)
            values.append(Value(text, frozenset(_comparable(each, text, field) for each in typed or [""])))
        return values

    def compare(
        self, site: str, truth: list[Record], found: list[Record]
    ) -> Iterator[tuple[str, list[Value], list[Value]]]:
        """Each labelled field of each record and child of a page, with its true and its found values."""
        labelled = dict.fromkeys(name for record in truth for name in record.values)
        nested = dict.fromkeys(name for record in truth for name in record.children)
        for true, got in self._pairs(site, truth, found):
            is_extra = not true.values and not true.children
            for name in labelled if is_extra else true.values:
                yield name, self._true(site, name, true), self._found(name, got)
            for name in nested if is_extra else true.children:
                # An extra record's children are all extra, in the fields that the page's labels have.
                models = (child for record in truth for child in record.children.get(name, {}).values())
                wanted = (
                    [Record({each: [] for child in models for each in child.values})]
                    if is_extra
                    else list(true.children[name].values())
                )
                yield from self.compare(site, wanted, list(got.children.get(name, {}).values()))

    def _pairs(self, site: str, truth: list[Record], found: list[Record]) -> Iterator[tuple[Record, Record]]:
        """Each true record with the found one that shares most values, best pairs first; the rest with nothing."""
        holders = defaultdict(set)
        for at, record in enumerate(found):
            for name in record.values:
                for value in self._found(name, record):
                    for each in value.keys:
                        holders[name, each].add(at)
        shared = Counter(
            (t, f)
            for t, record in enumerate(truth)
            for name in record.values
            for each in {each for value in self._true(site, name, record) for each in value.keys}
            for f in holders[name, each]
        )
        free = dict(enumerate(found))
        taken: dict[int, Record] = {}
        for t, f in sorted(shared, key=lambda pair: (-shared[pair], pair)):
            if t not in taken and f in free:
                taken[t] = free.pop(f)
        rest = iter(free.values())
        for t, record in enumerate(truth):
            yield record, taken[t] if t in taken else next(rest, Record())
        for record in rest:
            yield Record(), record
