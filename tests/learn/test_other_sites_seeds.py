"""Seeds that come from elsewhere: out of date, absent from the site, or like the wrong place."""

import json
import random

import pytest
from book_pages import BOOKS, headed
from catalogue import CITIES, books, detail, page, without, word

import untemplate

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


def test_absent_seeds_that_find_each_value_in_another_row_teach_nothing():
    def job(n):
        rng = random.Random(n)
        title = rng.choice(["Senior", "Junior", "Lead", "Chief", "Staff"])
        skill, role = rng.sample(["Data", "Sales", "Web", "Risk", "Legal", "Cloud", "Retail", "Audit"], 2)
        return {"title": f"{title} {skill} {role} Analyst", "company": BOOKS[n % 7]["publisher"], "city": CITIES[n % 9]}

    def table(some):
        return page("Jobs", "<table>" + "".join("<tr><td>" + "<td>".join(j.values()) for j in some) + "</table>")

    jobs = list({made["title"]: made for made in map(job, range(400))}.values())
    wrapper = untemplate.learn([table(jobs[n : n + 10]) for n in range(0, 60, 10)], jobs[:60:4] + jobs[70:])
    assert wrapper.extract(table(jobs[60:70])) == jobs[60:70]


def test_seeds_that_are_slightly_out_of_date_do_not_bend_the_rows():
    records = [
        {"title": b["title"], "year": str(1950 + n), "score": f"{9.3 - n // 3 / 10:.1f}"} for n, b in enumerate(BOOKS)
    ]
    cells = "<tr><td>{n}. <a href=/{n}>{title}</a> <span>({year})</span><td><b>{score}</b>"
    html = page("Chart", "<table>" + "".join(cells.format(n=n, **r) for n, r in enumerate(records, 1)) + "</table>")
    seeds = [records[0] | {"score": "9.4"}, records[4] | {"score": "9.3"}, records[9]]
    fields = {"title": {}, "year": {"type": "number"}, "score": {"type": "number"}}
    assert untemplate.learn([html], seeds, fields).extract(html) == records


def test_one_comment_that_quotes_a_value_makes_no_rule():
    mottos = [f"A tale of {word(random.Random(n))} and the sea at {CITIES[n % 10]}" for n in range(40)]

    def render(n):
        said = [mottos[0] if n == 0 else mottos[20 + n], mottos[30 + n]]
        comments = "".join(f"<div class=comment><b>user{n}</b><p>{text}</p></div>" for text in said)
        return headed(BOOKS[n], f"<p class=by>{BOOKS[n]['author']}</p><h2>Comments</h2>{comments}")

    seeds = [{"title": BOOKS[n]["title"], "author": BOOKS[n]["author"], "motto": mottos[n]} for n in range(5)]
    assert untemplate.learn(map(render, range(8)), seeds).extract(render(7)) == [without(BOOKS[7], "isbn", "publisher")]


def test_confidence_grows_with_the_evidence(tmp_path):
    def confidence(seeds):
        untemplate.learn(map(detail, BOOKS[:8]), seeds).save(tmp_path / "w.json")
        rules = json.loads((tmp_path / "w.json").read_text())["templates"][0]["rules"]
        return next(rule["confidence"] for rule in rules if rule["field"] == "author")

    assert 0.5 < confidence(BOOKS[20:25]) < confidence(BOOKS[:6]) <= 1
