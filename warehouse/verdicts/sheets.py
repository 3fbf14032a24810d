"""Verdicts out to a spreadsheet and back."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from untemplate.engine.tables import read_table, write_rows
from untemplate.engine.tables.values import SEPARATOR
from untemplate.engine.values import parse_date, parse_number
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.review import REVIEW_FORMAT, Entry, Item, Record, Verdict
from untemplate.warehouse.verdicts.log import in_force, read_stored, record_verdicts, standing, stored_names, whole_log
from untemplate.warehouse.verdicts.queues import Queues
from untemplate.warehouse.verdicts.wording import verdict_in_words
from untemplate.warehouse.workspace import Workspace

HANDOUTS = "reviews/handouts"
# `exported_correction` suffers whatever a spreadsheet does to `correction`, so they differ only if the user typed.
# `export` says which verdicts stood at the time. As it is last and never empty, a stray separator cannot go unseen.
COLUMNS = (
    *("item", "queue", "site", "field", "value", "verdict", "correction", "record", "other_record", "page", "why"),
    *("exported_correction", "export"),
)
# A cell is for a glance; the page has the rest.
LONGEST_SHOWN = 1_000
MOST_PROBLEMS = 5
KEEP = "keep"  # as a verdict: wrong, and the correction is meant although it is not of the field's type

_YES = {"y", "yes", "true", "1", "ok", "✓", "✔", "√", "对", "對", "正确", "正確", "是"}
_NO = {"n", "no", "false", "0", "x", "✗", "✘", "×", "错", "錯", "错误", "錯誤", "否"}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d\d?").fullmatch
_BARE_NUMBER = re.compile(r"[-+$€£¥]?[\d.,]+ ?%?").fullmatch


class Imported(NamedTuple):
    entry: Entry | None  # None when the sheet held nothing new
    unchanged: int
    conflicts: list[str]  # a sentence for each row that was left out


class SheetRow(NamedTuple):
    """The cells that an import reads. The last two are None if the sheet lacks their columns."""

    item: str
    verdict: str
    correction: str
    exported_correction: str | None
    export: str | None


def _export_id(last: Entry | None) -> str:
    return f"after-{last.id if last else 'nothing'}".lower()


def _in_words(record: Record | None) -> str:
    values = sorted(record.values.items(), key=lambda pair: pair[0] not in record.core) if record else []
    return "; ".join(f"{field}: {SEPARATOR.join(texts)}" for field, texts in values)[:LONGEST_SHOWN]


def _row(item: Item, verdict: Verdict | None, export: str) -> dict[str, str]:
    correction = SEPARATOR.join(verdict.correction) if verdict else ""
    records = [item.record, item.other] if item.other else [item.record]
    cells = (
        item.id,
        item.queue,
        SEPARATOR.join(record.site for record in records),
        item.field or "(same or different?)",
        (item.value or "")[:LONGEST_SHOWN],
        verdict.answer if verdict else "",
        correction,
        _in_words(item.record),
        _in_words(item.other),
        SEPARATOR.join(record.page for record in records),
        item.reason or "",
        correction,
        export,
    )
    return dict(zip(COLUMNS, cells, strict=True))


def export_sheet(workspace: Workspace, queues: Queues, path: Path) -> int:
    """Write both queues and every earlier verdict on a value or a pair; return the number of rows."""
    log = whole_log(workspace)
    verdicts = {name: v for name, v in standing(in_force(log)).items() if v.item.other or v.item.value is not None}
    items = queues.items | {name: verdict.item for name, verdict in verdicts.items() if name not in queues.items}
    rows = [_row(item, verdicts.get(item.id), _export_id(log[-1] if log else None)) for item in items.values()]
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


def _is_untouched(row: SheetRow, exported: Verdict, field: Field) -> bool:
    """Whether the correction's cell is as it was exported."""
    stored = SEPARATOR.join(exported.correction)
    if row.correction == stored or (stored and row.correction == row.exported_correction):
        return True
    return bool(row.exported_correction is None or _ROUNDED(row.correction)) and _respelled(
        row.correction, stored, field
    )


def _verdict(queues: Queues, item: Item, row: SheetRow, exported: Verdict | None) -> Verdict:
    yes, no = item.answers
    word = row.verdict.casefold().rstrip(".!。")
    if word not in {yes, yes[0], *_YES, no, no[0], *_NO, KEEP, ""}:
        raise InputError(f'The verdict is "{row.verdict}". Write {yes} or {no}, or leave it empty.')
    answer = yes if word in {yes, yes[0], *_YES} else no
    if exported and _is_untouched(row, exported, queues.field_of(item)):
        return exported if answer == exported.answer else queues.verdict(item, answer)
    if _ROUNDED(row.correction):
        raise InputError(
            f"A spreadsheet has rounded the correction to {row.correction}. Format it as text and retype it."
        )
    if word != KEEP and (doubt := queues.correction(item.field or "", row.correction).doubt):
        raise InputError(f'{doubt} Change it, or write "{KEEP}" as the verdict to store it as it is.')
    # A correction typed beside the exported word "right" is the newer of the two.
    return queues.verdict(item, no if exported and answer == exported.answer else answer, row.correction)


