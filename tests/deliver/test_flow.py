"""Delivery as part of a run."""

import json
import os
import subprocess
import sys

import httpx
import pytest
from database_servers import PASSWORD, free_port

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
def test_a_target_that_is_down_loses_nothing_and_shows_no_password(target, tmp_path, prefect_server):
    (tmp_path / "films.jsonl").write_text("".join(json.dumps(film) + "\n" for film in FILMS))
    (tmp_path / "project.toml").write_text(PROJECT)

    def run(port):
        settings = {"DB_PASSWORD": PASSWORD, "DB_PORT": str(port), "DB_NAME": target.url.database}
        command = [sys.executable, "-P", "-m", "untemplate", "run"]
        return subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True)

    down = run(free_port())
    assert down.returncode == 3, down.stderr
    assert "Nothing was delivered to postgresql://127.0.0.1" in down.stdout
    assert "Delivered film, film_cast to sqlite:///" in down.stdout
    with connect(Workspace(tmp_path / "out")) as db:
        published = db.sql("SELECT (SELECT count(*) FROM film), name, exit_status FROM alerts JOIN runs USING (run_id)")
        assert published.fetchall() == [(2, "delivery failed", 3)]

    up = run(target.url.port)
    assert up.returncode == 0, up.stdout + up.stderr
    joined = "SELECT title, year, length::text, name, roles FROM film JOIN film_cast USING (entity_id)"
    assert target.sql(joined) == [("霸王别姬 🎬", 1993, "02:51:00", "张国荣", ["程蝶衣"])]

    seen = [down.stdout, down.stderr, up.stdout, up.stderr]
    for kind, newest in {"logs": "TIMESTAMP", "artifacts": "CREATED", "flow_runs": "START_TIME"}.items():
        seen.append(
            httpx.post(f"{prefect_server}/{kind}/filter", json={"sort": f"{newest}_DESC"}).raise_for_status().text
        )
    seen += [file.read_bytes().decode("latin-1") for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert not [text for text in seen if PASSWORD[:4] in text]
