"""Rules for prices that are learned on one night, and meet other markup on the next."""

import pytest
from pipeline.shops import FIELDS, product
from pipeline.storefront import unlabelled

from untemplate.engine.evidence.prices import current_prices
from untemplate.engine.page.document import parse
from untemplate.engine.page.view import PageView
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page
from untemplate.schemas.wrapper import Locator, Rule, Template, WrapperSpec
from untemplate.tasks.learn.price_rules import with_proven_prices


def on_sale(sale="<del>{was}</del> <ins>{now}</ins>"):
    return [Page(f"{n}.html", unlabelled(product(n) | {"sale": sale, "was": 2000}).encode()) for n in range(3)]


def wrapper(**price):
    rules = (
        Rule(field="title", locator=Locator(css="li:nth-of-type(1)")),
        Rule(field="price", locator=Locator(digits=True, **price), examples=("$12.00", "$7.50")),
    )
    fields = {name: Field(type=FIELDS[name]) for name in ("title", "price")}
    return WrapperSpec(fields=fields, templates=(Template(id="t", pages=3, rules=rules),))


def price_read(spec, record):
    view = PageView(parse(unlabelled(record)))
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
    counting = wrapper(**place)
    assert price_read(counting, product(7)) == f"${product(7)['price']}"
    assert price_read(counting, product(7) | {"sold_out": "Sold out"}) == ""


def test_a_price_in_its_own_place_may_lack_its_currency():
    assert price_read(wrapper(css="li:nth-of-type(4)"), product(7) | {"sold_out": "12.50"}) == "12.50"
