"""Verdicts out to a spreadsheet and back."""

import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from untemplate.engine.tables import read_table, write_rows
from untemplate.engine.tables.values import SEPARATOR
from untemplate.engine.values.typed import parse_date, parse_number
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.review import REVIEW_FORMAT, Entry, Item, Record, Verdict
from untemplate.warehouse.verdicts.log import entries, read_stored, record_verdicts, standing, stored_names
from untemplate.warehouse.verdicts.queues import Queues
from untemplate.warehouse.workspace import Workspace

HANDOUTS = "reviews/handouts"
COLUMNS = ("item", "queue", "site", "field", "value", "verdict", "correction", "record", "other_record", "page", "why")
# A cell is for a glance; the page has the rest.
LONGEST_SHOWN = 1_000
MOST_PROBLEMS = 5

_READ = dict.fromkeys(("item", "verdict", "correction"), Field())
_YES = {"y", "yes", "true", "1", "ok", "✓", "✔", "√", "对", "對", "正确", "正確", "是"}
_NO = {"n", "no", "false", "0", "x", "✗", "✘", "×", "错", "錯", "错误", "錯誤", "否"}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d").fullmatch
_BARE_NUMBER = re.compile(r"[-+$€£¥]?[\d.,]+ ?%?").fullmatch


class Imported(NamedTuple):
    entry: Entry | None  # None when the sheet held nothing new
    unchanged: int


def _in_words(record: Record | None) -> str:
    values = sorted(record.values.items(), key=lambda pair: pair[0] not in record.core) if record else []
    return "; ".join(f"{field}: {SEPARATOR.join(texts)}" for field, texts in values)[:LONGEST_SHOWN]


def _row(item: Item, verdict: Verdict | None) -> dict[str, str]:
    records = [item.record, item.other] if item.other else [item.record]
    cells = (
        item.id,
        item.queue,
        SEPARATOR.join(record.site for record in records),
        item.field or "(same or different?)",
        (item.value or "")[:LONGEST_SHOWN],
        verdict.answer if verdict else "",
        SEPARATOR.join(verdict.correction) if verdict else "",
        _in_words(item.record),
        _in_words(item.other),
        SEPARATOR.join(record.page for record in records),
        item.reason or "",
    )
    return dict(zip(COLUMNS, cells, strict=True))


def export_sheet(workspace: Workspace, queues: Queues, path: Path) -> int:
    """Write both queues and every earlier verdict; return the number of rows."""
    verdicts = standing(entries(workspace))
    items = queues.items | {name: verdict.item for name, verdict in verdicts.items() if name not in queues.items}
    rows = [_row(item, verdicts.get(item.id)) for item in items.values()]
    write_rows(path, pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(COLUMNS, pa.string()))))
    # The sheet may come back after a run has replaced these items, and with its values altered by the spreadsheet.
    handed_out = [item.model_dump(exclude_defaults=True) for item in queues.items.values()]
    content = json.dumps({"format": REVIEW_FORMAT, "items": handed_out}, ensure_ascii=False).encode()
    workspace.write_bytes(f"{HANDOUTS}/{hashlib.sha256(content).hexdigest()[:16]}.json", content)
    return len(rows)


def _respelled(cell: str, stored: str, field: Field) -> bool:
    """Whether a cell is the stored correction, perhaps after a spreadsheet took it for a number or a date."""
    if _BARE_NUMBER(stored):
        return bool(_ROUNDED(cell) or (_BARE_NUMBER(cell) and parse_number(cell) == parse_number(stored)))
    if field.type == "date" and (date := parse_date(stored)):
        return date in (parse_date(cell), parse_date(cell, day_first=True))
    return cell == stored


def _verdict(queues: Queues, item: Item, said: str, correction: str, earlier: Verdict | None) -> Verdict:
    yes, no = item.answers
    word = said.casefold().rstrip(".!。")
    if word not in {yes, yes[0], *_YES, no, no[0], *_NO, ""}:
        raise InputError(f'The verdict is "{said}". Write {yes} or {no}, or leave it empty.')
    answer = yes if word in {yes, yes[0], *_YES} else no
    if earlier and _respelled(correction, SEPARATOR.join(earlier.correction), queues.field_of(item)):
        return earlier if answer == earlier.answer else queues.verdict(item, answer)
    if _ROUNDED(correction):
        raise InputError(f"A spreadsheet has rounded the correction to {correction}. Format it as text and retype it.")
    return queues.verdict(item, answer, correction)


def import_sheet(workspace: Workspace, queues: Queues, path: Path) -> Imported:
    """Store the sheet's new and changed verdicts as one entry, or refuse the whole sheet."""
    table = read_table(path, _READ)
    if missing := [name for name in ("item", "verdict") if name not in table.column_names]:
        raise InputError(f'{path} has no column "{missing[0]}". Fill in a sheet from `untemplate review --export`.')
    rows = [[row.get(name) or "" for name in _READ] for row in table.to_pylist()]
    rows = [[name.lower(), said, correction] for name, said, correction in rows if said or correction]
    earlier = standing(entries(workspace))
    items = {name: verdict.item for name, verdict in earlier.items()} | queues.items
    if any(name not in items for name, _, _ in rows):
        handouts = (read_stored(workspace, name)["items"] for name in stored_names(workspace, HANDOUTS))
        items = {item["id"]: Item.model_validate(item) for handout in handouts for item in handout} | items

    verdicts: dict[str, Verdict] = {}
    problems = []
    for name, said, correction in rows:
        try:
            if name not in items:
                raise InputError("This workspace has no such item. Leave the item column as it was exported.")
            verdict = _verdict(queues, items[name], said, correction, earlier.get(name))
            if verdicts.setdefault(name, verdict) != verdict:
                raise InputError("It has two rows with different verdicts. Remove one.")
        except InputError as error:
            problems.append(f'{path}, item "{name}": {error}')
    if problems:
        more = [f"... and {len(problems) - MOST_PROBLEMS} more."] if problems[MOST_PROBLEMS:] else []
        raise InputError("\n".join([*problems[:MOST_PROBLEMS], *more, "Nothing was imported."]))
    new = [verdict for name, verdict in verdicts.items() if verdict != earlier.get(name)]
    return Imported(record_verdicts(workspace, new) if new else None, len(verdicts) - len(new))
