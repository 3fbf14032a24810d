"""A verdict does what it says as pages change, and Changes says when it does not."""

import datetime

import pytest
from review.town import inn

from untemplate.review.table import search

pytestmark = pytest.mark.slow


def effects(town):
    return [row["effect"] for row in town.sql("SELECT effect FROM reviews ORDER BY reviewed_at, site")]


def test_verdicts_stay_with_their_own_rows_as_those_move_and_leave(town):
    town.edit("junk", town.entity(40)["records"])
    town.correct(5, "name", "The Old Inn")
    town.run()
    town.correct(5, "price", "$1.25")
    town.sites["list"].remove(town.on("list", 40))
    town.sites["list"][:0] = [inn(n) for n in range(50, 56)]
    town.run()
    assert town.row(2)["name"] == inn(2)["name"]
    assert (town.row(5)["name"], town.row(5)["price"]) == ("The Old Inn", 1.25)
    assert town.states() == ["idle", "applied", "applied"]
    assert "no longer on the site" in town.desk.history()["entries"][0]["why"]


def test_a_join_and_a_fill_do_not_pass_to_a_new_row_of_the_same_name(town):
    town.edit("join", entity=town.entity(5)["id"], other=town.entity(19)["id"])
    town.edit("fill", [town.entity(7)["fullest"] | {"field": "tags"}], text="spa")
    for number in (5, 7):
        town.on("list", number).update(inn(60 + number) | {"name": inn(number)["name"]})
    assert not town.run().alerts
    assert (town.row(65)["name"], town.row(19)["name"]) == (inn(5)["name"], inn(19)["name"])
    assert not town.row(67)["tags"]
    assert town.states() == ["idle", "idle"]


def test_a_correction_gives_way_to_a_new_value_on_any_site_and_does_not_come_back(town):
    town.correct(13, "price", "$9")  # on both sites
    town.edit("correct", town.cell(14, "price")["variants"][0]["targets"][:1], text="$8")  # on one, as in a queue
    town.correct(15, "price", "$7")
    town.correct(1, "price", "$6")
    town.run()
    assert [town.row(n)["price"] for n in (13, 14, 15, 1)] == [9, 8, 7, 6]

    town.on("guide", 13)["price"] = town.on("list", 14)["price"] = town.on("list", 1)["price"] = "$12.00"
    town.run()
    assert [town.row(n)["price"] for n in (13, 14, 15, 1)] == [12, 12, 7, 12]
    assert effects(town) == ["ended", "overtaken", "overtaken", "applied", "applied", "ended"]

    for site, number in (("guide", 13), ("list", 14), ("list", 1)):
        town.on(site, number)["price"] = inn(number)["price"]
    town.run()
    assert [f"${town.row(n)['price']:.2f}" for n in (13, 14, 1)] == [inn(n)["price"] for n in (13, 14, 1)]
    assert town.states() == ["idle", "idle", "applied", "idle"]


def test_of_two_corrections_on_different_sites_the_later_wins(town):
    for number, order in ((13, 1), (14, -1)):
        first, second = town.cell(number, "price")["variants"][0]["targets"][::order]
        town.edit("correct", [first], text="$1")
        town.edit("correct", [second], text="$2")
    town.run()
    assert town.row(13)["price"] == town.row(14)["price"] == 2
    assert town.states() == ["replaced", "applied"] * 2


def test_a_child_that_two_sites_give_is_mended_on_both_and_a_list_takes_a_value(town):
    cook, porter, maid = town.cell(24, "staff")["children"]
    assert [target["site"] for target in cook["targets"]] == ["agency", "union"]
    town.edit("junk", cook["targets"])
    town.edit("correct", porter["cells"][1]["variants"][0]["targets"])
    town.edit("correct", maid["cells"][1]["variants"][0]["targets"], text="Manager")
    town.edit("fill", town.cell(24, "tags")["fullest"], text="pool")
    town.correct(25, "tags", "spa | sauna")
    before = town.row(24)["tags"], town.row(25)["tags"]
    town.run()
    assert [child["job"] for child in town.row(24)["staff"]] == [None, "Manager"]
    assert town.row(24)["tags"] == [*before[0], "pool"]
    assert set(town.row(25)["tags"]) == {*before[1], "sauna"}

    town.on("union", 24)["staff"][2]["job"] = "Owner"
    town.on("union", 24)["tags"].append("gym")
    town.run()
    assert [child["job"] for child in town.row(24)["staff"]] == [None, "Owner"]
    assert {"pool", "gym"} <= set(town.row(24)["tags"])


