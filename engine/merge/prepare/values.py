"""One shard's facts as records with normalised values. A list's row and the page that it links to are one record.

A place is a site, page and record number. A cell is one field of a place or of a child: a value, or a set of them.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.arrays import (
    Array,
    best,
    combine,
    compact,
    find,
    group_sums,
    hash_texts,
    label,
    run_starts,
    scramble,
)
from untemplate.engine.merge.names import main_title, numbers_in, telling_words
from untemplate.engine.merge.prepare.origins import Origin, rows_of, sites_of
from untemplate.engine.merge.store import Hint, Store
from untemplate.engine.values import Notation, currency_of, typed_key
from untemplate.engine.values.folding import fold, tokens
from untemplate.engine.values.texts.phones import read_phone
from untemplate.schemas.fields import Field, Fields, FieldType, core_fields, leaf_fields, naming_fields, required_fields

# The start of a long text identifies it as well as the whole.
LONGEST_TEXT = 200

_TEXTS = ("value", "key", "currency", "words", "numbers", "title")
_SPELLINGS = pa.schema([("style", pa.uint64()), *((name, pa.large_string()) for name in _TEXTS), ("hash", pa.uint64())])


def compared_field(name: str, field: Field) -> tuple[str, Field]:
    """The leaf by which records are compared on a field. Children count as the set of their names."""
    if field.type != "records":
        return name, field
    core = core_fields(field.fields)[0]
    return f"{name}.{core}", Field(type=field.fields[core].type, many=True)


def read_values(store: Store, shard: str, origins: list[Origin], fields: Fields, known: Hint) -> dict[str, pa.Table]:
    """The parts of a shard:

    values      the facts in the order of their places, normalised
    places      each with the row of its record
    records     hashes of each record's values
    cells NAME  for each record: a hash of its cell in that field, and the texts by which it is compared
    spellings   each distinct text with its normal forms, for the next run
    """
    facts = store.get(shard)
    facts = facts.sort_by([(name, "ascending") for name in ("page", "record", "child", "position", "value")])
    origin, page, row = (facts[name].to_numpy() for name in ("origin", "page", "record"))
    spelling, spellings = _spell(facts["value"], origin, origins, fields, known.file and store.get(known.file))
    starts = run_starts(page, row)
    place, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
    hashes, in_cell = _cells(facts, place, spellings["hash"].to_numpy()[spelling], origins, fields)

    content = np.zeros(len(firsts), np.uint64)
    np.add.at(content, place[in_cell], hashes[in_cell])
    anchor = _anchors(page[firsts], facts["link"].to_numpy()[firsts], content)
    is_row = anchor != np.arange(len(anchor))
    record = (np.cumsum(~is_row) - 1)[anchor]
    site = sites_of(origins)[1][origin[firsts]]
    cells = {}
    for name, field in fields.items():
        leaf, compared = compared_field(name, field)
        rows = rows_of(origins, origin, leaf)
        rows = rows[in_cell[rows]]
        rows = rows[_speaks_for_record(place[rows], record, is_row, content)]
        rows = rows[np.argsort(record[place[rows]], kind="stable")]
        cells[name] = _compared(compared, record[place[rows]], hashes[rows], spellings.take(spelling[rows]), ~is_row)

    normal = spellings.select(["key", "currency"]).take(spelling)
    columns = {"place": place, "is_row": is_row[place], "hash": hashes, "in_cell": in_cell}
    values = facts.drop_columns("link")
    for name, column in (columns | {name: normal[name] for name in ("key", "currency")}).items():
        values = values.append_column(name, [column] if isinstance(column, np.ndarray) else column)
    return {
        "values": values,
        "places": pa.table(
            {"site": site, "page": page[firsts], "record": row[firsts], "owner": record, "is_own": ~is_row}
        ),
        "records": _records(site[~is_row], page[firsts][~is_row], cells, fields),
        "spellings": spellings,
        "findings": _findings(values),
    } | {f"cells {name}": table for name, table in cells.items()}


def _spell(
    texts: pa.ChunkedArray, origin: Array, origins: list[Origin], fields: Fields, known: pa.Table | None
) -> tuple[Array, pa.Table]:
    """Each fact's row among the spellings, and those. A style is a type with a notation."""
    leaves = leaf_fields(fields)
    styles = [(leaves[rule.field].type, rule.notation) for rule in origins]
    style = hash_texts(map(repr, styles))[origin]
    spelling, found, count = np.zeros(len(origin), np.int64), [_SPELLINGS.empty_table()], 0
    for code, first in zip(*np.unique(style, return_index=True), strict=True):
        rows = np.flatnonzero(style == code)
        index, distinct = compact(texts.take(rows))
        spelling[rows], count = count + index, count + len(distinct)
        had = known.filter(known["style"].to_numpy() == code) if known else _SPELLINGS.empty_table()
        at = np.array(pc.index_in(distinct, had["value"]).fill_null(-1))
        new = distinct.filter(at < 0).to_pylist()
        at[at < 0] = len(had) + np.arange(len(new))
        forms = [_forms(text, *styles[origin[first]]) for text in new]
        keys, *others = zip(*forms, strict=True) if forms else [()] * (len(_TEXTS) - 1)
        hashes = hash_texts(keys) * np.array(list(map(bool, keys)), np.uint64)
        made = pa.table([np.full(len(new), code), new, keys, *others, hashes], schema=_SPELLINGS)
        found.append(pa.concat_tables([had, made]).take(at))
    return spelling, pa.concat_tables(found).combine_chunks()


