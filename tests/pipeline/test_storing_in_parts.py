"""A large site is stored by several tasks, with the result that one task gives."""

import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pipeline.shops import Shops, classed, product

from untemplate.flows.context import REPORT, setting
from untemplate.flows.runner import DirectRunner
from untemplate.flows.site_stages import SiteStages
from untemplate.flows.tally import Tally
from untemplate.tasks.fetch import parts
from untemplate.tasks.job import Job
from untemplate.tasks.preflight import check_inputs
from untemplate.warehouse.pages import PageStore, entries_of


def fetch(shops, out):
    """What the store holds afterwards, the shards, and the number of tasks that stored a part."""
    out, steps = str(shops.folder / out), []
    job = Job(check_inputs(shops.write(), out), out)
    with setting(REPORT, steps.append):
        [fetched] = SiteStages(job, DirectRunner(), Tally(), may_pool=False).fetch()
    store = PageStore(job.workspace, "shop")
    entries = entries_of(store.index())
    held = fetched, [(entry.page, entry.status, entry.reason) for entry in entries], store.read(entries)
    return held, {entry.shard for entry in entries}, sum(step.stage == "store" for step in steps)


def write_zip(path, numbers):
    with zipfile.ZipFile(path, "w") as archive:
        for number in numbers:
            archive.writestr(f"{number % 25}.html", classed(product(number)))


@pytest.fixture
def mixed(tmp_path):
    shops = Shops(tmp_path)
    folder = shops.put("shop", range(25))
    with pytest.warns(UserWarning, match="Duplicate name"):
        write_zip(folder / "more.zip", range(100, 130))
    nameless = pa.table({"html": [classed(product(number)) for number in range(200, 230)]})
    pq.write_table(nameless, folder / "rows.parquet", row_group_size=4)
    (folder / "logo.png").write_bytes(b"no page")
    return shops


def fetch_both_ways(shops, monkeypatch):
    whole, _, tasks = fetch(shops, "whole")
    assert tasks == 0
    with monkeypatch.context() as patch:
        patch.setattr(parts, "SHARD_PAGES", 7)
        patch.setattr(parts, "MOST_COMPRESSION", 10**9)
        divided, shards, tasks = fetch(shops, "divided")
    assert divided == whole
    return divided, shards, tasks


def test_folders_and_archives_are_divided_and_unchanged_pages_are_not_stored_again(mixed, monkeypatch):
    (fetched, *_), shards, tasks = fetch_both_ways(mixed, monkeypatch)
    assert (fetched.pages, tasks) == (80, 12)
    assert fetch_both_ways(mixed, monkeypatch)[1:] == (shards, 0)
    mixed.put("shop", range(25))
    assert fetch_both_ways(mixed, monkeypatch)[1:] == (shards, 4)


def test_a_damaged_archive_keeps_its_stored_pages(mixed, monkeypatch):
    fetch_both_ways(mixed, monkeypatch)
    (mixed.put("shop", range(30)) / "more.zip").write_bytes(b"cut short")
    (fetched, statuses, _), _, tasks = fetch_both_ways(mixed, monkeypatch)
    assert (fetched.pages, sum(status == "failed" for _, status, _ in statuses), tasks) == (85, 26, 5)
