"""Facts and verdicts for the tests that need no run."""

import duckdb
import pyarrow as pa

from untemplate.engine.merge import merge
from untemplate.schemas.arrow.shared import FACTS, RULES
from untemplate.schemas.fields import Field
from untemplate.schemas.review import Item, Verdict
from untemplate.tasks.assess.assessment import assess
from untemplate.warehouse.verdicts import apply_verdicts
from untemplate.warehouse.verdicts.log import record_verdicts
from untemplate.warehouse.verdicts.records import Place, snapshots

_INSTANCE = duckdb.connect()
FIELDS = {"name": Field(), "city": Field(), "price": Field(type="money"), "tags": Field(many=True)}


def cells_of(record):
    for field, values in record.items():
        if values and isinstance(values[0], dict):
            yield from ((f"{field}.{name}", n, cell) for n, child in enumerate(values) for name, cell in child.items())
        else:
            yield field, None, values


def facts_of(pages, site="shop", rules=None):
    """FACTS from {page: [record, ...]}. A field's rule is named after it unless `rules` says otherwise."""
    rows = [
        {"site": site, "page": page, "record": number, "field": field, "child": child}
        | {"value": value, "position": position}
        | {"rule_id": (rules or {}).get(field, f"{site}-{field}"), "stale": False}
        for page, records in pages.items()
        for number, record in enumerate(records)
        for field, child, values in cells_of(record)
        for position, value in enumerate([values] if isinstance(values, str) else values)
    ]
    return pa.Table.from_pylist(rows, FACTS)


def shop(count, **changes):
    return {
        f"p{n}": [{"name": f"Inn {n}", "city": f"Town {n % 7}"} | {field: of(n) for field, of in changes.items()}]
        for n in range(count)
    }


def assessed(workspace, facts, rules=(), doubtful=None, fields=FIELDS, **options):
    merged = merge(apply_verdicts(workspace, facts, fields), fields)
    tables = {"entity_values": merged.values, "site_agreement": merged.site_agreement}
    db = database(facts, doubtful=doubtful or merged.doubtful, **tables)
    return assess(workspace, db, pa.Table.from_pylist(list(rules), RULES), fields, **options)


def database(facts, **tables):
    """A connection with views of its own."""
    db = _INSTANCE.cursor()
    for name, table in {"facts": facts, **tables}.items():
        db.register(name, table)
    return db


def items_of(table, **where):
    rows = [row for row in table.to_pylist() if all(row[name] == value for name, value in where.items())]
    return [Item.model_validate_json(row["item"]) for row in rows]


def record_at(facts, page, number=0, site="shop"):
    return snapshots(database(facts), [Place(site, page, number)], ["name"])[site, page, number]


def item_at(facts, page, field, number=0, position=0, child=None, digest=None):
    """With position=None, the item is the cell and not one of its values."""
    record = record_at(facts, page, number).model_copy(update={"digest": digest})
    value = None if position is None else record.texts(field, child)[position]
    fact = {"field": field, "child": child, "value": value, "rule_id": record.rules.get(field)}
    return Item(id=f"x-{page}-{number}-{field}-{child}-{value}", queue="suspects", record=record, **fact)


def judge(workspace, item, answer, *correction):
    return record_verdicts(workspace, [Verdict(item=item, answer=answer, correction=correction)])


def values_of(facts, field):
    rows = sorted(facts.to_pylist(), key=lambda row: (row["page"], row["record"], row["position"]))
    return [(row["record"], row["value"]) for row in rows if row["field"] == field]