def _forms(text: str, type: FieldType, notation: Notation) -> tuple[str, str, str, str, str]:
    """The key, the currency, and the words, numbers and main title by which a value is compared."""
    if type != "text":
        key = typed_key(text, type, notation)
        currency = (type == "money" and currency_of(text, notation)) or ""
        return key, currency, f"{key} {currency}" if currency else key, "", ""
    words = tokens(folded := fold(text))
    # Text such as "★★★" has no letters or digits, and is a value all the same.
    key = "".join(words) or text.strip()
    return (
        key,
        "",
        " ".join(telling_words(words))[:LONGEST_TEXT],
        " ".join(numbers_in(words[: LONGEST_TEXT // 4], folded)),
        main_title(folded[:LONGEST_TEXT]),
    )


def _cells(facts: pa.Table, place: Array, keys: Array, origins: list[Origin], fields: Fields) -> tuple[Array, Array]:
    """For each fact, a hash of its field and key, or 0, and whether it is part of its cell.

    It is not if it holds no value, repeats one, or is a second value where one is allowed.
    """
    leaves, origin = leaf_fields(fields), facts["origin"].to_numpy()
    field = hash_texts(rule.field for rule in origins)[origin]
    many = np.array([leaves[rule.field].many for rule in origins], bool)[origin]
    hashes = scramble(keys ^ field) * (keys != 0)
    filled = np.flatnonzero(hashes)
    slot = combine(place, facts["child"].to_numpy(), np.where(many, hashes, field))
    slot += _countries(facts, slot, origins, leaves)
    in_cell = np.zeros(len(facts), bool)
    in_cell[filled[best(label(slot[filled]))]] = True
    return hashes, in_cell


def _countries(facts: pa.Table, slot: Array, origins: list[Origin], leaves: Fields) -> Array:
    """The calling code of each phone in a list, or 0. Two countries can have one national number, as 800 numbers do."""
    is_listed = np.array([leaves[rule.field].many and leaves[rule.field].type == "phone" for rule in origins], bool)
    rows = np.flatnonzero(is_listed[facts["origin"].to_numpy()])
    number = label(slot[rows])
    codes = np.zeros(len(slot), np.uint64)
    repeats = rows[group_sums(number) > 1]
    codes[repeats] = [int(read_phone(text).country or 0) for text in facts["value"].take(repeats).to_pylist()]
    # A number without a country repeats one that has it.
    codes[rows] = np.where(codes[rows] != 0, codes[rows], codes[rows[best(number, codes[rows])]][number])
    return codes


def _anchors(page: Array, link: Array, content: Array) -> Array:
    """For each place, the one that it is joined to, or itself. Places come sorted by page."""
    target = np.where(link != 0, find(page, link), -1)
    is_whole_page = group_sums(label(page)) == 1
    # Rows of one list that differ but link to one page, as branches do to their chain's, are not that page's record.
    column = label(combine(page, link))
    is_sole = group_sums(column) == group_sums(label(combine(column, content)))
    return np.where((target >= 0) & is_whole_page[target] & is_sole, target, np.arange(len(page)))


def _speaks_for_record(place: Array, record: Array, is_row: Array, content: Array) -> Array:
    """Whether each fact is of the place that gives its record the field: the page itself, or else one of the rows."""
    givers = place[run_starts(place)]
    speakers = givers[best(record[givers], ~is_row[givers], content[givers] >> 12)]
    return np.isin(place, speakers, kind="table")


def _compared(field: Field, record: Array, hashes: Array, spellings: pa.Table, is_anchor: Array) -> pa.Table:
    count = int(is_anchor.sum())
    cell = np.zeros(count, np.uint64)
    np.add.at(cell, record, hashes)
    offsets = np.searchsorted(record, np.arange(count + 1))
    space = pa.scalar(" " if field.type == "text" else "\n", pa.large_string())
    words, numbers, title = (
        pc.binary_join(pa.LargeListArray.from_arrays(offsets, spellings[name].combine_chunks()), space)
        for name in ("words", "numbers", "title")
    )
    if field.type == "text" and field.many:
        words = pc.utf8_slice_codeunits(words, 0, LONGEST_TEXT)
    return pa.table({"cell": cell, "words": words, "numbers": numbers, "title": title})


def _records(site: Array, page: Array, cells: dict[str, pa.Table], fields: Fields) -> pa.Table:
    kinds = {
        "content": list(fields),
        "name": required_fields(fields),
        "ids": [name for name, field in fields.items() if field.type == "id"],
        "steady": [name for name, field in fields.items() if field.type != "money"],
    }
    hashes = {name: scramble(table["cell"].to_numpy()) for name, table in cells.items()}
    sums = {kind: sum(map(hashes.__getitem__, names), np.zeros(len(site), np.uint64)) for kind, names in kinds.items()}
    for name in naming_fields(fields):  # where no core is declared, the first name that the record has
        sums["name"] = np.where(sums["name"] != 0, sums["name"], hashes[name])
    return pa.table({"site": site, "page": page} | sums)


def _findings(values: pa.Table) -> pa.Table:
    """For each origin and currency: how many values there are, how many did not parse, and the first of those."""
    failed = pc.equal(values["key"], "")
    columns = {"origin": values["origin"], "currency": values["currency"], "unparsed": failed}
    table = pa.table(columns | {"example": pc.if_else(failed, values["value"], None)})
    totals = [([], "count_all"), ("unparsed", "sum"), ("example", "min")]
    return table.group_by(["origin", "currency"], use_threads=False).aggregate(totals)
