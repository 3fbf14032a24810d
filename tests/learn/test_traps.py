"""One small generated site for each trap that trips other tools."""

import random

import pytest
from catalogue import CITIES, books, detail, page, without

import untemplate

BOOKS = books(30)


def extracted(wrapper, pages):
    return [record for html in pages for record in wrapper.extract(html)]


def spec_sheet(book, order=("author", "isbn", "publisher")):
    rows = "".join(f"<tr><td>{name.title()}</td><td>{book[name]}</td></tr>" for name in order if name in book)
    return page(book["title"], f"<h1>{book['title']}</h1><table>{rows}</table>")


def test_optional_field_missing_and_the_next_moves_up():
    wrapper = untemplate.learn(map(spec_sheet, BOOKS[:3]), BOOKS[:3])
    lacking = without(BOOKS[5], "isbn")
    assert wrapper.extract(spec_sheet(lacking)) == [lacking]


def test_labelled_row_is_fifth_on_one_page_and_seventh_on_another():
    def render(book, row):
        filler = {f"note {letter}": f"{book['isbn'][-3:]} {letter}" for letter in "abcdefg"}
        order = [*filler]
        order.insert(row - 1, "isbn")
        return spec_sheet(book | filler, order)

    seeds = [{"title": book["title"], "isbn": book["isbn"]} for book in BOOKS]
    wrapper = untemplate.learn([render(book, 5) for book in BOOKS[:3]], seeds[:3])
    assert wrapper.extract(render(BOOKS[9], 7)) == [seeds[9]]


def table(records, columns):
    head = "".join(f"<th>{name}</th>" for name in columns)
    rows = "".join("<tr>" + "".join(f"<td>{r.get(name, '')}</td>" for name in columns) + "</tr>" for r in records)
    return page("Catalogue", f"<table><tr>{head}</tr>{rows}</table>")


def test_empty_cells_and_equal_values_in_neighbouring_rows():
    columns = ["title", "author", "publisher", "isbn"]
    records = [book | {"publisher": "Same House" if n % 10 < 7 else "Other"} for n, book in enumerate(BOOKS)]
    records[12], records[13] = without(records[12], "author"), without(records[13], "publisher")
    wrapper = untemplate.learn([table(records[:10], columns)], [records[1], records[2], records[8]])
    assert wrapper.extract(table(records[10:20], columns)) == records[10:20]


def test_non_breaking_space_or_entity_where_the_seed_has_a_plain_character():
    records = [book | {"publisher": f"{book['publisher']} & O'Hare"} for book in BOOKS]

    def render(book):
        return detail(book | {"publisher": book["publisher"].replace(" ", "&nbsp;").replace("& ", "&amp; ")}).replace(
            "O'Hare", "O&#39;Hare"
        )

    assert untemplate.learn(map(render, records[:3]), records[:3]).extract(render(records[7])) == [records[7]]


def test_value_beside_a_child_tag():
    records = [{"title": book["title"], "price": f"${n + 10}.50"} for n, book in enumerate(BOOKS)]

    def render(r):
        return page(r["title"], f"<h1>{r['title']}</h1><p class=cost><span>$</span>{r['price'][1:]}</p>")

    assert untemplate.learn(map(render, records[:3]), records[:3]).extract(render(records[8])) == [records[8]]


@pytest.mark.parametrize("round_trips", [1, 3])
@pytest.mark.parametrize("labels", [("Departure", "Arrival"), ("From", "To")])
def test_two_fields_with_the_same_value_in_the_seed(round_trips, labels):
    tours = [
        {"tour": book["title"], "departure": CITIES[n], "arrival": CITIES[n if n < round_trips else n + 1]}
        for n, book in enumerate(BOOKS[:8])
    ]

    def render(t):
        legs = f"<dt>{labels[0]}</dt><dd>{t['departure']}</dd><dt>{labels[1]}</dt><dd>{t['arrival']}</dd>"
        return page(t["tour"], f"<h1>{t['tour']}</h1><dl>{legs}</dl>")

    assert untemplate.learn(map(render, tours[:3]), tours[:3]).extract(render(tours[6])) == [tours[6]]


