"""Children and the richer types, from a table source through publishing, history, checks and the guard."""

import json

import pytest
from pipeline.shops import DirectShops, product, write_table

from untemplate.tasks.learn.seeds import as_seeds
from untemplate.warehouse import Workspace
from untemplate.warehouse.state import load_state

PROJECT = """
entity = "film"
[fields]
title = { core = true }
votes = { type = "integer" }
colour = { type = "boolean" }
shown = { type = "datetime" }
length = { type = "duration" }
cast = { type = "records", fields = { name = { core = true }, roles = { many = true } } }
[[sites]]
name = "list"
source = "films.csv"
[[checks]]
name = "cut"
change = "length"
falls = 0.5
[[checks]]
name = "forgotten"
change = "votes"
falls = 0.5
[[checks]]
name = "claim"
banned = ["miracle cure"]
fields = ["cast"]
[[checks]]
name = "crowd"
sql = "SELECT entity_id FROM film_cast WHERE position > 1"
"""


def film(number):
    cast = [{"name": product(number)["maker"], "roles": ["Lead", "Voice"]}, {"name": f"演员{number}"}]
    row = {"title": product(number)["title"], "votes": "1200", "colour": "yes", "shown": "2020-05-01 20:30"}
    return row | {"length": "1h 30m", "cast": cast}


class Films(DirectShops):
    def write(self):
        self.project.write_text(PROJECT)
        return self.project

    def night(self, films):
        write_table(self.folder / "films.csv", [row | {"cast": json.dumps(row["cast"])} for row in films])
        return self.run()


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    films = Films(tmp_path_factory.mktemp("films"))
    assert films.night(map(film, range(8))).exit_status == 0
    return films


def test_children_are_a_table_are_described_and_are_remembered_as_seeds(films):
    assert films.sql("SELECT position, count(*) FROM film_cast GROUP BY 1 ORDER BY 1") == [(0, 8), (1, 8)]
    described = films.sql("SELECT field, type, core, parent FROM fields WHERE field LIKE 'cast%' ORDER BY 1")
    assert described == [
        ("cast", "records", False, None),
        ("cast.name", "text", True, "cast"),
        ("cast.roles", "text", False, "cast"),
    ]
    state = load_state(workspace := Workspace(films.out))
    assert "cast" in state.sites["list"].trusted
    seeds = as_seeds(workspace.read_table(state.sites["list"].facts), "list", state.fields)
    lead = {"name": (product(0)["maker"],), "roles": ("Lead", "Voice")}
    assert {"cast": (lead, {"name": ("演员0",)})} in [seed.children for seed in seeds]


@pytest.mark.slow
def test_changes_can_be_cast_back_and_checked_and_lost_children_are_held(films):
    edited = film(0) | {"votes": "12", "colour": "no", "shown": "2021-06-02 09:00", "length": "30m"}
    edited["cast"].append({"name": "Doctor Lu", "roles": ["Seller of a miracle cure"]})
    summary = films.night([edited, *map(film, range(1, 8))])
    assert {alert.name for alert in summary.alerts} == {"cut", "forgotten", "claim", "crowd"}
    changes = dict(films.sql("SELECT field, new_value FROM changes WHERE run_id = 2"))
    assert json.loads(changes.pop("cast"))[1:] == [{"name": "演员0", "roles": None}, edited["cast"][2]]
    assert changes == {"votes": "12", "colour": "false", "shown": "2021-06-02 09:00:00", "length": "1800 seconds"}

    summary = films.night(film(number) | {"cast": []} for number in range(8))
    assert [alert.kind for alert in summary.alerts] == ["stale"]
    assert films.sql("SELECT count(*) FROM film_cast") == [(17,)]
