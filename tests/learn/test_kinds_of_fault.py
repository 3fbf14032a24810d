"""Where values live, and the ways in which a rule can be right on its examples and wrong on the next page."""

import json
import random

import pytest
from catalogue import CITIES, books, detail, page, without, word

import untemplate

BOOKS = books(40)


def headed(book, inner, heading="{title}"):
    return page(book["title"], f"<h1>{heading.format(**book)}</h1>{inner}")


def learned(render, records, fields=None, seeds=3):
    """What a wrapper learned from the first records gives on all of them."""
    pages = list(map(render, records))
    known = [{name: value for name, value in record.items() if value} for record in records]
    wrapper = untemplate.learn(pages[: seeds + 3], known[:seeds], fields)
    return [record for html in pages for record in wrapper.extract(html)], known


def with_parts(count=8):
    parts = ["1 onion, chopped", "salt / pepper", "2 eggs; beaten", "oil, for frying", "3/4 cup rice", "a lime"]
    return [
        {"title": b["title"], "parts": random.Random(n).sample(parts, 2 + n % 3)} for n, b in enumerate(BOOKS[:count])
    ]


def items(values):
    return "<ul>" + "".join(f"<li>{value}</li>" for value in values) + "</ul>"


def test_a_list_item_is_not_chopped_at_its_commas_or_slashes():
    found, wanted = learned(lambda r: headed(r, f"<div class=parts>{items(r['parts'])}</div>"), with_parts(), seeds=1)
    assert found == wanted


def test_a_list_does_not_take_in_its_neighbour():
    def render(r):
        notes = [f"Serve with {word(random.Random(r['title']))}", "Keeps for a week"]
        return headed(r, f"<h2>Parts</h2>{items(r['parts'])}<h2>Notes</h2>{items(notes)}")

    found, wanted = learned(render, with_parts())
    assert found == wanted


def test_a_suffix_is_cut_although_another_field_is_absent_from_the_page():
    seeds = [{"title": b["title"], "author": b["author"], "motto": f"On and on to {b['isbn']}"} for b in BOOKS[:3]]
    pages = [headed(b, f"<p class=by>{b['author']}</p>", "{title} - Shop Online") for b in BOOKS[:6]]
    assert untemplate.learn(pages, seeds).extract(pages[5]) == [without(BOOKS[5], "isbn", "publisher")]


def test_a_sold_out_page_does_not_take_another_offer():
    def render(r):
        offer = "<div class=offer><span class=price>{}</span></div>"
        others = items(f"<a href=/x>{b['title']}</a>{offer.format('$1.99')}" for b in BOOKS[20:23])
        own = offer.format(r["price"]) if r["price"] else "<p class=notice>Sold out</p>"
        instead = "" if r["price"] else f"<section><h2>In stock instead</h2>{others}</section>"
        return page(r["title"], f"<article><h1>{r['title']}</h1>{own}</article>{instead}")

    records = [
        {"title": b["title"], "price": "" if n % 3 == 1 else f"${n * 3 + 11}.50"} for n, b in enumerate(BOOKS[:9])
    ]
    found, wanted = learned(render, records)
    assert found == wanted


def test_one_comment_that_quotes_a_value_makes_no_rule():
    mottos = [f"A tale of {word(random.Random(n))} and the sea at {CITIES[n % 10]}" for n in range(40)]

    def render(n):
        said = [mottos[0] if n == 0 else mottos[20 + n], mottos[30 + n]]
        comments = "".join(f"<div class=comment><b>user{n}</b><p>{text}</p></div>" for text in said)
        return headed(BOOKS[n], f"<p class=by>{BOOKS[n]['author']}</p><h2>Comments</h2>{comments}")

    seeds = [{"title": BOOKS[n]["title"], "author": BOOKS[n]["author"], "motto": mottos[n]} for n in range(5)]
    assert untemplate.learn(map(render, range(8)), seeds).extract(render(7)) == [without(BOOKS[7], "isbn", "publisher")]