@pytest.mark.parametrize(
    ("around", "row"),
    [
        ("<dl>{}</dl>", "<dt>{title}</dt><dd>{author}</dd><dd class=code>{isbn}</dd>"),
        ("<table>{}</table>", "<tr><td colspan=2><b>{title}</b></td></tr><tr><td>{author}</td><td>{isbn}</td></tr>"),
        ("<table>{}</table>", "<tr><td>{title}</td><td>{isbn}</td></tr><tr><td>{author}</td><td>in stock</td></tr>"),
        ("<div>{}</div>", "<h3>{title}</h3><i>{author}</i><br>ISBN: {isbn}<hr>"),
    ],
)
def test_record_spans_sibling_rows(around, row):
    records = [without(book, "publisher") for book in BOOKS]

    def render(some):
        return page("Catalogue", around.format("".join(row.format(**record) for record in some)))

    wrapper = untemplate.learn([render(records[:8])], [records[0], records[3], records[4]])
    assert wrapper.extract(render(records[8:20])) == records[8:20]


@pytest.mark.parametrize("per", ["page", "build"])
@pytest.mark.parametrize("spelling", ["css-{}", "Book_{field}__{}", "{}"])
def test_generated_class_names(per, spelling):
    def render(book, build):
        rng = random.Random(book["isbn"] if per == "page" else build)

        def name(field):
            return spelling.format(
                "".join(rng.choice("abcdef") + rng.choice("123456789") for _ in range(3)), field=field
            )

        cells = "".join(f'<div class="{name(field)}">{book[field]}</div>' for field in book)
        return page(book["title"], f'<section class="{name("card")}">{cells}</section>')

    wrapper = untemplate.learn([render(book, 1) for book in BOOKS[:4]], BOOKS[:4])
    assert wrapper.extract(render(BOOKS[9], 2)) == [BOOKS[9]]


def test_page_labelled_gb2312_that_uses_gbk_characters():
    people = [
        {"姓名": name, "籍贯": city}
        for name, city in zip(
            ["朱镕明", "王喆", "陶堃", "李赟玥"], ["长沙市", "沈阳市", "大同市", "嵊州市"], strict=True
        )
    ]

    def render(person):
        body = f"<h1>{person['姓名']}</h1><p>籍贯：{person['籍贯']}</p>"
        return page(person["姓名"], body).replace("<head>", '<head><meta charset="gb2312">').encode("gbk")

    assert untemplate.learn(map(render, people[:3]), people[:3]).extract(render(people[3])) == [people[3]]


def test_seed_given_as_a_number():
    def render(n):
        facts = f"<p>Pages: {1200 + n:,}</p><p>Price: ${n + 10}.50</p><p>Year: {1990 + n}</p>"
        return page(BOOKS[n]["title"], f"<h1>{BOOKS[n]['title']}</h1>{facts}")

    seeds = [{"title": BOOKS[n]["title"], "pages": 1200 + n, "price": n + 10.5, "year": 1990 + n} for n in range(3)]
    assert untemplate.learn(map(render, range(3)), seeds).extract(render(7)) == [
        {"title": BOOKS[7]["title"], "pages": "1,207", "price": "$17.50", "year": "1997"}
    ]


def test_a_few_seeds_are_simply_wrong():
    wrong = [BOOKS[6] | {"author": BOOKS[6]["publisher"]}, BOOKS[7] | {"isbn": "1"}, BOOKS[8] | {"title": "Home"}]
    wrapper = untemplate.learn(map(detail, BOOKS[:12]), [*BOOKS[:5], *wrong])
    assert extracted(wrapper, map(detail, BOOKS)) == BOOKS


@pytest.mark.parametrize("fields", [("title", "author"), ("title",), ("title", "author", "isbn")])
def test_related_items_block_whose_entries_are_seeds_too(fields):
    records = [{name: book[name] for name in fields} for book in books(60)]
    seeds = records[:4] + records[30:]

    def related(n):
        others = random.Random(n).sample(books(60)[30:], 6)
        return "<ul>" + "".join(f"<li><a href=#>{b['title']}</a> <i>{b['author']}</i></li>" for b in others) + "</ul>"

    pages = [detail(book, aside=related(n)) for n, book in enumerate(books(60)[:30])]
    missing = page("Not found", "<h2>Sorry</h2>", aside=related(99))
    wrapper = untemplate.learn([*pages, missing], seeds)
    assert extracted(wrapper, [*pages, missing]) == records[:30]


def test_order_of_seeds_and_pages_does_not_matter(tmp_path):
    saved = set()
    for round_ in range(3):
        rng = random.Random(round_)
        pages, seeds = rng.sample([detail(book) for book in BOOKS], 30), rng.sample(BOOKS[:6], 6)
        untemplate.learn(pages, seeds).save(tmp_path / "wrapper.json")
        saved.add((tmp_path / "wrapper.json").read_text())
    assert len(saved) == 1
    assert untemplate.Wrapper.load(tmp_path / "wrapper.json").extract(detail(BOOKS[20])) == [BOOKS[20]]
