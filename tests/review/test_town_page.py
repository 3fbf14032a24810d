"""The page in Chromium, while a reviewer changes their mind, saves fail and runs come in."""

from pathlib import Path

import duckdb
import pytest
from playwright.sync_api import expect
from review.test_pointing import open_page, point
from review.town import inn

from untemplate.warehouse import WAREHOUSE_FILE
from untemplate.warehouse.verdicts.log import entries


@pytest.fixture
def desk(town):
    return town.desk


def open_entity(page, town, number):
    page.goto(f"/#entity?id={town.entity(number)['id']}")
    expect(page.locator("#facts h2")).to_have_text(inn(number)["name"])


def test_an_entity_shows_who_gives_a_child_takes_a_value_and_asks_before_its_name_goes(page, town):
    open_entity(page, town, 24)
    cook = town.on("union", 24)["staff"][0]["name"]
    expect(page.locator(".children tr", has_text=cook)).to_contain_text("agency, union")
    page.get_by_role("button", name=cook).click()
    page.get_by_text("This row is junk").click()
    expect(page.locator("#status")).to_contain_text(f"“{inn(24)['name']}”: staff")
    expect(page.locator("#status")).to_contain_text("on agency, union marked junk")

    page.get_by_label("Correct tags spa").click()
    page.locator("#right-value").fill("spa | sauna")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("extended with “sauna”")

    page.get_by_label("Remove name").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("known by its name")
    assert len(entries(town.desk.workspace)) == 2
    page.get_by_text("Remove it anyway").click()
    expect(page.locator("#status")).to_contain_text("removed")


def test_typed_text_survives_a_look_a_failed_save_and_a_run(page, town):
    open_entity(page, town, 13)
    expect(page.locator("#sources figcaption b")).to_have_text("list")  # the fullest record, though not the first
    page.get_by_label("Correct opened").click()
    page.keyboard.type("03/04/20")
    page.locator(".variant", has_text=inn(13)["street"]).get_by_text("guide").click()
    page.frame_locator("#sources iframe").locator("h1").click()
    page.keyboard.type("21")
    expect(page.locator("#stored code")).to_have_text("2021-04-03")

    obstacle = Path(town.desk.workspace.path("reviews"))
    obstacle.write_text("a file where the folder should be")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    obstacle.unlink()
    town.sites["list"].insert(0, inn(50))
    town.run()
    expect(page.locator("#project")).to_contain_text("run 2")
    expect(page.locator(".source", has_text="list")).to_contain_text("row 4")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#right-value")).to_have_value("03/04/2021")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text(f"“{inn(13)['name']}”: opened")

    page.get_by_role("link", name="Sample").click()
    value = page.locator("#value").inner_text()
    page.route("**/api/verdicts", lambda route: route.abort())
    page.keyboard.type("1 Long Lane\n")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.locator("#value")).to_have_text(value)
    expect(page.locator("#right-value")).to_have_value("1 Long Lane")


def test_changes_owns_up_to_a_verdict_that_is_held_or_idle_and_a_sites_records_split_off_together(page, town):
    town.edit("junk", town.entity(40)["records"])
    town.sites["list"].remove(town.on("list", 40))
    town.sites["agency"].append(dict(town.on("agency", 21)))
    items = [item for item in town.desk.published().queues.items.values() if item.record.site == "guide"]
    for item in [item for item in items if item.field == "price"][:3]:  # enough to drop the rule
        town.desk.judge(item.id, "wrong", "")
    town.run()
    page.goto("/#changes")
    expect(page.locator("#preview h2")).to_have_text("3 verdicts are held. 1 verdict has no effect")
    expect(page.locator("#history li", has_text="marked junk")).to_contain_text("no longer on the site")

    open_entity(page, town, 21)
    page.get_by_label("Split off all of agency").click()
    expect(page.locator("#status")).to_contain_text(f"“{inn(21)['name']}” on agency split off")
    town.run()
    query = """
        SELECT list(site ORDER BY site) AS sites FROM inn JOIN members USING (entity_id)
        WHERE name = ? GROUP BY entity_id ORDER BY 1
    """
    assert [row["sites"] for row in town.sql(query, inn(21)["name"])] == [["agency", "agency"], ["guide", "union"]]