def _agree(one: Verdict | None, other: Verdict | None) -> bool:
    return bool(one and other and (one.answer, one.correction) == (other.answer, other.correction))


class _History:
    """The verdicts that stand now, those that stood at an export, and those that came back in it."""

    def __init__(self, log: Sequence[Entry]) -> None:
        self.log, self.now = log, standing(in_force(log))
        self._ends = {_export_id(None): 0} | {_export_id(entry): n for n, entry in enumerate(log, 1)}
        self.exported, self.imported = cache(self._exported), cache(self._imported)

    def _exported(self, export: str | None) -> dict[str, Verdict]:
        if export is None:
            return self.now
        if export not in self._ends:
            raise InputError(
                "Its export cell is not as it was exported. If the correction holds a comma, put quotes around it."
            )
        return standing(in_force(self.log[: self._ends[export]]))

    def _imported(self, export: str | None) -> dict[str, Verdict]:
        return standing(entry for entry in in_force(self.log) if export and entry.sheet == export)

    def outcome(self, verdict: Verdict, export: str | None) -> Literal["new", "unchanged", "conflict"]:
        name = verdict.item.id
        now, exported, imported = (some.get(name) for some in (self.now, self.exported(export), self.imported(export)))
        if _agree(verdict, now) or _agree(verdict, imported):
            return "unchanged"
        if export is None:  # a row that repeats an overruled verdict may never have been touched
            earlier = (each for entry in self.log for each in entry.verdicts if each.item.id == name)
            return "conflict" if now and any(_agree(verdict, each) for each in earlier) else "new"
        if _agree(verdict, exported):  # once the row has come back changed, this may be an untouched copy of the sheet
            return "conflict" if imported and now is imported else "unchanged"
        return "new" if now is None or _agree(now, exported) or now is imported else "conflict"


def _filled_rows(path: Path) -> list[SheetRow]:
    table = read_table(path, dict.fromkeys(SheetRow._fields, Field()))
    if missing := [name for name in ("item", "verdict") if name not in table.column_names]:
        raise InputError(f'{path} has no column "{missing[0]}". Fill in a sheet from `untemplate review --export`.')
    absent: dict[str, Any] = {"correction": "", "exported_correction": None, "export": None}
    rows = (SheetRow(**absent | {name: cell or "" for name, cell in row.items()}) for row in table.to_pylist())
    filled = (row for row in rows if row.verdict or row.correction)
    return [row._replace(item=row.item.lower(), export=row.export and row.export.lower()) for row in filled]


def import_sheet(workspace: Workspace, queues: Queues, path: Path) -> Imported:
    """Store the rows that the user changed as one entry, or refuse the whole sheet."""
    rows, history = _filled_rows(path), _History(whole_log(workspace))
    items = {verdict.item.id: verdict.item for entry in history.log for verdict in entry.verdicts} | queues.items
    if any(row.item not in items for row in rows):
        handouts = (read_stored(workspace, name)["items"] for name in stored_names(workspace, HANDOUTS))
        items = {item["id"]: Item.model_validate(item) for handout in handouts for item in handout} | items

    verdicts: dict[str, Verdict] = {}
    exports, problems = {row.item: row.export for row in rows}, []
    for row in rows:
        try:
            if row.item not in items:
                raise InputError("This workspace has no such item. Leave the item column as it was exported.")
            verdict = _verdict(queues, items[row.item], row, history.exported(row.export).get(row.item))
            if not _agree(verdicts.setdefault(row.item, verdict), verdict):
                raise InputError("It has two rows with different verdicts. Remove one.")
        except InputError as error:
            problems.append(f'{path}, item "{row.item}": {error}')
    if problems:
        more = [f"... and {len(problems) - MOST_PROBLEMS} more."] if problems[MOST_PROBLEMS:] else []
        raise InputError("\n".join([*problems[:MOST_PROBLEMS], *more, "Nothing was imported."]))

    outcomes = {name: history.outcome(verdict, exports[name]) for name, verdict in verdicts.items()}
    new = [verdicts[name] for name, outcome in outcomes.items() if outcome == "new"]
    conflicts = [
        f'Conflict on item "{name}". The sheet has: {verdict_in_words(verdicts[name])}. '
        f"The newer verdict stays: {verdict_in_words(history.now[name])}."
        for name, outcome in outcomes.items()
        if outcome == "conflict"
    ]
    entry = record_verdicts(workspace, new, sheet=exports[new[0].item.id]) if new else None
    return Imported(entry, len(verdicts) - len(new) - len(conflicts), conflicts)
