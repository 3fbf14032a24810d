"""A table of true values, long or wide, as records by page."""

import dataclasses
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from untemplate.engine.tables import read_table
from untemplate.engine.tables.values import as_children, as_texts, match_columns
from untemplate.schemas.arrow.merge import currency_column
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields, core_fields, leaf_fields
from untemplate.schemas.messages import choose_from

MERGED = "(merged)"
"""The site of labels that name no page. Their core value stands in for the page."""

Place = tuple[str, str]  # site and page
Cell = tuple[str, str, object, object, str, str | None]  # site, page, record, child, field, value

_PLACE = {"site": Field(), "page": Field(aliases=("url", "file")), "record": Field()}
_LONG = _PLACE | {"child": Field(), "field": Field(), "value": Field()}

log = logging.getLogger(__name__)


@dataclasses.dataclass
class ScoredRecord:
    values: dict[str, list[str]] = dataclasses.field(default_factory=dict)  # a child's are named like cast.name
    children: dict[str, dict[object, "ScoredRecord"]] = dataclasses.field(default_factory=dict)  # by records field


Pages = dict[Place, list[ScoredRecord]]


def by_page(cells: Iterable[Cell], fields: Fields) -> Pages:
    """An empty value still puts its field in the record: it says that the page has none."""
    parents = {f"{name}.{inner}": name for name, field in fields.items() for inner in field.fields}
    pages: dict[Place, dict[object, ScoredRecord]] = defaultdict(lambda: defaultdict(ScoredRecord))
    for site, page, number, child, name, value in cells:
        record = pages[site, page][number]
        if name in parents:
            record = record.children.setdefault(parents[name], {}).setdefault(child, ScoredRecord())
        record.values.setdefault(name, []).extend(filter(None, [value]))
    return {place: list(records.values()) for place, records in pages.items()}


def values_in(name: str, cell: object, field: Field) -> Iterator[tuple[int | None, str, str | None]]:
    """The child, field and value of each text in a cell. An empty cell gives None."""
    if not field.fields:
        yield from ((None, name, text) for text in as_texts(cell, field.many) or [None])
        return
    children = as_children(cell, name, field.fields)
    given = [inner for inner in field.fields if not children or any(inner in child for child in children)]
    for number, child in enumerate(children or [{}]):
        yield from ((number, f"{name}.{inner}", text) for inner in given for text in child.get(inner) or [None])


def read_labels(path: Path, fields: Fields, sites: list[str]) -> Pages:
    header = read_table(path).column_names
    is_long = {"field", "value"} <= match_columns(header, _LONG).keys() - fields.keys()
    places = {name: column for name, column in _PLACE.items() if name not in fields}
    codes = {currency_column(name): Field() for name, field in fields.items() if field.type == "money"}
    rows = read_table(path, _LONG if is_long else {**codes, **fields, **places}).to_pylist()
    if not rows:
        raise InputError(f"{path} has a header but no labels. Add a row for each record that you checked.")
    if not is_long and not rows[0].keys() & fields.keys():
        raise InputError(f"{path}: no column is one of the fields {', '.join(fields)}. Rename the columns.")
    if is_long:
        return by_page(_long_cells(path, rows, fields, sites), fields)
    cells: list[Cell] = []
    for number, row in enumerate(rows):
        place = _place(f"{path}, label {number + 1}", row, fields, sites, "page" in row.keys() & places)
        for name in filter(fields.__contains__, row):
            if row[name] and currency_column(name) not in fields and (code := row.get(currency_column(name))):
                row[name] = f"{row[name]} {code}"  # as an export has it
            cells += [(*place, number, *value) for value in values_in(name, row[name], fields[name])]
    return by_page(cells, fields)


def _long_cells(path: Path, rows: list[dict[str, Any]], fields: Fields, sites: list[str]) -> Iterator[Cell]:
    leaves = leaf_fields(fields)
    names = sorted({row["field"] or "" for row in rows})
    known = {name: field for name in names for field in match_columns([name], leaves)}
    for name in names:
        if name not in known:
            log.warning('%s: the run has no field "%s".%s', path, name, choose_from(name, list(leaves)))
    for number, row in enumerate(rows):
        where = f"{path}, label {number + 1}"
        name = known.get(row["field"], row["field"] or "")
        if name in leaves and name not in fields and row["value"] and row.get("child") is None:
            raise InputError(f'{where} is of "{name}", so it needs a number in a column "child", as `facts` has it.')
        place = _place(where, row, fields, sites, has_page=True)
        for _, _, text in values_in(name, row["value"], leaves.get(name, Field())):
            yield *place, row.get("record"), row.get("child"), name, text


def _place(where: str, row: dict[str, Any], fields: Fields, sites: list[str], has_page: bool) -> tuple[str, str]:
    if not has_page:
        if not row.get(core := core_fields(fields)[0]):
            raise InputError(f'{where} has neither a page nor a value for "{core}". Give one, to find the record by.')
        return MERGED, as_texts(row[core], fields[core].many)[0]
    if not (site := row.get("site") or (sites[0] if len(sites) == 1 else None)) or not row.get("page"):
        raise InputError(f"{where} needs a site and a page, as the table `pages` has them.")
    if site not in sites:
        raise InputError(f'{where}: the run has no site "{site}".{choose_from(site, sites)}')
    return site, row["page"]
