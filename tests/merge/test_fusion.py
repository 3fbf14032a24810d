from datetime import date

from merge.merge_records import entity_at, merged, shop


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
