"""Which of the amounts in a price's box is the current one."""

import pytest
from pipeline.storefront import SALES, page, price_cell

from untemplate.engine.evidence.amounts import names_other_amount
from untemplate.engine.evidence.prices import current_price
from untemplate.engine.page.document import parse
from untemplate.engine.page.view import PageView


def published(box, read, others=()):
    """What stands in the table if the rule reads this amount from the element with the class "read", or the box."""
    view = PageView(parse(page(f'<h1>Teapot</h1><div class="box">{box}</div><p>{"About it. " * 40}</p>')))
    node = view.tree.css_first(".read") or view.tree.css_first(".box")
    current = current_price(view, node, read, others, lambda _: False)
    return read if current is None else current


@pytest.mark.parametrize("sale", SALES)
def test_whichever_amount_of_a_sale_is_read_the_current_one_is_published(sale):
    box = price_cell({"price": "16", "was": 21, "sale": sale})
    assert {published(box, amount) for amount in ("$21.00", "$16.00", "$5.00", "$4.00") if amount in box} == {"$16.00"}


@pytest.mark.parametrize(
    ("box", "read", "price"),
    [
        ('<p>Was: <b class="read">$20</b></p><p>Price: $16</p><p>Shipping: $3</p>', "$20", "$16"),
        ('<span class="read old-price">20,00 €</span><span>16,00 €</span> <i>-20%</i>', "20,00 €", "16,00 €"),
        ('<s class="read">$20.00</s><b>$16<sup>50</sup></b>', "$20.00", "$16.50"),
        ('<b class="read">$4</b> off <b>$16</b>', "$4", "$16"),
        ('<b>$600</b> or <b class="read">$50</b>/month', "$50", "$600"),
        ('<s class="read">￥120</s> 到手价￥99 会员价￥95', "￥120", "￥99"),
        ('<del class="read">176</del> <em>126</em>', "176", "126"),
        ('<s class="read">$20</s> Sold out', "$20", ""),
        ('<s class="read">$20</s> <b>$16</b> <b>$14</b>', "$20", ""),
        ('<i class="read">$20</i> <i class="price--sale">$16</i>', "$20", "$16"),
        ('<i class="read">$20</i> <i>Now $16</i>', "$20", "$16"),
        ('<div class="read">$20</div><div>$16</div> -20%', "$20", "$16"),
        ('售价：<i class="read">120元</i> → <i>99元</i>', "120元", "99元"),
        ('<i class="read oldPrice">$20</i> only $16', "$20", "$16"),
        ("$̶2̶0̶ $16", "2", "$16"),
        ("Reduced from $20 to $16", "$20", "$16"),
        ("Save 20% ($4) $16", "$4", "$16"),
        ("$4 discount! $16", "$4", "$16"),
        ("20% discount! $16", "$16", "$16"),
        ("￥33×3期 ￥99", "￥33", "￥99"),
        ("$50/mo or $600", "$50", "$600"),
        ("$50/mo or $500/yr", "$50", "$50"),
        ('<i class="read">$20</i> <i>$16/kg</i>', "$20", "$20"),
        ('<i>$16</i> - <i class="read">$20</i>', "$20", "$20"),
        ('<table><tr><td class="read">$20</td><td>$16</td></tr></table>', "$20", "$20"),
        ('<i class="read">$20</i> <i>Used: $16</i>', "$20", "$20"),
        ('Regular price <b class="read">$20</b>', "$20", "$20"),
        ('<b class="read">$900</b> per month, and $1,800 in advance', "$900", "$900"),
        ('<b class="read">$16</b> Save $4', "$16", "$16"),
        ('<b class="read">$16</b> <i>2 x 500 g</i>', "$16", "$16"),
        ('Pack of 6 x 330 ml <b class="read">$7</b>', "$7", "$7"),
    ],
)
def test_the_words_and_markup_around_an_amount_say_what_it_is(box, read, price):
    assert published(box, read) == price


def test_a_former_price_stays_where_the_user_asked_for_it():
    assert published('<s class="read">$20</s> $16', "$20", others=["$16"]) == "$20"
    assert [names_other_amount(name) for name in ("list_price", "原价", "price", "cost")] == [True, True, False, False]
