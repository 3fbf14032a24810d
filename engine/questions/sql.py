"""A query as SQL that can be pasted into `untemplate sql`, and in words."""

from collections.abc import Sequence
from datetime import date, timedelta

from untemplate.engine.questions.catalogue import Catalogue, Column
from untemplate.engine.questions.conditions import describe_tests
from untemplate.engine.questions.quantities import Test
from untemplate.engine.questions.query import Clause, Condition, Query, QueryMeasure
from untemplate.engine.tables.sql import identifier

_PERIODS = {"": "{}", "year": "year({})", "month": "strftime({}, '%Y-%m')"}
_FUNCTIONS = {"count": "number", "avg": "average", "median": "median", "sum": "total"}


def literal(value: object) -> str:
    match value:
        case str():
            return "'" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
        case tuple():
            return ", ".join(map(literal, value))
        case date():
            return f"DATE '{value}'"
        case timedelta():
            return f"to_seconds({value.total_seconds()})"
        case _:
            return str(value).lower()


class SqlWriter:
    def __init__(self, query: Query, catalogue: Catalogue) -> None:
        self.query, self.catalogue, self.entity = query, catalogue, catalogue.table(None)
        listed = (query.group, query.measure.column if query.measure and query.is_aggregate else None)
        self.unnested = {column: f"item{at}" for at, column in enumerate(listed) if column and column.many}
        self.is_qualified = bool(query.joined or self.unnested)

    def statement(self, with_entities: bool = False) -> str:
        """`with_entities` adds a last column: the ids of the entities behind each row."""
        query, entity_id = self.query, f"{self.entity}.entity_id"
        outputs = [self._named(column) for column in query.shown]
        if query.asked:
            outputs.append(f"{self._all(query.asked)} AS answer")
        if query.measure and query.is_aggregate:
            outputs = [self._named(query.group)] if query.group else []
            outputs.append(f"{self._measure(query.measure)} AS {identifier(_FUNCTIONS[query.measure.function])}")
        if with_entities:
            outputs.append(f"list(DISTINCT {entity_id})" if query.is_aggregate else f"[{entity_id}]")
        lines = [f"SELECT {', '.join(outputs)}", f"FROM {self._source()}", self._where(), *self._arrangement()]
        return "\n".join(filter(None, lines))

    def _source(self) -> str:
        joins = [self.entity]
        if self.query.joined:
            joins.append(f"JOIN {self.catalogue.table(self.query.joined)} USING (entity_id)")
        joins += [f"CROSS JOIN unnest({self._stored(c)}) AS {name}(value)" for c, name in self.unnested.items()]
        return " ".join(joins)

    def _where(self) -> str:
        query = self.query
        needed = [
            query.group,
            query.measure.column if query.measure and query.limit and not query.is_aggregate else None,
        ]
        tests = [self._all(query.clauses), *(f"{self._value(column)} IS NOT NULL" for column in needed if column)]
        return f"WHERE {' AND '.join(filter(None, tests))}" if any(tests) else ""

    def _arrangement(self) -> list[str]:
        query, lines = self.query, []
        if query.is_aggregate and not query.group:
            return []
        measure = self._measure(query.measure) if query.measure else ""
        order = f"{measure} {query.order or 'DESC'}" if measure else ""
        ties = [self._value(query.group if query.group and query.is_aggregate else self.catalogue.title)]
        if query.group and query.is_aggregate:
            by_entity = f", {self.entity}.entity_id" if query.group == self.catalogue.title else ""
            lines.append(f"GROUP BY {self._value(query.group)}{by_entity}")
            lines += [f"HAVING {_tests(measure, query.having)}"] if query.having else []
        else:
            ties.append(f"{self.entity}.entity_id")
            if query.joined:
                ties.append(f"{self.catalogue.table(query.joined)}.position")
        within = f"PARTITION BY {self._value(query.group)} " if query.group and not query.is_aggregate else ""
        if query.limit and query.order:
            lines.append(f"QUALIFY rank() OVER ({within}ORDER BY {order}) <= {query.limit}")
        lines.append(f"ORDER BY {', '.join(filter(None, [order, *ties]))}")
        return [*lines, f"LIMIT {query.limit}" if query.limit and not query.order else ""]

    def _measure(self, measure: QueryMeasure) -> str:
        function, column = measure
        if column is None:
            return f"count(DISTINCT {self.entity}.entity_id)" if self.is_qualified else "count(*)"
        if column.type == "records":
            return "count(*)"
        value = self._value(column)
        return f"count(DISTINCT {value})" if function == "count" else f"{function}({value})" if function else value

    def _named(self, column: Column) -> str:
        is_renamed = column.parent or column in self.unnested or (column == self.query.group and self.query.period)
        return self._value(column) + (f" AS {identifier(column.field)}" if is_renamed else "")

    def _value(self, column: Column) -> str:
        value = f"{self.unnested[column]}.value" if column in self.unnested else self._stored(column)
        return _PERIODS[self.query.period].format(value) if column == self.query.group else value

    def _stored(self, column: Column, suffix: str = "") -> str:
        table = f"{self.catalogue.table(column.parent)}." if self.is_qualified or column.parent else ""
        return table + identifier(column.name + suffix)

    def _all(self, clauses: Sequence[Clause]) -> str:
        """Conditions on different fields of a child are on the same child: a name and its role."""
        parts, children = [], list[list[Condition]]()
        for clause in clauses:
            first = clause[0]
            if len(clause) > 1:
                parts.append(f"({' OR '.join(self._condition([condition]) for condition in clause)})")
            elif not first.column.parent or first.is_negated:
                parts.append(self._condition(clause))
            elif same := next((child for child in children if _may_share_child(child, first)), None):
                same.append(first)
            else:
                children.append([first])
        return " AND ".join([*parts, *map(self._condition, children)])

    def _condition(self, together: Sequence[Condition]) -> str:
        first = together[0]
        test = " AND ".join(map(self._on_column, together))
        is_repeated = sum(clause[0].column == first.column for clause in self.query.clauses) > 1
        if first.column.parent and (first.column.parent != self.query.joined or is_repeated):
            table = self.catalogue.table(first.column.parent)
            test = f"{self.entity}.entity_id IN (SELECT entity_id FROM {table} WHERE {test})"
        return f"NOT ({test})" if first.is_negated else test

    def _on_column(self, condition: Condition) -> str:
        column, value = condition.column, self._stored(condition.column)
        tests = [test for test in condition.tests if test[0] != "currency"]
        currency = [
            f" AND {self._stored(column, '_currency')} = {literal(code)}" for _, code in condition.tests[len(tests) :]
        ]
        if not (column.many or column.type == "records"):
            return _tests(value, tests) + "".join(currency)
        if condition.on_length or tests[0][0] == "present":
            return _tests(f"coalesce(len({value}), 0)", tests if condition.on_length else [(">", 0)])
        if tests[0][0] == "IN":
            return f"list_has_any({value}, [{literal(tests[0][1])}])"
        return f"len(list_filter({value}, lambda item: {_tests('item', tests)})) > 0" + "".join(currency)


