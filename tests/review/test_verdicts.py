import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from review.review_facts import FIELDS, database, facts_of, item_at, judge, record_at, shop, values_of

from untemplate.schemas.arrow.shared import FACTS
from untemplate.schemas.errors import InputError
from untemplate.schemas.records import REVIEWS, Seed
from untemplate.schemas.review import Item
from untemplate.warehouse import Workspace
from untemplate.warehouse.verdicts import apply_verdicts, verdict_seeds
from untemplate.warehouse.verdicts.current import current_verdicts
from untemplate.warehouse.verdicts.log import entries, standing, undo
from untemplate.warehouse.verdicts.mending import merge_links
from untemplate.warehouse.verdicts.records import find_again

ROWS = [{"name": f"Inn {n}", "city": "Bath", "price": f"${10 + n % 3}"} for n in range(6)]


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def test_a_rejection_removes_and_a_correction_replaces(workspace):
    facts = facts_of({"list": ROWS[:3]})
    judge(workspace, item_at(facts, "list", "city", 0), "wrong")
    judge(workspace, item_at(facts, "list", "city", 1), "wrong", "巴斯")
    judge(workspace, item_at(facts, "list", "city", 2), "right")
    mended = apply_verdicts(workspace, facts, FIELDS)
    assert mended.schema == FACTS
    assert values_of(mended, "city") == [(1, "巴斯"), (2, "Bath")]
    assert [row["value"] for row in mended.to_pylist() if row["rule_id"] == REVIEWS] == ["巴斯"]


def test_one_of_many_values_is_mended_in_its_place(workspace):
    facts = facts_of({"p": [{"name": "Inn", "tags": ["old", "bar, pool", "spa"]}]})
    judge(workspace, item_at(facts, "p", "tags", position=1), "wrong", "bar", "pool", "spa")
    assert [value for _, value in values_of(apply_verdicts(workspace, facts, FIELDS), "tags")] == [
        "old",
        "bar",
        "pool",
        "spa",
    ]


def test_a_correction_fills_a_dropped_field_but_yields_to_a_new_value(workspace):
    judge(workspace, item_at(facts_of({"p": [ROWS[0]]}), "p", "price"), "wrong", "$15")
    dropped = facts_of({"p": [{"name": "Inn 0", "city": "Bath"}]})
    assert values_of(apply_verdicts(workspace, dropped, FIELDS), "price") == [(0, "$15")]
    repriced = facts_of({"p": [ROWS[0] | {"price": "$18"}]})
    assert values_of(apply_verdicts(workspace, repriced, FIELDS), "price") == [(0, "$18")]


def test_a_verdict_follows_its_row_and_leaves_with_it(workspace):
    judge(workspace, item_at(facts_of({"list": ROWS}), "list", "price", 1), "wrong", "$99")
    shifted = facts_of({"list": ROWS[::-1]})
    assert values_of(apply_verdicts(workspace, shifted, FIELDS), "price")[4] == (4, "$99")
    # Inn 4 has the same city and price, and now the same row number.
    replaced = facts_of({"list": [ROWS[0], ROWS[4]]})
    assert apply_verdicts(workspace, replaced, FIELDS).equals(replaced)


@pytest.mark.parametrize(
    ("now", "cities"),
    [
        ([{}], ["Bath"]),
        ([{"price": "$12"}], ["Bath"]),
        ([{"price": "$12", "tags": "bar"}], ["Bth"]),
        ([{}, {}], ["Bth", "Bth"]),
    ],
    ids=["unchanged", "repriced", "another of its name", "twins"],
)
def test_a_correction_follows_its_row_to_another_page_where_that_is_certain(workspace, now, cities):
    inn = {"name": "Inn", "city": "Bth", "price": "$10", "tags": "spa"}
    judge(workspace, item_at(facts_of({"1": [inn]}), "1", "city"), "wrong", "Bath")
    facts = facts_of({"1": [{"name": "New"}], "2": [inn | change for change in now]})
    assert [city for _, city in values_of(apply_verdicts(workspace, facts, FIELDS), "city")] == cities


def test_a_row_is_found_after_its_name_rule_is_relearned():
    old = record_at(facts_of({"list": [{"name": "Book now", "price": f"${n}"} for n in range(4)]}), "list", 2)
    rows = [{"name": f"Inn {n}", "price": f"${n}"} for n in (9, 8, 0, 1, 2, 3)]
    (found,) = find_again(database(facts_of({"list": rows}, rules={"name": "relearned"})), [old])
    assert found.values["name"] == ("Inn 2",)


