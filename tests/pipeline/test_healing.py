"""Redesigns that are learned again, and those that are held. Most tests stop at the guard, which is quicker."""

from functools import cache, partial

import pytest
from pipeline.shops import bare, classed, document, labelled, listing, product, truth, without, write_table
from pipeline.stages import Stages

from untemplate.tasks.fetch import prune
from untemplate.warehouse import Workspace

pytestmark = pytest.mark.slow

SEEDS, ALL = range(5), range(24)
KEPT = range(5, 24)  # none of the user's seeds, so only the warehouse can teach
SOME, NEW = range(17, 24), range(24, 36)
TEXTS_SWAPPED = ("maker", "title", "code", "price", "weight")
NUMBERS_SWAPPED = ("title", "maker", "code", "weight", "price")
REDESIGNS = {
    "renamed classes": (classed, partial(classed, prefix="x9")),
    "reordered fields": (bare, partial(bare, order=("price", "code", "title", "weight", "maker"))),
    "swapped numbers": (bare, partial(bare, order=NUMBERS_SWAPPED)),
}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    @cache
    def of(render):
        shops = Stages(tmp_path_factory.mktemp("first"), SEEDS)
        shops.put("shop", ALL, render)
        shops.run_directly()
        return shops

    return of


@pytest.fixture
def launch(first_run, tmp_path):
    """A shop after its first run, of which only the pages `kept` are left."""

    def launched(render, kept=KEPT):
        shops = first_run(render).copy(tmp_path / "shops")
        for number in set(ALL).difference(kept):
            (shops.put("shop", []) / f"{number}.html").unlink()
        return shops

    return launched


def dearer(record):
    return record | {"price": f"{float(record['price']) * 1.5:.2f}"}


def kinds(night):
    return [alert.kind for alert in night.alerts]


def test_a_new_layout_is_relearned_from_the_warehouse_and_changes_no_value(launch):
    shops = launch(classed)
    shops.put("shop", [*KEPT, 30, 31], labelled)
    summary = shops.run_directly()
    assert shops.records("shop") == truth([*KEPT, 30, 31])
    assert (summary.exit_status, summary.sites[0].stale, summary.sites[0].healed) == (0, 0, True)
    assert shops.sql("SELECT learned_from FROM chain WHERE learned_from = '(warehouse)'")
    assert shops.sql("FROM changes WHERE change = 'changed'") == []
    assert shops.run_directly().sites[0].parsed == 0


@pytest.mark.parametrize("redesign", REDESIGNS)
def test_a_redesign_is_relearned(launch, redesign):
    old, new = REDESIGNS[redesign]
    shops = launch(old)
    shops.put("shop", [*KEPT, 30, 31], new)
    night = shops.night()
    assert (night.needs_a_look, night.sites["shop"].summary.healed) == (False, True)
    assert shops.texts() == truth([*KEPT, 30, 31])


def test_texts_that_swap_places_are_relearned_and_new_records_are_doubted_until_that_is_accepted(launch):
    shops, swapped = launch(bare), partial(bare, order=TEXTS_SWAPPED)
    shops.put("shop", KEPT, swapped)
    night = shops.night()
    assert (night.needs_a_look, night.sites["shop"].summary.healed) == (False, True)
    for number, accept, alerts in [(30, False, ["drift"]), (31, True, []), (32, False, [])]:
        shops.put("shop", [number], swapped)
        assert kinds(shops.night(accept=accept)) == alerts
    assert shops.texts() == truth([*KEPT, 30, 31, 32])


def with_texts_swapped(record):
    return record | {"title": record["maker"], "maker": record["title"]}


@pytest.mark.parametrize("render", [classed, labelled])
def test_values_that_swap_under_their_labels_are_held_and_mix_up_no_new_record(launch, render):
    shops = launch(render)
    shops.night()
    shops.put("shop", KEPT, render, with_texts_swapped)
    shops.put("shop", [30], render)
    assert shops.night().held == [("moved", "title"), ("moved", "maker")]
    assert shops.texts() == truth(KEPT)
    shops.put("shop", KEPT, render)
    assert not shops.night().needs_a_look
    assert shops.texts() == truth([*KEPT, 30])


def test_values_that_swap_under_their_labels_stay_held_though_the_site_is_learned_anew(launch):
    shops = launch(labelled, ALL)
    write_table(shops.folder / "seeds.csv", truth(range(6)))
    shops.put("shop", ALL, labelled, with_texts_swapped)
    assert shops.night().held == shops.night().held == [("moved", "title"), ("moved", "maker")]
    shops.put("shop", ALL, labelled)
    assert not shops.night().needs_a_look
    assert shops.texts() == truth(ALL)


