"""The records that one template gives on a page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.replies import JsonDecimal
from untemplate.engine.page.text import text_of
from untemplate.engine.page.tree import Node, element_of, lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.values.amounts.measures import with_lost_unit
from untemplate.engine.values.amounts.numbers import exact_number
from untemplate.engine.wrapper.division import Division
from untemplate.schemas.fields import Fields, identifying_fields, leaf_fields, required_fields
from untemplate.schemas.wrapper import Rule, Template

_NUMERIC = ("number", "integer", "money")
_PAGER = re.compile(
    r"[\W\d]*+(?:(?:next|prev(?:ious)?|more results|page \d+ of|[上下]一页)(?: page)?[\W\d]*+)+", re.IGNORECASE
).fullmatch


class Value(NamedTuple):
    text: str
    node: Node
    rule: Rule
    child: int | None = None
    confidence: float | None = None  # of a value in prose
    sentence: str | None = None


Record = dict[str, list[Value]]
"""By field. A child's fields are named like cast.name."""


def as_dict(record: Record, fields: Fields) -> dict[str, Any]:
    """The record as users get it: a text or a list for each field, and a list of dicts for a records field."""
    given: dict[str, Any] = {}
    for name, field in fields.items():
        children: dict[int | None, Record] = defaultdict(dict)
        for inner in field.fields:
            for value in record.get(f"{name}.{inner}", ()):
                children[value.child].setdefault(inner, []).append(value)
        if children:
            given[name] = [as_dict(children[child], field.fields) for child in sorted(children, key=lambda n: n or 0)]
        elif name in record:
            given[name] = [value.text for value in record[name]] if field.many else record[name][0].text
    return given


def read_row(division: Division, rules: Iterable[Rule], row: int, child: int | None = None) -> Record:
    """Each field's values, from the first of its rules that finds any."""
    record: Record = {}
    for rule in rules:
        if rule.field not in record and (items := division.values(rule.locator, row)):
            record[rule.field] = [Value(item.text, item.node, rule, child) for item in items]
    return record


def from_page(record: Record) -> Record:
    """The record without its constants, which say nothing of whether a page holds a record."""
    return {field: values for field, values in record.items() if values[0].rule.locator.value is None}


def _is_pager(record: Record) -> bool:
    """A list's last row may hold its pager. Then that is all that the rules find."""
    return all(_PAGER(values[0].text) for values in from_page(record).values())


def _with_exact_number(value: Value) -> Value:
    """A JSON number's point is a decimal point, even on a page whose language groups digits with one."""
    is_decimal = isinstance(value.node, DataNode) and isinstance(value.node.value, JsonDecimal)
    return value._replace(text=exact_number(value.text)) if is_decimal else value


def _with_unit(value: Value, unit: str) -> Value:
    """A rule that reads only the number of "750 g" would put 750 into a column of kilograms."""
    if not isinstance(value.node, LexborNode):
        return value
    around = map(text_of, islice(lineage(element_of(value.node)), 2))
    return value._replace(text=with_lost_unit(value.text, around, unit))


class _Needs(NamedTuple):
    """What a record, or a child, must have of the fields for which its template has rules."""

    all_of: set[str]
    one_of: list[str]

    @classmethod
    def of(cls, fields: Fields, ruled: set[str], prefix: str = "") -> "_Needs":
        required = ruled.intersection(prefix + name for name in required_fields(fields))
        return cls(required, [prefix + name for name in identifying_fields(fields) if prefix + name in ruled])

    def are_met_by(self, record: Record) -> bool:
        found = from_page(record).keys()
        return bool(found) and self.all_of <= record.keys() and (not self.one_of or not found.isdisjoint(self.one_of))


class TemplateReader:
    def __init__(self, template: Template, fields: Fields) -> None:
        self.template = template
        self._units = {name: field.unit for name, field in leaf_fields(fields).items() if field.unit}
        parent_of = {f"{name}.{inner}": name for name, field in fields.items() for inner in field.fields}
        self._rules: dict[str | None, list[Rule]] = defaultdict(list)
        for rule in template.rules:
            if rule.prose is None:
                self._rules[parent_of.get(rule.field)].append(rule)
        self._prose = [(rule, fields[rule.field]) for rule in template.rules if rule.prose and rule.field in fields]
        self.fields = {rule.field for rule in self._rules[None] if rule.locator.value is None}
        ruled = {rule.field for rule in template.rules if rule.prose is None and rule.locator.value is None}
        numeric = {name for name, field in leaf_fields(fields).items() if field.type in _NUMERIC}
        self._numeric = set() if template.plain else numeric
        self._needs = _Needs.of(fields, ruled)
        self._child_needs = {
            name: _Needs.of(fields[name].fields, ruled, f"{name}.") for name in template.children if name in fields
        }

    def name_of(self, record: Record) -> Value | None:
        """The value that best says which thing the record is."""
        return next((record[field][0] for field in self._needs.one_of if field in record), None)

    def rows(self, view: PageView) -> tuple[Division, dict[int, Record]]:
        """The page's division, and the record of each row that has one."""
        if self.template.plain:
            view = view.plain
        division = Division(view, self.template.rows)
        found = _complete(division, self._rules[None], self._needs)
        for name, needs in self._child_needs.items() if found else ():
            children = Division(view, self.template.children[name])
            counts: dict[int, int] = defaultdict(int)
            for row, child in _complete(children, self._rules[name], needs).items():
                if (parent := division.row_of(children.starts[row])) is not None and parent in found:
                    for field, values in child.items():
                        found[parent].setdefault(field, []).extend(v._replace(child=counts[parent]) for v in values)
                    counts[parent] += 1
        for record in found.values():
            for field in self._numeric.intersection(record):
                record[field] = list(map(_with_exact_number, record[field]))
            for field in self._units.keys() & record.keys():
                record[field] = [_with_unit(value, self._units[field]) for value in record[field]]
        return division, found

    def add_prose(self, division: Division, rows: dict[int, Record]) -> None:
        """This is slow, so it waits until the page is known to be of the template."""
        for row, record in rows.items() if self._prose else ():
            from untemplate.engine.prose.reading import read_prose

            name = named.text if (named := self.name_of(record)) else ""
            text, node = passages_of(division, row), division.starts[row] if division.rows else division.view.tree.body
            for rule, field in self._prose:
                if rule.prose and node and (mentions := read_prose(rule.prose, text, name, field)):
                    record[rule.field] = [
                        Value(one.value, node, rule, None, one.confidence, one.sentence) for one in mentions
                    ]


def passages_of(division: Division, row: int) -> list[str]:
    from untemplate.engine.prose.text import passages

    if division.rows is None:
        return passages(division.view.tree)
    if isinstance(start := division.starts[row], DataNode):
        return [" ".join(word for node in start.traverse() for word in node.text().split())]
    return [" ".join(map(text_of, division.elements(row)))]


def _complete(division: Division, rules: Sequence[Rule], needs: _Needs) -> dict[int, Record]:
    read = ((row, read_row(division, rules, row)) for row in range(division.count))
    return {row: record for row, record in read if needs.are_met_by(record) and not _is_pager(record)}
