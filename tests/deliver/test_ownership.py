"""A project changes only its own tables, and a delivery that would remove much of one is held."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from deliver.queries import cast, films
from review.review_sites import run_directly

from untemplate.tasks.deliver.errors import DeliveryError, DeliveryHeld
from untemplate.tasks.deliver.marks import Owner

pytestmark = pytest.mark.slow

STRANGER = Owner("cafes", "elsewhere", "other", "different", ("guide",))
# As the release without owners created the table of the entity `film`.
RELEASED_COLUMNS = {
    "postgresql": {"entity_id": "text", "title": "text"},
    "mysql": {"entity_id": "VARCHAR(64)", "title": "LONGTEXT"},
    "sqlite": {"entity_id": "TEXT", "title": "TEXT"},
}


def create_as_released(target):
    types = RELEASED_COLUMNS[target.kind]
    marks = {name: f"Filled by untemplate [d0d78ba669bd {kind}]." for name, kind in types.items()}
    form = {"postgresql": "{0} {1}", "mysql": "{0} {1} COMMENT '{2}'", "sqlite": '"{0}" /* {2} */ {1}'}[target.kind]
    columns = ", ".join(form.format(name, kind, marks[name]) for name, kind in types.items())
    target.sql(f"CREATE TABLE film ({columns}, PRIMARY KEY (entity_id))")
    if target.kind == "postgresql":
        for name, mark in marks.items():
            target.sql(f"COMMENT ON COLUMN film.{name} IS '{mark}'")
    target.sql("INSERT INTO film VALUES ('e0', 'old'), ('e1', 'old')")


def test_another_projects_table_is_refused_until_it_is_claimed(target):
    target.send(films("A"), cast=cast("Ann"))
    stranger = target.sender._replace(owner=STRANGER, accepts_all_losses=True)
    with pytest.raises(DeliveryError, match=r'belongs to another project.*another entity.*owner = "films"'):
        target.send(films("B"), sender=stranger)
    assert target.sql("SELECT title, name FROM film, film_cast") == [("A", "Ann")]
    target.send(films("B"), sender=stranger._replace(claim="films"))
    target.send(films("C"), sender=stranger)
    with pytest.raises(DeliveryError, match="belongs to another project"):
        target.send(films("D"))
    assert target.rows() == [{"entity_id": "e0", "title": "C"}]


def test_a_released_table_is_kept_up_by_the_project_that_has_its_rows(target):
    create_as_released(target)
    target.sql("CREATE VIEW titles AS SELECT title FROM film")
    stranger = target.sender._replace(owner=STRANGER)
    with pytest.raises(DeliveryError, match="belongs to another project"):
        target.send("SELECT 'cafe' AS entity_id, 'Blue Heron' AS title", sender=stranger)
    target.send(films("new", 3))
    assert target.sql("SELECT * FROM titles") == [("new",)] * 3
    with pytest.raises(DeliveryError, match='owner = "films"'):
        target.send(films("theirs", 3), sender=stranger)


@pytest.mark.parametrize(
    ("merged", "children", "loss"),
    [
        (films("B", 5, ", 1 AS year"), 8, '3 of the 8 rows of "film"'),
        (films("B", 8, ", NULL::INT AS year"), 8, '8 of the 8 values in "year"'),
        (films("B", 8, ", 1 AS year"), 0, '8 of the 8 rows of "film_cast"'),
    ],
    ids=["rows", "values", "children"],
)
def test_a_large_loss_from_a_new_workspace_is_held(target, merged, children, loss):
    target.send(films("A", 8, ", 1 AS year"), cast=cast("Ann", 8))
    before = target.tables(), target.rows(), target.rows("film_cast")
    sender = target.sender._replace(owner=target.sender.owner._replace(workspace="new"), share=0.25)
    with pytest.raises(DeliveryHeld, match=loss):
        target.send(merged, cast=cast("Bo", children), sender=sender)
    assert (target.tables(), target.rows(), target.rows("film_cast")) == before
    target.send(films("B", 6, ", 1 AS year"), cast=cast("Bo", 6), sender=sender)


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("differs", "cause"),
    [({"file": "copy", "definition": "fewer"}, "is a copy"), ({"workspace": "new"}, "discovered that field")],
)
def test_a_field_that_nobody_removed_from_the_project_is_held(target, differs, cause):
    target.send(films("A", 8, ", 1 AS year"))
    sender = target.sender._replace(owner=target.sender.owner._replace(**differs), share=0.25)
    with pytest.raises(DeliveryHeld, match=f'8 of the 8 values in "year".*{cause}'):
        target.send(films("B", 8), sender=sender)
    assert target.sql("SELECT DISTINCT title, year FROM film") == [("A", 1)]
    edited = target.sender.owner._replace(workspace="new", definition="fewer")
    target.send(films("B", 8), sender=sender._replace(owner=edited))
    assert list(target.rows()[0]) == ["entity_id", "title"]


class Project:
    """Its sites are tables of books, and its target is team.db beside its folder."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, sites, out="out", more="", **options):
        self.folder.mkdir(exist_ok=True)
        text = 'entity = "item"\n[fields]\ntitle = {}\nisbn = { type = "id" }\n'
        for site, numbers in sites.items():
            rows = "".join(f"{site} {number * 7919:x},978{number:010}\n" for number in numbers)
            (self.folder / f"{site}.csv").write_text(f"title,isbn\n{rows}")
            text += f'[[sites]]\nname = "{site}"\nsource = "{site}.csv"\n'
        (self.folder / "project.toml").write_text(f'{text}[[targets]]\nurl = "sqlite:///../team.db"\n{more}')
        self.summary = run_directly(self.folder / "project.toml", self.folder / out, **options)
        return {alert.name: alert.message for alert in self.summary.alerts if alert.kind == "delivery"}

    def delivered(self):
        with closing(sqlite3.connect(self.folder.parent / "team.db")) as team:
            return team.execute("SELECT count(*) FROM item").fetchone()[0]