def test_values_that_swap_under_their_labels_on_the_night_of_a_redesign_are_held(launch):
    shops = launch(classed, ALL)
    shops.put("shop", ALL, labelled, with_texts_swapped)
    shops.put("shop", [30], labelled)
    assert shops.night().held == [("moved", "title"), ("moved", "maker")]
    assert shops.texts() == truth(ALL)
    shops.put("shop", ALL, labelled)
    assert not shops.night().held
    assert shops.texts() == truth([*ALL, 30])


def test_a_record_that_arrived_mixed_up_on_a_bad_night_is_put_right_when_the_site_recovers(launch):
    shops = launch(classed, ALL)
    shops.put("shop", [0, 1, 30], classed, with_texts_swapped)
    assert shops.night().held
    shops.put("shop", [0, 1, 30], classed)
    night = shops.night()
    assert (night.held, kinds(night)) == ([], ["drift"])
    assert shops.texts() == truth([*ALL, 30])
    shops.put("shop", [30], classed, with_texts_swapped)
    assert shops.night().held
    assert shops.texts() == truth([*ALL, 30])


def test_a_site_that_is_learned_anew_while_its_prices_are_wrong_keeps_its_price_rule(launch):
    shops = launch(classed, ALL)
    write_table(shops.folder / "seeds.csv", truth(range(6)))
    shops.put("shop", ALL, classed, lambda record: record | {"price": "9999.00"})
    assert shops.night().held == [("implausible", "price")]
    shops.put("shop", ALL, classed, dearer)
    assert not shops.night().needs_a_look
    assert [row["price"] for row in shops.texts()] == [dearer(record)["price"] for record in truth(ALL)]


def test_a_site_that_is_learned_anew_after_its_seeds_have_left_can_still_heal(launch):
    shops = launch(classed)
    write_table(shops.folder / "seeds.csv", truth(range(4)))
    assert not shops.night().held
    shops.put("shop", KEPT, bare)
    night = shops.night()
    assert (night.needs_a_look, night.sites["shop"].summary.healed) == (False, True)
    assert shops.texts() == truth(KEPT)


def test_a_repair_that_fits_most_pages_does_not_spoil_the_few_that_did_not_change(launch):
    shops = launch(bare, ALL)
    shops.put("shop", range(20), partial(bare, order=NUMBERS_SWAPPED))
    assert shops.night().held
    assert shops.texts() == truth(ALL)


def test_rules_that_new_seeds_learned_from_faulty_pages_are_learned_again_when_those_are_well(launch):
    shops = launch(bare, ALL)
    write_table(shops.folder / "seeds.csv", truth(range(6)))
    shops.put("shop", range(12), bare, with_texts_swapped)
    assert shops.night().sites["shop"].redefined
    shops.put("shop", ALL, bare)
    assert not shops.night().needs_a_look
    assert shops.texts() == truth(ALL)


def test_swapped_columns_of_a_list_are_relearned_though_its_rows_shift(tmp_path):
    shops = Stages(tmp_path, SEEDS)
    folder = shops.put("shop", [])
    for first, columns in [(0, tuple(product(0))), (3, TEXTS_SWAPPED), (6, NUMBERS_SWAPPED)]:
        for page in range(3):
            rows = [product(first + 8 * page + row) for row in range(8)]
            (folder / f"{page}.html").write_text(listing(rows, columns))
        assert shops.night().sites["shop"].summary.healed == bool(first)
        assert shops.texts() == truth(range(first, first + 24))


def test_a_new_layout_under_new_page_names_is_relearned(launch):
    shops = launch(classed, kept=[])
    shops.put("shop", KEPT, labelled, name="item-{}.html")
    assert not shops.night().needs_a_look
    assert shops.texts() == truth(KEPT)


def test_a_redesign_of_some_pages_is_relearned_beside_the_rest(launch):
    shops = launch(classed)
    shops.put("shop", SOME, labelled)
    assert not shops.night().needs_a_look
    assert shops.texts() == truth(KEPT)


def test_a_swap_on_some_pages_that_no_rule_can_tell_is_held_back(launch):
    shops = launch(bare)
    shops.put("shop", SOME, partial(bare, order=NUMBERS_SWAPPED))
    assert kinds(shops.night()) == ["stale"]
    assert shops.texts() == truth(KEPT)
    assert [sorted(record) for record in shops.texts(stale=True)] == [["price", "weight"]] * len(SOME)


