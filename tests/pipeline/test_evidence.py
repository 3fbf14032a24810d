"""The guard on real pages: what each says decides whether a record left, a value went, or a rule broke."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pipeline import storefront
from pipeline.shops import product, truth, without, write_table
from pipeline.stages import Stages
from pipeline.storefront import cards

from untemplate.schemas.errors import InputError

pytestmark = pytest.mark.slow

ALL = range(16)
FAULTS = [storefront.wall, lambda html: storefront.without_values(html, "We will be right back")]


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    shops = Stages(tmp_path_factory.mktemp("first"), seeds=range(4))
    shops.put("shop", ALL, cards)
    shops.night()
    del shops.job
    return shops


@pytest.fixture
def shops(first_night, tmp_path):
    return first_night.copy(tmp_path / "shops")


def column(shops, name, site="shop", stale=None):
    return sorted(row[name] for row in shops.rows(site, stale) if name in row)


def titles(numbers):
    return sorted(product(number)["title"] for number in numbers)


def prices(numbers, rate=1):
    return sorted(round(float(product(number)["price"]) * rate, 2) for number in numbers)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wall_or_an_error_page_on_one_page_loses_and_renames_nothing(shops, fault):
    shops.put("shop", [9], lambda record: fault(cards(record)))
    night = shops.night()
    assert (night.held, [alert.kind for alert in night.alerts]) == ([("unread", None)], ["stale"])
    assert (column(shops, "title"), column(shops, "title", stale=True)) == (titles(ALL), titles([9]))
    for accept in (True, False):
        assert not shops.night(accept=accept).needs_a_look
        assert column(shops, "title") == titles(set(ALL) - {9})


def test_items_that_are_sold_out_or_withdrawn_leave_without_a_hold(shops):
    shops.put("shop", range(4, 9), cards, lambda record: record | {"sold_out": "已售罄"})
    shops.put("shop", range(9, 12), lambda record: storefront.page("<p>This item is no longer available.</p>"))
    shops.put("shop", [12, 13], lambda record: storefront.without_values(cards(record), record["title"]) + "已下架")
    for arrival in (20, 21):
        shops.put("shop", [arrival], cards)
        assert not shops.night().needs_a_look
    assert column(shops, "title") == titles([*range(9), 14, 15, 20, 21])
    assert column(shops, "price") == prices([*range(4), 14, 15, 20, 21])


@pytest.mark.parametrize(("sold", "is_held"), [([[], range(4)], False), ([[], range(8)], True), ([range(4)] * 2, True)])
def test_selling_out_explains_the_loss_of_another_number_only_if_that_goes_with_the_price(shops, sold, is_held):
    for numbers, drained in zip(sold, [[], range(3)], strict=True):
        shops.put("shop", numbers, cards, lambda record: record | {"sold_out": "Sold out"})
        shops.put("shop", drained, cards, lambda record: without("weight")(record) | {"sold_out": "Sold out"})
        shops.night()
    assert shops.last.held == ([("empty", "weight")] if is_held else [])


def test_an_implausible_price_that_then_vanishes_stays_held(shops):
    shops.put("shop", ALL, cards, lambda record: record | {"price": "9999.00"})
    assert shops.night().held == [("implausible", "price")]
    prices = [record["price"] for record in shops.texts()]
    shops.put("shop", [5], cards, without("price"))
    shops.night()
    assert [record.get("price") for record in shops.texts()] == prices


def test_one_record_that_loses_its_name_keeps_it(shops):
    shops.put("shop", [5], lambda record: cards(record).replace(record["title"], ""))
    assert shops.night().needs_a_look
    assert [record.get("title") for record in shops.texts()] == [record["title"] for record in truth(ALL)]


def test_a_banner_on_every_page_explains_no_loss(shops):
    def with_banners(html):
        return storefront.with_banner(html, "<br>".join(storefront.BANNERS))

    shops.put("shop", ALL, lambda record: with_banners(cards(record)))
    shops.put("shop", range(4, 9), lambda record: with_banners(cards(record)), without("price"))
    shops.put("shop", [9], lambda record: with_banners(storefront.page("<h1>We will be right back</h1>")))
    assert shops.night().held == [("unread", None), ("empty", "price")]
    assert column(shops, "price") == prices(ALL)


def test_a_banner_is_no_notice_on_a_night_when_no_page_gives_a_record(shops):
    for number in [*ALL, 20]:
        wall = storefront.page(f"<h1>One moment</h1><p>{number}</p>")
        shops.put("shop", [number], lambda _, wall=wall: storefront.with_banner(wall, "Our sale has ended"))
    assert (shops.night().held, shops.last.sites["shop"].summary.unread) == ([("unread", None)], 1)


def test_a_site_that_is_first_learned_during_a_sale_has_its_prices_when_that_ends(tmp_path):
    shops = Stages(tmp_path, seeds=range(4))
    shops.put("shop", range(8), storefront.unlabelled, lambda r: r | {"sale": storefront.SALES[1], "was": 2000})
    shops.night()
    shops.put("shop", [7, 8], storefront.unlabelled, lambda record: record | {"price": "2000"})
    assert not shops.night().needs_a_look
    assert column(shops, "price") == [*prices(range(7)), 2000, 2000]


def test_a_value_that_changed_is_held_with_the_others_that_a_rule_no_longer_finds(shops):
    shops.more = 'pin.maker = "h5"\n'
    shops.put("shop", [9], cards, lambda record: record | {"maker": "Another"})
    shops.night()
    assert column(shops, "maker") == sorted(product(number)["maker"] for number in ALL)


def test_a_repair_does_not_take_another_number_on_the_page_for_one_that_is_gone(shops):
    def instalments(record):
        return record | {"sale": "4 payments of {quarter} or {now}", "was": 0}

    shops.put("shop", ALL, cards, instalments)
    shops.put("shop", range(4, 7), cards, lambda record: without("weight")(instalments(record)))
    assert shops.night().held == [("empty", "weight")]


def test_a_price_that_moves_and_changes_on_one_night_is_not_lost(shops):
    shops.put("shop", [9], cards, lambda record: record | {"moved": "price", "price": "5"})
    shops.night()
    assert len(column(shops, "price")) == len(ALL)


def test_a_value_that_still_stands_on_its_page_is_not_lost(shops):
    shops.put("shop", [9, 10], cards, lambda record: record | {"moved": "maker"})
    shops.night()
    assert column(shops, "maker") == sorted(product(number)["maker"] for number in ALL)


@pytest.mark.parametrize("sale", storefront.SALES[:4:3] + storefront.SALES[5:9:3])
def test_a_sale_gives_the_current_prices(shops, sale):
    def reduced(record):
        return record | {"sale": sale, "was": float(record["price"]), "price": round(float(record["price"]) * 0.8, 2)}

    shops.put("shop", ALL, cards, reduced)
    assert not shops.night().needs_a_look
    assert column(shops, "price") == prices(ALL, 0.8)


def test_prices_are_found_again_when_they_all_change_on_the_night_of_a_redesign(shops):
    shops.put(
        "shop", ALL, storefront.unlabelled, lambda record: record | {"price": round(float(record["price"]) * 0.9, 2)}
    )
    assert [alert.kind for alert in shops.night().alerts] == ["drift"]
    assert column(shops, "price") == prices(ALL, 0.9)


def test_a_sale_on_the_night_of_new_seeds_is_not_held(shops):
    def reduced(record):
        was = float(record["price"])
        return record | {"sale": storefront.SALES[7], "was": was, "price": round(was * 0.8, 2)}

    write_table(shops.folder / "seeds.csv", truth([2, 3]) + truth([8, 9], lambda r: r | {"price": reduced(r)["price"]}))
    shops.put("shop", range(8, 16), cards, reduced)
    assert not shops.night().held
    assert column(shops, "price") == sorted(prices(range(8)) + prices(range(8, 16), 0.8))


@pytest.mark.parametrize("seeds", [range(4), range(5)], ids=["reused", "learned again"])
def test_new_items_in_a_new_template_are_learned_and_reported(shops, seeds):
    write_table(shops.folder / "seeds.csv", [product(number) for number in seeds])
    shops.put("shop", [20, 21], storefront.newer)
    assert [alert.kind for alert in shops.night().alerts] == ["drift"]
    assert (column(shops, "title"), column(shops, "price")) == (titles([*ALL, 20, 21]), prices([*ALL, 20, 21]))


def test_a_list_that_runs_on_in_a_new_template_is_learned_but_may_end_in_an_empty_page(tmp_path):
    def put(page, html):
        shops.put("shop", [page], lambda _: html)

    shops = Stages(tmp_path, seeds=range(4))
    for page in range(2):
        put(page, storefront.table_rows(map(product, range(8 * page, 8 * page + 8))))
    shops.night()
    put(3, storefront.page("<p>No more results</p>"))
    assert not shops.night().needs_a_look
    put(2, storefront.newer(*map(product, range(20, 26))))
    assert [alert.kind for alert in shops.night().alerts] == ["drift"]
    assert column(shops, "title") == titles([*ALL, *range(20, 26)])


@pytest.mark.parametrize(
    "fault",
    [*storefront.BAD_PAGES, lambda html: storefront.without_values(html, "Hmm, that did not work")],
)
def test_a_new_page_of_a_list_that_cannot_be_read_is_reported_and_a_picture_is_not(tmp_path, fault):
    def put(page, spoil=str):
        rows = storefront.table_rows(map(product, range(8 * page, 8 * page + 8)))
        return shops.put("shop", [page], lambda _: spoil(rows))

    shops = Stages(tmp_path, seeds=range(4))
    put(0), put(1)
    shops.night()
    (put(2, fault) / "3.html").write_bytes(bytes(range(256)) * 8)
    night = shops.night()
    assert ([alert.name for alert in night.alerts], night.sites["shop"].summary.unread) == (["pages unread"], 1)
    shops.night(accept=True)
    assert not shops.night().needs_a_look
    put(2)
    assert not shops.night().needs_a_look
    assert column(shops, "title") == titles(range(24))


@pytest.mark.parametrize("fault", FAULTS)
def test_new_pages_that_cannot_be_learned_are_reported_until_they_are_accepted(shops, fault):
    folder = shops.put("shop", [20], lambda record: fault(cards(record)))
    (folder / "about.html").write_text(storefront.page("<p>About us</p>"))
    night = shops.night()
    assert ([alert.name for alert in night.alerts], night.sites["shop"].summary.unread) == (["pages unread"], 1)
    assert (shops.night().needs_a_look, shops.last.alerts) == (True, [])
    assert not shops.night(accept=True).needs_a_look
    assert not shops.night().needs_a_look
    assert column(shops, "title") == titles(ALL)


def test_accepting_can_name_a_site_and_takes_what_a_dry_run_reported(shops):
    shops.put("other", range(2, 12), cards)
    shops.night()
    for site in ("shop", "other"):
        shops.put(site, [9], lambda record: "")
    assert len(shops.night(accept=True, dry_run=True).held) == 2
    night = shops.night(accept="other")
    assert [len(site.summary.held) for site in night.sites.values()] == [1, 0]
    with pytest.raises(InputError, match="no such site"):
        shops.night(accept=["shp"])


@pytest.fixture
def served(tmp_path):
    """A crawled shop, whose answers by path a test may replace."""
    answers = {f"/p/{number}": (200, cards(product(number))) for number in range(12)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            index = storefront.page("".join(f'<p><a href="/p/{number}">Item</a></p>' for number in shops.linked))
            status, body = (200, index) if self.path == "/" else answers.get(self.path, (404, ""))
            self.send_response(status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        shops = Stages(tmp_path, seeds=range(4))
        shops.sources, shops.more = {"shop": f"http://127.0.0.1:{server.server_port}/"}, "rate = inf\n"
        shops.linked, shops.answers = set(range(12)), answers
        shops.night()
        yield shops
        server.shutdown()


def test_a_crawled_record_leaves_with_its_link_and_a_failed_one_when_it_is_accepted(served):
    served.answers |= {
        f"/p/{number}": (200, storefront.page(f"<p>See our other {number} items</p>")) for number in (8, 9)
    }
    served.answers["/p/10"] = 403, "Forbidden"
    served.linked.remove(9)
    assert served.night().held == [("unread", None)]
    assert column(served, "title", stale=True) == titles([8, 10])
    for accept in (True, False):
        assert not served.night(accept=accept).needs_a_look
        assert column(served, "title") == titles([*range(8), 11])
