"""A project's fields and seeds, checked before anything runs."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.tables.formats import ITEM_END
from untemplate.engine.tables.inference import infer_fields
from untemplate.engine.tables.reading import is_table, read_cells, split_cells
from untemplate.engine.tables.values import SEPARATOR, holds_children, name_key, parse_json, to_seeds
from untemplate.engine.values.amounts.measures import check_units
from untemplate.engine.values.locales import known_locale
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields, identifying_fields, leaf_fields, naming_fields, required_fields
from untemplate.schemas.merge_rule import check_key
from untemplate.schemas.messages import choose_from
from untemplate.schemas.project import Project, Site
from untemplate.schemas.records import Seed

# Of each table; more rows would not change a type.
ROWS_TO_INFER_FROM = 5000
# Below this share of a column's cells, a | with spaces around it is punctuation.
LISTS_SHARE = 0.05

log = logging.getLogger(__name__)


def load_inputs(project: Project) -> tuple[dict[str, Field], list[Seed]]:
    """The fields (declared, or else inferred from the seeds, or else from the table sources) and the seeds."""
    tables = [Path(source) for site in project.sites for source in site.source if is_table(source)]
    fields = dict(project.fields) or infer_table_fields(project.seeds or tables)
    seeds = [seed for path in project.seeds for seed in read_seeds(path, fields)]
    for path in tables:
        _check_core(path, read_cells(path, fields), fields)
    _check_sites(project, fields)
    check_units(fields, project.file)
    if fields:
        check_key(project.merge, fields, project.file)
    if project.taxonomy:
        from untemplate.engine.values.taxonomy import Taxonomy

        Taxonomy(project.taxonomy)
    return fields, seeds


def infer_table_fields(paths: Sequence[Path]) -> dict[str, Field]:
    """The columns of some tables as fields, each spelt as in the first table that has it."""
    spelling: dict[str, str] = {}
    rows: list[dict[str, object]] = []
    for path in paths:
        table = read_cells(path, {}).slice(0, ROWS_TO_INFER_FROM)
        columns: dict[str, list[object]] = {}
        for name in table.column_names:
            cells = table[name].to_pylist()
            many = _holds_lists([cell for cell in cells if cell])
            known = spelling.setdefault(name_key(name), name)
            lists = _lists_of_children(cells) or (split_cells(table[name], many).to_pylist() if many else None)
            columns[name if known in columns else known] = lists or cells
        rows += (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    if paths and not rows:
        raise InputError(f"{paths[0]} has a header but no records. Add a row for each record that you know.")
    return infer_fields(rows)


def _lists_of_children(cells: list[str | None]) -> list[object]:
    """The cells as parsed JSON, if some hold a list of objects. The others are refused later, with their rows."""
    parsed: list[object] = [None] * len(cells)
    for at, cell in enumerate(cells):
        if cell and cell.startswith("["):
            with suppress(ValueError, RecursionError):
                parsed[at] = parse_json(cell)
    return parsed if any(map(holds_children, parsed)) else []


def _holds_lists(cells: list[str]) -> bool:
    if any(cell.endswith(ITEM_END) for cell in cells):
        return True
    divided = [cell for cell in cells if SEPARATOR in cell]
    return len(divided) > LISTS_SHARE * len(cells) or any(re.search(r"\w\|\w", cell) for cell in divided)


def read_seeds(path: Path, fields: Fields) -> list[Seed]:
    table = read_cells(path, fields)
    columns = {
        name: (table[name] if fields[name].fields else split_cells(table[name], fields[name].many)).to_pylist()
        for name in table.column_names
    }
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    if not (seeds := to_seeds(rows, fields)):
        raise InputError(f"{path} has a header but no records. Add a row for each record that you know.")
    for name in _naming_columns(fields, list(columns)):
        if name not in columns:
            log.warning(
                '%s has no column for the core field "%s". If it goes by another name, add an alias.', path, name
            )
    return seeds


def _check_core(path: Path, table: pa.Table, fields: Fields) -> None:
    """A table source must say which record each row is: by a core value, or at least by an id."""
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    if not len(table):
        log.warning("%s has a header but no records.", path)
        return
    core = _naming_columns(fields, filled)
    for name in core:
        if name not in filled:
            problem = f'{path} has no values for the core field "{name}"'
            mend = "Add the column or, if it goes by another name, add that to the field's aliases."
            if not any(other in core or fields[other].type == "id" for other in filled):
                raise InputError(f"{problem}, so its rows would be nameless. {mend}")
            log.warning("%s, so a row that matches no other record will lack it. %s", problem, mend)
        elif nameless := _rows_without(table, [name] if fields[name].core else naming_fields(fields)):
            log.warning('%s: %d of %d rows have no value for the core field "%s".', path, nameless, len(table), name)


def _naming_columns(fields: Fields, present: list[str]) -> list[str]:
    """The columns that a table should have. Unless core is declared, any one of the record's names will do."""
    names = naming_fields(fields)
    return required_fields(fields) or ([name for name in names if name in present] or names)[:1]


def _rows_without(table: pa.Table, names: list[str]) -> int:
    gaps = (table[name].is_null() for name in names if name in table.column_names)
    return int(pc.sum(reduce(pc.and_, gaps)).as_py())


def _check_sites(project: Project, fields: Fields) -> None:
    sites = [site.name for site in project.sites]
    for name, field in (dict(fields) | leaf_fields(fields)).items():
        if unknown := next((site for site in field.prefer if site not in sites), None):
            problem = f'[fields] {name} prefers "{unknown}", which is not a site'
            raise InputError(f"{project.file}: {problem}.{choose_from(unknown, sites)}")
    for site in project.sites:
        where = f'{project.file}: site "{site.name}"'
        if site.locale is not None and not known_locale(site.locale):
            raise InputError(f'{where} has the unknown locale "{site.locale}". Write one such as "de-DE" or "zh-CN".')
        names = [Path(source).name for source in site.source if is_table(source)]
        if len(set(names)) < len(names):
            raise InputError(f"{where} has two tables of one file name. Rename one, or make it a site of its own.")
        _check_pins(site, fields, where)


def _check_pins(site: Site, fields: Fields, where: str) -> None:
    if not fields:
        return
    leaves, lists = list(leaf_fields(fields)), [name for name, field in fields.items() if field.fields]
    named = [("pins", name, leaves) for pins in (site, *site.parts) for name in pins.pin]
    named += [("pins the children of", name, lists) for pins in (site, *site.parts) for name in pins.children]
    named += [("ignores", name, [*leaves, *lists]) for name in site.ignore]
    for verb, name, known in named:
        if verb == "pins" and name in lists:
            mend = f'Pin its rows with children.{name}, and a value with pin."{name}.{next(iter(fields[name].fields))}"'
            raise InputError(f'{where} pins the records field "{name}". {mend}.')
        if name not in known:
            kind = "records field" if known is lists else "field"
            raise InputError(f'{where} {verb} "{name}", which is not a {kind}.{choose_from(name, known)}')
    ignored, identifying = set(site.ignore), set(identifying_fields(fields))
    if core := identifying if identifying <= ignored else ignored.intersection(required_fields(fields)):
        raise InputError(
            f'{where} ignores the core field "{min(core)}", without which there is no record. Remove the site instead.'
        )
