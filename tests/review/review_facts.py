"""Facts and verdicts for the tests that need no run."""

import pyarrow as pa

from untemplate.engine.match import merge
from untemplate.schemas.fields import Field
from untemplate.schemas.review import Item, Verdict
from untemplate.schemas.tables import FACTS, RULES
from untemplate.tasks.assess.assessment import assess
from untemplate.warehouse.verdicts import apply_verdicts
from untemplate.warehouse.verdicts.log import record_verdicts
from untemplate.warehouse.verdicts.records import Place, snapshots

FIELDS = {"name": Field(), "city": Field(), "price": Field(type="money"), "tags": Field(many=True)}


def facts_of(pages, site="shop", rules=None):
    """FACTS from {page: [record, ...]}. A field's rule is named after it unless `rules` says otherwise."""
    rows = [
        {"site": site, "page": page, "record": number, "field": field, "value": value, "position": position}
        | {"rule_id": (rules or {}).get(field, f"{site}-{field}"), "stale": False}
        for page, records in pages.items()
        for number, record in enumerate(records)
        for field, values in record.items()
        for position, value in enumerate([values] if isinstance(values, str) else values)
    ]
    return pa.Table.from_pylist(rows, FACTS)


def shop(count, **changes):
    return {
        f"p{n}": [{"name": f"Inn {n}", "city": f"Town {n % 7}"} | {field: of(n) for field, of in changes.items()}]
        for n in range(count)
    }


def assessed(workspace, facts, rules=(), doubtful=None, fields=FIELDS, **options):
    merged = merge(apply_verdicts(workspace, facts), fields)
    merged = merged if doubtful is None else merged._replace(doubtful=doubtful)
    return assess(workspace, facts, pa.Table.from_pylist(list(rules), RULES), merged, fields, **options)


def items_of(table, **where):
    rows = [row for row in table.to_pylist() if all(row[name] == value for name, value in where.items())]
    return [Item.model_validate_json(row["item"]) for row in rows]


def record_at(facts, page, number=0, site="shop"):
    return snapshots(facts, [Place(site, page, number)], ["name"])[site, page, number]


def item_at(facts, page, field, number=0, position=0):
    record = record_at(facts, page, number)
    value = record.values[field][position]
    name = f"x-{page}-{number}-{value}"
    return Item(id=name, queue="suspects", record=record, field=field, value=value, rule_id=record.rules.get(field))


def judge(workspace, item, answer, *correction):
    return record_verdicts(workspace, [Verdict(item=item, answer=answer, correction=correction)])


def values_of(facts, field):
    rows = sorted(facts.to_pylist(), key=lambda row: (row["page"], row["record"], row["position"]))
    return [(row["record"], row["value"]) for row in rows if row["field"] == field]
