"""The caches of GraphQL clients, Apollo's and Relay's: records side by side, which name each other by id."""

import re
from collections import Counter
from typing import Any

from untemplate.engine.page.data.references import containers, unfolded

ROOTS = ("ROOT_QUERY", "client:root")
_ARGUMENTS = re.compile(r"[(@].*|:\{.*", re.DOTALL)


def is_cache(value: dict[str, Any]) -> bool:
    return ROOTS[0] in value or ROOTS[1] in value


def resolved(cache: dict[str, Any]) -> dict[str, Any]:
    """What the page's queries asked for. Records that they do not lead to are left over from other pages."""
    root = next(name for name in ROOTS if name in cache)
    # Each object and list gets its new self first, so that references can be filled in any order.
    originals = containers(cache)[1:]
    copies: dict[int, Any] = {id(original): type(original)() for original in originals}

    def record(name: object) -> object:
        return copies.get(id(cache.get(name))) if isinstance(name, str) else None

    def linked(value: object) -> object:
        if isinstance(value, dict):
            if "__ref" in value:
                return record(value["__ref"])
            if isinstance(value.get("__refs"), list):
                return [record(name) for name in value["__refs"]]
            if value.get("type") == "id" and "generated" in value:  # Apollo 2
                return record(value.get("id"))
            if value.get("type") == "json" and value.keys() == {"type", "json"}:
                value = value["json"]
        return copies.get(id(value), value)

    for original in originals:
        if isinstance(original, dict):
            copies[id(original)].update(zip(_field_names(original), map(linked, original.values()), strict=True))
        else:
            copies[id(original)].extend(map(linked, original))
    return {root: unfolded(record(root))}


def _field_names(record: dict[str, Any]) -> list[str]:
    """A field's arguments change from page to page. They stay only where nothing else tells two fields apart."""
    bare = [_ARGUMENTS.sub("", key) or key for key in record]
    counts = Counter(bare)
    return [name if counts[name] == 1 else key for name, key in zip(bare, record, strict=True)]
