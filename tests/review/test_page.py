"""The review page in Chromium."""

from pathlib import Path

import duckdb
from playwright.sync_api import expect
from review.review_sites import MARKUP, run_directly

from untemplate.warehouse import WAREHOUSE_FILE, connect
from untemplate.warehouse.verdicts.log import entries, standing

MARKED = "[data-untemplate=value]"


def open_on(page, site, field):
    page.goto("/")
    page.get_by_label("Site", exact=True).select_option(site)
    page.get_by_label("Field", exact=True).select_option(field)
    return page.frame_locator("iframe")


def stored(desk):
    return [(v.item.value, v.answer, v.correction) for v in standing(entries(desk.workspace)).values()]


def press(page, key):
    """As a reviewer does: once the value has been on the screen for a moment."""
    expect(page.locator(".answers:visible .yes")).to_be_enabled()
    page.keyboard.press(key)


def test_keys_judge_correct_and_undo(page, desk):
    items = desk.published().queues.items.values()
    first, second, third = [item for item in items if (item.record.site, item.field) == ("guide", "name")][:3]
    open_on(page, "guide", "name")
    expect(page.locator("#rate")).to_contain_text("not measured")
    for key, following in (("r", second), ("W", third)):
        press(page, key)
        expect(page.locator("#details")).to_contain_text(following.value)
        expect(page.locator("#changes-count")).to_have_text("1" if key == "r" else "2")
    press(page, "c")
    expect(page.locator("#right-value")).to_be_focused()
    page.keyboard.type("we drew 老店\n")  # holds the letters of the keys
    corrected = f"“{third.value}”: name “{third.value}” on {third.record.site} corrected to “we drew 老店”"
    expect(page.locator("#status")).to_have_text(f"Saved: {corrected}")
    assert stored(desk) == [
        (first.value, "right", ()),
        (second.value, "wrong", ()),
        (third.value, "wrong", ("we drew 老店",)),
    ]
    expect(page.locator("#rate")).to_contain_text("67%")

    page.keyboard.press("ArrowLeft")
    expect(page.locator("#verdict")).to_have_text("Marked wrong: it is we drew 老店")
    page.reload()
    press(page, "u")
    expect(page.locator("#status")).to_have_text(f"Undone: {corrected}")
    expect(page.locator("#value")).to_have_text(third.value)
    expect(page.locator("#verdict")).to_have_count(0)
    assert len(stored(desk)) == 2


def test_no_verdict_falls_on_a_value_that_was_not_seen(page, desk):
    page.clock.install(time=0)
    open_on(page, "guide", "name")
    page.clock.pause_at(3600)
    first = page.locator("#value").inner_text()
    page.get_by_role("button", name="Right").dblclick()
    page.keyboard.press("r")
    page.clock.run_for(1000)
    expect(page.locator("#changes-count")).to_have_text("1")

    second = page.locator("#value").inner_text()
    for text, gap in (
        ("Warren Rowe", 100),
        ("Upton", 300),
        ("12 Rue", 300),
        ("rowe", 600),
        ("wright", 600),
        ("chinese", 150),
        ("5", 100),
    ):
        for letter in text:
            page.keyboard.type(letter)
            page.clock.run_for(gap)
        expect(page.locator("#right-value")).to_have_value(text)
        expect(page.locator("#value")).to_have_text(second)
        page.keyboard.press("Escape")
        page.clock.run_for(1000)
    page.keyboard.type("Warren Rowe\n")
    expect(page.locator("#status")).to_contain_text("corrected to “Warren Rowe”")
    assert stored(desk) == [(first, "right", ()), (second, "wrong", ("Warren Rowe",))]


def test_a_correction_of_another_type_is_questioned(page, desk):
    open_on(page, "guide", "phone")
    press(page, "c")
    page.keyboard.type(" 010   1234 5678")
    expect(page.locator("#stored code")).to_have_text("010 1234 5678")
    page.locator("#right-value").fill("banana")
    page.keyboard.press("Enter")
    expect(page.locator("#stored")).to_have_text("“banana” is not a phone number. Save it anyway?")
    assert not stored(desk)
    page.get_by_text("Save anyway").click()
    expect(page.locator("#status")).to_contain_text("corrected to “banana”")


def test_a_hostile_page_runs_nothing_and_loads_nothing(page, outside, project):
    outside.contacts.clear()
    frame = open_on(page, "guide", "street")
    # The value is far down the page, in a closed tab.
    expect(frame.locator(MARKED)).to_have_text(page.locator("#value").inner_text())
    expect(frame.locator(MARKED)).to_be_in_viewport()
    frame.get_by_text("Special offer").click()
    frame.get_by_text("Subscribe").click()
    assert page.title() == "Review · untemplate"
    page.goto(page.locator("iframe").get_attribute("src"), wait_until="networkidle")
    assert outside.contacts == []

    # The same page without the review server does reach out, so the count above means something.
    unguarded = page.context.new_page()
    unguarded.goto(project.with_name("guide").joinpath("0.html").as_uri())
    assert unguarded.title() == "owned"
    assert outside.contacts


