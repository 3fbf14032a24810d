"""Where on a page a value lives, and what is read when that place is empty."""

import json
import random

import pytest
from book_pages import BOOKS, filled, headed, items, learned
from catalogue import CITIES, page, without, word

import untemplate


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


def test_an_empty_cell_does_not_give_the_next_label():
    facts = "<table><tr><td>Publisher:<td>{publisher}<td>Author:<td>{author}</table>"
    short = [without(book, "isbn") for book in BOOKS]
    wrapper = untemplate.learn([filled(book, facts=facts) for book in BOOKS[:3]], short[:3])
    assert wrapper.extract(filled(BOOKS[3] | {"publisher": ""}, facts=facts)) == [without(short[3], "publisher")]


def test_ten_templates_are_all_learned():
    boxes = ["section", "article", "aside", "div", "form", "fieldset", "details", "figure", "blockquote", "center"]

    def render(n):
        box, inner, level = boxes[n // 4], boxes[(n // 4 + 3) % 10], n // 4 % 6 + 1
        own = f"<h{level}>{BOOKS[n]['title']}</h{level}><pre><code>{BOOKS[n]['isbn']}</code></pre>"
        return f"<html><body><{box}><{inner}>{own}</{inner}></{box}></body></html>"

    wanted = [without(book, "author", "publisher") for book in BOOKS]
    wrapper = untemplate.learn(map(render, range(40)), [book for n, book in enumerate(wanted) if n % 4])
    assert [wrapper.extract(render(n)) for n in range(0, 40, 4)] == [[book] for book in wanted[::4]]
