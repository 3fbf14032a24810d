"""Each pointing is a step of its own, and a taught field outlasts its values."""

import json

import pytest
from review.review_sites import generate_inns
from review.town import inn

from untemplate.flows import run_directly
from untemplate.review.desk import Desk
from untemplate.review.teach.pointing import Pointing, Tutor, Unpointing
from untemplate.review.teach.teaching import teaching_state
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import core_fields
from untemplate.schemas.records import REVIEWS, Seed
from untemplate.schemas.review import FieldEdit, Restriction
from untemplate.warehouse import Workspace, connect
from untemplate.warehouse.state import load_state
from untemplate.warehouse.verdicts import taught_fields, verdict_seeds

pytestmark = pytest.mark.slow


def pointed(town, number):
    return [row["values"] for row in teaching_state(town.desk, "guide", f"{number}.html")["rows"]]


def test_a_field_outlasts_its_value_and_goes_with_the_undo_of_its_naming(town):
    before, tutor = town.table(), Tutor(town.desk)
    steps = [town.point(18, "host", "host", naming={})]
    town.run()
    steps.append(tutor.unpoint(Unpointing(site="guide", page="18.html", row=0, field="host", text=inn(18)["host"])))
    steps.append(town.point(18, "host", "host"))
    steps.append(tutor.edit_field(FieldEdit(field="host", name="keeper")))
    assert not town.run().alerts
    assert town.row(19)["keeper"] == inn(19)["host"]
    assert town.states() == ["replaced", "applied", "applied", "applied"]
    for step in steps:
        town.desk.undo(step.id)
    assert not town.run().alerts
    assert town.table() == before


def test_any_pointing_can_be_undone_alone(town):
    host = town.point(18, "host", "host", naming={})
    motto = town.point(18, "motto", "motto", naming={})
    town.point(19, "host", "host")
    replacing = town.point(18, "motto", "street")
    town.desk.undo(host.id)
    assert pointed(town, 18) == [{"motto": (inn(18)["street"],)}]
    assert list(taught_fields(town.desk.workspace, {})) == ["host", "motto"]
    town.desk.undo(replacing.id)
    assert pointed(town, 18) == [{"motto": (inn(18)["motto"],)}]
    town.desk.undo(motto.id)
    assert list(taught_fields(town.desk.workspace, {})) == ["host"]


def test_naming_a_field_again_with_several_keeps_its_value(town):
    town.point(18, "words", "host", naming={})
    again = town.point(18, "words", "motto", naming={"many": True})
    assert pointed(town, 18) == [{"words": (inn(18)["host"], inn(18)["motto"])}]
    town.desk.undo(again.id)
    assert not taught_fields(town.desk.workspace, {})["words"].many


def test_a_taught_field_is_changed_in_each_respect_and_the_core_stays_where_it_was(town):
    tutor, workspace = Tutor(town.desk), town.desk.workspace
    for part in ("host", "motto"):
        town.point(18, part, part, naming={})
    tutor.edit_field(FieldEdit(field="motto", order=("motto", "host"), type="id"))
    fields = taught_fields(workspace, {})
    assert (list(fields), core_fields(fields), fields["motto"].type) == (["motto", "host"], ["host"], "id")
    tutor.edit_field(FieldEdit(field="motto", core=True))
    assert core_fields(taught_fields(workspace, {})) == ["motto"]
    assert core_fields(taught_fields(workspace, load_state(workspace).fields)) == ["name", "motto"]
    removal = tutor.edit_field(FieldEdit(field="motto", removed=True))
    assert pointed(town, 18) == [{"host": (inn(18)["host"],)}]
    town.desk.undo(removal.id)
    assert taught_fields(workspace, {})["motto"].type == "id"
    for edit, message in (
        ({"field": "price"}, "not a taught field"),
        ({"name": "Street"}, "already"),
        ({"name": "a.b"}, "before the dot"),
    ):
        with pytest.raises(InputError, match=message):
            tutor.edit_field(FieldEdit(**{"field": "host"} | edit))


def test_pointing_and_judging_one_record_give_one_seed_that_rejects_what_was_misread(town):
    town.correct(18, "name", inn(18)["host"])
    town.point(18, "street", "motto")
    right = {"name": (inn(18)["host"],), "street": (inn(18)["motto"],), "price": (inn(18)["price"],)}
    wrong = {"name": (inn(18)["name"],), "street": (inn(18)["street"],)}
    fields = load_state(town.desk.workspace).fields
    assert verdict_seeds(town.desk.workspace, "guide", fields) == [Seed(right, REVIEWS, "18.html", wrong)]


