"""The review page in Chromium."""

import shutil
from pathlib import Path

import duckdb
import pytest
from playwright.sync_api import expect, sync_playwright
from review.review_sites import MARKUP

from untemplate.flows import run
from untemplate.warehouse import WAREHOUSE_FILE, connect
from untemplate.warehouse.verdicts.log import entries, standing

MARKED = "[data-untemplate=value]"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, address):
    errors = []
    with browser.new_context(base_url=address) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


def open_on(page, site, field):
    page.goto("/")
    page.get_by_label("Site", exact=True).select_option(site)
    page.get_by_label("Field", exact=True).select_option(field)
    return page.frame_locator("iframe")


def stored(desk):
    return [(v.item.value, v.answer, v.correction) for v in standing(entries(desk.workspace)).values()]


def test_keys_judge_correct_and_undo(page, desk):
    first, second, third, fourth = [item.value for item in desk.published().queues.items.values()][:4]
    page.goto("/")
    expect(page.locator("#value")).to_have_text(first)
    expect(page.locator("#rate")).to_contain_text("not measured")
    page.keyboard.type("rWc")
    page.keyboard.type("we drew 老店\n")  # holds the letters of the keys
    expect(page.locator("#status")).to_contain_text(third)
    assert stored(desk) == [(first, "right", ()), (second, "wrong", ()), (third, "wrong", ("we drew 老店",))]
    expect(page.locator("#rate")).to_contain_text("67%")

    page.keyboard.type("ru")
    expect(page.locator("#status")).to_have_text("Verdict undone")
    expect(page.locator("#value")).to_have_text(fourth)
    page.reload()
    expect(page.locator("#value")).to_have_text(fourth)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#verdict")).to_have_text("Marked wrong: it is we drew 老店")
    page.keyboard.press("u")
    expect(page.locator("#verdict")).to_have_count(0)
    assert len(stored(desk)) == 2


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
    expect(page.locator("#status")).to_contain_text("marked wrong")
    assert stored(desk) == [(value, "wrong", ("餐馆列表",))]


def test_a_value_from_a_table_stays_text(page):
    open_on(page, "register", "name")
    expect(page.locator("#pages")).to_contain_text("of the table register.csv")
    for _ in range(16):
        if page.locator("#value").inner_text() != MARKUP:
            page.keyboard.press("ArrowRight")
    expect(page.locator("#value")).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_a_merge_verdict_reaches_a_run_that_publishes_under_the_open_page(page, desk, pair, project):
    page.goto("/#suspects")
    expect(page.locator("#question h2")).to_have_text("Are these the same inn?")
    for side, record in enumerate((pair.record, pair.other)):
        expect(page.locator("iframe").nth(side).content_frame.locator(MARKED)).to_have_text(record.values["name"][0])
    page.keyboard.type("rs1")  # R does not answer a merge
    expect(page.locator("#status")).to_have_text("The pair marked same")
    assert stored(desk) == [(None, "same", ())]

    run(project, desk.workspace.location)
    expect(page.locator("#project")).to_have_text("inn · run 2")
    page.keyboard.press("r")
    expect(page.locator("#status")).to_contain_text("marked right")
    with connect(desk.workspace) as db:
        query = "SELECT entity_id FROM members WHERE (site, page, record) = (?, ?, ?)"
        left, right = (db.execute(query, [r.site, r.page, r.record]).fetchall() for r in (pair.record, pair.other))
    assert left == right != []


def test_the_overview_charts_the_run(page):
    page.goto("/#overview")
    expect(page.locator("#curve rect.added")).to_have_count(3)
    expect(page.locator("#overlap tbody tr", has_text="guide")).to_contain_text("50%")
    expect(page.locator("#fill tbody tr", has_text="phone")).to_contain_text("100%")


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
    for key, message in (("1", "Nothing to review"), ("2", "No suspects"), ("3", "No entities yet")):
        expect(page.locator("#project")).not_to_be_empty()
        page.keyboard.type(f"{key}rc")
        expect(page.get_by_text(message)).to_be_visible()


def test_a_verdict_that_is_not_saved_comes_back(page, desk):
    page.goto("/")
    value = page.locator("#value").inner_text()
    Path(desk.workspace.path("reviews")).write_text("a file where the folder should be")
    page.keyboard.press("w")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.locator("#value")).to_have_text(value)
    expect(page.locator("#verdict")).to_have_count(0)
