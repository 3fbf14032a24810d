"""Cells as text, columns as fields, and rows as seeds."""

import datetime
import json
import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from untemplate.engine.values.folding import key
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Seed

SEPARATOR = "|"
_UNIT = re.compile(r"\s*[(（\[][^()（）]*[)）\]]\s*$")


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset)


def as_text(value: object) -> str:
    """A single value as a page would write it: 1999.0 is 1999, and a missing value is empty."""
    match value:
        case str():
            return value.strip()
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            # A double holds 15 decimal digits; the rest is the noise of binary arithmetic.
            exact = str(int(value)) if value.is_integer() else f"{value:.15g}"
            return f"{Decimal(exact):f}" if math.isfinite(value) else ""
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00").replace("NaT", "")
        case dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case _:
            return str(value).strip()


def as_texts(value: object, many: bool = False) -> tuple[str, ...]:
    """The values in a cell."""
    if isinstance(value, set | frozenset):
        texts = sorted(map(as_text, value))
    elif isinstance(value, list | tuple):
        texts = [as_text(item) for item in value]
    else:
        texts = [part.strip() for part in as_text(value).split(SEPARATOR)] if many else [as_text(value)]
    return tuple(dict.fromkeys(filter(None, texts)))


def name_key(name: str) -> str:
    """Equal for two spellings of one column name."""
    return key(name) or name.strip()


def match_columns(header: Sequence[str], fields: Fields) -> dict[str, list[int]]:
    """For each field, the columns that spell its name or an alias most closely."""
    spellings = [(name, name_key(name), name_key(_UNIT.sub("", name))) for name in header]
    matched: dict[str, list[int]] = {}
    taken: set[int] = set()
    for closeness, use_aliases in ((0, False), (0, True), (1, False), (1, True), (2, False), (2, True)):
        for name, field in fields.items():
            wanted = {name_key(each) if closeness else each for each in (field.aliases if use_aliases else [name])}
            columns = [at for at, each in enumerate(spellings) if each[closeness] in wanted and at not in taken]
            if columns and name not in matched:
                matched[name] = columns
                taken.update(columns)
    return {name: matched[name] for name in fields if name in matched}


def to_seeds(rows: Sequence[Mapping[str, object]], fields: Fields) -> list[Seed]:
    """A seed for each row that fills a field. Keys that name no field are passed over."""
    layouts: dict[tuple[str, ...], dict[str, list[int]]] = {}
    seeds = []
    for row in rows:
        header, cells = tuple(map(str, row)), list(row.values())
        if header not in layouts:
            layouts[header] = match_columns(header, fields)
        values = {name: as_texts(cells[columns[0]], fields[name].many) for name, columns in layouts[header].items()}
        if filled := {name: texts for name, texts in values.items() if texts}:
            seeds.append(Seed(filled))
    return seeds
