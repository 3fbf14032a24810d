import gzip
import os
import random

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pipeline.archives import SITE, folder, parquet, tarred, warc, zipped
from pipeline.shops import Shops

from untemplate.engine.page.document import MAX_PAGE_BYTES
from untemplate.schemas.errors import InputError
from untemplate.tasks.fetch import fetch_site, sources
from untemplate.tasks.job import Job
from untemplate.tasks.preflight import check_inputs
from untemplate.warehouse import Workspace
from untemplate.warehouse import pages as store
from untemplate.warehouse.pages import read_page
from untemplate.warehouse.workspace import site_folder

PAGES = {"a.html": b"<p>one</p>", "deep/b": "<p>书名</p>".encode("gbk"), "c.php?id=3": b"<p>three</p>"}


def fetch(tmp_path, source, **options):
    shops = Shops(tmp_path)
    shops.sources["shop"] = source
    job = Job(check_inputs(shops.write(), shops.out), str(shops.out), **options)
    fetch_site(job, "shop")
    return {row["page"]: row for row in store.PageStore(job.workspace, "shop").index().to_pylist()}


def saved(tmp_path, page):
    return read_page(Workspace(tmp_path / "out"), "shop", page)


@pytest.mark.parametrize(
    ("name", "write"),
    [("pages", folder), ("p.ZIP", zipped), ("p.tgz", tarred), ("p.warc", warc), ("p.warc.gz", warc), ("p.pq", parquet)],
)
def test_each_kind_of_source_keeps_its_names_and_bytes(tmp_path, name, write):
    pages = {f"{SITE if write is warc else ''}{page}": body for page, body in PAGES.items()}
    write(tmp_path / name, pages)
    assert {page: saved(tmp_path, page).body for page in fetch(tmp_path, name)} == pages


def test_a_warc_keeps_headers_and_its_last_good_capture(tmp_path):
    warc(tmp_path / "p.warc", {SITE: b"<p>first</p>"})
    warc(tmp_path / "p.warc", {SITE: b"<p>second</p>"})
    warc(tmp_path / "p.warc", {SITE: b"<p>oops</p>"}, "500 Error")
    index = fetch(tmp_path, "p.warc")
    assert saved(tmp_path, SITE) == (SITE, b"<p>second</p>", "text/html; charset=gbk")
    assert [index[f"{SITE} ({n})"]["reason"] for n in (1, 2)] == [
        "a later page in the source has the same name",
        "HTTP 500 Error",
    ]
    shard = pq.read_table(tmp_path / "out/store/shop" / index[SITE]["shard"])
    assert dict(shard["headers"][0].as_py())["Content-Type"] == "text/html; charset=gbk"
    assert shard.schema.metadata[b"untemplate.format"] == b"3"


@pytest.mark.slow
def test_what_is_not_a_page_is_listed_with_its_reason(tmp_path):
    bomb = gzip.compress(b" " * (MAX_PAGE_BYTES + 1))
    files = {"logo.png": b"x", ".DS_Store": b"x", "bomb.html.gz": bomb, "ok.html.gz": gzip.compress(b"<p>ok</p>")}
    folder(tmp_path / "pages", files | {"broken.zip": b"no"})
    zipped(tmp_path / "pages/more.zip", {"../../escape.html": b"<p>in</p>"})
    os.mkfifo(tmp_path / "pages/pipe")
    (tmp_path / "pages/loop").symlink_to(tmp_path / "pages")
    reasons = {page: (row["reason"] or "").split(":")[0] for page, row in fetch(tmp_path, "pages").items()}
    assert reasons == {
        "logo.png": "not a page",
        ".DS_Store": "a hidden file",
        "bomb.html.gz": "oversized",
        "ok.html.gz": "",
        "broken.zip": "cannot be read",
        "pipe": "cannot be read",
        "more.zip/../../escape.html": "",
    }
    assert saved(tmp_path, "ok.html.gz").body == b"<p>ok</p>"
    assert not list(tmp_path.parent.rglob("escape.html"))