def _may_share_child(child: Sequence[Condition], condition: Condition) -> bool:
    column = condition.column
    return all(c.column.parent == column.parent and (c.column != column or column.is_ordered) for c in child)


def _tests(value: str, tests: Sequence[Test]) -> str:
    forms = {"IN": "{} IN ({})", "contains": "contains(lower({}), {})", "present": "{} IS NOT NULL"}
    return " AND ".join(forms.get(sign, f"{{}} {sign} {{}}").format(value, literal(given)) for sign, given in tests)


def in_words(query: Query, entity: str) -> str:
    measure = ""
    if query.measure:
        function, column = query.measure
        what = column.field if column else f"{entity} rows"
        is_distinct = function == "count" and column and column.type != "records"
        measure = f"the {_FUNCTIONS[function]} of {'different ' if is_distinct else ''}{what}" if function else what
    if query.is_aggregate:
        text = measure + (
            f", for each {query.period and query.period + ' of '}{query.group.field}" if query.group else ""
        )
    else:
        text = f"{', '.join(column.field for column in query.shown)} of each {entity}"
    if query.clauses:
        text += f", where {_clauses_in_words(query.clauses)}"
    if query.having:
        text += f", if that number {describe_tests(query.having)}"
    if query.order and query.limit:
        extreme = "highest" if query.order == "DESC" else "lowest"
        within = f" within each {query.group.field}" if query.group and not query.is_aggregate else ""
        kept = f"{query.limit} {extreme}" if query.limit > 1 else extreme
        text += f"; only the {kept} by {measure}{within}"
    elif query.order or query.limit:
        text += f"; sorted by {measure}" if query.order else f"; only the first {query.limit}"
    return text + (f"; and whether {_clauses_in_words(query.asked)}" if query.asked else "")


def _clauses_in_words(clauses: Sequence[Clause]) -> str:
    def worded(condition: Condition) -> str:
        words = f"{condition.column.field} {condition.words}"
        if condition.on_length:
            words = f"the number of {words}"
        return f"not ({words})" if condition.is_negated else words

    def either(clause: Clause) -> str:
        return f"({' or '.join(map(worded, clause))})" if len(clause) > 1 else worded(clause[0])

    return " and ".join(map(either, clauses))
