"""Data that a page embeds as JSON."""

import html
import json
from collections.abc import Iterator

JSON_SCRIPTS = 'script[type="application/ld+json"]'
# Real records sit a few levels down; a limit keeps crafted nesting harmless.
DEEPEST_JSON = 12


def json_values(source: str) -> list[tuple[str, str]]:
    """Each value with its path, such as Book.author.name. Broken JSON has none."""
    try:
        data = json.loads(source, strict=False, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return []
    return list(_leaves(data, "", DEEPEST_JSON))


def _leaves(data: object, path: str, room: int) -> Iterator[tuple[str, str]]:
    if isinstance(data, str):
        # JSON can spell half a surrogate pair, which no file format stores.
        yield path, html.unescape(data).encode(errors="replace").decode()
    elif room and isinstance(data, list):
        for item in data:
            yield from _leaves(item, path, room - 1)
    elif room and isinstance(data, dict):
        if not path and isinstance(kind := data.get("@type"), str):
            path = kind
        for name, item in data.items():
            if name == "@graph":
                yield from _leaves(item, "", room - 1)
            elif not name.startswith("@"):
                yield from _leaves(item, f"{path}.{name}".lstrip("."), room - 1)
