"""Cells as text, columns as fields, and rows as seeds."""

import datetime
import json
import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from untemplate.engine.values.amounts.numbers import LOOKS_GROUPED
from untemplate.engine.values.folding import key
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields
from untemplate.schemas.records import Seed, Values

SEPARATOR = "|"
UNIT_IN_NAME = re.compile(r"[(（\[]([^()（）]{0,40})[)）\]]\s*$")
DAY_NUMBER = r"^[1-7]\d{4}(\.\d+)?$"  # as a spreadsheet keeps the days from 1927 to 2119
_DAY_ZERO = datetime.datetime(1899, 12, 30)
NUMERIC_TYPES = ("number", "integer", "money")


class _WrittenFloat(float):
    """A number of a JSON file that keeps its digits as they are written."""

    text: str


def _json_float(digits: str) -> str | float:
    if not LOOKS_GROUPED(digits):
        return digits.removesuffix(".0")
    number = _WrittenFloat(digits)
    number.text = digits
    return number


parse_json = json.JSONDecoder(parse_int=str, parse_float=_json_float).decode


def marked_exact(value: object, mark: str) -> str:
    """As text, with a mark after a true number such as 1.275, which as text could be read as thousands."""
    text = as_text(value)
    return text + mark if isinstance(value, float | Decimal) and LOOKS_GROUPED(text) else text


def day_of_number(text: str) -> str:
    """A DAY_NUMBER as a date. Any other text stays as it is."""
    if not re.match(DAY_NUMBER, text):
        return text
    seconds = round(datetime.timedelta(float(text)).total_seconds())
    return as_text(_DAY_ZERO + datetime.timedelta(seconds=seconds))


def takes_day_numbers(field: Field) -> bool:
    """With a format, five digits may be a date as they stand."""
    return field.type in ("date", "datetime") and not field.format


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
        case _WrittenFloat():
            return value.text
        case float():
            # A double holds 15 decimal digits; the rest is the noise of binary arithmetic.
            exact = str(int(value)) if value.is_integer() else f"{value:.15g}"
            return f"{Decimal(exact):f}" if math.isfinite(value) else ""
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00").replace("NaT", "")
        case datetime.timedelta():
            minutes, rest = divmod(abs(value), datetime.timedelta(minutes=1))
            seconds = f"{rest.total_seconds():09.6f}".rstrip("0").rstrip(".")
            sign = "-" if value.days < 0 else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds}"
        case dict():
            return as_json(value)
        case _:
            return str(value).strip()


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_text)


def holds_children(value: object) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(item, Mapping) for item in value)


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
    spellings = [(name, name_key(name), name_key(UNIT_IN_NAME.sub("", name))) for name in header]
    matched: dict[str, list[int]] = {}
    taken: set[int] = set()
    for closeness, use_aliases in ((0, False), (0, True), (1, False), (1, True), (2, False), (2, True)):
        for name, field in fields.items():
            wanted = {
                name_key(spelling) if closeness else spelling for spelling in (field.aliases if use_aliases else [name])
            }
            columns = [at for at, forms in enumerate(spellings) if forms[closeness] in wanted and at not in taken]
            if columns and name not in matched:
                matched[name] = columns
                taken.update(columns)
    return {name: matched[name] for name in fields if name in matched}


def as_children(value: object, name: str, fields: Fields) -> list[Values]:
    """The children in the cell of a records field: a list of dicts, or the same as JSON. Raises ValueError."""
    example = as_json([dict.fromkeys(list(fields)[:2], "...")])
    mend = f"Write it as a list of objects, such as {example}."
    if hasattr(value, "tolist"):  # pandas holds a list as an array
        value = value.tolist()
    if not is_list(value) and not isinstance(value, Mapping):
        if not (text := as_text(value)):
            return []
        try:
            value = parse_json(text)
        except (json.JSONDecodeError, RecursionError):
            raise ValueError(f'"{name}" is not valid JSON: {text[:60]}. {mend}') from None
    children: list[Values] = []
    for child in value if isinstance(value, list | tuple) else [value]:
        if not isinstance(child, Mapping):
            raise ValueError(f'"{name}" holds {as_text(child)[:60] or "null"}, which is not an object. {mend}')
        header, cells = list(map(str, child)), list(child.values())
        exact = {key: [at] for at, key in enumerate(header) if key in fields}
        columns = exact if len(exact) == len(header) else match_columns(header, fields)
        if header and not columns:
            raise ValueError(
                f'a child of "{name}" has the keys {", ".join(header)[:100]}, and none is one of its fields. '
                f"Use {', '.join(fields)}, or list these names in the fields' aliases."
            )
        values = {}
        for field, (at, *_) in columns.items():
            cell = cells[at]
            items = cell if isinstance(cell, list) else [cell]
            if any(isinstance(item, Mapping | list) for item in items):
                raise ValueError(f'"{name}.{field}" is nested, but records nest only one level deep. Give it as text.')
            if fields[field].type in NUMERIC_TYPES and any(isinstance(item, float) for item in items):
                cell = [marked_exact(item, "0") for item in items]  # a fourth decimal changes no number
            if texts := as_texts(cell, fields[field].many):
                values[field] = texts
        if values:
            children.append(values)
    return children


def to_seeds(rows: Sequence[Mapping[str, object]], fields: Fields) -> list[Seed]:
    """A seed for each row that fills a field. Keys that name no field are passed over."""
    layouts: dict[tuple[str, ...], dict[str, list[int]]] = {}
    seeds = []
    for number, row in enumerate(rows, 1):
        header, cells = tuple(map(str, row)), list(row.values())
        if header not in layouts:
            layouts[header] = match_columns(header, fields)
        values, children = {}, {}
        for name, (at, *_) in layouts[header].items():
            if fields[name].type != "records":
                if texts := as_texts(cells[at], fields[name].many):
                    values[name] = tuple(map(day_of_number, texts)) if takes_day_numbers(fields[name]) else texts
                continue
            try:
                if found := as_children(cells[at], name, fields[name].fields):
                    children[name] = tuple(found)
            except ValueError as error:
                raise InputError(f"Seed {number}: {error}") from None
        if values or children:
            seeds.append(Seed(values, children=children))
    return seeds