def test_the_overview_is_not_green_with_barren_pages_or_many_errors(page, town):
    page.goto("/#overview")
    expect(page.locator("#troubles .yes")).to_contain_text("18 of 18 pages gave records")
    expect(page.locator("#fill tr", has_text="Merged").locator("td").first).to_have_text(str(len(town.table())))
    with duckdb.connect(town.desk.workspace.path(WAREHOUSE_FILE)) as db:
        db.execute("UPDATE pages SET records = 0 WHERE site = 'guide' AND page < '19.html'")
        # Rows that only name an entity whose page is on the same site.
        db.execute("INSERT INTO members SELECT * REPLACE ('index.html' AS page) FROM members WHERE site = 'guide'")
        db.execute("UPDATE rules SET basis = 'taught', confidence = 0.83")
    items = [item for item in town.desk.published().queues.items.values() if item.record.site == "list"]
    for number, item in enumerate([item for item in items if item.field == "price"][:5]):
        town.desk.judge(item.id, "wrong" if number else "right", "")
    expect(page.locator("#troubles li")).to_contain_text(["7 of 12 pages gave no record", "The error rate is 80%"])
    expect(page.locator("#fill tr", has_text="guide").locator(".shaded")).to_have_text(["100%"] * 3)
    page.goto(f"/#sample?item={items[0].id}")
    expect(page.locator("#basis")).to_contain_text("a language model (basis: taught), with a confidence of 83%")


def test_quick_verdict_keys_are_no_correction(page, town):
    page.clock.install(time=0)
    page.goto("/")
    expect(page.locator("#value")).to_be_visible()
    page.clock.pause_at(3600)
    for key, gap in (("r", 100), ("w", 350), ("r", 800), ("w", 800), ("r", 800)):
        page.keyboard.press(key)
        page.clock.run_for(gap)
    expect(page.locator("#changes-count")).to_have_text("3")
    expect(page.locator("#right-value")).to_have_count(0)
    assert [entry.verdicts[0].answer for entry in entries(town.desk.workspace)] == ["right", "wrong", "right"]
    page.keyboard.press("Alt+6")
    expect(page.locator("#preview")).to_be_visible()


def test_a_taught_field_is_seen_and_changed_and_an_older_pointing_is_undone(page, town):
    open_page(page, "/#teach?site=guide&page=nowhere.html")
    expect(page.get_by_role("alert")).to_contain_text('no saved page "nowhere.html"')
    shown = inn(int(page.locator("#teach-page").input_value().removesuffix(".html")))
    page.route("**/api/teaching/trial*", lambda route: route.fulfill(json={"fields": []}))  # which takes a second
    point(page, shown["host"], "host", new=True)
    point(page, shown["motto"], "motto", new=True)
    page.get_by_label(f"Remove host {shown['host']}").click()
    expect(page.locator("#status")).to_contain_text("took away")
    point(page, shown["host"], "host")

    page.get_by_label("Name of host").fill("keeper")
    page.keyboard.press("Enter")
    page.get_by_label("keeper: several").check()
    expect(page.locator("#status")).to_contain_text("several values")
    page.get_by_label("Move motto up").click()
    expect(page.locator(".taught-field > input").first).to_have_value("motto")
    expect(page.get_by_label("keeper: several")).to_be_checked()

    page.get_by_role("link", name="Changes").click()
    page.get_by_label("Undo pointed at motto").click()
    page.get_by_role("link", name="Teach").click()
    expect(page.locator("#pointed .pointed")).to_have_text([f"keeper{shown['host']}×"])
