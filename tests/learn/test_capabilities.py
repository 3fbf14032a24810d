import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from catalogue import CITIES, books, detail, page, without

import untemplate
from untemplate.engine.learn import Options, learn_wrapper
from untemplate.engine.page.document import parse
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Field
from untemplate.schemas.pins import PinOptions
from untemplate.schemas.records import Page, Seed

BOOKS = books(40)
NOT_FOUND = page("Not found", "<h1>Page not found</h1><p>Try the <a href=/all>catalogue</a>.</p>")


def listing(some, heading="Catalogue"):
    cards = "".join(f"<div class=card><h3>{b['title']}</h3><span class=by>{b['author']}</span></div>" for b in some)
    return page(heading, f"<h1>{heading}</h1><div class=results>{cards}</div>")


@pytest.mark.slow
def test_one_page_in_a_hundred_is_among_thousands_of_seeds():
    everything = books(2600)
    wrapper = untemplate.learn(map(detail, everything[:600]), everything[594:])
    assert wrapper.extract(detail(everything[0])) == [everything[0]]


def test_one_seed_and_one_page():
    assert untemplate.learn([detail(BOOKS[0])], BOOKS[:1]).extract(detail(BOOKS[1])) == [BOOKS[1]]


def test_one_seed_on_one_list_page():
    short = [without(book, "isbn", "publisher") for book in BOOKS]
    assert untemplate.learn([listing(BOOKS[:8])], short[:1]).extract(listing(BOOKS[8:20])) == short[8:20]


@pytest.mark.slow
def test_seeds_spell_names_dates_phones_and_prices_in_their_own_way():
    def record(n):
        return {
            "title": BOOKS[n]["title"],
            "author": BOOKS[n]["author"],
            "date": f"March {n + 1}, 20{n + 10}",
            "phone": f"(020) 7946 0{n + 100}",
            "price": f"${n * 7 + 20}.99",
        }

    def seed(n):
        return {
            "title": BOOKS[n]["title"].upper() + " (Paperback)",
            "author": ", ".join(BOOKS[n]["author"].split()[::-1]),
            "date": f"20{n + 10}-03-{n + 1:02}",
            "phone": f"+44 20-7946-0{n + 100}",
            "price": f"{(n * 7 + 21) * (1.04 if n % 2 else 0.97):.2f}",
        }

    fields = {
        "title": {},
        "author": {},
        "date": {"type": "date"},
        "phone": {"type": "phone"},
        "price": {"type": "money"},
    }
    pages = [detail(record(n) | {"postage": "$4.99", "list price": f"${n * 10 + 40}.00"}) for n in range(12)]
    wrapper = untemplate.learn(pages, map(seed, range(8)), fields)
    assert wrapper.extract(pages[11]) == [record(11)]


def test_traditional_bilingual_seeds_find_simplified_pages():
    films = [
        ("飞越长城", "张学东"),
        ("无间风云录", "刘伟华"),
        ("东风破晓时", "陈凯丽"),
        ("龙门书剑", "吴国强"),
        ("远方的灯", "马丽"),
    ]
    seeds = [
        {"片名": "飛越長城 Over the Wall", "导演": "張學東 Xuedong Zhang"},
        {"片名": "無間風雲錄 Storm Records", "导演": "劉偉華 Weihua Liu"},
        {"片名": "東風破曉時 East Wind", "导演": "陳凱麗 Kaili Chen"},
        {"片名": "龍門書劍 Book and Sword", "导演": "吳國強 Guoqiang Wu"},
    ]
    pages = [page(title, f"<h1>{title}</h1><p>导演：{name}</p><p>语言：汉语</p>") for title, name in films]
    assert untemplate.learn(pages, seeds).extract(pages[4]) == [{"片名": "远方的灯", "导演": "马丽"}]


def test_site_with_list_pages_detail_pages_and_error_pages():
    pages = [*map(detail, BOOKS[:20]), *(listing(BOOKS[n : n + 8]) for n in range(0, 32, 8)), NOT_FOUND]
    wrapper = untemplate.learn(pages, BOOKS[:12:2])
    assert wrapper.extract(detail(BOOKS[30])) == [BOOKS[30]]
    assert wrapper.extract(listing(BOOKS[32:])) == [without(book, "isbn", "publisher") for book in BOOKS[32:]]
    assert wrapper.extract(NOT_FOUND) == []


