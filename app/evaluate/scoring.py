"""Precision, recall and coverage. Only labelled pages and fields count."""

import dataclasses
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import duckdb

from untemplate.engine.tables.sql import entity_name, identifier
from untemplate.engine.tables.values import as_texts
from untemplate.engine.values.folding import key
from untemplate.engine.values.typed import typed_key
from untemplate.evaluate.labels import MERGED, Pages, Record, by_page, read_labels
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, Fields, core_fields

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

    def add(self, page: str, wanted: list[str], found: list[str], field: Field) -> None:
        true_keys, found_keys = _keys(wanted, field), _keys(found, field)
        # Several labels for a single value are alternatives.
        needed = len(true_keys) if field.many else min(len(true_keys), 1)
        right = min(len(true_keys & found_keys), needed)
        self.wanted += needed
        self.found += len(found_keys)
        self.right += right
        self.labelled += bool(wanted)
        self.answered += bool(wanted and found)
        if not right == needed == len(found_keys):
            self.mistakes.append((page, wanted, found))


def evaluate(db: duckdb.DuckDBPyConnection, path: Path) -> list[Score]:
    stored = db.sql("SELECT field, type, core, many FROM fields").fetchall()
    fields = {name: Field(type=kind, core=core, many=many) for name, kind, core, many in stored}
    truth = read_labels(path, fields, [site for (site,) in db.sql("SELECT site FROM sites").fetchall()])
    is_merged = any(site == MERGED for site, _ in truth)
    found = _merged(db, truth, fields) if is_merged else _extracted(db, truth, path)
    scores: dict[tuple[str, str], Score] = {}
    for (site, page), records in truth.items():
        labelled = dict.fromkeys(name for record in records for name in record)
        for true, got in _pairs(records, found.get((site, page), []), fields):
            for name in true or labelled:
                score = scores.setdefault((site, name), Score(site, name))
                score.add(page, true.get(name, []), got.get(name, []), fields.get(name, Field()))
    if not (scored := [score for score in scores.values() if score.wanted or score.found]):
        raise InputError(f"{path} holds no true value, and nothing was found on its pages. Fill in some values.")
    return sorted(scored, key=lambda score: score.site)


def _keys(values: list[str], field: Field) -> set[str]:
    keys = {typed_key(value, field.type) or key(value) or value for value in values}
    # The merged table holds a month or a year as its first day.
    return {re.sub("(-01)+$", "", each) for each in keys} if field.type == "date" else keys


def _extracted(db: duckdb.DuckDBPyConnection, truth: Pages, path: Path) -> Pages:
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
    query = f"SELECT site, page, record, field, value FROM facts SEMI JOIN {labelled} USING (site, page) ORDER BY ALL"
    return by_page(db.execute(query, places).fetchall())


def _merged(db: duckdb.DuckDBPyConnection, truth: Pages, fields: Fields) -> Pages:
    """For each labelled core value, the entities of which some site gives it."""
    core = core_fields(fields)[0]
    holders: dict[str, dict[str, None]] = defaultdict(dict)
    for entity, value in db.execute(
        "SELECT entity_id, value FROM entity_values WHERE field = ? ORDER BY ALL", [core]
    ).fetchall():
        holders[_keys([value], fields[core]).pop()][entity] = None
    wanted = {place: holders[_keys([place[1]], fields[core]).pop()] for place in truth}
    query = f"FROM {identifier(entity_name(db))} WHERE entity_id IN (SELECT unnest(?::VARCHAR[]))"
    rows = db.sql(query, params=[[entity for ids in wanted.values() for entity in ids]]).to_arrow_table().to_pylist()
    entities = {row["entity_id"]: {name: list(as_texts(row[name])) for name in fields} for row in rows}
    return {place: [entities[entity] for entity in ids] for place, ids in wanted.items()}


def _pairs(truth: list[Record], found: list[Record], fields: Fields) -> Iterator[tuple[Record, Record]]:
    """Each true record with the found one that shares most values, best pairs first; the rest with nothing."""

    def keyed(record: Record) -> list[tuple[str, str]]:
        return [(name, each) for name, values in record.items() for each in _keys(values, fields.get(name, Field()))]

    holders = defaultdict(list)
    for at, record in enumerate(found):
        for value in keyed(record):
            holders[value].append(at)
    shared = Counter((t, f) for t, record in enumerate(truth) for value in keyed(record) for f in holders[value])
    free = dict(enumerate(found))
    taken: dict[int, Record] = {}
    for t, f in sorted(shared, key=lambda pair: (-shared[pair], pair)):
        if t not in taken and f in free:
            taken[t] = free.pop(f)
    rest = iter(free.values())
    for t, record in enumerate(truth):
        yield record, taken[t] if t in taken else next(rest, {})
    for record in rest:
        yield {}, record
