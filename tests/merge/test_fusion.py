from datetime import date, datetime, timedelta

import pyarrow as pa
import pytest
from merge.merge_records import FIELDS, entity_at, merged, rows, shop

from untemplate.schemas.arrow.shared import RULES
from untemplate.schemas.fields import Field
from untemplate.schemas.records import REVIEWS


def priced(prices):
    return [shop(number, price=str(price)) for number, price in enumerate(prices)]


def test_one_reliable_site_outvotes_an_unreliable_one_and_the_loser_stays():
    sites = {
        "careless": priced([*range(100, 130), 7]),
        "good": priced([*range(1, 31), 99]),
        "other": priced(range(1, 31)),
    }
    result = merged(sites)
    entity = entity_at(result, ("good", 30))
    assert entity["price"] == 99
    claims = [
        row for row in result.values.to_pylist() if (row["entity_id"], row["field"]) == (entity["entity_id"], "price")
    ]
    assert [(row["site"], row["page"], row["record"], row["value"], row["chosen"]) for row in claims] == [
        ("careless", "table", 30, "7", False),
        ("good", "table", 30, "99", True),
    ]
    measured = {row["site"]: row for row in result.site_agreement.to_pylist() if row["field"] == "price"}
    assert [(measured[site]["agreed"], measured[site]["compared"]) for site in sites] == [(0, 31), (30, 31), (30, 30)]


def test_two_unreliable_sites_lose_to_one_reliable_site():
    sites = {"good": priced([*range(1, 41), 99]), "other": priced(range(1, 41))}
    sites |= {"bad": priced([*range(100, 140), 7]), "worse": priced([*range(200, 240), 7])}
    assert entity_at(merged(sites), ("bad", 40))["price"] == 99


def test_repeating_a_value_gives_a_site_no_more_votes():
    result = merged({"a": [shop(0, price="1")] * 5, "b": [shop(0, price="2")], "c": [shop(0, price="2.00")]})
    assert entity_at(result, ("a", 0))["price"] == 2


def test_values_are_typed_gaps_are_filled_and_the_most_precise_date_wins():
    result = merged(
        {
            "a": [shop(0, opened="2010", price="call us", tag=["x", "y", "X"])],
            "b": [shop(0, opened="2010", price="$1,200.50")],
            "c": [shop(0, opened="3 February 2010", street=None)],
        }
    )
    [entity] = result.entities.drop_columns("entity_id").to_pylist()
    assert entity == shop(0) | {"code": None, "tag": ["x", "y"], "price": 1200.5, "opened": date(2010, 2, 3)}
    assert [row["value"] for row in result.values.to_pylist() if row["normalized"] is None] == ["call us"]
    assert result.notes["note"].to_pylist() == [
        'a, "price": 1 of 1 values could not be read as money, such as "call us". '
        "They are left out of the merged table; facts has their text."
    ]


def test_each_type_has_its_column_type():
    fields = {type: Field(type=type) for type in ("integer", "boolean", "datetime", "duration")}
    record = {"integer": "1,200", "boolean": "Yes", "datetime": "2024-03-01 18:30", "duration": "1 h 20 min"}
    assert rows(merged({"a": [record]}, fields).entities) == [
        {"integer": 1200, "boolean": True, "datetime": datetime(2024, 3, 1, 18, 30), "duration": timedelta(minutes=80)}
    ]


def test_a_column_is_read_in_one_notation():
    result = merged({"a": priced(["£1.275", "£1.31"]), "b": [shop(5, price="1.275 €"), shop(6, price="2,50 €")]})
    assert sorted(result.entities["price"].to_pylist()) == [1.275, 1.31, 2.5, 1275]


def test_amounts_in_different_currencies_are_neither_equal_nor_in_conflict():
    result = merged({"a": priced(["€5.00", "€7.00"]), "b": priced(["£5.00", "£6.00"]), "c": priced(["£5.00", "£6.00"])})
    assert [(row["price"], row["price_currency"]) for row in rows(result.entities)] in (
        [(5, "GBP"), (6, "GBP")],
        [(6, "GBP"), (5, "GBP")],
    )
    prices = [row for row in result.values.to_pylist() if row["field"] == "price"]
    assert {(row["currency"], row["chosen"]) for row in prices} == {("EUR", False), ("GBP", True)}
    assert [row["compared"] for row in result.site_agreement.to_pylist() if row["field"] == "price"] == [0, 2, 2]


def test_one_currency_adds_no_column():
    assert merged({"a": priced(["€5.00", "€7.00"])}).entities.column_names == ["entity_id", *FIELDS]


def winner(prices, rules=(), prefer=()):
    """The price of one shop that each site lists."""
    rules = pa.Table.from_pylist([{"rule_id": id, "basis": basis, "confidence": c} for id, basis, c in rules], RULES)
    fields = FIELDS | {"price": Field(type="money", prefer=prefer)}
    result = merged({site: [shop(0, price=price)] for site, price in prices.items()}, fields, rules=rules)
    return result.entities["price"].to_pylist()


def test_a_confirmed_rule_outranks_guessed_ones_and_confidence_breaks_a_tie():
    guessed = [("a", "meaning", 0.9), ("b", "discovered", 0.9), ("c", "seeds", 0.8)]
    assert winner({"a": "1", "b": "1", "c": "2"}, guessed) == [2]
    assert winner({"a": "1", "b": "2"}, [("a", "seeds", 0.7), ("b", "seeds", 1.0)]) == [2]


def test_a_preferred_site_wins_where_it_has_a_value_unless_a_reviewer_corrected_one():
    prices = {"a": "1", "b": "1", "c": "2", "d": None}
    assert winner(prices, prefer=("d", "c", "a")) == [2]
    assert winner(prices | {REVIEWS: "3"}, prefer=("c",)) == [3]


@pytest.mark.parametrize("clipped", ["The Long Road to the...", "The Long…", "The Long Road to the Northern Li"])
def test_a_whole_value_outranks_a_clipped_one(clipped):
    whole = "The Long Road to the Northern Lights"
    result = merged({"a": [shop(0, street=clipped)], "b": [shop(0, street=clipped)], "c": [shop(0, street=whole)]})
    assert result.entities["street"].to_pylist() == [whole]


def test_a_tie_stays_as_it_was_while_other_values_change():
    def tied(changes, **more):
        sites = {
            "a": priced([9.5, *range(1, 40)]),
            "b": priced([10.25, *range(1, 40)]),
            "c": priced([0, *range(1, 40)])[1:],
        }
        sites["b"][0] |= more
        for site, row in changes:
            sites[site][row]["price"] = "500"
        return entity_at(merged(sites), ("a", 0))["price"]

    assert {tied([("a", 5)], tag="new"), tied([("a", 5), ("b", 6)]), tied([("a", 5), ("a", 6), ("b", 7)])} == {9.5}
