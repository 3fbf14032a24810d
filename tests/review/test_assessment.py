from collections import Counter

import pyarrow as pa
import pytest
from review.review_facts import assessed, database, facts_of, items_of, judge, shop

from untemplate.schemas.arrow.merge import DOUBTFUL
from untemplate.schemas.arrow.shared import FACTS
from untemplate.tasks.assess.sample import PER_STRATUM, draw_sample
from untemplate.warehouse import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def drawn(tables, field=None):
    return {row["item_id"] for row in tables["review_sample"].to_pylist() if field in (None, row["field"])}


def rate(tables, site=None, field=None):
    return next(row for row in tables["quality"].to_pylist() if (row["site"], row["field"]) == (site, field))


def test_no_facts_give_empty_tables_and_no_rate(workspace):
    tables = assessed(workspace, FACTS.empty_table(), fields={})
    assert [len(tables[name]) for name in ("review_sample", "reviews", "suspects")] == [0, 0, 0]
    assert rate(tables)["error_rate"] is None


def test_the_sample_takes_every_stratum_in_turn():
    facts = pa.concat_tables([facts_of(shop(200)), facts_of(shop(4), site="小店")])
    rows = draw_sample(database(facts), ["name"], 0).to_pylist()
    assert Counter((row["site"], row["population"]) for row in rows) == {("shop", 200): 2 * PER_STRATUM, ("小店", 4): 8}
    assert len({(row["site"], row["field"]) for row in rows[:4]}) == 4
    assert draw_sample(database(facts.take(list(range(len(facts)))[::-1])), ["name"], 0).to_pylist() == rows


def test_every_fact_is_as_likely_to_be_drawn():
    from scipy.stats import chisquare

    # Equal values on one page are the hard case for a sample that is drawn by hashing.
    facts = facts_of({"list": [{"city": "Bath" if n < 40 else f"Town {n}"} for n in range(60)]})
    times = Counter(n for draw in range(25) for n in draw_sample(database(facts), ["city"], draw)["record"].to_pylist())
    assert len(times) == 60
    assert chisquare(list(times.values())).pvalue > 0.05


def test_the_sample_holds_still_until_it_is_redrawn(workspace):
    first = drawn(assessed(workspace, facts_of(shop(300))))
    assert drawn(assessed(workspace, facts_of(shop(300), rules={"city": "same values, new rule"}))) == first
    assert len(drawn(assessed(workspace, facts_of(shop(315)))) & first) > 0.8 * len(first)
    second = drawn(assessed(workspace, facts_of(shop(300)), redraw=True))
    assert not second & first
    assert drawn(assessed(workspace, facts_of(shop(300)))) == second


def test_the_sample_follows_rows_that_shift():
    rows = [{"name": f"Inn {n}", "city": "Bath"} for n in range(100)]
    before, after = (
        items_of(draw_sample(database(facts_of({"list": ordered})), ["name"], 0)) for ordered in (rows, rows[::-1])
    )
    assert [(item.id, item.record.values) for item in before] == [(item.id, item.record.values) for item in after]


def test_corrected_values_still_count_against_their_rule(workspace):
    facts = facts_of(shop(100))
    for n, item in enumerate(items_of(assessed(workspace, facts)["review_sample"], field="city")[:10]):
        judge(workspace, item, *(["wrong", "Bath"] if n < 4 else ["right"]))
    tables = assessed(workspace, facts)
    assert rate(tables, "shop", "city")["error_rate"] == pytest.approx(0.4)
    assert tables["reviews"]["in_estimate"].to_pylist() == [True] * 10


def test_a_mended_rule_is_measured_on_a_fresh_sample(workspace):
    faulty = facts_of(shop(60, city=lambda n: "Advert" if n % 2 else f"Town {n}"))
    before = assessed(workspace, faulty)
    judged = items_of(before["review_sample"], field="city")[:10]
    for item in judged:
        judge(workspace, item, "wrong" if item.value == "Advert" else "right")
    mended = facts_of(shop(60, city=lambda n: f"Town {n}"), rules={"city": "relearned"})
    after = assessed(workspace, mended)
    fresh = items_of(after["review_sample"], field="city")
    assert rate(after, "shop", "city")["reviewed"] == 0
    assert not {item.record.page for item in fresh} & {item.record.page for item in judged}
    assert drawn(after, "name") == drawn(before, "name")

    judge(workspace, fresh[0], "right")
    later = assessed(workspace, mended)
    assert drawn(later) == drawn(after)
    assert rate(later, "shop", "city")["reviewed"] == 1


def test_a_table_mended_by_its_owner_is_sampled_afresh(workspace):
    rules = {"name": None, "city": None}
    before = assessed(workspace, facts_of(shop(60), rules=rules))
    wrong, right = items_of(before["review_sample"], field="city")[:2]
    judge(workspace, wrong, "wrong")
    judge(workspace, right, "right")
    pages = shop(60)
    pages[wrong.record.page][0]["city"] = "Bath"
    assert rate(assessed(workspace, facts_of(pages, rules=rules)))["reviewed"] == 0


def test_suspects_come_in_order_and_never_enter_the_estimate(workspace):
    odd_prices = {3: "$14,000", 4: "ask us"}
    own = shop(40, price=lambda n: odd_prices.get(n, f"${10 + n % 5}"))
    own["p5"][0]["city"] = "Elsewhere"
    facts = pa.concat_tables([facts_of(own), facts_of(shop(40), site="b"), facts_of(shop(40), site="c")])
    pair = {"left_site": "shop", "right_site": "b", "left_page": "p1", "right_page": "p2", "merged": False}
    doubtful = pa.Table.from_pylist([pair | {"left_record": 0, "right_record": 0, "reason": "alike"}], DOUBTFUL)
    rules = [{"rule_id": "c-city", "basis": "meaning"}]
    tables = assessed(workspace, facts, rules, doubtful)
    rows = tables["suspects"].to_pylist()
    assert [row["kind"] for row in rows] == ["meaning"] * 5 + ["merge", "outlier", "outlier", "disagreement"]
    assert [row["value"] for row in rows[6:]] == ["ask us", "$14,000", "Elsewhere"]
    assert [item.exceptional for item in items_of(tables["suspects"])] == [False] * 6 + [True] * 3
    assert tables["review_sample"]["rule_id"][0].as_py() == "c-city"

    for item in items_of(tables["suspects"]):
        judge(workspace, item, item.answers[item.rule_id != "c-city"])
    later = assessed(workspace, facts, rules, doubtful)
    assert not later["suspects"]
    assert rate(later)["reviewed"] == 0
    assert later["reviews"]["in_estimate"].to_pylist() == [False] * len(rows)


def test_a_huge_stratum_is_thinned_evenly_and_keeps_its_weight(monkeypatch):
    monkeypatch.setattr("untemplate.tasks.assess.sample.HUGE_STRATUM", 500)
    monkeypatch.setattr("untemplate.tasks.assess.sample.THINNED_STRATUM", 100)
    rows = [{"city": "Bath" if n % 2 else f"Town {n}"} | ({"price": "$1"} if n < 5 else {}) for n in range(2000)]
    db = database(facts_of({"table": rows}))
    drawn = [row for draw in range(4) for row in draw_sample(db, ["city"], draw).to_pylist()]
    assert Counter((row["field"], row["population"]) for row in drawn) == {("city", 2000): 120, ("price", 5): 20}
    assert 40 < sum(row["value"] == "Bath" for row in drawn) < 80
