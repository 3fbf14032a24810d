"""Seeds that resemble the wrong place, or the right one only in part."""

import random

import pytest
from catalogue import books, page, word

import untemplate

BOOKS = books(60)
PRICED = {"title": {}, "isbn": {"type": "id"}, "price": {"type": "money"}}


def offer(n, former):
    book, charged = BOOKS[n], 20 + 7 * n
    prices = f"<p>{former.format(f'${charged * 1.1:.2f}')}</p><p><span class=now>${charged}.00</span></p>"
    return page(book["title"], f"<h1>{book['title']}</h1><p class=code>{book['isbn']}</p>{prices}")


def dearer_seeds(name):
    rng = random.Random(0)
    prices = (f"{(20 + 7 * n) * rng.uniform(1.02, 1.14):.2f}" for n in range(10))
    return [{"title": b["title"], "isbn": b["isbn"], name: price} for b, price in zip(BOOKS, prices, strict=False)]


@pytest.mark.parametrize("former", ["<del>{}</del>", "List price: <i>{}</i>", "<span class=old-price>{}</span>"])
def test_another_shops_prices_teach_the_charged_price_not_the_former_one(former):
    wrapper = untemplate.learn([offer(n, former) for n in range(20)], dearer_seeds("price"), PRICED)
    assert wrapper.extract(offer(30, former))[0]["price"] == "$230.00"


def test_a_field_named_list_price_gets_the_list_price():
    former, fields = "List price: <i>{}</i>", {"title": {}, "isbn": {"type": "id"}, "list_price": {"type": "money"}}
    wrapper = untemplate.learn([offer(n, former) for n in range(20)], dearer_seeds("list_price"), fields)
    assert wrapper.extract(offer(30, former))[0]["list_price"] == "$253.00"


def test_long_reference_lists_resemble_some_seed_by_luck_and_give_nothing():
    def article(n):
        rng = random.Random(10**6 + n)
        works = (f"<li><i>Notes on {word(rng)} in {word(rng)}</i>, <b>{word(rng)} Hill</b></li>" for _ in range(60))
        return page(f"Article {n}", f"<h1>Article {n}</h1><p>On {word(rng)}.</p><ol>{''.join(works)}</ol>")

    seeds = [{"title": book["title"], "author": book["author"]} for book in books(1000)]
    wrapper = untemplate.learn(map(article, range(20)), seeds)
    assert wrapper.extract(article(0)) == []
    assert wrapper.reason


def test_a_row_whose_title_is_not_a_link():
    def listing(some):
        names = [b["title"] if n % 4 == 3 else f"<a href=/{n}>{b['title']}</a>" for n, b in enumerate(some)]
        rows = (f"<tr><td class=t>{name}</td><td>{b['author']}</td></tr>" for name, b in zip(names, some, strict=True))
        return page("Results", f"<table>{''.join(rows)}</table>")

    short = [{"title": book["title"], "author": book["author"]} for book in BOOKS]
    assert untemplate.learn([listing(BOOKS[:12])], short[:3]).extract(listing(BOOKS[20:32])) == short[20:32]


def test_a_short_list_after_a_long_menu():
    def listing(some):
        menu = "".join(f"<li><a href=/c{n}>Section {word(random.Random(n))}</a></li>" for n in range(300))
        rows = "".join(f"<li><a href=#>{b['title']}</a> <span>{b['author']}</span></li>" for b in some)
        return page("Results", f"<ul>{menu}</ul><ul>{rows}</ul>")

    short = [{"title": book["title"], "author": book["author"]} for book in BOOKS]
    assert untemplate.learn([listing(BOOKS[:8])], short[:3]).extract(listing(BOOKS[20:28])) == short[20:28]
