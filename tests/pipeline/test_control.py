"""Dry runs, accepting, rolling back, and the alerts that need no check."""

import json

import pytest
from pipeline.shops import DirectShops, classed, product, truth, write_table

from untemplate.cli import main
from untemplate.cli.summary import next_steps, show_summary
from untemplate.schemas.errors import InputError
from untemplate.schemas.review import Item, Verdict
from untemplate.tasks.publish import rollback
from untemplate.warehouse import Workspace
from untemplate.warehouse.verdicts.log import record_verdicts

ALL = range(12)


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    shops = DirectShops(tmp_path_factory.mktemp("first"), seeds=range(4))
    shops.put("shop", ALL)
    write_table(shops.folder / "stock.csv", truth(range(100, 108)))
    shops.sources["stock"] = "stock.csv"
    shops.run()
    return shops


@pytest.fixture
def shops(first_night, tmp_path):
    return first_night.copy(tmp_path / "shops")


def published(shops):
    names = ["workspace.json", "warehouse.duckdb", "wrappers/shop.json"]
    return [(shops.out / name).read_bytes() for name in names]


@pytest.mark.slow
def test_a_dry_run_shows_the_change_and_what_is_held_and_publishes_nothing(shops, capsys):
    before = published(shops)
    shops.put("shop", [5], change=lambda record: record | {"price": "1.00"})
    write_table(shops.folder / "stock.csv", truth(range(100, 102)))
    summary = shops.run(dry_run=True)
    assert published(shops) == before
    assert (summary.exit_status, summary.changes) == (3, {"values changed": 1})
    assert [(symptom.count, symptom.of) for symptom in summary.sites[1].held] == [(6, 8)]
    show_summary(summary)
    next_steps(summary, shops.project, "out")
    said = " ".join(capsys.readouterr().out.split())
    assert f"shop price 0 1 0 {product(5)['price']} -> 1.00" in said
    assert "--dry-run --accept" in said

    summary = shops.run(accept=True)
    assert (summary.run_id, summary.exit_status, summary.entities) == (2, 0, 14)


@pytest.mark.slow
def test_a_seed_that_moves_a_field_is_held_and_not_healed_away_until_it_is_accepted(shops):
    def swapped(record):
        return record | {"code": record["weight"], "weight": record["code"]}

    write_table(shops.folder / "seeds.csv", truth(range(4), swapped))
    assert [alert.kind for alert in shops.run().alerts] == ["stale"]
    shops.put("shop", [20])
    assert shops.run().exit_status == 3
    assert [record for record in shops.records("shop") if "code" in record] == truth(ALL)
    shops.run(accept=True)
    assert shops.records("shop") == truth([*ALL, 20], swapped)


@pytest.mark.slow
def test_a_site_keeps_its_wrapper_when_no_seed_is_on_it_any_more(shops):
    write_table(shops.folder / "seeds.csv", [{"title": "Elsewhere"}])
    shops.put("shop", ALL, classed, lambda record: record | {"price": product(record["code"])["price"]})
    assert shops.run().exit_status == 0
    assert [len(record) for record in shops.records("shop")] == [5] * len(ALL)


@pytest.mark.slow
def test_a_rollback_restores_tables_wrappers_and_history_and_keeps_the_verdicts(shops, capsys):
    everything = [f"FROM {table} ORDER BY ALL" for (table,) in shops.sql("SHOW TABLES")]
    first, wrapper = shops.answers(everything), published(shops)[2]
    [(item,)] = shops.sql("SELECT item FROM review_sample WHERE field = 'price' AND site = 'shop' LIMIT 1")
    verdict = Verdict(item=Item.model_validate_json(item), answer="wrong", correction=("0.50",))
    shops.sources = {"shop": shops.sources["shop"]}
    shops.more = 'pin.maker = ".p-title"\n'
    shops.run(dry_run=True)
    shops.run(accept=True)
    second = shops.answers(everything)
    record_verdicts(Workspace(shops.out), [verdict])

    assert rollback(Workspace(shops.out)).entities == 20
    assert (shops.answers(everything), published(shops)[2]) == (first, wrapper)
    assert main(["rollback", "2", "--out", str(shops.out)]) == 0
    assert "untemplate rollback 1" in capsys.readouterr().out
    assert shops.answers(everything) == second

    rollback(Workspace(shops.out), 1)
    shops.more = "[guard]\nkeep_runs = 0\n"
    [alert] = shops.run().alerts
    assert (alert.name, "8 of 20 rows" in alert.message) == ("table shrank", True)
    assert shops.sql("SELECT min(price), (SELECT list(run_id) FROM runs) FROM product") == [(0.5, [1, 2])]
    with pytest.raises(InputError, match=r"has no run 1\. It keeps no other run"):
        rollback(Workspace(shops.out))


@pytest.mark.slow
def test_a_site_that_gives_nothing_is_alerted_once(shops):
    (shops.folder / "nothing").mkdir()
    shops.sources["empty"] = "nothing"
    [alert] = shops.run().alerts
    assert (alert.kind, alert.site, json.loads(alert.evidence)["pages"]) == ("empty", "empty", 0)
    summary = shops.run()
    assert (summary.exit_status, summary.alerts) == (3, ())


@pytest.mark.parametrize(
    ("setting", "said"),
    [("share = 25", "share"), ("sites.shp = 1", 'no site "shp"'), ("fields.prise = 1", 'no field "prise"')],
)
def test_a_mistake_in_the_guard_is_bad_input(shops, setting, said):
    shops.more = f"[guard]\n{setting}\n"
    with pytest.raises(InputError, match=said):
        shops.run()
