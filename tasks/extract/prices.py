"""A sale gives the current price, whichever of the amounts in its box the rule happens to read."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.evidence.prices import price_fields
from untemplate.schemas.guard import is_most
from untemplate.tasks.job import Job
from untemplate.warehouse.workspace import digest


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