@pytest.fixture
def books(tmp_path):
    books = Project(tmp_path / "books")
    assert not books.run({"shop": range(10), "library": range(100, 110)})
    return books


def test_a_second_project_is_refused_even_in_a_copy_of_the_folder(books, tmp_path):
    copy = Project(shutil.copytree(books.folder, tmp_path / "copy"))
    assert "another project" in copy.run({"kiosk": range(200, 230)}, accept=True)["delivery failed"]
    alike = Project(tmp_path / "alike")
    message = alike.run({"shop": range(300, 315), "library": range(400, 415)})["delivery failed"]
    assert (alike.summary.exit_status, books.delivered()) == (3, 20)

    claim = message[message.index("owner = ") : message.index(" to its")]
    assert "delivery held" in alike.run({"shop": range(300, 315), "library": range(400, 415)}, more=claim)
    assert not alike.run({"shop": range(300, 315), "library": range(400, 415)}, more=claim, accept=True)
    assert books.delivered() == 30


def test_a_project_keeps_its_table_when_it_moves_grows_or_starts_afresh(books, tmp_path):
    sites = {"shop": range(10), "library": range(100, 110), "kiosk": range(200, 202)}
    moved = Project(books.folder.rename(tmp_path / "moved"))
    assert not moved.run(sites)
    assert not moved.run(sites | {"shop": range(11)}, out="new")
    assert not Project(tmp_path / "other checkout").run(sites | {"shop": range(12)})
    assert books.delivered() == 24


def test_a_poor_first_run_of_a_new_workspace_is_held_until_that_is_reported_and_accepted(books):
    poor = {"shop": range(2), "library": range(100, 101)}
    assert "17 of the 20 rows" in books.run(poor, out="new", accept=True)["delivery held"]
    assert "--accept" in books.run(poor, out="new")["delivery held"]
    assert (books.summary.exit_status, books.delivered()) == (3, 20)
    assert not books.run(poor, out="new", accept=True)
    assert books.delivered() == 3


def test_removing_a_site_holds_the_delivery_and_undoing_it_ends_the_hold(books):
    assert "10 of the 20 rows" in books.run({"shop": range(10)})["delivery held"]
    assert "delivery held" in books.run({"shop": range(10)}, accept="shop")
    assert not books.run({"shop": range(10), "library": range(100, 110)})
    assert not books.run({"shop": range(10)}, accept=True)
    assert books.delivered() == 10


def test_accepting_one_sites_loss_delivers_that_loss_and_no_other(books):
    library = {"library": range(100, 110)}
    books.run({"shop": range(3)} | library)
    assert not books.run({"shop": range(3)} | library, accept="shop")
    assert books.delivered() == 13
    assert "10 of the 13 rows" in books.run({"shop": range(3)}, accept="shop")["delivery held"]


def test_the_guards_share_sets_how_much_may_leave(books):
    assert not books.run({"shop": range(10)}, more="[guard]\nshare = 0.5")
    assert books.delivered() == 10