@pytest.mark.slow
@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.permutations(range(30)), st.integers(1, 30))
def test_records_are_found_wherever_rows_move(order, kept):
    rows = [{"name": f"Inn {n}", "city": "Bath", "price": f"${n % 4}"} for n in range(30)]
    before = facts_of({"list": rows})
    now = order[:kept]
    found = find_again(
        database(facts_of({"list": [rows[n] for n in now]})), [record_at(before, "list", n) for n in (0, 7, 29)]
    )
    assert [record and record.record for record in found] == [now.index(n) if n in now else None for n in (0, 7, 29)]


def test_links_follow_rows_and_the_last_word_stands(workspace):
    facts = facts_of({"list": ROWS})
    pair = Item(id="x", queue="suspects", record=record_at(facts, "list", 0), other=record_at(facts, "list", 1))
    judge(workspace, pair, "same")
    judge(workspace, pair, "different")
    (link,) = merge_links(facts_of({"list": ROWS[::-1]}), current_verdicts(workspace, FIELDS))[0].to_pylist()
    assert (link["left_record"], link["right_record"], link["same"]) == (4, 5, False)
    assert not merge_links(facts_of({"list": ROWS[1:]}), current_verdicts(workspace, FIELDS))[0]


def test_seeds_carry_verdicts_and_no_unjudged_value_of_a_doubted_field(workspace):
    facts = facts_of(shop(3))
    judge(workspace, item_at(facts, "p0", "city"), "wrong", "Bath")
    judge(workspace, item_at(facts, "p1", "city"), "wrong")
    judge(workspace, item_at(facts, "p2", "name"), "right")
    assert verdict_seeds(workspace, "shop", FIELDS) == [
        Seed({"name": ("Inn 0",), "city": ("Bath",)}, REVIEWS, "p0", {"city": ("Town 0",)}),
        Seed({"name": ("Inn 1",)}, REVIEWS, "p1", {"city": ("Town 1",)}),
        Seed({"name": ("Inn 2",)}, REVIEWS, "p2"),
    ]
    assert verdict_seeds(workspace, "another", FIELDS) == []


def test_undo_restores_the_earlier_verdict_and_changes_no_file(workspace, tmp_path):
    item = item_at(facts_of(shop(1)), "p0", "city")
    judge(workspace, item, "right")
    second = judge(workspace, item, "wrong")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.json")}
    undo(workspace, second)
    assert standing(entries(workspace))[item.id].answer == "right"
    assert before.items() < {path: path.read_bytes() for path in tmp_path.rglob("*.json")}.items()


@pytest.mark.slow
def test_writers_at_once_lose_nothing(workspace):
    facts = facts_of(shop(24))
    items = [item_at(facts, f"p{n}", "city") for n in range(24)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda item: (judge(workspace, item, "wrong"), verdict_seeds(workspace, "shop", FIELDS)), items))
    assert values_of(apply_verdicts(workspace, facts, FIELDS), "city") == []


@pytest.mark.parametrize(
    ("content", "message"),
    [(json.dumps({"format": 99}), "upgrade untemplate"), ('{"format": 1', "damaged"), ('{"format": 1}', "damaged")],
)
def test_an_unreadable_verdict_file_is_named(workspace, content, message):
    workspace.write_bytes("reviews/verdicts/odd.json", content.encode())
    with pytest.raises(InputError, match=rf"odd\.json.*{message}"):
        verdict_seeds(workspace, "shop", FIELDS)


def test_format_1_stays_readable(workspace):
    workspace.write_bytes("reviews/verdicts/a.json", Path(__file__).with_name("format-1.json").read_bytes())
    assert values_of(apply_verdicts(workspace, facts_of(shop(1)), FIELDS), "city") == [(0, "Bath")]


def test_verdicts_outlast_a_run_without_facts(workspace):
    judge(workspace, item_at(facts_of(shop(1)), "p0", "city"), "wrong", "Bath")
    assert not apply_verdicts(workspace, FACTS.empty_table(), FIELDS)
    assert values_of(apply_verdicts(workspace, facts_of(shop(1)), FIELDS), "city") == [(0, "Bath")]
