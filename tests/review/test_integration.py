"""Review from end to end: on an object store, through to the team's database, and across an upgrade."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import fsspec.config
import pytest
from moto.server import ThreadedMotoServer
from pipeline.shops import eventually
from review.town import PROJECT, Town, inn

from untemplate.cli import main
from untemplate.review.desk import Desk
from untemplate.review.preview import Previews, Step
from untemplate.warehouse import Workspace

pytestmark = pytest.mark.slow


def take(previews, kind):
    previews.start(Step(kind=kind))
    eventually(lambda: not previews.state()["running"], seconds=600)
    assert "error" not in previews.state()
    return previews.state()["summary"]


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    options = {"endpoint_url": "http://{}:{}".format(*server.get_host_and_port()), "key": "test", "secret": "test"}
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("FSSPEC_S3", json.dumps(options))  # for the process that applies
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    Workspace("s3://review").fs.mkdir("review")
    yield "s3://review"
    server.stop()


def test_a_review_on_an_object_store_is_applied_and_delivered(town, bucket, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    town.project.write_text(PROJECT + '[[targets]]\nurl = "sqlite:///team.db"\n')
    town.run()
    remote = Workspace(f"{bucket}/out")
    remote.fs.put(town.desk.workspace.root, remote.root, recursive=True)
    town.desk = desk = Desk(remote)

    published = desk.published()
    item = next(item for item in published.queues.items.values() if item.record.site == "guide")
    assert item.value in desk.page(item)
    town.correct(13, "price", "$9")
    desk.undo(town.edit("junk", town.entity(1)["records"]).id)
    assert desk.published() is published

    assert take(Previews(desk), "apply")["changes"] == {"values changed": 1}
    assert town.entity(13)["merged"]["price"] == ["9"]
    assert (town.states(), desk.progress()["pending"]) == (["applied"], 0)
    with closing(sqlite3.connect(town.folder / "team.db")) as db:
        prices = dict(db.execute("SELECT street, price FROM inn").fetchall())
    assert (prices[inn(13)["street"]], len(prices)) == (9, len(town.table()))


def test_verdicts_of_format_2_keep_their_effect_and_then_follow_their_records(tmp_path):
    """Commit e9fc928 reviewed the town and ran it again. The archive has that workspace, with its pages."""
    town = Town(tmp_path)
    with tarfile.open(Path(__file__).with_name("town-format-2.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    town.desk = Desk(Workspace(tmp_path / "out"))
    before = town.table()
    assert (town.row(5)["name"], town.row(5)["price"], town.row(19)["host"]) == ("The Old Inn", 1.25, inn(19)["host"])
    town.run()
    assert town.table() == before
    assert set(town.states()) <= {"applied", "replaced"}

    town.sites["list"].remove(town.on("list", 40))  # which is junk, and shares its name with inn 2
    town.sites["list"][:0] = [inn(n) for n in range(50, 56)]
    town.on("guide", 13)["price"] = "$12.00"  # which was corrected on both its sites
    town.run()
    after = town.table()
    assert [after[id] for id in before if after[id] != before[id]] == [
        {k: v for k, v in town.row(13).items() if k != "entity_id"}
    ]
    assert town.row(13)["price"] == 12


def test_piped_sql_is_safe_for_a_spreadsheet_and_its_help_says_how_to_get_the_stored_values(first_town, capsys):
    command = ["sql", "SELECT '+39 347 123' AS phone", "--out", first_town.desk.workspace.location]
    for options, cell in (([], "'+39 347 123"), (["--raw"], "+39 347 123")):
        main([*command, *options])
        assert capsys.readouterr().out == f"phone\n{cell}\n"
    main(["sql", "--help"])
    assert "apostrophe" in capsys.readouterr().out