def test_heading_of_a_list_holds_for_all_its_rows():
    def records(n):
        return [without(book, "isbn", "publisher") | {"city": CITIES[n]} for book in BOOKS[n * 8 : n * 8 + 8]]

    wrapper = untemplate.learn(
        [listing(records(n), CITIES[n]) for n in range(3)], [records(n)[n + 1] for n in range(3)]
    )
    assert wrapper.extract(listing(records(4), CITIES[4])) == records(4)


def test_table_with_plain_cells_for_headings():
    def render(some):
        rows = [{"title": "Book", "isbn": "Number"}, *some]
        return page("All", "<table>" + "".join(f"<tr><td>{r['title']}<td>{r['isbn']}" for r in rows) + "</table>")

    short = [without(book, "author", "publisher") for book in BOOKS]
    assert untemplate.learn([render(short[:9])], short[2:5]).extract(render(short[9:15])) == short[9:15]


@pytest.mark.parametrize(
    "render",
    [
        lambda names: "<p><b>Authors:</b> " + ", ".join(f"<a>{n}</a>" for n in names) + "<br><b>Editor:</b> <a>Ed</a>",
        lambda names: f"<p>Written by {'; '.join(names)}</p>",
        lambda names: "<ul class=people>" + "".join(f"<li>{n}</li>" for n in names) + "</ul>",
    ],
)
def test_many_valued_field(render):
    records = [
        {"title": b["title"], "author": [o["author"] for o in BOOKS[n : n + 1 + n % 3]]} for n, b in enumerate(BOOKS)
    ]
    pages = [page(r["title"], f"<h1>{r['title']}</h1>{render(r['author'])}") for r in records[:12]]
    first_authors_only = [record | {"author": record["author"][:1]} for record in records[:5]]
    for seeds in (records[:3], first_authors_only):
        wrapper = untemplate.learn(pages, seeds, {"title": {}, "author": {"many": True}})
        assert [wrapper.extract(html)[0] for html in pages] == records[:12]


def test_initials_on_the_page_match_full_names_in_the_seeds():
    names = [[other["author"] for other in BOOKS[n : n + 2]] for n in range(12)]
    short = [[f"{name[0]}. {name.split()[1]}" for name in found] for found in names]
    pages = [page("Paper", f"<h1>{BOOKS[n]['title']}</h1><p>{'; '.join(short[n])}</p>") for n in range(12)]
    wrapper = untemplate.learn(pages, [{"title": BOOKS[n]["title"], "author": names[n]} for n in range(6)])
    assert wrapper.extract(pages[9])[0]["author"] == short[9]


def test_articles_in_the_layout_of_records_give_none():
    articles = [page(b["title"], f"<h1>{b['title']}</h1><article><p>{b['author']}</p></article>") for b in BOOKS[6:]]
    wrapper = untemplate.learn([*map(detail, BOOKS[:5]), *articles[:-1]], BOOKS[:4])
    assert (wrapper.extract(articles[-1]), wrapper.extract(detail(BOOKS[5]))) == ([], [BOOKS[5]])


def test_several_fields_in_one_text_and_one_value_over_several_nodes():
    def record(n):
        street = f"{n + 1} {BOOKS[n]['author']} Road"
        return {"name": BOOKS[n]["title"], "street": street, "city": CITIES[n], "zip": f"0{n}41{n}"}

    def render(r):
        first, rest = r["name"].split(" ", 1)
        return page("Guide", f"<h1><i>{first}</i> {rest}</h1><p>Find us: {r['street']}, {r['city']} - {r['zip']}</p>")

    wrapper = untemplate.learn([render(record(n)) for n in range(3)], map(record, range(3)))
    assert wrapper.extract(render(record(8))) == [record(8)]