def test_last_good_values_stay_marked_stale_until_the_site_can_be_read_again(launch):
    shops = launch(classed, ALL)
    shops.put("shop", ALL, lambda record: document("<div id=app><p>Please turn scripts on.</p></div>"))
    for alerts in (["stale"], []):
        summary = shops.run_directly()
        assert (summary.exit_status, kinds(summary)) == (3, alerts)
        assert shops.records("shop") == truth(ALL)
        assert shops.sql("SELECT DISTINCT status, stale FROM pages JOIN facts USING (page)") == [("stale", True)]
        assert shops.sql("FROM facts ANTI JOIN rules USING (rule_id)") == []
    assert prune(Workspace(shops.out)).versions == 0
    shops.put("shop", ALL, labelled)
    assert shops.run_directly().exit_status == 0
    assert shops.records("shop") == truth(ALL)
    assert shops.sql("FROM facts WHERE stale") == shops.sql("FROM changes WHERE run_id > 1") == []


def test_a_field_that_vanishes_is_stale_alone_until_the_user_accepts_it(launch):
    shops = launch(classed, ALL)
    shops.put("shop", ALL, change=without("weight"))
    assert "--accept" in shops.night().alerts[0].message
    assert [list(record) for record in shops.texts(stale=True)] == [["weight"]] * len(ALL)
    assert not shops.night(accept=True).needs_a_look
    assert shops.texts() == truth(ALL, without("weight"))


def test_a_source_that_is_suddenly_empty_deletes_nothing(launch):
    summary = launch(classed, kept=[]).run_directly()
    assert (summary.exit_status, summary.entities, summary.sites[0].stale) == (3, len(ALL), len(ALL))


def test_every_price_may_change_overnight(launch):
    shops = launch(bare)
    shops.put("shop", KEPT, bare, dearer)
    assert not shops.night().needs_a_look
    assert shops.texts() == truth(KEPT, dearer)


def test_a_sale_that_shows_the_old_prices_too_gives_the_new_ones(launch):
    def on_sale(record):
        return classed(dearer(record)).replace("</div>", f"<del>{record['price']}</del></div>")

    shops = launch(classed, ALL)
    shops.put("shop", ALL, on_sale)
    assert not shops.night().needs_a_look
    assert shops.texts() == truth(ALL, dearer)


def test_text_that_changes_everywhere_is_held(launch):
    shops = launch(bare)
    shops.put("shop", KEPT, bare, lambda record: record | {"maker": product(record["code"])["maker"]})
    assert kinds(shops.night()) == ["stale"]
    assert shops.texts() == truth(KEPT)


def test_a_swap_is_seen_though_one_of_the_columns_changed_too(launch):
    shops = launch(bare)
    shops.put("shop", KEPT, partial(bare, order=NUMBERS_SWAPPED), dearer)
    assert shops.night().needs_a_look
    assert [record["weight"] for record in shops.texts()] == [record["weight"] for record in truth(KEPT)]
    prices = {record["price"] for record in shops.texts(stale=False) if "price" in record}
    assert prices <= {record["price"] for record in truth(KEPT, dearer)}


def test_a_swap_on_new_pages_alone_is_seen_by_the_shapes_of_the_values(launch):
    shops = launch(bare)
    shops.put("shop", NEW, partial(bare, order=NUMBERS_SWAPPED))
    assert kinds(shops.run_directly()) == ["stale"]
    right = {record["code"]: record for record in truth([*ALL, *NEW])}
    assert all(record.items() <= right[record["code"]].items() for record in shops.records("shop"))
    assert shops.sql("SELECT count(*) FROM pages WHERE status = 'withheld'") == [(len(NEW),)]


def test_numbers_that_shift_to_a_column_like_their_own_are_held(tmp_path):
    def sale(record):
        return record | {"price": record["weight"], "weight": f"{int(record['weight']) + 1}"}

    def whole(record):
        return record | {"price": f"{int(float(record['price'])) + 1000}"}

    shops = Stages(tmp_path)
    write_table(shops.folder / "seeds.csv", truth(SEEDS, whole))
    shops.put("shop", ALL, bare, whole)
    shops.night()
    shops.put("shop", ALL, bare, sale)
    night = shops.night()  # it looks just like a swap of the two columns on a night of new prices
    assert [(symptom.field, symptom.count) for symptom in night.sites["shop"].summary.held] == [("price", len(ALL))]
    assert [record["price"] for record in shops.texts()] == [record["price"] for record in truth(ALL, whole)]
    assert not shops.night(accept=True).needs_a_look
    assert shops.texts() == truth(ALL, sale)


def test_a_field_whose_known_values_are_all_out_of_date_keeps_its_rule_when_the_site_is_learned_again(launch):
    def repriced(record):
        return record | {"price": product(record["code"])["price"]}

    shops = launch(bare, ALL)
    shops.put("shop", ALL, bare, repriced)
    project = shops.write()
    project.write_text(project.read_text().replace("[[sites]]", "colour = {}\n[[sites]]"))
    shops.write = lambda: project
    assert not shops.night().needs_a_look
    assert shops.texts() == truth(ALL, repriced)
