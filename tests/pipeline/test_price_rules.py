"""Rules for prices that are learned on one night, and meet other markup on the next."""

import pytest
from pipeline.shops import FIELDS, product, without
from pipeline.storefront import DETAIL_LAYOUTS, SALES, fact_table, unlabelled

from untemplate.engine.evidence.prices import current_prices
from untemplate.engine.page.document import parse
from untemplate.engine.page.view import PageView
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page
from untemplate.schemas.wrapper import Locator, Mark, Rows, Rule, Template, WrapperSpec
from untemplate.tasks.learn.plain_prices import with_plain_prices
from untemplate.tasks.learn.price_rules import with_proven_prices


def on_sale(sale="<del>{was}</del> <ins>{now}</ins>", layout=unlabelled):
    return [Page(f"{n}.html", layout(product(n) | {"sale": sale, "was": 2000}).encode()) for n in range(3)]


def wrapper(examples=("$12.00", "$7.50"), **price):
    rules = (
        Rule(field="title", locator=Locator(css="h1, h2, li")),
        Rule(field="price", locator=Locator(digits=True, **price), examples=examples),
    )
    fields = {name: Field(type=FIELDS[name]) for name in ("title", "price")}
    return WrapperSpec(fields=fields, templates=(Template(id="t", pages=3, rules=rules),))


def price_read(spec, record, layout=unlabelled):
    view = PageView(parse(layout(record)))
    [read] = Extractor(spec).records(view.tree)
    text = read["price"][0].text if "price" in read else ""
    return current_prices(view, [read], spec.fields).get((0, "price", None), text)


@pytest.mark.parametrize("sale", ["<del>{was}</del> <ins>{now}</ins>", '<ins>{now}</ins> <i class="p2">{was}</i>'])
def test_a_rule_that_was_learned_during_a_sale_does_not_lose_the_plain_prices(sale):
    new, old = wrapper(css="li > ins"), wrapper(css="li:nth-of-type(4)")
    assert price_read(new, product(7)) == ""
    both = with_proven_prices(new, old, ["price"], on_sale(sale))
    assert price_read(both, product(7)) == f"${product(7)['price']}"
    assert with_proven_prices(both, both, ["price"], on_sale()) == both


@pytest.mark.parametrize(("css", "wanted"), [("li:nth-of-type(5)", ["price"]), ("li:nth-of-type(4)", [])])
def test_an_old_rule_is_dropped_if_it_reads_other_values_or_was_disputed(css, wanted):
    new = wrapper(css="li > ins")
    assert with_proven_prices(new, wrapper(css=css, find="money"), wanted, on_sale()) == new


@pytest.mark.parametrize("place", [{"css": "li", "nth": 2}, {"css": "li:nth-of-type(n + 4)"}])
def test_a_sold_out_item_does_not_get_the_next_number_for_a_price(place):
    counting = wrapper(("$12.00", "6485"), **place)
    assert price_read(counting, product(7)) == f"${product(7)['price']}"
    assert price_read(counting, product(7) | {"sold_out": "Sold out"}) == ""


def test_a_rule_that_goes_by_position_takes_no_whole_number_for_a_price_and_yields_to_a_proven_one():
    new, old = wrapper(css="tr:nth-of-type(3) > td"), wrapper(css="td", label="Price")
    shorter = without("maker")(product(7))
    assert price_read(new, shorter, fact_table) == ""
    both = with_proven_prices(new, old, ["price"], on_sale("{now}", fact_table))
    assert price_read(both, shorter, fact_table) == f"${shorter['price']}"


def test_a_price_in_its_own_place_may_lack_its_currency():
    assert price_read(wrapper(css="li:nth-of-type(4)"), product(7) | {"sold_out": "12.50"}) == "12.50"


@pytest.mark.parametrize(("shown", "price"), [("已售罄", ""), ("", ""), ("12.50", "12.50"), ("13", "13")])
def test_where_prices_name_no_currency_the_place_before_says_whether_a_number_is_one(shown, price):
    assert price_read(wrapper(("12.00", "7.50"), css="li", nth=2), product(7) | {"sold_out": shown}) == price


@pytest.mark.parametrize("layout", DETAIL_LAYOUTS[1:])
@pytest.mark.parametrize("sale", [SALES[1], SALES[7], SALES[11]])
def test_a_site_that_has_only_been_seen_on_sale_gets_a_rule_for_plain_prices(layout, sale):
    spec = with_plain_prices(wrapper(css="ins, strong, b"), on_sale(sale, layout))
    assert price_read(spec, product(7), layout) == f"${product(7)['price']}"
    assert price_read(spec, product(7) | {"sold_out": "Back in 3 days"}, layout) == ""


def test_a_rule_that_cuts_at_the_words_of_a_sale_gets_a_fallback_and_one_that_reads_the_box_needs_none():
    pages = on_sale("原价 {was} 现价 {now}")
    cutting = with_plain_prices(wrapper(css="li", after=Mark(text="现价")), pages)
    assert price_read(cutting, product(7)) == f"${product(7)['price']}"
    assert with_plain_prices(whole := wrapper(css="li:nth-of-type(4)"), pages) == whole


def test_a_field_for_the_sale_price_gets_no_plain_one():
    spec = wrapper(css="ins")
    spec = spec.model_copy(update={"fields": spec.fields | {"price": Field(type="money", aliases=("促销价",))}})
    assert with_plain_prices(spec, on_sale()) == spec


def test_children_that_have_only_been_seen_on_sale_get_a_rule_for_plain_prices():
    def sizes(price):
        return "<h1>龙井</h1><ul>" + "".join(f"<li><b>{n}克</b><p>{price(n)}</p></li>" for n in (100, 250)) + "</ul>"

    fields = {"name": Field(), "sizes": Field(type="records", fields={"size": Field(), "price": Field(type="money")})}
    places = {"name": "h1", "sizes.size": "b", "sizes.price": "em"}
    rules = tuple(Rule(field=name, locator=Locator(css=css)) for name, css in places.items())
    template = Template(id="t", pages=1, rules=rules, children={"sizes": Rows(css="li")})
    page = Page("1.html", sizes(lambda n: f"<del>{n + 50}</del><em>{n}</em>").encode())
    spec = with_plain_prices(WrapperSpec(fields=fields, templates=(template,)), [page])
    [read] = Extractor(spec).records(parse(sizes(lambda n: n + 50)))
    assert [value.text for value in read["sizes.price"]] == ["150", "300"]
