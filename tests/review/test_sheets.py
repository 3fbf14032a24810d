import csv
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest
from review.review_sites import FORMULA
from review.town import inn

from untemplate.cli.review import review
from untemplate.engine.tables import read_table, write_rows
from untemplate.schemas.errors import InputError
from untemplate.warehouse.verdicts.log import entries, standing
from untemplate.warehouse.verdicts.sheets.answers import read_sheet
from untemplate.warehouse.verdicts.sheets.handout import export_sheet

pytestmark = pytest.mark.slow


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
    rows = [row for row in exported(desk, tmp_path / name) if row["field"] != "phone"]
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
    zeros, code, new = [name for name, item in desk.published().queues.items.items() if item.field == "name"][:3]
    desk.judge(zeros, "wrong", "0012")
    desk.judge(code, "wrong", "9780000000002")
    rows = [row for row in exported(desk, tmp_path / "sheet.csv") if row["field"] == "name"]
    rows[0]["correction"], rows[1]["correction"], rows[2]["correction"] = "12", "9.78E+12", "金玉满堂"
    rows[0]["exported_correction"], rows[1]["exported_correction"] = "12", "9.78E+12"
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
        ({"correction": "banana"}, "not a phone number"),
        ({"verdict": "right", "correction": "010-12345678"}, "needs the verdict wrong"),
        ({"correction": "9.78E+12"}, "rounded"),
        ({"correction": "9.78000000000212E+018"}, "rounded"),  # as LibreOffice writes it
        ({"verdict": "right", "item": "s0"}, "no such item"),
    ],
)
def test_one_bad_row_refuses_the_sheet(desk, tmp_path, change, message):
    rows = [row for row in exported(desk, tmp_path / "sheet.csv") if row["field"] == "phone"]
    about = 'item "s0"' if "item" in change else f"phone “{rows[1]['value']}”"
    with pytest.raises(InputError, match=rf"sheet.csv, row 3 \(({about})\): .*{message}"):
        send_back(desk, tmp_path / "sheet.csv", [rows[0] | {"verdict": "right"}, rows[1] | change])
    assert not stored(desk)


def test_a_sheet_comes_back_after_its_items_left_the_queues(desk, tmp_path):
    queues, path = desk.published().queues, tmp_path / "sheet.csv"
    export_sheet(desk.workspace, queues, path)
    first = next(iter(queues.items.values()))
    path.write_text(f"item,verdict\n{first.id},wrong\n")
    (verdict,) = read_sheet(desk.workspace, replace(queues, items={}), path).verdicts
    assert verdict.item == first


def test_only_changed_rows_count_and_a_conflict_is_named(desk, tmp_path, capsys):
    names = [name for name, item in desk.published().queues.items.items() if item.field == "street"]
    untouched, undone, retyped, was_right, disputed = names[:5]
    desk.judge(untouched, "right", "")
    entry = desk.judge(undone, "wrong", "")
    desk.judge(retyped, "wrong", "0012")
    desk.judge(was_right, "right", "")
    rows = {row["item"]: row for row in exported(desk, tmp_path / "sheet.csv")}
    desk.judge(untouched, "wrong", "newer")
    desk.undo(entry.id)
    desk.judge(disputed, "wrong", "on the page")
    rows[retyped]["correction"], rows[was_right]["correction"], rows[disputed]["correction"] = "12", "a, b", "in a cell"
    send_back(desk, tmp_path / "sheet.csv", list(rows.values()))
    wanted = {untouched: "newer", retyped: "12", was_right: "a, b", disputed: "on the page"}
    assert stored(desk) == {name: ("wrong", text) for name, text in wanted.items()}
    assert re.search(f"2 new, 2 unchanged.*\n.*{disputed}.*“in a cell”.*stays.*“on the page”", capsys.readouterr().out)

    # The same sheet comes back again: mended in one row, and overtaken in another.
    rows[retyped]["correction"] = "13"
    desk.judge(was_right, "wrong", "newest")
    send_back(desk, tmp_path / "sheet.csv", list(rows.values()))
    wanted |= {retyped: "13", was_right: "newest"}
    assert stored(desk) == {name: ("wrong", text) for name, text in wanted.items()}


