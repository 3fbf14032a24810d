import pyarrow as pa
import pytest
from pipeline.shops import FIELDS, DirectShops, bare, classed, labelled, product, truth, without, write_table

from untemplate.engine import learn
from untemplate.schemas.arrow.shared import FACTS, RULES
from untemplate.schemas.fields import Field
from untemplate.tasks.learn import seeds
from untemplate.tasks.learn.seeds import as_seeds, trusted_facts

CHAIN = {"a": (range(30), classed), "b": (range(15, 50), labelled), "c": (range(35, 70), bare)}


@pytest.fixture
def shops(direct_shops):
    return direct_shops


@pytest.mark.slow
def test_sites_without_seeds_are_reached_through_others_in_any_order(tmp_path):
    results = []
    for order in ("abc", "cba"):
        shops = DirectShops(tmp_path / order)
        for site in order:
            shops.put(site, *CHAIN[site])
        assert shops.run().exit_status == 0
        assert shops.records("c") == truth(range(35, 70))
        chain = shops.sql("SELECT site, learned_from, round FROM chain ORDER BY site")
        assert chain == [("a", "(seeds)", 0), ("b", "a", 1), ("c", "b", 2)]
        results.append([shops.sql(f"FROM {table} ORDER BY ALL") for table in ("facts", "rules", "product", "chain")])
    assert results[0] == results[1]


@pytest.mark.slow
def test_a_table_source_teaches_a_field_that_the_seeds_lack(shops):
    write_table(shops.folder / "seeds.csv", truth(range(8), without("weight")))
    write_table(shops.folder / "known.csv", truth(range(20, 40)))
    shops.put("shop", range(30), labelled)
    shops.sources["known"] = "known.csv"
    shops.run()
    assert shops.records("shop") == truth(range(30))
    assert shops.sql("SELECT learned_from FROM chain ORDER BY ALL") == [("(seeds)",), ("known",)]


def test_a_table_source_does_not_give_a_field_that_it_is_to_ignore(shops):
    write_table(shops.folder / "known.csv", truth(range(5)))
    shops.sources["known"], shops.more = "known.csv", 'ignore = ["weight"]\n'
    shops.run()
    assert shops.records("known") == truth(range(5), without("weight"))


@pytest.mark.slow
def test_an_uncertain_site_spreads_nothing(shops, monkeypatch):
    monkeypatch.setattr(seeds, "CONFIDENT", 1.1)
    for site in "ab":
        shops.put(site, *CHAIN[site])
    shops.run()
    assert shops.sql("SELECT site, learned_from FROM chain ORDER BY site") == [("a", "(seeds)"), ("b", "(meaning)")]


@pytest.mark.parametrize(
    ("doubted", "doubt", "expected"),
    [
        ("price", {"confidence": 0.3}, [without("price")(product(1))]),
        ("price", {"basis": "meaning"}, [without("price")(product(1))]),
        ("price", {"basis": "pinned", "confidence": 0.0}, [product(1)]),
        ("title", {"confidence": 0.3}, []),
    ],
)
def test_an_uncertain_rule_spreads_nothing(doubted, doubt, expected):
    rules = [{"rule_id": n, "basis": "seeds", "confidence": 0.95} | (doubt if n == doubted else {}) for n in FIELDS]
    facts = [{"page": "p", "record": 0, "field": n, "value": v, "rule_id": n} for n, v in product(1).items()]
    fields = {name: Field() for name in FIELDS}
    trusted = trusted_facts(pa.Table.from_pylist(facts, FACTS), pa.Table.from_pylist(rules, RULES), fields)
    found = [{name: value for name, (value,) in seed.values.items()} for seed in as_seeds(trusted, "a", fields)]
    assert found == expected


@pytest.mark.slow
def test_a_template_outside_the_learning_sample_gets_a_round_of_its_own(shops, monkeypatch):
    shops.put("shop", range(30))
    shops.put("shop", range(6), labelled, name="old-{}.html")
    learn_wrapper, calls = learn.learn_wrapper, []

    def sampling(pages, *args, **options):
        calls.append(None)
        return learn_wrapper([page for page in pages if calls[1:] or "old" not in page.name], *args, **options)

    monkeypatch.setattr(learn, "learn_wrapper", sampling)
    site = shops.run().sites[0]
    assert (site.templates, site.records, site.parsed) == (2, 36, 36 + 6)
    shops.put("shop", [31])
    assert shops.run().sites[0].parsed == 1