def test_a_gbk_list_page_shows_its_row_and_lends_a_correction(page, desk):
    frame = open_on(page, "点评", "name")
    value = page.locator("#value").inner_text()
    expect(frame.locator("h1")).to_have_text("餐馆列表")
    expect(frame.locator(MARKED)).to_have_text(value)
    expect(frame.locator("tr", has=frame.locator(MARKED)).locator("[data-untemplate=other]")).to_have_count(2)
    frame.locator("h1").click(click_count=3)
    page.keyboard.type("c\n")
    expect(page.locator("#status")).to_contain_text("corrected to")
    assert stored(desk) == [(value, "wrong", ("餐馆列表",))]


def test_a_value_from_a_table_stays_text(page):
    open_on(page, "register", "name")
    expect(page.locator("#pages")).to_contain_text("of the table register.csv")
    for _ in range(17):
        if page.locator("#value").inner_text() != MARKUP:
            page.keyboard.press("ArrowRight")
    expect(page.locator("#value")).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_a_merge_verdict_reaches_a_run_that_publishes_under_the_open_page(page, desk, pair, project):
    page.goto("/#suspects")
    expect(page.locator("#question h2")).to_have_text("Are these the same inn?")
    for side, record in enumerate((pair.record, pair.other)):
        expect(page.locator("iframe").nth(side).content_frame.locator(MARKED)).to_have_text(record.values["name"][0])
    press(page, "s")
    expect(page.locator("#status")).to_contain_text("on 点评 marked same")
    page.get_by_role("link", name="Sample").click()
    assert stored(desk) == [(None, "same", ())]

    run_directly(project, desk.workspace.location)
    expect(page.locator("#project")).to_have_text("inn · run 2")
    press(page, "r")
    expect(page.locator("#status")).to_contain_text("marked right")
    with connect(desk.workspace) as db:
        query = "SELECT entity_id FROM members WHERE (site, page, record) = (?, ?, ?)"
        left, right = (db.execute(query, [r.site, r.page, r.record]).fetchall() for r in (pair.record, pair.other))
    assert left == right != []


def test_the_overview_puts_failures_first_and_fits_a_phone(page, desk):
    with duckdb.connect(desk.workspace.path(WAREHOUSE_FILE)) as db:
        db.execute("UPDATE sites SET stale = 3, reason = 'It changed.' WHERE site = 'guide'")
        db.execute("INSERT INTO alerts (run_id, name, kind, message) VALUES (1, 'cheap', 'where', 'Too cheap')")
        db.execute(
            "INSERT INTO sites (site, kind, records, stale) SELECT 'more' || n, 'pages', 1, 0 FROM range(200) r(n)"
        )
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/#overview")
    troubles = page.locator("#troubles li")
    expect(troubles).to_contain_text(["hostels", "3 pages keep old values. It changed.", "Too cheap"])
    expect(troubles.first).to_be_in_viewport()
    expect(page.locator("#fill tbody tr")).to_have_count(13)
    assert page.evaluate("[...document.querySelectorAll('html, main')].every((each) => each.scrollWidth <= 375)")
    expect(page.locator("#curve rect.added")).to_have_count(3)
    expect(page.locator("#overlap tbody tr", has_text="guide")).to_contain_text("50%")
    expect(page.locator("#fill tbody tr", has_text="Merged")).to_contain_text("100%")


def test_an_imported_sheet_fills_the_chart_of_error_rates(page, tmp_path):
    page.goto("/#overview")
    expect(page.locator("#errors")).to_contain_text("Not measured yet")
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    header, first, *_ = Path(download.value.path()).read_text("utf-8-sig").splitlines()
    (tmp_path / "filled.csv").write_text(f"{header}\n{first.replace(',,,', ',wrong,,', 1)}", "utf-8")
    page.locator("#sheet").set_input_files(tmp_path / "filled.csv")
    expect(page.locator("#status")).to_have_text("filled.csv: 1 new, 0 unchanged")
    expect(page.locator("#errors tr", has_text="All")).to_contain_text("1 of 1")


def test_a_run_without_facts_says_so(page, desk):
    with duckdb.connect(desk.workspace.path(WAREHOUSE_FILE)) as db:
        for table in ("facts", "entity_values", "review_sample", "suspects", "coverage_curve", "site_coverage"):
            db.execute(f"DELETE FROM {table}")
    page.goto("/")
    for key, message in (("2", "No suspects"), ("3", "No entities yet"), ("1", "Nothing to review")):
        expect(page.locator("#project")).not_to_be_empty()
        page.wait_for_timeout(400)  # or the two keys are a word
        page.keyboard.press(key)
        expect(page.get_by_text(message)).to_be_visible()
        page.keyboard.press("c")


def test_a_verdict_that_is_not_saved_comes_back(page, desk):
    page.goto("/")
    value = page.locator("#value").inner_text()
    Path(desk.workspace.path("reviews")).write_text("a file where the folder should be")
    press(page, "w")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.locator("#value")).to_have_text(value)
    expect(page.locator("#verdict")).to_have_count(0)