def test_a_correction_is_stored_as_the_form_says_and_changes_no_rule_unless_its_page_shows_it(town):
    rules, queues = town.sql("FROM rules"), town.desk.published().queues
    assert queues.correction("list", "opened", "03/04/2021").stored == ("2021-04-03",)
    town.correct(1, "opened", "03/04/2021")
    town.edit("fill", [town.entity(19)["fullest"] | {"field": "opened"}], text="03/04/2021")
    filled = queues.correction("guide", "opened", "03/04/2021").stored
    amounts = {4: "1.275", 5: "1,275", 6: "€1.275"}
    for number, text in amounts.items():
        town.correct(number, "price", text)
    for number in (18, 20, 21):
        town.correct(number, "name", f"No page says {number}")
    summary = town.run()
    assert (town.row(1)["opened"], str(town.row(19)["opened"])) == (datetime.date(2021, 4, 3), *filled)
    for number, text in amounts.items():
        assert town.row(number)["price"] == float(*queues.correction("list", "price", text).stored)
    assert town.sql("FROM rules") == rules
    assert not any(site.parsed or "(reviews)" in site.learned_from for site in summary.sites)


def test_a_rule_that_verdicts_change_is_named_and_comes_back_with_their_undo(town):
    before = town.table()
    entries = [town.correct(n, "street", inn(n)["motto"]) for n in (18, 19, 12, 13)]
    summary = town.run()
    assert any(note.startswith('guide, "street": verdicts changed the rule') for note in summary.notes)
    assert town.sql("FROM facts WHERE value = ?", inn(22)["motto"])
    for entry in entries:
        town.desk.undo(entry.id)
    assert town.run().exit_status == 0
    assert town.table() == before


def test_the_preview_names_each_entity_that_changes_and_no_other(town):
    town.correct(0, "street", inn(1)["street"])  # two edits on one page, which a page's values alone would confuse
    town.correct(1, "street", "1 New Road")
    agency = [record for record in town.entity(21)["records"] if record["site"] != "guide"]
    town.edit("split", agency, entity=town.entity(21)["id"])
    differences = town.run(dry_run=True).differences
    streets = {
        difference.name: (difference.cells[0].old, difference.cells[0].new)
        for difference in differences
        if difference.cells[0].field == "street"
    }
    assert streets == {
        inn(0)["name"]: (inn(0)["street"], inn(1)["street"]),
        inn(1)["name"]: (inn(1)["street"], "1 New Road"),
    }
    assert [(difference.change, difference.others) for difference in differences if difference.others] == [
        ("split", (inn(21)["name"],))
    ]


@pytest.mark.parametrize(
    "query", ["{day}/{month}/{year}", "{month}/{day}/{year}", "road {day}.{month}.{year}", "{day} June {year} {name}"]
)
def test_search_finds_a_date_in_either_order_and_among_words(first_town, query):
    day, month, year = inn(5)["opened"].split("/")
    found = search(first_town.desk, query.format(day=day, month=month, year=year, name=inn(5)["name"]))
    assert [row["cells"][0] for row in found["entities"]] == [inn(5)["name"]]


def test_search_reads_an_ambiguous_date_both_ways_and_puts_an_exact_name_first(town):
    town.correct(4, "name", "Mill House")
    town.correct(7, "name", "Mill")
    town.correct(6, "opened", "2021-04-03")
    for number in (0, 1, 6):
        town.correct(number, "street", "Mill")
    town.run()
    assert search(town.desk, "mill")["entities"][0]["cells"][0] == "Mill"
    for query in ("3/4/2021", "4/3/2021", "mill 4/3/2021"):
        assert [row["cells"][0] for row in search(town.desk, query)["entities"]] == [inn(6)["name"]]