def test_two_sources_may_use_one_name(tmp_path):
    folder(tmp_path / "one", {"index.html": b"<p>1</p>"})
    zipped(tmp_path / "two.zip", {"index.html": b"<p>2</p>"})
    for _ in range(2):
        bodies = {page: saved(tmp_path, page).body for page in fetch(tmp_path, ["one", "two.zip"])}
        assert bodies == {"index.html": b"<p>1</p>", "two.zip/index.html": b"<p>2</p>"}


def test_the_output_is_not_read_back_from_a_source_that_holds_it(tmp_path):
    folder(tmp_path, PAGES)
    assert fetch(tmp_path, ".").keys() == fetch(tmp_path, ".").keys()


def test_only_changed_files_are_read_and_only_changed_pages_stored(tmp_path, monkeypatch):
    folder(tmp_path / "pages", PAGES)
    zipped(tmp_path / "p.zip", {"z1": b"<p>1</p>", "z2": b"<p>2</p>"})
    before = fetch(tmp_path, ["pages", "p.zip"])
    folder(tmp_path / "pages", {"a.html": b"<p>edited</p>"})
    (tmp_path / "pages/deep/b").unlink()
    read, read_file = [], sources.read_file
    monkeypatch.setattr(sources, "check_source", lambda source: None)
    monkeypatch.setattr(sources, "read_file", lambda file, part: read.append(file.name) or read_file(file, part))
    assert "deep/b" not in fetch(tmp_path, ["pages", "p.zip"])
    assert read == ["a.html"]

    zipped(tmp_path / "p.zip", {"z1": b"<p>1</p>", "z2": b"<p>two</p>"})
    after = fetch(tmp_path, ["pages", "p.zip"])
    assert {page for page in after if after[page]["shard"] != before[page]["shard"]} == {"a.html", "z2"}


@pytest.mark.parametrize(("name", "write"), [("p.tgz", tarred), ("p.warc.gz", warc), ("p.warc", warc)])
def test_an_archive_cut_short_loses_no_stored_page(tmp_path, name, write):
    pages = {
        f"{SITE if write is warc else ''}{number}.html": random.Random(number).randbytes(20_000) for number in range(20)
    }
    first, *_, last = pages
    write(tmp_path / name, pages)
    fetch(tmp_path, name)
    os.truncate(tmp_path / name, 210_000)
    index = fetch(tmp_path, name)
    assert {page: saved(tmp_path, page).body for page in pages} == pages
    assert (index[first]["status"], index[last]["status"]) == (None, "failed")


@pytest.mark.parametrize("name", ["p.zip", "p.tar.xz", "p.warc", "p.warc.gz", "p.parquet", "urls.txt"])
def test_a_file_that_is_not_what_it_says_is_refused(tmp_path, name):
    (tmp_path / name).write_text("just words\nand more words\n")
    with pytest.raises(InputError, match=name):
        fetch(tmp_path, name)
    assert not (tmp_path / "out").exists()


def test_the_learning_sample_does_not_depend_on_the_source_or_the_shards(tmp_path, monkeypatch):
    pages = {f"{number}.html": b"<p>%d</p>" % number for number in range(300)}
    orders = []
    for name, content, most in [("a", pages, 70), ("b", dict(reversed(pages.items())), 1000)]:
        monkeypatch.setattr(store, "SHARD_PAGES", most)
        (tmp_path / name).mkdir()
        tarred(tmp_path / name / "p.tgz", content)
        fetch(tmp_path / name, "p.tgz")
        held = store.PageStore(Workspace(tmp_path / name / "out"), "shop")
        orders.append([(page.name, page.body) for page in held.sample(held.index(), first=["7.html"])])
    assert orders[0] == orders[1]
    assert dict(orders[0]) == pages
    assert orders[0][0][0] == "7.html"


@pytest.mark.slow
@given(st.text(min_size=1), st.text(min_size=1))
@settings(derandomize=True)
def test_site_names_make_safe_and_distinct_file_names(one, other):
    name = site_folder(one)
    assert not set(name) & set("/\\\0:")
    assert not name.startswith(".")
    assert len(name.encode()) < 200
    assert (name.lower() == site_folder(other).lower()) == (one == other)