INNS = generate_inns()[:24]
# Its rows look like a box of facts about the page's heading, so discovery takes each page for one record.
DISTRICT = """<!doctype html><html><head><meta charset="utf-8"><title>{0}</title></head><body><h1>{0}</h1>
<dl><dt>Area</dt><dd>{1} ha</dd><dt>Mayor</dt><dd>{2}</dd><dt>Founded</dt><dd>{3}</dd></dl><ul>{4}</ul></body></html>"""
SHOP = """<!doctype html><html><head><title>{name}</title></head><body><h1>{name}</h1>
<table><tr><th>Price</th><td>{price}</td></tr><tr><th>Host</th><td>{host}</td></tr></table></body></html>"""


def test_pointed_rows_overrule_discovery_on_their_own_site_alone(tmp_path):
    for site in ("districts", "shops"):
        (tmp_path / site).mkdir()
    for n in range(8):
        rows = "".join(
            f"<li><b>{listed['name']}</b> <i>{listed['street']}</i></li>" for listed in INNS[3 * n : 3 * n + 3]
        )
        page = DISTRICT.format(inn(n + 30)["name"], 40 + 7 * n, inn(n + 30)["host"], 1700 + 11 * n, rows)
        (tmp_path / "districts" / f"{n}.html").write_text(page, "utf-8")
        (tmp_path / "shops" / f"{n}.html").write_text(SHOP.format(**inn(n)))
    sites = ", ".join(f'{{ name = "{site}", source = "{site}" }}' for site in ("districts", "shops"))
    (tmp_path / "project.toml").write_text(f'entity = "thing"\nsites = [{sites}]\n')

    def run():
        summary = run_directly(tmp_path / "project.toml", tmp_path / "out")
        assert not any(site.held for site in summary.sites)
        assert "table shrank" not in [alert.name for alert in summary.alerts]
        found = {"districts": {}, "shops": {}}
        with connect(Workspace(tmp_path / "out")) as db:
            for site, page, record, value in db.sql("SELECT site, page, record, value FROM facts").fetchall():
                found[site].setdefault((page, record), set()).add(value)
        return {site: sorted(map(sorted, records.values())) for site, records in found.items()}

    before = run()
    assert len(before["districts"]) == 8
    desk = Desk(Workspace(tmp_path / "out"))
    tutor, place = Tutor(desk), {"site": "districts", "page": "0.html"}
    steps = [
        tutor.point(Pointing(**place, row=row, field=field, text=INNS[row][part], naming={}))
        for row in (0, 1)
        for field, part in (("店名", "name"), ("位置", "street"))
    ]
    wanted = before | {"districts": sorted(sorted([listed["name"], listed["street"]]) for listed in INNS)}
    assert run() == wanted

    steps.append(tutor.restrict(Restriction(site="districts", only=True)))
    for row in (0, 1):  # the first field's values go and come back
        steps.append(tutor.unpoint(Unpointing(**place, row=row, field="店名", text=INNS[row]["name"])))
    for row in (0, 1):
        steps.append(tutor.point(Pointing(**place, row=row, field="店名", text=INNS[row]["name"])))
    assert run() == wanted
    assert core_fields(load_state(desk.workspace).fields) == ["店名"]

    for step in steps:
        desk.undo(step.id)
    assert run() == before


def test_a_new_name_for_a_discovered_value_takes_its_column(tmp_path):
    (tmp_path / "shops").mkdir()
    for n in range(8):
        (tmp_path / "shops" / f"{n}.html").write_text(SHOP.format(**inn(n)))
    (tmp_path / "project.toml").write_text('entity = "thing"\nsites = [{ name = "shops", source = "shops" }]\n')

    def run():
        assert not run_directly(tmp_path / "project.toml", tmp_path / "out").alerts
        with connect(Workspace(tmp_path / "out")) as db:
            return db.sql("FROM thing ORDER BY entity_id").to_arrow_table().to_pydict()

    before = run()
    [old] = [name for name, values in before.items() if inn(0)["host"] in values]
    desk = Desk(Workspace(tmp_path / "out"))
    step = Tutor(desk).point(Pointing(site="shops", page="0.html", field="keeper", text=inn(0)["host"], naming={}))
    assert run() == {"keeper" if name == old else name: values for name, values in before.items()}
    desk.undo(step.id)
    assert run() == before


def test_pointing_of_format_2_is_undone_step_by_step(tmp_path):
    workspace = Workspace(tmp_path)
    values = {}
    for number, name in enumerate(("host", "motto", "beds")):
        values[name] = [name.title()]
        example = {"pointed": {"site": "guide", "page": "p", "record": 0, "values": values}}
        teaching = {"site": "guide", "page": "p", "examples": [example], "named": {name: {} for name in values}}
        entry = {"format": 2, "id": str(number), "at": "2026-01-01T00:00:00Z", "teaching": teaching}
        workspace.write_bytes(f"reviews/verdicts/{number}.json", json.dumps(entry).encode())
    Desk(workspace).undo("1")
    (seed,) = verdict_seeds(workspace, "guide", taught_fields(workspace, {}))
    assert seed.values == {"host": ("Host",), "beds": ("Beds",)}
