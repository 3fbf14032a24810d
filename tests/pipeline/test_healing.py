from functools import partial

import pytest
from pipeline.shops import bare, classed, document, labelled, listing, product, truth, without, write_table

from untemplate.tasks.fetch import prune
from untemplate.warehouse import Workspace

ALL = range(40)
KEPT = range(8, 40)  # none of the user's seeds, so only the warehouse can teach
TEXTS_SWAPPED = ("maker", "title", "code", "price", "weight")
NUMBERS_SWAPPED = ("title", "maker", "code", "weight", "price")
REDESIGNS = {
    "renamed classes": (classed, partial(classed, prefix="x9")),
    "reordered fields": (bare, partial(bare, order=("price", "code", "title", "weight", "maker"))),
    "swapped texts": (bare, partial(bare, order=TEXTS_SWAPPED)),
    "swapped numbers": (bare, partial(bare, order=NUMBERS_SWAPPED)),
    "new layout": (classed, labelled),
}


@pytest.fixture
def shops(direct_shops):
    return direct_shops


def dearer(record):
    return record | {"price": f"{float(record['price']) * 1.5:.2f}"}


def launch(shops, render):
    folder = shops.put("shop", ALL, render)
    shops.run()
    for number in range(8):
        (folder / f"{number}.html").unlink()
    return folder


@pytest.mark.parametrize("redesign", REDESIGNS)
def test_a_redesign_is_relearned_from_the_warehouse(shops, redesign):
    old, new = REDESIGNS[redesign]
    launch(shops, old)
    shops.put("shop", range(8, 45), new)
    summary = shops.run()
    assert shops.records("shop") == truth(range(8, 45))
    assert (summary.exit_status, summary.sites[0].stale, summary.sites[0].healed) == (0, 0, True)
    assert shops.sql("SELECT learned_from FROM chain WHERE learned_from = '(warehouse)'")
    assert shops.sql("FROM changes WHERE change = 'changed'") == []
    assert shops.run().sites[0].parsed == 0


@pytest.mark.parametrize("order", [TEXTS_SWAPPED, NUMBERS_SWAPPED])
def test_swapped_columns_of_a_list_are_relearned_though_its_rows_shift(shops, order):
    folder = shops.put("shop", [])
    for first, columns in [(0, tuple(product(0))), (3, order)]:
        for page in range(4):
            rows = [product(first + 10 * page + row) for row in range(10)]
            (folder / f"{page}.html").write_text(listing(rows, columns))
        summary = shops.run()
        assert shops.records("shop") == truth(range(first, first + 40))
    assert summary.sites[0].healed


def test_a_new_layout_under_new_page_names_is_relearned(shops):
    for page in launch(shops, classed).iterdir():
        page.unlink()
    shops.put("shop", KEPT, labelled, name="item-{}.html")
    assert shops.run().exit_status == 0
    assert shops.records("shop") == truth(KEPT)


def test_a_redesign_of_some_pages_is_relearned_beside_the_rest(shops):
    launch(shops, classed)
    shops.put("shop", range(30, 40), labelled)
    assert shops.run().exit_status == 0
    assert shops.records("shop") == truth(KEPT)


def test_a_swap_on_some_pages_that_no_rule_can_tell_is_held_back(shops):
    launch(shops, bare)
    shops.put("shop", range(30, 40), partial(bare, order=NUMBERS_SWAPPED))
    assert [alert.kind for alert in shops.run().alerts] == ["stale"]
    assert shops.records("shop") == truth(KEPT)
    assert shops.sql("SELECT field, count(*) FROM facts WHERE stale GROUP BY 1 ORDER BY 1") == [
        ("price", 10),
        ("weight", 10),
    ]


def test_last_good_values_stay_marked_stale_until_the_site_can_be_read_again(shops):
    shops.put("shop", ALL)
    shops.run()
    shops.put("shop", ALL, lambda record: document("<div id=app><p>Please turn scripts on.</p></div>"))
    for alerts in (["stale"], []):
        summary = shops.run()
        assert (summary.exit_status, [alert.kind for alert in summary.alerts]) == (3, alerts)
        assert shops.records("shop") == truth(ALL)
        assert shops.sql("SELECT DISTINCT status, stale FROM pages JOIN facts USING (page)") == [("stale", True)]
        assert shops.sql("FROM facts ANTI JOIN rules USING (rule_id)") == []
    assert prune(Workspace(shops.out)).versions == 0
    shops.put("shop", ALL, labelled)
    assert shops.run().exit_status == 0
    assert shops.records("shop") == truth(ALL)
    assert shops.sql("FROM facts WHERE stale") == shops.sql("FROM changes WHERE run_id > 1") == []