def test_a_sheet_without_the_export_column_does_not_bring_an_overruled_verdict_back(desk, tmp_path, capsys):
    name = next(iter(desk.published().queues.items))
    desk.judge(name, "right", "")
    desk.judge(name, "wrong", "")
    send_back(desk, tmp_path / "sheet.csv", [{"item": name, "verdict": "right"}])
    assert stored(desk) == {name: ("wrong",)}
    assert "Conflict" in capsys.readouterr().out


@pytest.mark.parametrize("own_column", ["", ",notes"])
def test_an_unquoted_comma_does_not_cut_a_correction_short(desk, tmp_path, own_column):
    exported(desk, tmp_path / "sheet.csv")
    header, *lines = (tmp_path / "sheet.csv").read_text("utf-8-sig").splitlines()
    line = next(line for line in lines if ",name," in line).replace(",,,", ",wrong,Rowe, Warren,", 1)
    (tmp_path / "sheet.csv").write_text(f"{header}{own_column}\n{line}\n", "utf-8")
    with pytest.raises(InputError, match="quotes around"):
        review(out=desk.workspace.location, import_=tmp_path / "sheet.csv")
    assert not stored(desk)


def test_a_correction_of_another_type_is_stored_on_request(desk, tmp_path):
    row = next(row for row in exported(desk, tmp_path / "sheet.csv") if row["field"] == "phone")
    send_back(desk, tmp_path / "sheet.csv", [row | {"verdict": "keep", "correction": "unlisted"}])
    assert stored(desk) == {row["item"]: ("wrong", "unlisted")}


@pytest.mark.parametrize("is_copy", [False, True], ids=["two exports", "two copies of one"])
def test_two_sheets_that_disagree_are_a_conflict_in_any_order(desk, tmp_path, capsys, is_copy):
    ours = exported(desk, tmp_path / "ours.csv")
    theirs = [dict(row) for row in ours] if is_copy else exported(desk, tmp_path / "theirs.csv")
    ours[0]["verdict"], theirs[0]["verdict"] = "right", "wrong"
    if is_copy:
        ours[1]["verdict"] = "right"
    for rows, is_named in ((ours, False), (theirs, True), (ours, False)):
        send_back(desk, tmp_path / "back.csv", rows)
        assert ("Conflict" in capsys.readouterr().out) == is_named
        assert stored(desk)[ours[0]["item"]] == ("right",)


def test_a_sheet_does_not_overrule_a_later_correction_in_the_table(town, tmp_path, capsys):
    rows = exported(town.desk, tmp_path / "sheet.csv")
    town.correct(1, "street", "1 Table Street")
    row = next(row for row in rows if row["value"] == inn(1)["street"])
    send_back(town.desk, tmp_path / "sheet.csv", [row | {"correction": "1 Sheet Street"}])
    assert re.search("Conflict.*1 Sheet Street.*stays.*1 Table Street", capsys.readouterr().out)
    assert len(entries(town.desk.workspace)) == 1


def test_the_correction_column_is_formatted_as_text(desk, tmp_path):
    exported(desk, tmp_path / "sheet.xlsx")
    with zipfile.ZipFile(tmp_path / "sheet.xlsx") as book:
        style = int(re.search(r'<c r="G2" s="(\d+)"/>', book.read("xl/worksheets/sheet1.xml").decode())[1])
        formats = re.findall(r'<xf numFmtId="(\d+)"', book.read("xl/styles.xml").decode().partition("<cellXfs")[2])
    assert formats[style] == "49"  # the built-in format @


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "csv"])
def test_a_sheet_that_libreoffice_saved_reaches_the_table(town, suffix):
    """The town's xlsx export, cut to five rows and filled in, as LibreOffice Calc 7.4 saved it again."""
    folder = Path(__file__).with_name("libreoffice")
    town.desk.workspace.write_bytes("reviews/handouts/saved.json", (folder / "handout.json").read_bytes())
    review(out=town.desk.workspace.location, import_=folder / f"verdicts.{suffix}")
    assert sorted(stored(town.desk).values()) == [
        ("right",),
        ("wrong", "0012"),
        ("wrong", "2021-04-03"),
        ("wrong", "=老店, 二号"),
    ]
    if suffix == "xlsx":
        town.run()
        assert (town.row(0)["name"], str(town.row(0)["opened"])) == ("=老店, 二号", "2021-04-03")
        assert town.sql("SELECT name FROM inn WHERE street = '0012'") == [{"name": inn(1)["name"]}]