def test_seeds_that_are_slightly_out_of_date_do_not_bend_the_rows():
    records = [
        {"title": b["title"], "year": str(1950 + n), "score": f"{9.3 - n // 3 / 10:.1f}"} for n, b in enumerate(BOOKS)
    ]
    cells = "<tr><td>{n}. <a href=/{n}>{title}</a> <span>({year})</span><td><b>{score}</b>"
    html = page("Chart", "<table>" + "".join(cells.format(n=n, **r) for n, r in enumerate(records, 1)) + "</table>")
    seeds = [records[0] | {"score": "9.4"}, records[4] | {"score": "9.3"}, records[9]]
    fields = {"title": {}, "year": {"type": "number"}, "score": {"type": "number"}}
    assert untemplate.learn([html], seeds, fields).extract(html) == records


@pytest.mark.parametrize(
    ("values", "markup"),
    [
        (lambda n: " ".join(word(random.Random(n * 999 + k)) for k in range(700)), "<div class=story>{}</div>"),
        (lambda n: "€" * (1 + n % 4), "<p class=band>{}</p>"),
        (lambda n: f"K{n * 37 + 1000}", "<button data-code={}>Buy</button>"),
        (lambda n: f"fx{n * 7919 + 10**6}", "<a class=more href=/film/{}/>More</a>"),
        (lambda n: CITIES[n].lower(), "<img class=flag src=/icons/{}-8edf834b36.svg>"),
        (
            lambda n: CITIES[n],
            "<div class='flex mt-2'><p class='text-sm px-4'>{}</p><p class='text-sm px-4'>Open</p></div>",
        ),
        (lambda n: CITIES[n], "<p class=town><span hidden>Nowhere</span>{}<span class=sr-only>, a town</span></p>"),
    ],
    ids=["long", "symbols", "data attribute", "in a link", "icon's name", "utility classes", "hidden text"],
)
def test_a_value_is_read_wherever_it_lives(values, markup):
    records = [{"title": book["title"], "value": values(n)} for n, book in enumerate(BOOKS[:8])]
    found, wanted = learned(lambda r: headed(r, markup.format(r["value"])), records, {"title": {}, "value": {}})
    assert found == wanted


def test_cents_in_superscript_stay_cents():
    records = [{"title": book["title"], "price": f"${n + 12}.{n + 90}"} for n, book in enumerate(BOOKS[:8])]
    found, wanted = learned(
        lambda r: headed(r, f"<p class=p>{r['price'][:-3]}<sup>{r['price'][-2:]}</sup></p>"), records
    )
    assert found == wanted


@pytest.mark.parametrize(
    "head", ["", "<link rel=canonical href=https://inn.example/inns/1>", "<base href=https://inn.example/>"]
)
def test_a_relative_link_is_made_whole(head):
    def render(r):
        html = headed(r, f"<a class=menu href={r['menu'].removeprefix('https://inn.example')}>Menu</a>")
        return html.replace("</head>", f"{head}</head>")

    records = [{"title": b["title"], "menu": f"https://inn.example/menus/{b['isbn']}"} for b in BOOKS[:8]]
    found, wanted = learned(render, records, {"title": {}, "menu": {"type": "url"}})
    assert found == wanted


def test_next_is_no_title():
    def render(some):
        links = [*(f"<a href=/b>{b['title']}</a> <i>{b['author']}</i>" for b in some), "<a href=?p=2>Next</a>"]
        return page("All", items(links))

    short = [without(book, "isbn", "publisher") for book in BOOKS]
    assert untemplate.learn([render(BOOKS[:8])], short[:3]).extract(render(BOOKS[8:16])) == short[8:16]


@pytest.mark.parametrize(
    "script",
    [
        lambda b, n: {"@type": ["Book", "Product"] if n % 2 else "Novel" if n > 5 else "Book", "author": b["author"]},
        lambda b, n: {"@type": "Book", "author": [{"name": b["author"]}] if n % 2 else {"name": b["author"]}},
        lambda b, n: {"@graph": [{"@id": "#a", "name": b["author"]}, {"@type": "Book", "author": {"@id": "#a"}}]},
        lambda b, n: {"@type": "Book", "author": {"@value": b["author"], "@language": "en"}},
    ],
    ids=["@type varies", "list or not", "@id", "@value"],
)
def test_json_ld_in_its_several_spellings(script):
    def render(r):
        data = json.dumps(script(r, short.index(r)))
        return headed(r, f"<p>Welcome</p><script type=application/ld+json>{data}</script>")

    short = [without(book, "isbn", "publisher") for book in BOOKS[:9]]
    found, wanted = learned(render, short)
    assert found == wanted