def test_a_field_that_vanishes_is_stale_alone_until_the_user_accepts_it(shops):
    shops.put("shop", ALL)
    shops.run()
    shops.put("shop", ALL, change=lambda record: without("weight")(record) | {"price": record["price"]})
    assert "--accept" in shops.run().alerts[0].message
    assert shops.sql("SELECT field, count(*) FROM facts WHERE stale GROUP BY 1") == [("weight", 40)]
    assert shops.run(accept=True).exit_status == 0
    assert shops.records("shop") == truth(ALL, without("weight"))


def test_a_source_that_is_suddenly_empty_deletes_nothing(shops):
    folder = shops.put("shop", range(10))
    shops.run()
    for page in folder.iterdir():
        page.unlink()
    summary = shops.run()
    assert (summary.exit_status, summary.entities, summary.sites[0].stale) == (3, 10, 10)


def test_every_price_may_change_overnight(shops):
    launch(shops, bare)
    shops.put("shop", KEPT, bare, dearer)
    assert shops.run().exit_status == 0
    assert shops.records("shop") == truth(KEPT, dearer)


def test_a_sale_that_shows_the_old_prices_too_gives_the_new_ones(shops):
    def on_sale(record):
        return classed(dearer(record)).replace("</div>", f"<del>{record['price']}</del></div>")

    shops.put("shop", range(12))
    shops.run()
    shops.put("shop", range(12), on_sale)
    assert shops.run().exit_status == 0
    assert shops.records("shop") == truth(range(12), dearer)


def test_text_that_changes_everywhere_is_held(shops):
    launch(shops, bare)
    shops.put("shop", KEPT, bare, lambda record: record | {"maker": product(record["code"])["maker"]})
    assert [alert.kind for alert in shops.run().alerts] == ["stale"]
    assert shops.records("shop") == truth(KEPT)


def test_a_swap_is_seen_though_one_of_the_columns_changed_too(shops):
    launch(shops, bare)
    shops.put("shop", KEPT, partial(bare, order=NUMBERS_SWAPPED), dearer)
    assert shops.run().exit_status == 3
    assert [record["weight"] for record in shops.records("shop")] == [record["weight"] for record in truth(KEPT)]
    prices = shops.sql("SELECT value FROM facts WHERE field = 'price' AND NOT stale")
    assert {price for (price,) in prices} <= {record["price"] for record in truth(KEPT, dearer)}


def test_a_swap_on_new_pages_alone_is_seen_by_the_shapes_of_the_values(shops):
    launch(shops, bare)
    shops.put("shop", range(40, 55), partial(bare, order=NUMBERS_SWAPPED))
    assert [alert.kind for alert in shops.run().alerts] == ["stale"]
    right = {record["code"]: record for record in truth(range(55))}
    assert all(record.items() <= right[record["code"]].items() for record in shops.records("shop"))
    assert shops.sql("SELECT count(*) FROM pages WHERE status = 'withheld'") == [(15,)]


def test_numbers_that_shift_to_a_column_like_their_own_are_not_published_silently(shops):
    def sale(record):
        return record | {"price": record["weight"], "weight": f"{int(record['weight']) + 1}"}

    def whole(record):
        return record | {"price": f"{int(float(record['price'])) + 1000}"}

    write_table(shops.folder / "seeds.csv", truth(range(8), whole))
    shops.put("shop", ALL, bare, whole)
    shops.run()
    shops.put("shop", ALL, bare, sale)
    assert [(symptom.field, symptom.count) for symptom in shops.run().sites[0].held] == [("price", 40)]


def test_a_field_whose_known_values_are_all_out_of_date_keeps_its_rule_when_the_site_is_learned_again(direct_shops):
    def repriced(record):
        return record | {"price": product(record["code"])["price"]}

    direct_shops.put("shop", range(20), bare)
    direct_shops.run()
    direct_shops.put("shop", range(20), bare, repriced)
    project = direct_shops.write()
    project.write_text(project.read_text().replace("[[sites]]", "colour = {}\n[[sites]]"))
    direct_shops.write = lambda: project
    assert direct_shops.run().exit_status == 0
    wanted = sorted((float(repriced(product(number))["price"]),) for number in range(20))
    assert direct_shops.sql("SELECT price FROM product ORDER BY price") == wanted
