import duckdb
import pytest

from untemplate.schemas.records import RawPage
from untemplate.services import ServiceIndex
from untemplate.warehouse import WAREHOUSE_FILE, Workspace
from untemplate.warehouse.pages import IndexEntry, PageStore, ShardWriter

pytestmark = pytest.mark.slow


def test_a_sites_form_is_listed_once_and_returns_the_sites_fields(tmp_path):
    store, entries = PageStore(Workspace(tmp_path), "shop"), [IndexEntry(name, name) for name in ("a", "bb", "cc")]
    with ShardWriter(store) as writer:
        for entry in entries:
            form = f"<form action=/{entry.page}><input name=q placeholder=ISBN></form>"
            writer.add(entry, RawPage(entry.page, b"" if entry.page == "cc" else form.encode()))
    store.write_index(entries)
    with duckdb.connect(tmp_path / WAREHOUSE_FILE) as db:
        db.sql("CREATE TABLE pages AS SELECT 'shop' site, unnest(['a', 'bb', 'cc', 'gone']) page, 't' template_id")
        db.sql("CREATE TABLE facts AS SELECT 'shop' site, unnest(['title', 'price', 'price']) field")
    [hit] = ServiceIndex([tmp_path]).search(takes="isbn", returns="price")
    assert (hit.source, hit.inputs, hit.outputs) == ("shop: a", ("q",), ("price", "title"))
