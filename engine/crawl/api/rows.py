"""Where the rows of a JSON reply are."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

Path = tuple[str | int, ...]

# GraphQL nests its rows deepest, as in data.viewer.shop.products.edges.
DEEPEST_ROWS = 8
# An object counts as rows, keyed by their ids, if it has this many values of one shape.
FEWEST_KEYED_ROWS = 3

_ROWS_NAME = re.compile(
    r"results?|items|data|hits|edges|nodes|records|rows|list|docs|entries|content|value|features|(hydra)?member"
)
_NO_ROWS_NAME = re.compile(
    r"included|includes|facets?\w*|aggregations|aggs|filters|links|errors|warnings|columns|fields|breadcrumbs?"
    r"|meta|pagination|paging|pageinfo"
)


def plain(name: str | int) -> str:
    """One spelling for page_size, pageSize and page[size]."""
    return re.sub(r"[^a-z]", "", str(name).lower())


def find_rows(document: Any) -> Path | None:
    """The place of the reply's main list: one that has rows, at best under a usual name, and then the largest."""

    def promise(path: Path) -> tuple[bool, bool, int]:
        rows = rows_at(document, path) or []
        return bool(rows), bool(path and _ROWS_NAME.fullmatch(plain(path[-1]))), sum(len(row) for row in rows)

    return max(_lists(document, ()), key=promise, default=None)


def rows_at(document: Any, path: Sequence[str | int]) -> list[Any] | None:
    """None if the reply has no list there."""
    for step in path:
        try:
            document = document[step]
        except (LookupError, TypeError):
            return None
    if not isinstance(document, dict | list):
        return None
    members = document.values() if isinstance(document, dict) else document
    return [member for member in members if isinstance(member, dict | list)]


def _lists(value: Any, path: Path) -> Iterator[Path]:
    if len(path) > DEEPEST_ROWS:
        return
    if isinstance(value, list):
        if _is_wrapping(value):
            yield from _lists(value[-1], (*path, len(value) - 1))
        elif not value or any(isinstance(member, dict | list) for member in value):
            yield path
    elif isinstance(value, dict):
        if _is_keyed_by_id(value):
            yield path
            return
        for name, inner in value.items():
            if not _NO_ROWS_NAME.fullmatch(plain(name)):
                yield from _lists(inner, (*path, name))


def _is_wrapping(members: list[Any]) -> bool:
    """Some lists hold the real one: [{"page": 1}, [...]], or the one answer of a batch, [{"hits": [...]}]."""
    if len(members) == 2:
        return isinstance(members[0], dict) and isinstance(members[1], list)
    return len(members) == 1 and isinstance(members[0], dict) and not {"hits", "data"}.isdisjoint(members[0])


def _is_keyed_by_id(members: dict[str, Any]) -> bool:
    if len(members) < FEWEST_KEYED_ROWS or not all(isinstance(member, dict) for member in members.values()):
        return False
    return all(any(map(str.isdigit, name)) for name in members)


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each text, truth value and null, with its place. Numbers are texts."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, (*path, name))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from leaves(inner, (*path, index))
    else:
        yield path, value


def texts(value: Any) -> list[str]:
    return [leaf for _, leaf in leaves(value) if isinstance(leaf, str)]
