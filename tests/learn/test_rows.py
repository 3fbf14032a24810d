"""Which parts of a list are its records, and which values belong to each."""

import random

import pytest
from book_pages import BOOKS, SHORT, cards, items
from catalogue import CITIES, page, without, word

import untemplate
from training.generated.sites import generate
from untemplate.engine.learn import Options, learn_wrapper
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.tables import to_seeds
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page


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


def test_next_is_no_title():
    def render(some):
        links = [*(f"<a href=/b>{b['title']}</a> <i>{b['author']}</i>" for b in some), "<a href=?p=2>Next</a>"]
        return page("All", items(links))

    short = [without(book, "isbn", "publisher") for book in BOOKS]
    assert untemplate.learn([render(BOOKS[:8])], short[:3]).extract(render(BOOKS[8:16])) == short[8:16]


@pytest.mark.parametrize(
    "render",
    [
        lambda some: cards(some[:1], "opening") + f"<div class=replies>{cards(some[1:], 'reply')}</div>",
        lambda some: f"<h2>New</h2><div>{cards(some[:4])}</div><h2>Older</h2><div>{cards(some[4:])}</div>",
        lambda some: (
            cards(some[:3])
            + cards([{"title": "Cheap flights", "author": "Fly Co"}], "card sponsored")
            + cards(some[3:])
        ),
    ],
    ids=["opening post", "several lists", "advert"],
)
def test_a_list_gives_its_records_and_no_others(render):
    pages = [page("Forum", render(SHORT[n : n + 8])) for n in (0, 8, 16)]
    assert untemplate.learn(pages[:2], SHORT[1:4]).extract(pages[2]) == SHORT[16:24]


def test_a_column_is_found_by_its_header_when_a_page_lacks_another():
    def table(some, columns):
        rows = "".join("<tr>" + "".join(f"<td>{b[name]}" for name in columns) for b in some)
        return page("All", "<table><tr>" + "".join(f"<th>{name}" for name in columns) + f"{rows}</table>")

    wrapper = untemplate.learn([table(BOOKS[:8], list(BOOKS[0]))], [without(b, "author") for b in BOOKS[:3]])
    assert wrapper.extract(table(BOOKS[8:12], ["title", "isbn", "publisher"])) == [
        without(b, "author") for b in BOOKS[8:12]
    ]


@pytest.mark.parametrize("style", ["spanning cell", "group heading"])
def test_a_value_above_the_row_holds_for_every_row_under_it(style):
    records = [book | {"city": CITIES[n // 3]} for n, book in enumerate(SHORT[:24])]

    def render(some):
        groups = [some[n : n + 3] for n in range(0, len(some), 3)]
        if style == "group heading":
            return page("All", "".join(f"<h2>{group[0]['city']}</h2>{cards(group)}" for group in groups))
        rows = (
            f"<tr>{f'<td rowspan=3>{r[name]}' * (r is group[0])}<td>{r['title']}<td>{r['author']}"
            for group in groups
            for r in group
            for name in ["city"]
        )
        return page("All", f"<table><tr><th>Town<th>Book<th>By{''.join(rows)}</table>")

    wrapper = untemplate.learn([render(records[:12])], [records[0], records[4], records[8]])
    assert wrapper.extract(render(records[12:])) == records[12:]


def test_rows_do_not_depend_on_the_heading_of_the_one_page_that_was_learned():
    def results(query, some):
        other = cards([{"title": "Gift card", "author": "Shop"}])
        return page("Search", f"<h2>Results for {query}</h2>{cards(some)}<h2>Elsewhere</h2>{other}")

    wrapper = untemplate.learn([results("tea", SHORT[:8])], SHORT[:3])
    assert wrapper.extract(results("maps", SHORT[8:16]))[:8] == SHORT[8:16]


def test_a_list_is_read_by_its_rows_though_its_page_alone_scores_well_as_a_record():
    site = generate(50120)
    wrapper = untemplate.Wrapper(learn_wrapper(site.pages, site.seeds, site.fields))
    counts = [len(wrapper.extract(own.body)) for own in site.pages]
    assert counts == [len(site.truth[own.name]) for own in site.pages]
    assert max(counts) > 1


def test_rows_are_tried_when_a_page_that_seemed_sure_gives_no_template():
    class Misled(Scorer):
        def sure_page(self, scopes, described):
            return scopes[0]

        def rules(self, scope, profile, described):
            return super().rules(scope, profile, described) if scope.rows else [0.0] * len(described)

    body = page("Books", "<table>" + "".join("<tr><td>" + "<td>".join(b.values()) for b in BOOKS[:10]) + "</table>")
    fields = {name: Field() for name in BOOKS[0]}
    spec = learn_wrapper([Page("list", body)], to_seeds(BOOKS[:3], fields), fields, Options(scorer=Misled()))
    assert untemplate.Wrapper(spec).extract(body) == BOOKS[:10]
