"""The merged table: searching it, and mending it in Chromium through to the published rows."""

import tarfile
from pathlib import Path

import pytest
from playwright.sync_api import expect
from review.review_sites import MARKUP, generate_inns

from untemplate.review.desk import Desk
from untemplate.review.edits import Edit, EditTarget, record_edit
from untemplate.review.entity import entity
from untemplate.review.table import search
from untemplate.review.teach.teaching import teaching_state
from untemplate.schemas.errors import InputError
from untemplate.warehouse import Workspace, connect
from untemplate.warehouse.verdicts.log import entries

INNS = generate_inns()


def test_an_entity_is_found_by_any_value_in_any_spelling(desk):
    inn = next(inn for inn in INNS[20:40] if "东" in inn["name"])
    digits = inn["phone"].removeprefix("010-")
    for query in (inn["name"].replace("东", "東"), f"+86 10 {digits}", f"{inn['street'][1:]} {inn['name'][:3]}"):
        assert search(desk, query)["entities"][0]["cells"] == list(inn.values())
    assert [row["cells"][0] for row in search(desk, "<IMG")["entities"]] == [MARKUP]
    assert search(desk, "%' OR 1=1 --")["total"] == search(desk, f"{inn['name']} elsewhere")["total"] == 0
    assert search(desk, "酒家", site="register")["total"] == 15
    first, second = (search(desk, "酒家", start=start)["entities"] for start in (0, 50))
    assert sorted(row["cells"][0] for row in first + second) == sorted(inn["name"] for inn in INNS)


def test_an_edit_that_makes_no_sense_stores_nothing(desk):
    shown = entity(desk, search(desk, INNS[1]["name"])["entities"][0]["id"])
    place = {name: shown["records"][0][name] for name in ("site", "page", "record")}
    name = EditTarget(**place, field="name", position=0)
    for edit, message in (
        ({"action": "junk", "targets": [place], "stamp": "older"}, "published a new table"),
        ({"action": "junk", "targets": [place | {"record": 9}]}, "no longer in the table"),
        ({"action": "fill", "targets": [place | {"field": "fax"}], "text": "1"}, "no field"),
        ({"action": "fill", "targets": [place | {"field": "name"}]}, "value that was missed"),
        ({"action": "correct", "targets": [name], "text": INNS[1]["name"]}, "already"),
        ({"action": "split", "targets": [place]}, "not all"),
        ({"action": "join", "other": shown["id"]}, "another entity"),
    ):
        with pytest.raises(InputError, match=message):
            record_edit(desk, Edit(**{"stamp": shown["stamp"], "entity": shown["id"]} | edit))
    assert not entries(desk.workspace)


def choose(page, text):
    page.get_by_label("Search").fill(text)
    expect(page.locator("#found")).to_have_text("1 entity")
    page.locator("#results a").click()


def open_entity(page, text):
    page.goto("/#table")
    choose(page, text)


def act(page, button, words, typed=None):
    page.get_by_role("button", name=button).click()
    if typed:
        page.keyboard.type(f"{typed}\n")
    expect(page.locator("#status")).to_contain_text(words)


def published(desk):
    with connect(desk.workspace) as db:
        query = "SELECT name, street, phone, list(site ORDER BY site) FROM inn JOIN members USING (entity_id)"
        return db.sql(f"{query} GROUP BY entity_id, name, street, phone").fetchall()


def test_each_edit_is_previewed_and_reaches_the_published_table(page, desk, monkeypatch):
    corrected, junk, spared, split, joined, other = (INNS[n] for n in (20, 1, 2, 21, 3, 57))
    before = published(desk)
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    monkeypatch.setenv("PREFECT_HOME", prefect_home := desk.workspace.path("prefect"))
    open_entity(page, corrected["name"])
    page.locator(".variant", has_text=corrected["street"]).get_by_text("点评").click()
    expect(page.frame_locator("#sources iframe").locator("[data-untemplate=value]")).to_have_text(corrected["street"])
    act(page, "Correct street", "on guide, register, 点评 corrected to “新街9号”", "新街9号")
    open_entity(page, "no phone")
    act(page, "Fill phone", "filled with", "010-55556666")
    for inn in (junk, spared):
        open_entity(page, inn["name"])
        act(page, "Junk on guide", f"“{inn['name']}” on guide marked junk")
    act(page, f"Undo “{spared['name']}”", "Undone")
    open_entity(page, split["name"])
    act(page, "Split off guide", f"“{split['name']}” on guide split off")
    open_entity(page, joined["name"])
    page.get_by_text("Join with…").click()
    choose(page, other["name"])
    act(page, "Join them", f"“{joined['name']}” joined with “{other['name']}”")
    expect(page.locator("#rate")).to_contain_text("not measured")

    page.get_by_role("link", name="Changes").click()
    expect(page.locator("#preview h2")).to_contain_text("5 verdicts")
    page.get_by_role("button", name="Preview").click()
    change = page.locator("#preview tr", has_text=corrected["name"])
    expect(change).to_contain_text(f"{corrected['street']} → 新街9号", timeout=600_000)
    expect(page.locator("#preview tr", has_text="split from")).to_contain_text(split["name"])
    expect(page.locator("#preview tr", has_text="joined with")).to_contain_text(other["name"])
    expect(page.locator("#preview tr", has_text="removed")).to_contain_text(junk["name"])
    assert sorted(published(desk), key=repr) == sorted(before, key=repr)
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(page.locator("#preview")).to_contain_text("Run 2 was published", timeout=600_000)
    expect(page.locator("#preview h2")).to_have_text("The table has every verdict")

    after = published(desk)
    new = [row for row in after if row not in before]
    assert (corrected["name"], "新街9号", corrected["phone"], ["guide", "register", "点评"]) in new
    assert ("No Phone Inn", "1 Quiet Street", "010-55556666", ["register"]) in new
    assert sorted(sites for name, *_, sites in new if name == split["name"]) == [["guide"], ["点评"]]
    assert [sites for name, *_, sites in after if name in (joined["name"], other["name"])] == [["guide", "点评"]]
    assert {junk["name"], spared["name"]} & {name for name, *_ in after} == {spared["name"]}
    assert len(new) == 5
    assert not Path(prefect_home).exists()  # no server was started


def test_a_workspace_of_format_1_can_be_searched_and_mended(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "warehouse" / "workspaces" / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    desk = Desk(Workspace(tmp_path / "out"))
    shown = entity(desk, search(desk, "corrected maker")["entities"][0]["id"])
    assert "corrected to “Corrected Maker”" in shown["entries"][0]["words"]
    place = {name: shown["records"][0][name] for name in ("site", "page", "record")}
    assert teaching_state(desk, place["site"])["fields"]
    assert desk.progress()["pending"] == 0
    record_edit(desk, Edit(stamp=shown["stamp"], action="junk", targets=[place]))
    assert desk.progress()["pending"] == 1
