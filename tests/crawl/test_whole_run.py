"""The crawler inside the real flow, from the command line."""

import csv
import random
from uuid import uuid4

import duckdb
import pytest
from crawl.generated import anchors, books, details, document
from crawl.servers import Reply

from untemplate.cli import main

TOKEN = "hush-hush-token"
PROJECT = """
entity = "book"
seeds = "seeds.csv"
[[sites]]
name = "live"
source = "{url}/"
rate = inf
cookies = {{ session = "${{prefect:{block}}}" }}
[[sites]]
name = "saved"
source = "saved"
"""


@pytest.fixture
def secret_block(prefect_server):
    from prefect.blocks.system import Secret

    Secret(value=TOKEN).save(name := f"test-{uuid4().hex}")
    yield name
    Secret.delete(name)


def test_a_start_url_and_seeds_give_the_table(serve, secret_block, tmp_path, monkeypatch, capsys):
    records = {f"/{number}.html": book for number, book in enumerate(books(random.Random(1), 30))}
    routes = {path: document(book["title"], details(book)) for path, book in records.items()}
    (tmp_path / "saved").mkdir()
    for path, html in routes.items():
        (tmp_path / "saved" / path[1:]).write_text(html)
    links = [(path, "Details") for path in records]
    routes["/"] = document("Index", anchors("items", links[:15]) + anchors("pager", [("/2", "Next")]))
    routes["/2"] = document("Index", anchors("items", links[15:]))
    server = serve(routes, etags=True)
    (tmp_path / "project.toml").write_text(PROJECT.format(url=server.url, block=secret_block))
    with (tmp_path / "seeds.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["title", "author", "isbn"], *(book.values() for book in [*records.values()][:6])])
    monkeypatch.chdir(tmp_path)

    def sql(query):
        with duckdb.connect("out/warehouse.duckdb", read_only=True) as warehouse:
            return warehouse.sql(query).fetchall()

    def facts(site):
        return sql(f"SELECT parse_filename(page), field, value FROM facts WHERE site = '{site}' ORDER BY ALL")

    assert main(["run", "--sample", "20"]) == 0
    assert "live: worth a full run" in capsys.readouterr().out
    assert len(server.paths) == 20

    assert main(["run"]) == 0
    assert sorted(server.paths) == sorted(routes)
    assert set(sql("SELECT title, author, isbn FROM book")) == {tuple(book.values()) for book in records.values()}
    assert facts("live") == (saved := facts("saved"))
    assert dict(sql("SELECT class, count(*) FROM pages WHERE site = 'live' GROUP BY ALL")) == {"detail": 30, "list": 2}

    routes |= {"/28.html": Reply(code=410), "/29.html": Reply(code=400)}
    main(["run"])
    assert sum(asked.code == 304 for asked in server.log) == 30
    assert facts("live") == [fact for fact in saved if fact[0] != "28.html"]
    assert {asked.headers["cookie"] for asked in server.log} == {f"session={TOKEN}"}
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]
