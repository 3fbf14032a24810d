import random

import pytest
from catalogue import CITIES, books, detail, page, without

import untemplate
from untemplate.engine.learn import Options, discover_fields, learn_wrapper
from untemplate.engine.learn.discover import columns
from untemplate.engine.tables import to_seeds
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page

BOOKS = [book | {"price": f"${10 + n * 7 % 31}.{n * 13 % 100:02}"} for n, book in enumerate(books(30))]


def pages(bodies):
    return [Page(str(n), body) for n, body in enumerate(bodies)]


def test_columns_are_named_by_labels_typed_and_led_by_the_heading():
    fields = discover_fields({"shop": pages(map(detail, BOOKS))}, {}).fields
    assert next(iter(fields)) == "title"
    assert {name: fields[name].type for name in ("isbn", "publisher", "price")} == {
        "isbn": "id",
        "publisher": "text",
        "price": "money",
    }


def test_a_labelled_value_is_a_column_however_low_it_scores(monkeypatch):
    monkeypatch.setattr(columns, "LEAST_COLUMN", 2)
    fields = discover_fields({"shop": pages(map(detail, BOOKS))}, {}).fields
    assert {"isbn", "publisher"} <= fields.keys()


def test_a_text_that_pages_have_once_or_twice_is_no_column(monkeypatch):
    monkeypatch.setattr(columns, "LEAST_COLUMN", 0)

    def tools(n):
        return "<div class=tab><ul><li class=print>Print this page</li></ul></div>" * (1 + n % 2)

    found = discover_fields({"shop": pages(detail(book, tools(n)) for n, book in enumerate(BOOKS))}, {})
    assert all(len({seed.values.get(name) for seed in found.seeds["shop"]}) > 1 for name in found.fields)


def test_navigation_and_adverts_are_no_columns():
    def advert(n):
        return f"<div class=advert><a href=/ad/{n}>Visit {CITIES[n % 10]} for only {n + 100} euros</a></div>"

    bodies = [detail(book, advert(n)) for n, book in enumerate(BOOKS)]
    wrapper = untemplate.learn(bodies)
    assert [sorted(wrapper.extract(body)[0].values()) for body in bodies] == [sorted(b.values()) for b in BOOKS]


@pytest.mark.parametrize(
    ("heading", "count", "are_known"),
    [("<h2>You may also like</h2>", 1, False), ("<h2>On this shelf</h2>", 1, True), ("", 3, False)],
)
def test_the_values_on_a_neighbours_card_are_no_columns(heading, count, are_known):
    shown, others = BOOKS[:12], BOOKS[:12] if are_known else BOOKS[12:24]

    def cards(n):
        chosen = (others[(n + 3 + 4 * at) % 12] for at in range(count))
        return "".join(
            f"<div class=card><h3><a href=/b>{b['title']}</a></h3><p class=cost>{b['price']}</p></div>" for b in chosen
        )

    bodies = [detail(book, f"<section>{heading}{cards(n)}</section>") for n, book in enumerate(shown)]
    [record] = untemplate.learn(bodies).extract(bodies[0])
    assert sorted(value for value in record.values() if isinstance(value, str)) == sorted(shown[0].values())


def test_a_link_to_another_record_among_the_records_own_facts_loses_no_column():
    def body(n):
        book, sequel = BOOKS[n], BOOKS[(n + 1) % 12]["title"]
        facts = f"<a href=/b>{sequel}</a><p class=author>{book['author']}</p><p class=price>{book['price']}</p>"
        return page(book["title"], f"<h1>{book['title']}</h1><div>{facts}</div>")

    [record] = untemplate.learn(map(body, range(12))).extract(body(0))
    assert (record["author"], record["price"]) == (BOOKS[0]["author"], BOOKS[0]["price"])


def test_an_optional_row_is_a_column_of_its_own():
    shown = [without(book, "isbn") if n % 3 == 0 else book for n, book in enumerate(BOOKS)]
    wrapper = untemplate.learn(map(detail, shown))
    found = [wrapper.extract(detail(book))[0] for book in shown]
    assert [(r.get("isbn"), r["publisher"]) for r in found] == [(b.get("isbn"), b["publisher"]) for b in shown]


def test_repeated_records_are_named_by_the_table_header():
    def table(some):
        rows = "".join(f"<tr><td>{b['title']}</td><td>{b['author']}</td><td>{b['price']}</td></tr>" for b in some)
        return page("All", f"<table><tr><th>书名</th><th>作者</th><th>定价</th></tr>{rows}</table>")

    wrapper = untemplate.learn([table(BOOKS[:10]), table(BOOKS[10:20])])
    wanted = [{"书名": b["title"], "作者": b["author"], "定价": b["price"]} for b in BOOKS[20:]]
    assert wrapper.extract(table(BOOKS[20:])) == wanted


def shop(labels, numbers):
    def body(n):
        rng, book = random.Random(n), books(n + 1)[n]
        values = [f"({rng.randint(200, 999)}) 555-{rng.randint(1000, 9999)}", book["publisher"]]
        rows = "".join(f"<tr><th>{label}</th><td>{v}</td></tr>" for label, v in zip(labels, values, strict=True))
        return page(book["title"], f"<h1>{book['title']}</h1><table>{rows}</table>")

    return pages(map(body, numbers))