@pytest.mark.parametrize(
    "script",
    [
        '<script id=__NEXT_DATA__ type=application/json>{{"props": {{"book": {{"url": "{}"}}}}}}</script>',
        '<script>var x = 1; window.__STATE__ = {{"book": {{"url": "{}"}}}};</script>',
        "<script>window.state = {{book: {{url: '{}', live: true}}}};</script>",
    ],
)
def test_json_in_other_scripts_is_read_and_an_ampersand_is_no_character_reference(script):
    records = [{"title": b["title"], "link": f"https://b.example/?id={b['isbn']}&region=eu&copy=1"} for b in BOOKS[:8]]
    found, wanted = learned(lambda r: headed(r, "<p>Hello</p>" + script.format(r["link"])), records)
    assert found == wanted


def cards(some, kind="card"):
    return "".join(
        f"<div class='{kind}'><h3 class=name>{b['title']}</h3><p class=by>{b['author']}</p></div>" for b in some
    )


SHORT = [without(book, "isbn", "publisher") for book in BOOKS]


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


def test_ten_templates_are_all_learned():
    boxes = ["section", "article", "aside", "div", "form", "fieldset", "details", "figure", "blockquote", "center"]

    def render(n):
        box, inner, level = boxes[n // 4], boxes[(n // 4 + 3) % 10], n // 4 % 6 + 1
        own = f"<h{level}>{BOOKS[n]['title']}</h{level}><pre><code>{BOOKS[n]['isbn']}</code></pre>"
        return f"<html><body><{box}><{inner}>{own}</{inner}></{box}></body></html>"

    wanted = [without(book, "author", "publisher") for book in BOOKS]
    wrapper = untemplate.learn(map(render, range(40)), [book for n, book in enumerate(wanted) if n % 4])
    assert [wrapper.extract(render(n)) for n in range(0, 40, 4)] == [[book] for book in wanted[::4]]


def test_confidence_grows_with_the_evidence(tmp_path):
    def confidence(seeds):
        untemplate.learn(map(detail, BOOKS[:8]), seeds).save(tmp_path / "w.json")
        rules = json.loads((tmp_path / "w.json").read_text())["templates"][0]["rules"]
        return next(rule["confidence"] for rule in rules if rule["field"] == "author")

    assert 0.5 < confidence(BOOKS[20:25]) < confidence(BOOKS[:6]) <= 1


def test_rows_do_not_depend_on_the_heading_of_the_one_page_that_was_learned():
    def results(query, some):
        other = cards([{"title": "Gift card", "author": "Shop"}])
        return page("Search", f"<h2>Results for {query}</h2>{cards(some)}<h2>Elsewhere</h2>{other}")

    wrapper = untemplate.learn([results("tea", SHORT[:8])], SHORT[:3])
    assert wrapper.extract(results("maps", SHORT[8:16]))[:8] == SHORT[8:16]


def test_half_of_a_bilingual_name_is_cut_out_although_the_site_lacks_one_of_the_seeds_fields():
    names = ["山海旧闻", "南桥夜雨", "长河落日", "松间明月", "白塔春秋", "渔火人家"]
    pages = [
        page("电影", f"<h1>{name} {b['author']}</h1><p>{b['isbn']}</p>") for name, b in zip(names, BOOKS, strict=False)
    ]
    seeds = [{"name": names[n], "isbn": BOOKS[n]["isbn"], "motto": f"第{n}句没有写在页面上的话"} for n in range(3)]
    assert untemplate.learn(pages, seeds).extract(pages[5]) == [{"name": names[5], "isbn": BOOKS[5]["isbn"]}]
