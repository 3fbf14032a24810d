"""A sale gives the current price, whichever of the amounts in its box the rule happens to read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

import pyarrow as pa
import pyarrow.compute as pc
from selectolax.lexbor import LexborNode

from untemplate.engine.evidence.amounts import names_other_amount
from untemplate.engine.evidence.prices import current_price
from untemplate.engine.page.tree import lineage
from untemplate.engine.page.view import PageView
from untemplate.engine.wrapper.records import Record, Value
from untemplate.schemas.fields import Fields, core_fields, leaf_fields
from untemplate.schemas.guard import is_most
from untemplate.tasks.job import Job
from untemplate.warehouse.workspace import digest


def price_fields(fields: Fields) -> list[str]:
    """Those that hold one amount of money, and whose names do not ask for another amount than the current price."""
    return [
        name
        for name, field in leaf_fields(fields).items()
        if field.type == "money" and not field.many and not field.prose and name not in core_fields(fields)
        if not any(map(names_other_amount, (name, *field.aliases)))
    ]


def current_prices(view: PageView, records: Sequence[Record], fields: Fields) -> dict[tuple[int, str, int | None], str]:
    """By record, field and child, the current price where some other amount was read; empty if the page shows none."""

    names, amounts = (
        price_fields(fields),
        {name for name, field in leaf_fields(fields).items() if field.type == "money"},
    )
    shown = [
        (number, name, value, node) for number, record in enumerate(records) for name, value, node in _shown(record)
    ]

    @cache
    def holders(of_children: bool) -> Counter[int]:
        """How many records, or children, have a value in each element."""
        elements: dict[tuple[int, int | None], set[int]] = defaultdict(set)
        for number, _, value, node in shown:
            if (value.child is not None) == of_children:
                elements[number, value.child].update(above.mem_id for above in lineage(node))
        return Counter(element for own in elements.values() for element in own)

    def is_shared(of_children: bool, box: LexborNode) -> bool:
        return holders(of_children)[box.mem_id] > 1

    readers = defaultdict(set)
    for _, name, value, node in shown:
        readers[node.mem_id, value.text].add(name)
    found = {}
    for number, name, value, node in shown:
        if name not in names:
            continue
        record = records[number]
        others = [
            other.text for field in record if field != name for other in record[field] if other.child == value.child
        ]
        if readers[node.mem_id, value.text] - amounts:
            price: str | None = ""  # the price is missing, and its rule has slid on to another field's place
        elif value.rule.locator.is_composed:  # its text is not on the page, so neither is its place among the others
            price = "" if view.is_struck(node) else None
        else:
            price = current_price(view, node, value.text, others, partial(is_shared, value.child is not None))
        if price is not None:
            found[number, name, value.child] = price
    return found


def _shown(record: Record) -> Iterator[tuple[str, Value, LexborNode]]:
    """The values that are the page's own text, and not its data or attributes, with their fields and nodes."""
    for name, values in record.items():
        for value in values:
            path, read = value.rule.locator.reading
            is_text = path is None and not read.startswith("@") and value.rule.locator.value is None
            if is_text and isinstance(value.node, LexborNode):
                yield name, value, value.node


def fields_with_current_prices(job: Job, site: str, read: pa.Table) -> dict[str, str]:
    """The fields that mean the current price, each with a digest of its pins.

    A field does if most of its values are current prices, or once were. One that was taught a former price does not.
    """
    names = price_fields(job.fields)
    if not names:
        return {}
    facts = pc.list_flatten(read["facts"])
    fields, is_other = pc.struct_field(facts, "field"), pc.is_valid(pc.struct_field(facts, "current"))
    last, found = job.last_result(site), {}
    for name in names:
        pins = digest([pin.model_dump(mode="json", exclude_defaults=True) for pin in job.sites[site].pin.get(name, ())])
        own = is_other.filter(pc.equal(fields, name))
        others = pc.sum(own, min_count=0).as_py()
        if is_most(len(own) - others, len(own)) or (last and last.current_prices.get(name) == pins):
            found[name] = pins
    return found


def with_current_prices(facts: pa.Table, current: pa.ChunkedArray, names: Sequence[str]) -> pa.Table:
    """`current` has, for each fact, what `current_prices` found."""
    if current.null_count == len(current):
        return facts
    is_replaced = pc.and_(pc.is_valid(current), pc.is_in(facts["field"], pa.array(names, pa.string())))
    values = pc.if_else(is_replaced, current, facts["value"])
    return facts.set_column(facts.schema.get_field_index("value"), "value", values).filter(pc.not_equal(values, ""))
