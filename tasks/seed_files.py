"""Seeds as JSON, so that they reach a task as the name of a file."""

import json
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from untemplate.schemas.records import Seed


def seeds_json(seeds: Iterable[Seed]) -> str:
    """Each seed as pairs of a field and its values. A records field's values are objects."""
    rows = [sorted({**seed.values, **seed.children}.items()) for seed in seeds]
    return json.dumps(sorted(rows, key=lambda row: [(name, list(map(str, values))) for name, values in row]))


def read_seeds_json(text: str | bytes, origin: str) -> list[Seed]:
    return [_seed(row, origin) for row in json.loads(text)]


def mixed_seeds_json(seeds: Iterable[Seed]) -> str:
    """For seeds of several origins."""
    groups = groupby(sorted(seeds, key=lambda seed: seed.origin), key=lambda seed: seed.origin)
    return "{" + ", ".join(f"{json.dumps(origin)}: {seeds_json(group)}" for origin, group in groups) + "}"


def read_mixed_seeds_json(text: str | bytes) -> list[Seed]:
    return [_seed(row, origin) for origin, rows in json.loads(text).items() for row in rows]


def _seed(row: list[tuple[str, list[Any]]], origin: str) -> Seed:
    values = {name: tuple(found) for name, found in row if not any(isinstance(value, dict) for value in found)}
    children = {
        name: tuple({inner: tuple(texts) for inner, texts in child.items()} for child in found)
        for name, found in row
        if name not in values
    }
    return Seed(values, origin, children=children)
