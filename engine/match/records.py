"""Facts regrouped as numbered records with normalised values, in an order that ignores the input's."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.match.arrays import Array, best, encode, hash_texts, number, run_starts, scramble
from untemplate.engine.values.typed import parse_date, typed_key, writes_day_first
from untemplate.schemas.fields import Field, Fields, FieldType, core_fields


@dataclass(frozen=True)
class Column:
    """One field of all records. A cell is one record's value or, in a many-valued field, its set of values."""

    name: str
    field: Field
    keys: list[str]  # the distinct normalised values, sorted; the first is "", for text that holds no value
    row: Array  # for each fact, in record order: its row in the facts table
    record: Array  # for each fact
    key: Array  # for each fact: its place in `keys`
    in_cell: Array  # for each fact: false for a repeat, for no value, and for a second value where one is allowed
    cell: Array  # for each record: a hash of its cell, or 0


@dataclass(frozen=True)
class Records:
    facts: pa.Table
    places: pa.Table  # site, page and record, sorted
    sites: pa.Array
    site: Array  # for each record: its place in `sites`
    page: Array  # for each record: a number for its site and page
    columns: list[Column]
    core: list[str]

    def __len__(self) -> int:
        return len(self.site)

    def hash_of(self, columns: list[Column]) -> Array:
        """For each record, a hash of its cells in these columns, or 0 if all are empty."""
        return sum((scramble(column.cell) for column in columns), np.zeros(len(self), np.uint64))

    def name_hashes(self) -> Array:
        return self.hash_of([column for column in self.columns if column.name in self.core])

    def id_hashes(self) -> Array:
        return self.hash_of([column for column in self.columns if column.field.type == "id"])


def read_records(facts: pa.Table, fields: Fields) -> Records:
    site, sites = encode(facts["site"])
    page = site << 32 | encode(facts["page"])[0]
    record = number(page, facts["record"].to_numpy())
    first = best(record)
    field = np.asarray(pc.index_in(facts["field"], pa.array(list(fields), pa.string())).fill_null(-1))
    columns = [
        _read_column(facts, np.flatnonzero(field == place), record, site[first], name, fields[name])
        for place, name in enumerate(fields)
    ]
    places = facts.select(["site", "page", "record"]).take(first)
    return Records(facts, places, sites, site[first], page[first], columns, core_fields(fields))


def _read_column(facts: pa.Table, row: Array, record: Array, site: Array, name: str, field: Field) -> Column:
    text, texts = encode(facts["value"].take(row).fill_null(""))
    order = np.lexsort((text, facts["position"].take(row).fill_null(0).to_numpy(), record[row]))
    row, text, record = row[order], text[order], record[row[order]]

    spellings: list[str] = texts.to_pylist()
    if field.type == "date":
        day_first = _day_first(spellings, text, site[record])
        readings, text = np.unique(text * 2 + day_first, return_inverse=True)
        normalised = [_date_key(spellings[reading // 2], bool(reading % 2)) for reading in readings.tolist()]
    else:
        normalised = [_key(spelling, field.type) for spelling in spellings]
    key_of_text, distinct = encode(pa.array([*normalised, ""], pa.large_string()))
    key, keys = key_of_text[text], distinct.to_pylist()

    filled = np.flatnonzero(key)
    firsts = best(number(record[filled], key[filled])) if field.many else run_starts(record[filled])
    in_cell = np.zeros(len(row), bool)
    in_cell[filled[firsts]] = True
    cell = np.zeros(len(site), np.uint64)
    np.add.at(cell, record[in_cell], scramble(hash_texts(keys) ^ hash_texts([name]))[key[in_cell]])
    return Column(name, field, keys, row, record, key, in_cell, cell)


def _key(text: str, type: FieldType) -> str:
    # Text such as "★★★" has no letters or digits, and is a value all the same.
    return typed_key(text, type) or (text.strip() if type == "text" else "")


def _day_first(spellings: list[str], text: Array, site: Array) -> Array:
    """For each fact, whether its site writes the day before the month."""
    day_first = np.zeros(len(text), bool)
    for one in np.unique(site):
        day_first[site == one] = writes_day_first(spellings[place] for place in np.unique(text[site == one]))
    return day_first


def _date_key(text: str, day_first: bool) -> str:
    """The ISO form of a real date, as precise as its text."""
    if (found := parse_date(text, day_first)) is None:
        return ""
    try:
        whole = date(found.year, found.month or 1, found.day or 1).isoformat()
    except ValueError:
        return ""
    return whole[: 10 if found.day else 7 if found.month else 4]
