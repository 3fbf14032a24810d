"""A field that could be the project's `merge` key."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from untemplate.engine.merge.match.ids import COUNTER_DIGITS, is_shared_by_nature
from untemplate.engine.values import typed_key
from untemplate.schemas.fields import Fields

# A key is filled, and has a value of its own, in at least this share of each source's records.
LEAST_DISTINCT = 0.95

Columns = Mapping[str, Sequence[str | None]]
"""One source's cells, by field."""


def propose_key(fields: Fields, sources: Sequence[Columns]) -> str | None:
    """The first id that tells apart the records of each source, and of which several sources share some values.

    Without sources to check it on, it is the first id.
    """
    for name, field in fields.items():
        if field.type == "id" and not field.many and not is_shared_by_nature(name):
            columns = [source.get(name, [None]) for source in sources]
            keys = [{typed_key(cell or "", "id") for cell in column} - {""} for column in columns]
            is_distinct = all(len(own) >= LEAST_DISTINCT * len(cells) for own, cells in zip(keys, columns, strict=True))
            is_shared = len(keys) <= 1 or any(ours & theirs for ours, theirs in combinations(keys, 2))
            is_code = not keys or any(len(key) > COUNTER_DIGITS for own in keys for key in own)
            if is_distinct and is_shared and is_code:
                return name
    return None
