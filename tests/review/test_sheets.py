import csv
import zipfile
from dataclasses import replace

import pyarrow as pa
import pytest
from review.review_sites import FORMULA

from untemplate.cli.review import review
from untemplate.engine.tables import read_table, write_rows
from untemplate.schemas.errors import InputError
from untemplate.warehouse.verdicts.log import entries, standing
from untemplate.warehouse.verdicts.sheets import export_sheet, import_sheet


def exported(desk, path):
    assert review(out=desk.workspace.location, export=path) == 0
    return read_table(path).to_pylist()


def stored(desk):
    return {name: (v.answer, *v.correction) for name, v in standing(entries(desk.workspace)).items()}


def send_back(desk, path, rows):
    write_rows(path, pa.Table.from_pylist(rows))
    return review(out=desk.workspace.location, import_=path)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_verdicts_go_out_and_come_back_once(desk, pair, tmp_path, name, capsys):
    rows = exported(desk, tmp_path / name)
    rows[0]["verdict"], rows[1]["verdict"], rows[2]["correction"] = " Right ", "错", "=0012 老店"
    next(row for row in rows if row["item"] == pair.id)["verdict"] = "no"
    send_back(desk, tmp_path / name, rows)
    first, second, third = (row["item"] for row in rows[:3])
    assert stored(desk) == {
        first: ("right",),
        second: ("wrong",),
        third: ("wrong", "=0012 老店"),
        pair.id: ("different",),
    }
    assert desk.progress()["quality"][0]["reviewed"] == 3

    send_back(desk, tmp_path / name, exported(desk, tmp_path / name))
    assert "0 new, 4 unchanged" in capsys.readouterr().out
    assert len(entries(desk.workspace)) == 1


def test_no_cell_is_a_formula(desk, tmp_path):
    for name in ("sheet.csv", "sheet.xlsx"):
        assert FORMULA in [row["value"] for row in exported(desk, tmp_path / name)]
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))]
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "sheet.xlsx").read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(("encoding", "separator"), [("gbk", ","), ("utf-16", "\t"), ("utf-8", ";")])
def test_a_sheet_as_excel_saves_it(desk, tmp_path, encoding, separator):
    zeros, code, new = list(desk.published().queues.items)[:3]
    desk.judge(zeros, "wrong", "0012")
    desk.judge(code, "wrong", "9780000000002")
    rows = exported(desk, tmp_path / "sheet.csv")
    rows[0]["correction"], rows[1]["correction"], rows[2]["correction"] = "12", "9.78E+12", "金玉满堂"
    with (tmp_path / "sheet.csv").open("w", encoding=encoding, newline="") as file:
        body = [[*row.values(), "a note"] for row in reversed(rows)]
        csv.writer(file, delimiter=separator).writerows(
            [["Checked in May"], [], [*map(str.title, rows[0]), "Mine"], *body]
        )
    review(out=desk.workspace.location, import_=tmp_path / "sheet.csv")
    assert stored(desk) == {zeros: ("wrong", "0012"), code: ("wrong", "9780000000002"), new: ("wrong", "金玉满堂")}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"verdict": "maybe"}, "Write right or wrong"),
        ({"verdict": "right", "correction": "other"}, "needs the verdict wrong"),
        ({"correction": "9.78E+12"}, "rounded"),
        ({"verdict": "right", "item": "s0"}, "no such item"),
    ],
)
def test_one_bad_row_refuses_the_sheet(desk, tmp_path, change, message):
    rows = exported(desk, tmp_path / "sheet.csv")
    with pytest.raises(InputError, match=f"sheet.csv, item .*{message}"):
        send_back(desk, tmp_path / "sheet.csv", [rows[0] | {"verdict": "right"}, rows[1] | change])
    assert not stored(desk)


def test_a_sheet_comes_back_after_its_items_left_the_queues(desk, tmp_path):
    queues, path = desk.published().queues, tmp_path / "sheet.csv"
    export_sheet(desk.workspace, queues, path)
    first = next(iter(queues.items.values()))
    path.write_text(f"item,verdict\n{first.id},wrong\n")
    (verdict,) = import_sheet(desk.workspace, replace(queues, items={}), path).entry.verdicts
    assert verdict.item == first
