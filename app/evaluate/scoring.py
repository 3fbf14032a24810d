"""Precision, recall and coverage. Only labelled pages and fields count."""

import dataclasses
import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb

from untemplate.engine.tables.sql import entity_name, identifier
from untemplate.engine.tables.writing import rows_of
from untemplate.evaluate.comparing import ComparedValue, Comparer, Stored, key_of
from untemplate.evaluate.labels import MERGED, Pages, by_page, read_labels, values_in
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields, core_fields, leaf_fields

log = logging.getLogger(__name__)


@dataclasses.dataclass
class Score:
    site: str
    field: str
    wanted: int = 0  # true values
    found: int = 0  # extracted values
    right: int = 0
    labelled: int = 0  # true records that have the field
    answered: int = 0  # those of them that got a value, right or wrong
    mistakes: list[tuple[str, list[str], list[str]]] = dataclasses.field(default_factory=list)  # page, wanted, found

    @property
    def precision(self) -> float | None:
        return self.right / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.right / self.wanted if self.wanted else None

    @property
    def coverage(self) -> float | None:
        return self.answered / self.labelled if self.labelled else None

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.wanted)

    def add(self, page: str, wanted: list[ComparedValue], found: list[ComparedValue], many: bool) -> None:
        true_keys, found_keys = ({value.keys for value in values} for values in (wanted, found))
        # Several labels for a single value are alternatives.
        needed = len(true_keys) if many else min(len(true_keys), 1)
        every_true_key = frozenset[str]().union(*true_keys)
        right = min(sum(bool(keys & every_true_key) for keys in found_keys), needed)
        self.wanted += needed
        self.found += len(found_keys)
        self.right += right
        self.labelled += bool(wanted)
        self.answered += bool(wanted and found)
        if not right == needed == len(found_keys):
            self.mistakes.append((page, [value.text for value in wanted], [value.text for value in found]))


def evaluate(db: duckdb.DuckDBPyConnection, path: Path) -> list[Score]:
    fields = _stored_fields(db)
    leaves = leaf_fields(fields)
    truth = read_labels(path, fields, [site for (site,) in db.sql("SELECT site FROM sites").fetchall()])
    is_merged = any(site == MERGED for site, _ in truth)
    found = _merged(db, truth, fields) if is_merged else _extracted(db, truth, path, fields)
    comparer = Comparer(leaves, truth, is_merged, {} if is_merged else _stored(db, truth))
    scores: dict[tuple[str, str], Score] = {}
    for (site, page), records in truth.items():
        for name, wanted, got in comparer.compare(site, records, found.get((site, page), [])):
            score = scores.setdefault((site, name), Score(site, name))
            score.add(page, wanted, got, name in leaves and leaves[name].many)
    if not (scored := [score for score in scores.values() if score.wanted or score.found]):
        raise InputError(f"{path} holds no true value, and nothing was found on its pages. Fill in some values.")
    return sorted(scored, key=lambda score: score.site)


def _stored_fields(db: duckdb.DuckDBPyConnection) -> dict[str, Field]:
    """The table `fields` has a row for a records field, and one for each of its own, named like cast.name."""
    stored = {row["field"]: row for row in db.sql("FROM fields").to_arrow_table().to_pylist()}
    leaves = {name: _leaf(row) for name, row in stored.items() if row["type"] != "records"}
    fields = {}
    for name in [name for name in stored if name not in leaves]:
        inner = [each for each in leaves if each.startswith(f"{name}.")]
        fields[name] = Field(type="records", fields={each.removeprefix(f"{name}."): leaves.pop(each) for each in inner})
    return leaves | fields


def _leaf(row: dict[str, Any]) -> Field:
    unit = None if row["type"] == "money" else row.get("unit")  # an older warehouse lacks it
    return Field(type=row["type"], core=row["core"], many=row["many"], unit=unit)


def _values(db: duckdb.DuckDBPyConnection, columns: str, column: str, among: Iterable[str]) -> list[Any]:
    """Some columns of the rows of `entity_values` that have one of these values in a column."""
    if "currency" not in db.sql("FROM entity_values").columns:  # an older warehouse lacks it
        return []
    wanted = f"normalized IS NOT NULL AND {column} IN (SELECT unnest(?::VARCHAR[]))"
    return db.execute(f"SELECT {columns} FROM entity_values WHERE {wanted} ORDER BY ALL", [list(among)]).fetchall()


def _stored(db: duckdb.DuckDBPyConnection, truth: Pages) -> Stored:
    rows = _values(db, "site, field, value, normalized, currency", "page", {page for _, page in truth})
    return {(site, field, value): (normalized, currency) for site, field, value, normalized, currency in rows}


def _extracted(db: duckdb.DuckDBPyConnection, truth: Pages, path: Path, fields: Fields) -> Pages:
    labelled = "(SELECT unnest($1) AS site, unnest($2) AS page)"
    places = [list(column) for column in zip(*truth, strict=True)]
    absent = db.execute(f"FROM {labelled} ANTI JOIN pages USING (site, page) ORDER BY ALL", places).fetchall()
    if absent and len(absent) == len(truth):
        example = db.execute("SELECT min(page) FROM pages WHERE site = ?", [absent[0][0]]).fetchall()[0][0]
        raise InputError(f'{path}: none of its pages is in the run. It has "{absent[0][1]}"; the run has "{example}".')
    if absent:
        log.warning(
            "%s: %d of its pages are not in the run and count as missed, such as %s.", path, len(absent), absent[0][1]
        )
    child = "child" if any(field.fields for field in fields.values()) else "NULL"  # an older warehouse lacks it
    facts = f"SELECT site, page, record, {child}, field, value FROM facts"
    query = f"{facts} SEMI JOIN {labelled} USING (site, page) ORDER BY ALL"
    return by_page(db.execute(query, places).fetchall(), fields)


def _merged(db: duckdb.DuckDBPyConnection, truth: Pages, fields: Fields) -> Pages:
    """For each labelled core value, the entities of which some site gives it."""
    core = core_fields(fields)[0]
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    for entity, value in db.execute(
        "SELECT entity_id, value FROM entity_values WHERE field = ? ORDER BY ALL", [core]
    ).fetchall():
        holders[key_of(value, fields[core])][entity] = None
    wanted = {place: holders[key_of(place[1], fields[core])] for place in truth}
    query = f"FROM {identifier(entity_name(db))} WHERE entity_id IN (SELECT unnest(?::VARCHAR[]))"
    table = db.sql(query, params=[[entity for ids in wanted.values() for entity in ids]]).to_arrow_table()
    rows = {row[0]: row[1:] for row in rows_of(table.select(["entity_id", *fields]))}
    values = _values(db, "entity_id, field, chosen, normalized, currency", "entity_id", map(str, rows))
    currencies = {
        (entity, field, float(amount)): code for entity, field, chosen, amount, code in values if chosen and code
    }
    money = {name for name, field in leaf_fields(fields).items() if field.type == "money"}

    def with_currency(entity: str, leaf: str, text: str | None) -> str | None:
        code = currencies.get((entity, leaf, float(text))) if text and leaf in money else None
        return f"{text} {code}" if code else text

    cells = (
        (*place, entity, child, leaf, with_currency(entity, leaf, text))
        for place, ids in wanted.items()
        for entity in ids
        for (name, field), cell in zip(fields.items(), rows[entity], strict=True)
        for child, leaf, text in values_in(name, cell, field)
    )
    return by_page(cells, fields)
