"""Seeds that resemble the wrong place, or the right one only in part."""

import random

import pytest
from catalogue import CITIES, books, page, without, word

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


def test_absent_seeds_that_find_each_value_in_another_row_teach_nothing():
    def job(n):
        rng = random.Random(n)
        title = rng.choice(["Senior", "Junior", "Lead", "Chief", "Staff"])
        skill, role = rng.sample(["Data", "Sales", "Web", "Risk", "Legal", "Cloud", "Retail", "Audit"], 2)
        return {"title": f"{title} {skill} {role} Analyst", "company": BOOKS[n % 7]["publisher"], "city": CITIES[n % 9]}

    def table(some):
        return page("Jobs", "<table>" + "".join("<tr><td>" + "<td>".join(j.values()) for j in some) + "</table>")

    jobs = list({one["title"]: one for one in map(job, range(400))}.values())
    wrapper = untemplate.learn([table(jobs[n : n + 10]) for n in range(0, 60, 10)], jobs[:60:4] + jobs[70:])
    assert wrapper.extract(table(jobs[60:70])) == jobs[60:70]


def test_a_word_that_the_examples_share_before_a_separator_is_no_label():
    def player(n, position):
        return page("Team", f"<h1>{BOOKS[n]['author']}</h1><p>{position} | {CITIES[n]}</p>")

    seeds = [{"name": BOOKS[n]["author"], "team": CITIES[n]} for n in range(4)]
    wrapper = untemplate.learn([player(n, "Center") for n in range(3)], seeds[:3])
    assert wrapper.extract(player(3, "Guard")) == seeds[3:]


def headed(book, heading="{title}", facts="<p>{publisher}</p>"):
    return page("Book", f"<h1>{heading}</h1>{facts}".format(**book))


def test_copied_seeds_settle_where_a_heading_ends():
    short = [without(book, "author", "isbn") for book in BOOKS]
    pages = [headed(book, "{title} Overview") for book in BOOKS[:4]]
    assert untemplate.learn(pages[:3], short[:3]).extract(pages[3]) == [short[3]]


def test_another_sites_seeds_do_not_cut_a_bilingual_heading():
    shown = [f"{chr(0x4E50 + n)}{chr(0x5C71 + n)} {book['author']}" for n, book in enumerate(BOOKS[:12])]
    pages = [headed(book, name) for book, name in zip(BOOKS, shown, strict=False)]
    seeds = [{"name": book["author"], "publisher": book["publisher"].upper()} for book in BOOKS[:8]]
    assert untemplate.learn(pages, seeds).extract(pages[11])[0]["name"] == shown[11]


@pytest.mark.parametrize("marked", ["{publisher}<sup>[1]</sup>", "<del>Old Press</del> {publisher}"])
def test_footnote_marks_and_deleted_text_are_no_part_of_a_value(marked):
    short = [without(book, "author", "isbn") for book in BOOKS]
    wrapper = untemplate.learn(map(headed, BOOKS[:3]), short[:3])
    assert wrapper.extract(headed(BOOKS[3], facts=f"<p>{marked}</p>")) == [short[3]]


def test_an_empty_cell_does_not_give_the_next_label():
    facts = "<table><tr><td>Publisher:<td>{publisher}<td>Author:<td>{author}</table>"
    short = [without(book, "isbn") for book in BOOKS]
    wrapper = untemplate.learn([headed(book, facts=facts) for book in BOOKS[:3]], short[:3])
    assert wrapper.extract(headed(BOOKS[3] | {"publisher": ""}, facts=facts)) == [without(short[3], "publisher")]


def test_a_line_of_prose_under_each_row_is_no_record():
    def table(some):
        rows = ("<tr><td>" + "<td>".join(b.values()) + f"<tr><td colspan=4>A tale by {b['author']}" for b in some)
        return page("Books", f"<table>{''.join(rows)}</table>")

    assert untemplate.learn([table(BOOKS[:10])], BOOKS[:3]).extract(table(BOOKS[10:20])) == BOOKS[10:20]


def test_a_pager_in_the_last_row_is_no_record():
    def table(some, more=""):
        return page(
            "Books", "<table>" + "".join("<tr><td>" + "<td>".join(b.values()) for b in some) + more + "</table>"
        )

    wrapper = untemplate.learn([table(BOOKS[:10])], BOOKS[:3])
    assert wrapper.extract(table(BOOKS[10:20], "<tr><td colspan=4>Next")) == BOOKS[10:20]


@pytest.mark.parametrize("seeded", ["{year}", "{year}-05-{day:02}"])
def test_the_whole_date_is_read_although_the_year_stands_alone_too(seeded):
    dated = [book | {"year": 1980 + n, "day": n + 1} for n, book in enumerate(BOOKS[:12])]
    alone = "<p class=made>{year}</p>" * ("day" in seeded)
    pages = [headed(book, facts=alone + "<p class=out>{day} May {year}</p>") for book in dated]
    seeds = [{"title": book["title"], "date": seeded.format(**book)} for book in dated[:8]]
    wrapper = untemplate.learn(pages, seeds, {"title": {}, "date": {"type": "date"}})
    assert wrapper.extract(pages[11])[0]["date"] == "12 May 1991"
