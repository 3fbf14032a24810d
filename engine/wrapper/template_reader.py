"""The records that one template gives on a page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.replies import JsonDecimal
from untemplate.engine.page.text import text_of
from untemplate.engine.page.tree import element_of, lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.values.amounts.measures import with_lost_unit
from untemplate.engine.values.amounts.numbers import exact_number
from untemplate.engine.wrapper.page_rows import PageRows
from untemplate.engine.wrapper.records import Record, Value, from_page
from untemplate.schemas.fields import Fields, identifying_fields, leaf_fields, required_fields
from untemplate.schemas.wrapper import Rule, Template

_NUMERIC = ("number", "integer", "money")
_PAGER = re.compile(
    r"[\W\d]*+(?:(?:next|prev(?:ious)?|more results|page \d+ of|[上下]一页)(?: page)?[\W\d]*+)+", re.IGNORECASE
).fullmatch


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
        self.prose = [(rule, fields[rule.field]) for rule in template.rules if rule.prose and rule.field in fields]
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

    def rows(self, view: PageView) -> tuple[PageRows, dict[int, Record]]:
        """The page's rows, and the record of each row that has one."""
        if self.template.plain:
            view = view.plain
        page_rows = PageRows(view, self.template.rows)
        found = _complete(page_rows, self._rules[None], self._needs)
        if found:
            for name in self._child_needs:
                self._add_children(name, page_rows, found)
        for record in found.values():
            for field in self._numeric.intersection(record):
                record[field] = list(map(_with_exact_number, record[field]))
            for field in self._units.keys() & record.keys():
                record[field] = [_with_unit(value, self._units[field]) for value in record[field]]
        return page_rows, found

    def _add_children(self, name: str, parents: PageRows, records: dict[int, Record]) -> None:
        children = PageRows(parents.view, self.template.children[name])
        counts: dict[int, int] = defaultdict(int)
        for row, child in _complete(children, self._rules[name], self._child_needs[name]).items():
            if (parent := parents.row_of(children.starts[row])) is not None and parent in records:
                for field, values in child.items():
                    records[parent].setdefault(field, []).extend(v._replace(child=counts[parent]) for v in values)
                counts[parent] += 1


def _complete(page_rows: PageRows, rules: Sequence[Rule], needs: _Needs) -> dict[int, Record]:
    read = ((row, _read_row(page_rows, rules, row)) for row in range(page_rows.count))
    return {row: record for row, record in read if needs.are_met_by(record) and not _is_pager(record)}


def _read_row(page_rows: PageRows, rules: Iterable[Rule], row: int) -> Record:
    """Each field's values, from the first of its rules that finds any."""
    record: Record = {}
    for rule in rules:
        if rule.field not in record and (items := page_rows.values(rule.locator, row)):
            record[rule.field] = [Value(item.text, item.node, rule) for item in items]
    return record
