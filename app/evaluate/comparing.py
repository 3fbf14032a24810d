"""Which found record stands for each true one, and which values are equal."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from untemplate.engine.values import Notation, column_notation, currency_of, possible_keys, typed_key
from untemplate.engine.values.amounts.currencies import SHARED_SIGNS, is_written_with
from untemplate.engine.values.amounts.money import read_money
from untemplate.engine.values.amounts.units import unit_named
from untemplate.engine.values.folding import key
from untemplate.engine.values.notation import ALONE
from untemplate.evaluate.labels import Pages, ScoredRecord
from untemplate.schemas.fields import Field, Fields

_DATED = re.compile(r"\d{4}\S* \((.+)\)").fullmatch  # a relative date, as `facts` has it

Stored = Mapping[tuple[str, str, str], tuple[str, str | None]]
"""By site, field and text, the normalised value and the currency that the warehouse has for it."""

log = logging.getLogger(__name__)


class ComparedValue(NamedTuple):
    text: str
    keys: frozenset[str]  # two values are equal if they share one


def _comparable(typed: str, text: str, field: Field) -> str:
    # The merged table holds a month or a year as its first day.
    return re.sub("(-01)+$", "", typed) if typed and field.type == "date" else typed or key(text) or text


def key_of(text: str, field: Field, notation: Notation = ALONE) -> str:
    return _comparable(typed_key(text, field.type, notation), text, field)


def _wanted_amount(amount: str, text: str, notation: Notation) -> set[str]:
    """A label that names no currency takes any, and one that says only $ takes any dollar."""
    money = read_money(text, notation)
    if not money or not money.symbol:
        return {amount}
    return {f"{amount} {money.symbol if money.symbol in SHARED_SIGNS else money.currency}", f"{amount} unknown"}


def _found_amount(amount: str, currency: str | None) -> set[str]:
    signs = [sign for sign in SHARED_SIGNS if currency and is_written_with(currency, sign)]
    return {amount, *(f"{amount} {name}" for name in (currency or "unknown", *signs))}


def _with_children(records: Iterable[ScoredRecord]) -> Iterator[ScoredRecord]:
    for record in records:
        yield record
        for children in record.children.values():
            yield from children.values()


class Comparer:
    """Labels are read in their column's notation. A page's text is right if any reading of it is the label's.

    The merged table's values are already read, so there a wrong reading is a mistake.
    """

    def __init__(self, leaves: Fields, truth: Pages, is_merged: bool, stored: Stored) -> None:
        self._fields: dict[str, Field] = defaultdict(Field, leaves)
        self._is_merged, self._stored = is_merged, stored
        columns: dict[tuple[str, str], set[str]] = defaultdict(set)
        for (site, _), records in truth.items():
            for record in _with_children(records):
                for name, texts in record.values.items():
                    columns[site, name].update(texts)
        self._notations = {}
        for (site, name), column in columns.items():
            notation, doubts = column_notation(column, self._fields[name].type)
            unit = self._fields[name].unit
            self._notations[site, name] = notation._replace(unit=unit and unit_named(unit))
            if is_merged:
                for doubt in doubts:
                    log.warning('In the labels of "%s", %s.', name, doubt.partition(". Set ")[0].rstrip("."))

    def _true(self, site: str, name: str, record: ScoredRecord) -> list[ComparedValue]:
        field, values = self._fields[name], []
        for text in record.values.get(name, []):
            notation = self._notations[site, name]
            found = key_of(text, field, notation)
            keys = _wanted_amount(found, text, notation) if field.type == "money" else {found}
            values.append(ComparedValue(text, frozenset(keys)))
        return values

    def _found(self, site: str, name: str, record: ScoredRecord) -> list[ComparedValue]:
        return [
            ComparedValue(text, frozenset(self._readings(site, name, text))) for text in record.values.get(name, [])
        ]

    def _readings(self, site: str, name: str, text: str) -> set[str]:
        field = self._fields[name]
        if self._is_merged:
            typed, currency = (
                {typed_key(text, field.type, Notation(decimal_mark="."))},
                currency_of(text) if field.type == "money" else None,
            )
        else:
            normalized, currency = self._stored.get((site, name, text), ("", None))
            typed = set() if field.unit else possible_keys(text, field.type)
            typed |= {normalized} - {""}
        keys = {_comparable(each, text, field) for each in typed or [""]}
        if field.type in ("date", "datetime") and (dated := _DATED(text)):
            keys.add(key(dated[1]))
        if field.type != "money":
            return keys
        return {each for amount in keys for each in _found_amount(amount, currency)}

    def compare(
        self, site: str, truth: list[ScoredRecord], found: list[ScoredRecord]
    ) -> Iterator[tuple[str, list[ComparedValue], list[ComparedValue]]]:
        """Each labelled field of each record and child of a page, with its true and its found values."""
        labelled = dict.fromkeys(name for record in truth for name in record.values)
        nested = dict.fromkeys(name for record in truth for name in record.children)
        for true, got in self._pairs(site, truth, found):
            is_extra = not true.values and not true.children
            for name in labelled if is_extra else true.values:
                yield name, self._true(site, name, true), self._found(site, name, got)
            for name in nested if is_extra else true.children:
                # An extra record's children are all extra, in the fields that the page's labels have.
                models = (child for record in truth for child in record.children.get(name, {}).values())
                wanted = (
                    [ScoredRecord({each: [] for child in models for each in child.values})]
                    if is_extra
                    else list(true.children[name].values())
                )
                yield from self.compare(site, wanted, list(got.children.get(name, {}).values()))

    def _pairs(
        self, site: str, truth: list[ScoredRecord], found: list[ScoredRecord]
    ) -> Iterator[tuple[ScoredRecord, ScoredRecord]]:
        """Each true record with the found one that shares most values, best pairs first; the rest with nothing."""
        holders = defaultdict(set)
        for at, record in enumerate(found):
            for name in record.values:
                for value in self._found(site, name, record):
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
        taken: dict[int, ScoredRecord] = {}
        for t, f in sorted(shared, key=lambda pair: (-shared[pair], pair)):
            if t not in taken and f in free:
                taken[t] = free.pop(f)
        rest = iter(free.values())
        for t, record in enumerate(truth):
            yield record, taken[t] if t in taken else next(rest, ScoredRecord())
        for record in rest:
            yield ScoredRecord(), record
