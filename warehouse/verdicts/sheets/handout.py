"""The queues and verdicts as a sheet to fill in."""

import hashlib
import io
import json
import uuid
from pathlib import Path

import pyarrow as pa

from untemplate.engine.tables import write_rows
from untemplate.engine.tables.values import SEPARATOR
from untemplate.schemas.errors import InputError
from untemplate.schemas.review import REVIEW_FORMAT, Entry, Item, Record, Verdict
from untemplate.warehouse.verdicts.log import in_force, standing, whole_log
from untemplate.warehouse.verdicts.queues import Queues
from untemplate.warehouse.workspace import Workspace

HANDOUTS = "reviews/handouts"
# `exported_correction` suffers whatever a spreadsheet does to `correction`, so they differ only if the user typed.
# `export` says which verdicts stood at the time, and which sheet it is. As it is last and never empty, a stray
# separator cannot go unseen.
COLUMNS = (
    *("item", "queue", "site", "field", "value", "verdict", "correction", "record", "other_record", "page", "why"),
    *("exported_correction", "export"),
)
# A cell is for a glance; the page has the rest.
LONGEST_SHOWN = 1_000
COLUMN_WIDTH = 20
TEXT_FORMAT = 49  # the number of the built-in format @


def point_in_log(last: Entry | None) -> str:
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
    export = f"{point_in_log(log[-1] if log else None)}/{uuid.uuid4().hex[:8]}"
    rows = [_row(item, verdicts.get(item.id), export) for item in items.values()]
    if path.suffix.lower() == ".xlsx":
        _write_workbook(path, rows)
    else:
        write_rows(path, pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(COLUMNS, pa.string()))))
    # The sheet may come back after a run has replaced these items, and with its values altered by the spreadsheet.
    handed_out = [item.model_dump(exclude_defaults=True) for item in queues.items.values()]
    content = json.dumps({"format": REVIEW_FORMAT, "items": handed_out}, ensure_ascii=False).encode()
    workspace.write_bytes(f"{HANDOUTS}/{hashlib.sha256(content).hexdigest()[:16]}.json", content)
    return len(rows)


def _write_workbook(path: Path, rows: list[dict[str, str]]) -> None:
    """Each cell is formatted as text, empty ones too, so that a typed 0012 or 03/04/2021 stays as it is."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet, bold, as_text = (
            book.add_worksheet(),
            book.add_format({"bold": 1}),
            book.add_format({"num_format": TEXT_FORMAT}),
        )
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(COLUMNS) - 1, COLUMN_WIDTH, as_text)
        sheet.write_row(0, 0, COLUMNS, bold)
        for number, row in enumerate(rows, 1):
            for column, text in enumerate(row.values()):
                (sheet.write_string if text else sheet.write_blank)(number, column, text, as_text)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.getvalue())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