def test_values_in_links_json_ld_microdata_and_meta_tags():
    def render(b):
        data = json.dumps({"@graph": [{"@type": "Book", "author": {"@type": "Person", "name": b["author"]}}]})
        return page(
            b["title"],
            f"<h1>{b['title']}</h1><a class=site href='{b['site']}'>Visit</a>"
            f"<span itemprop=isbn content={b['isbn']}></span>"
            f"<script type=application/ld+json>{data}</script>",
        ).replace("</head>", f"<meta property=og:publisher content='{b['publisher']}'></head>")

    records = [book | {"site": f"https://{book['isbn'][5:]}.example/"} for book in BOOKS]
    assert untemplate.learn(map(render, records[:3]), records[:3]).extract(render(records[5])) == [records[5]]


@pytest.mark.slow
def test_field_that_the_site_lacks_stays_empty():
    seeds = [book | {"format": random.Random(n).choice(["Help", "Cloth", "Paper"])} for n, book in enumerate(BOOKS)]
    assert untemplate.learn(map(detail, BOOKS), seeds[:20]).extract(detail(BOOKS[30])) == [BOOKS[30]]


@pytest.mark.parametrize("fields", [("title",), ("title", "author", "isbn")])
def test_error_page_never_seen_in_learning_gives_nothing(fields):
    wrapper = untemplate.learn(map(detail, BOOKS[:3]), [{name: b[name] for name in fields} for b in BOOKS[:3]])
    assert wrapper.extract(NOT_FOUND) == []
    assert wrapper.extract(detail(BOOKS[4])) == [{name: BOOKS[4][name] for name in fields}]


def test_off_topic_site_with_a_box_of_bestsellers_gives_nothing_and_says_why():
    box = "".join(f"<li><a>{book['title']}</a> <i>{book['author']}</i></li>" for book in BOOKS[:6])
    pages = [page(f"Weather in {city}", f"<h1>{city}</h1><p>Rain</p>", f"<ul>{box}</ul>") for city in CITIES]
    wrapper = untemplate.learn(pages, BOOKS)
    assert wrapper.extract(pages[0]) == []
    assert "not with other values of the same record" in wrapper.reason


@pytest.mark.parametrize(("pages", "seeds"), [([], BOOKS), ([b"", b"\0" * 99], BOOKS), ([NOT_FOUND], [{}])])
def test_nothing_to_learn_from(pages, seeds):
    wrapper = untemplate.learn(pages, seeds)
    assert wrapper.reason
    assert wrapper.extract(NOT_FOUND) == []


def test_bad_page_warns_and_gives_nothing():
    with pytest.warns(UserWarning, match="empty"):
        assert untemplate.learn(map(detail, BOOKS[:3]), BOOKS[:3]).extract(b"") == []


@pytest.mark.parametrize("seeded", [3, 0])
def test_pin_overrides_what_the_seeds_say(seeded):
    fields = {"title": Field(), "author": Field()}
    seeds = [Seed({name: (book[name],) for name in fields}) for book in BOOKS[:seeded]]
    pages = [Page(str(n), detail(book)) for n, book in enumerate(BOOKS[:8])]
    spec = learn_wrapper(
        pages, seeds, fields, Options(PinOptions(pin={"title": "h1", "author": "p.byline a::attr(href)"}))
    )
    [record] = Extractor(spec).read(parse(detail(BOOKS[9]))).records
    assert [facts[0].value for facts in record.values()] == [BOOKS[9]["title"], "#"]
    assert {rule.basis for _, rule in spec.rules} == {"pinned"}


@pytest.mark.parametrize(("text", "message"), [('{"format": 99}', "upgrade"), ("<html>", "not an untemplate wrapper")])
def test_unreadable_wrapper_is_refused(tmp_path, text, message):
    (tmp_path / "w.json").write_text(text)
    with pytest.raises(untemplate.InputError, match=message):
        untemplate.Wrapper.load(tmp_path / "w.json")


@pytest.mark.slow
def test_learning_does_not_import_prefect():
    program = "import sys, untemplate; untemplate.learn(['<p>a'], [{'x': 'a'}]); print('prefect' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.parametrize(("pages", "seeds"), [(["<p>"], "seeds.csv"), ([Path("a.html")], BOOKS), (["<p>"], ["title"])])
def test_paths_in_place_of_pages_or_seeds_are_refused(pages, seeds):
    with pytest.raises(untemplate.InputError):
        untemplate.learn(pages, seeds)
