import shutil

import pytest
from pipeline.shops import labelled, listing, off_topic, product, truth, without, write_table

from untemplate.engine import learn
from untemplate.schemas.review import Item, Verdict
from untemplate.tasks.fetch import prune
from untemplate.tasks.merge import merging
from untemplate.warehouse import Workspace
from untemplate.warehouse.pages import read_page
from untemplate.warehouse.verdicts.log import record_verdicts

pytestmark = pytest.mark.slow


@pytest.fixture
def shops(direct_shops):
    return direct_shops


def forbid(monkeypatch, module, name):
    monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail(f"{name} was called"))


def test_an_unchanged_run_parses_learns_and_merges_nothing(shops, monkeypatch):
    shops.put("a", range(30))
    shops.put("lacks a field", range(15, 50), labelled, without("weight"))
    shops.put("off-topic", range(100, 110), off_topic)
    shops.run()
    before = shops.result()
    forbid(monkeypatch, learn, "learn_wrapper")
    forbid(monkeypatch, merging, "merge_results")
    assert shops.run().changes == {}
    assert shops.result() == before
    assert shops.sql("SELECT run_id, pages_parsed > 0, entities FROM runs") == [(1, True, 50), (2, False, 50)]


def test_changes_are_recorded_and_the_result_is_that_of_a_run_from_scratch(shops, monkeypatch):
    folder = shops.put("a", range(30))
    shops.put("b", range(15, 40), labelled)
    shops.run()
    ids = dict(shops.sql("SELECT code, entity_id FROM product"))
    shops.put("a", range(10, 14), change=lambda record: record | {"price": "1.50"})
    shops.put("a", [60])
    (folder / "9.html").unlink()
    expected = shops.from_scratch()
    forbid(monkeypatch, learn, "learn_wrapper")
    summary = shops.run()

    assert (summary.exit_status, [site.parsed for site in summary.sites]) == (0, [5, 0])
    assert shops.result() == expected
    assert summary.changes == {
        "entities added": 1,
        "entities removed": 1,
        "values added": 5,
        "values changed": 4,
        "values removed": 5,
    }
    changed = shops.sql("SELECT entity_id, field, old_value::DOUBLE, new_value FROM changes WHERE change = 'changed'")
    assert set(changed) == {(ids[old["code"]], "price", float(old["price"]), "1.5") for old in truth(range(10, 14))}


def test_new_seeds_are_learned_from(shops):
    shops.put("shop", range(20, 40))
    assert list(shops.run().sites[0].learned_from) == ["(meaning)"]
    write_table(shops.folder / "seeds.csv", truth(range(20, 28)))
    assert shops.run().sites[0].learned_from == {"(seeds)": 8}
    assert shops.records("shop") == truth(range(20, 40))


def test_pruning_drops_only_old_versions_and_the_cache_and_the_warehouse_can_be_rebuilt(shops):
    folder = shops.put("shop", range(20))
    shops.run()
    for price in ("1.00", "2.00"):
        shops.put("shop", [9, 10], change=lambda record, price=price: record | {"price": price})
        shops.run()
    before, workspace = shops.result(), Workspace(shops.out)
    assert prune(workspace).versions == 4
    assert prune(workspace) == (0, 0)
    assert all(read_page(workspace, "shop", page.name).body == page.read_bytes() for page in folder.iterdir())
    assert shops.run().changes == {}
    assert shops.result() == before

    before = shops.sql("FROM product ORDER BY ALL"), shops.sql("FROM changes ORDER BY ALL")
    shutil.rmtree(shops.out / "cache")
    (shops.out / "warehouse.duckdb").unlink()
    shops.run()
    assert (shops.sql("FROM product ORDER BY ALL"), shops.sql("FROM changes ORDER BY ALL")) == before


def test_a_new_review_sample_is_drawn_without_fetching(shops):
    shops.put("shop", range(150))
    shops.run()
    sample = shops.sql("SELECT page, field FROM review_sample ORDER BY ALL")
    shops.put("shop", [200])
    assert shops.run(redraw=True, fetch=False).entities == 150
    assert shops.sql("SELECT page, field FROM review_sample ORDER BY ALL") != sample


def test_verdicts_mend_a_wrong_rule_on_unreviewed_pages_too(shops):
    def with_seller(record):
        return labelled(record | {"seller": f"Shop {record['code'][:4]}"}, (*record, "seller"))

    write_table(shops.folder / "seeds.csv", truth(range(8), lambda r: r | {"maker": f"Shop {r['code'][:4]}"}))
    shops.put("shop", range(60), with_seller)
    shops.run()
    assert shops.records("shop") != truth(range(60))
    verdicts = []
    for page, item in shops.sql("SELECT page, item FROM review_sample WHERE field = 'maker' ORDER BY page LIMIT 5"):
        right = product(int(page.removesuffix(".html")))["maker"]
        verdicts.append(Verdict(item=Item.model_validate_json(item), answer="wrong", correction=(right,)))
    record_verdicts(Workspace(shops.out), verdicts)
    assert [alert.kind for alert in shops.run().alerts] == ["drift"]
    assert shops.records("shop") == truth(range(60))
    assert shops.sql("SELECT count(*) FROM reviews") == [(5,)]


def test_corrections_follow_their_row_as_the_list_grows_and_a_corrected_name_keeps_its_id(shops):
    def run_with_list(first):
        folder = shops.put("shop", [])
        for page in range(4):
            (folder / f"{page}.html").write_text(listing([product(first + 10 * page + row) for row in range(10)]))
        shops.run()

    run_with_list(0)
    items = shops.sql("SELECT item FROM review_sample WHERE field = 'maker' ORDER BY item_id")
    items = (Item.model_validate_json(text) for (text,) in items)
    item = next(item for item in items if item.record.page != "3.html" and item.record.record >= 5)
    [title] = item.record.values["title"]
    name = Item(id="name", queue="table", record=item.record, field="title", value=title, exceptional=True)
    entity_id = dict(shops.sql("SELECT title, entity_id FROM product"))[title]
    for wrong, right in [(item, "Corrected Ltd"), (name, "Quite Another Name")]:
        record_verdicts(Workspace(shops.out), [Verdict(item=wrong, answer="wrong", correction=(right,))])
    run_with_list(-5)
    [(page,)] = shops.sql("SELECT page FROM facts WHERE value = 'Corrected Ltd'")
    assert page != item.record.page
    corrected = shops.sql("SELECT title, entity_id FROM product WHERE maker = 'Corrected Ltd'")
    assert corrected == [("Quite Another Name", entity_id)]
