"""Verdicts that come back in a sheet."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from untemplate.engine.tables import read_table
from untemplate.engine.tables.header import find_layout
from untemplate.engine.tables.values import SEPARATOR
from untemplate.engine.values import parse_date, parse_number
from untemplate.engine.values.folding import CURRENCY_SIGNS
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.review import Item, Verdict
from untemplate.warehouse.verdicts.log import read_stored, stored_names, whole_log
from untemplate.warehouse.verdicts.queues import Queues
from untemplate.warehouse.verdicts.sheets.conflicts import SheetHistory, agree
from untemplate.warehouse.verdicts.sheets.handout import HANDOUTS
from untemplate.warehouse.workspace import Workspace

# Enough to know a value by.
LONGEST_NAMED = 60
MOST_PROBLEMS = 5
KEEP = "keep"  # as a verdict: wrong, and the correction is meant although it is not of the field's type

_YES = {"y", "yes", "true", "1", "ok", "✓", "✔", "√", "对", "對", "正确", "正確", "是"}
_NO = {"n", "no", "false", "0", "x", "✗", "✘", "×", "错", "錯", "错误", "錯誤", "否"}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d\d?").fullmatch
_BARE_NUMBER = re.compile(rf"[-+{CURRENCY_SIGNS}]?[\d.,]+ ?%?").fullmatch


class SheetRow(NamedTuple):
    """The cells that an import reads. The last two are None if the sheet lacks their columns."""

    item: str
    verdict: str
    correction: str
    exported_correction: str | None
    export: str | None


class ReadSheet(NamedTuple):
    verdicts: list[Verdict]  # those to store
    export: str | None
    unchanged: int
    conflicts: list[str]  # a sentence for each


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
    if word != KEEP and (doubt := queues.correction(item.record.site, item.field or "", row.correction).doubt):
        raise InputError(f'{doubt} Change it, or write "{KEEP}" as the verdict to store it as it is.')
    # A correction typed beside the exported word "right" is the newer of the two.
    return queues.verdict(item, no if exported and answer == exported.answer else answer, row.correction)


def _filled_rows(path: Path) -> list[SheetRow]:
    table = read_table(path, dict.fromkeys(SheetRow._fields, Field()))
    if missing := [name for name in ("item", "verdict") if name not in table.column_names]:
        raise InputError(f'{path} has no column "{missing[0]}". Fill in a sheet from `untemplate review --export`.')
    absent: dict[str, Any] = {"correction": "", "exported_correction": None, "export": None}
    rows = (SheetRow(**absent | {name: cell or "" for name, cell in row.items()}) for row in table.to_pylist())
    filled = (row for row in rows if row.verdict or row.correction)
    return [row._replace(item=row.item.lower(), export=row.export and row.export.lower()) for row in filled]


def _row_names(path: Path, rows: Iterable[SheetRow], items: dict[str, Item]) -> dict[SheetRow, str]:
    """Each row as the user can find it: by its number in the file, its field and its value."""
    lines = find_layout(path, dict.fromkeys(SheetRow._fields, Field())).grid.rows()
    numbered = [(number, {cell.strip().lower() for cell in cells}) for number, cells in lines]
    names = {}
    for row in rows:
        own = {row.item, row.verdict.lower(), row.correction.lower()}
        number, _ = max(numbered, key=lambda line: (row.item in line[1], len(own & line[1])))
        about = f'item "{row.item}"'
        if item := items.get(row.item):
            about = "a pair" if item.other else f"{item.field} “{(item.value or '')[:LONGEST_NAMED]}”"
        names[row] = f"{path}, row {number} ({about})"
    return names


def read_sheet(workspace: Workspace, queues: Queues, path: Path) -> ReadSheet:
    """The rows that the user changed. One bad row refuses the whole sheet."""
    rows, history = _filled_rows(path), SheetHistory(whole_log(workspace))
    items = {verdict.item.id: verdict.item for entry in history.log for verdict in entry.verdicts} | queues.items
    if any(row.item not in items for row in rows):
        handouts = (read_stored(workspace, name)["items"] for name in stored_names(workspace, HANDOUTS))
        items = {item["id"]: Item.model_validate(item) for handout in handouts for item in handout} | items

    verdicts: dict[str, Verdict] = {}
    problems: dict[SheetRow, InputError] = {}
    for row in rows:
        try:
            if row.item not in items:
                raise InputError("This workspace has no such item. Leave the item column as it was exported.")
            verdict = _verdict(queues, items[row.item], row, history.exported(row.export).get(row.item))
            if not agree(verdicts.setdefault(row.item, verdict), verdict):
                raise InputError("It has two rows with different verdicts. Remove one.")
        except InputError as error:
            problems[row] = error
    if problems:
        named = _row_names(path, list(problems)[:MOST_PROBLEMS], items)
        more = [f"... and {len(problems) - MOST_PROBLEMS} more."] if len(problems) > MOST_PROBLEMS else []
        lines = [f"{name}: {problems[row]}" for row, name in named.items()]
        raise InputError("\n".join([*lines, *more, "Nothing was imported."]))

    exports = {row.item: row.export for row in rows}
    rulings = {name: history.ruling(verdict, exports[name], verdicts.keys()) for name, verdict in verdicts.items()}
    new = [verdicts[name] for name, ruling in rulings.items() if ruling.is_stored]
    conflicts = [f'Conflict on item "{name}". {ruling.conflict}' for name, ruling in rulings.items() if ruling.conflict]
    unchanged = sum(not (ruling.is_stored or ruling.conflict) for ruling in rulings.values())
    return ReadSheet(new, exports[new[0].item.id] if new else None, unchanged, conflicts)
