"""Delivery as part of a run."""

import json

import httpx
import pytest
from database_servers import PASSWORD, free_port
from prefect.logging.handlers import APILogWorker

from untemplate.cli import main
from untemplate.warehouse import Workspace, connect

FILMS = [
    {"title": "霸王别姬 🎬", "year": "1993", "length": "171 min", "cast": [{"name": "张国荣", "roles": ["程蝶衣"]}]},
    {"title": "Winter Orchard", "year": "2004", "length": "1 h 30 min", "cast": []},
]
PROJECT = """
entity = "film"
[fields]
title = { core = true }
year = { type = "integer" }
length = { type = "duration" }
cast = { type = "records", fields = { name = {}, roles = { many = true } } }
[[sites]]
name = "archive"
source = "films.jsonl"
[[targets]]
url = "postgresql://boss:${DB_PASSWORD}@127.0.0.1:${DB_PORT}/${DB_NAME}"
[[targets]]
url = "sqlite:///films.db"
"""


@pytest.mark.parametrize("target", ["postgresql"], indirect=True)
def test_a_target_that_is_down_loses_nothing_and_shows_no_password(
    target, tmp_path, prefect_server, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "films.jsonl").write_text("".join(json.dumps(film) + "\n" for film in FILMS))
    (tmp_path / "project.toml").write_text(PROJECT)

    def run(port, status):
        for name, value in {"DB_PASSWORD": PASSWORD, "DB_PORT": str(port), "DB_NAME": target.url.database}.items():
            monkeypatch.setenv(name, value)
        assert main(["run"]) == status
        return "".join(capfd.readouterr())

    down = run(free_port(), status=3)
    assert "Nothing was delivered to postgresql://127.0.0.1" in down
    assert "Delivered film, film_cast to sqlite:///" in down
    with connect(Workspace(tmp_path / "out")) as db:
        published = db.sql("SELECT (SELECT count(*) FROM film), name, exit_status FROM alerts JOIN runs USING (run_id)")
        assert published.fetchall() == [(2, "delivery failed", 3)]

    up = run(target.url.port, status=0)
    joined = "SELECT title, year, length::text, name, roles FROM film JOIN film_cast USING (entity_id)"
    assert target.sql(joined) == [("霸王别姬 🎬", 1993, "02:51:00", "张国荣", ["程蝶衣"])]

    APILogWorker.drain_all()
    seen = [down, up]
    for kind, newest in {"logs": "TIMESTAMP", "artifacts": "CREATED", "flow_runs": "START_TIME"}.items():
        seen.append(
            httpx.post(f"{prefect_server}/{kind}/filter", json={"sort": f"{newest}_DESC"}).raise_for_status().text
        )
    seen += [file.read_bytes().decode("latin-1") for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert not [text for text in seen if PASSWORD[:4] in text]