def test_sites_are_aligned_by_what_their_labels_mean():
    sites = {
        "a": shop(["Tel.", "Publisher"], range(20)),
        "b": shop(["Phone number", "Imprint"], range(20, 40)),
        "c": shop(["联系电话", "出版社"], range(40, 60)),
    }
    found = discover_fields(sites, {})
    assert sorted(found.fields) == ["publisher", "tel", "title"]
    assert {tuple(seed.values) for seeds in found.seeds.values() for seed in seeds} == {tuple(found.fields)}
    assert discover_fields(dict(reversed(sites.items())), {}) == found


def test_sites_are_aligned_by_shared_entities_where_labels_say_nothing():
    sites = {"a": shop(["Tel.", "Zorp"], range(20)), "b": shop(["Tel.", "Quux"], range(10, 30))}
    assert set(discover_fields(sites, {}).fields) == {"title", "tel", "zorp"}


def test_extra_columns_are_suggested_and_adopted_by_name():
    fields = {"title": Field(), "author": Field()}
    seeds = to_seeds([{"title": b["title"], "author": b["author"]} for b in BOOKS[:5]], fields)
    site = pages(map(detail, BOOKS))
    suggested = {
        column.name: column for column in learn_wrapper(site, seeds, fields, Options(suggest=True)).suggestions
    }
    assert set(suggested) == {"isbn", "publisher", "price"}
    assert suggested["isbn"].fill == 1
    assert set(suggested["isbn"].examples) <= {book["isbn"] for book in BOOKS}

    spec = learn_wrapper(site, seeds, fields | {"isbn": Field(type="id")}, Options(suggest=True))
    assert untemplate.Wrapper(spec).extract(detail(BOOKS[20])) == [without(BOOKS[20], "publisher", "price")]
    assert {column.name for column in spec.suggestions} == {"publisher", "price"}


@pytest.mark.parametrize("bodies", [[], [b""], [page("Same", f"<p>Nothing varies.</p><!-- {n} -->") for n in range(3)]])
def test_pages_without_data_give_nothing_and_a_reason(bodies):
    assert untemplate.learn(bodies).reason


def test_a_cell_with_a_rank_a_title_and_a_year_gives_the_title_as_the_records_name():
    def row(rank, book):
        cell = f"{rank}. <a href=/b/{rank}>{book['title']}</a> <span class=minor>({1950 + rank * 7 % 60})</span>"
        return f"<tr><td class=entry>{cell}</td><td><b>{book['price']}</b></td></tr>"

    rows = "".join(row(*ranked) for ranked in enumerate(BOOKS, 1))
    body = page("Chart", f"<h1>Chart</h1><table><tr><th>Rank &amp; Title<th>Price{rows}</table>")
    first = untemplate.learn([body]).extract(body)[0]
    assert first["title"] == BOOKS[0]["title"]
    assert {"1957", BOOKS[0]["price"]} <= set(first.values())


def test_a_labelled_list_is_one_column_with_all_its_values_and_a_dotted_name_stays_whole():
    people = ["安娜·罗塞", "伊万·佩特", "林青", "莉莉·陈", "周远山"]
    shown = [people[n % 5 :][: 1 + n % 2] for n in range(12)]
    links = [" / ".join(f"<a href=/p>{name}</a>" for name in names) for names in shown]
    bodies = [
        page(b["title"], f"<h1>{b['title']}</h1><p><b>导演:</b> {a}</p>") for b, a in zip(BOOKS, links, strict=False)
    ]
    wrapper = untemplate.learn(bodies)
    assert [wrapper.extract(body)[0]["导演"] for body in bodies] == shown


def test_linked_names_are_a_list_and_a_link_before_a_value_does_not_name_it():
    def film(n):
        names = [book["author"] for book in BOOKS[n : n + 1 + (n % 4 == 0)]]
        links = " / ".join(f"<a href=/people/{at}>{name}</a>" for at, name in enumerate(names))
        rest = f"<a href=#share>Share this</a><strong class=rating>{5 + n / 10:.1f}</strong>"
        main = f"<h1>{BOOKS[n]['title']}</h1><p><span>Director</span>: <span class=names>{links}</span></p>{rest}"
        return page(BOOKS[n]["title"], main)

    [record] = untemplate.learn(map(film, range(12))).extract(film(0))
    assert record == {"title": BOOKS[0]["title"], "director": [b["author"] for b in BOOKS[:2]], "rating": "5.0"}


def test_a_list_of_a_few_stock_phrases_under_a_heading_is_a_column():
    phrases = ["Hard cover", "Signed copy", "Dust jacket", "Large print", "Ribbon marker", "Gilt edges"]
    shown = [random.Random(n).sample(phrases, 2 + n % 3) for n in range(len(BOOKS))]
    lists = ("".join(f"<li>{phrase}</li>" for phrase in own) for own in shown)
    bodies = [
        page(book["title"], f"<h1>{book['title']}</h1><p>{book['author']}</p><h3>Extras</h3><ul>{items}</ul>")
        for book, items in zip(BOOKS, lists, strict=True)
    ]
    wrapper = untemplate.learn(bodies)
    assert [wrapper.extract(body)[0]["extras"] for body in bodies] == shown
