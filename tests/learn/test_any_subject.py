"""Subjects that the model has not seen, and the ways in which real pages set out their facts."""

import random

import pytest
from catalogue import CITIES, books, detail, page, word

import untemplate


def kilns(count):
    def kiln(rng):
        return {
            "name": f"{word(rng)} Kiln {rng.choice('ABC')}{rng.randint(10, 99)}",
            "weight": f"{rng.randint(40, 300)} kg",
            "power": f"{rng.randint(20, 95) / 10} kW",
            "manufacturer": f"{word(rng)} Works",
        }

    return [kiln(random.Random(n)) for n in range(count)]


def read(pages, seeds, fields):
    wrapper = untemplate.learn(pages, seeds, fields)
    return [wrapper.extract(html) for html in pages]


def named(records):
    return {name: {} for name in records[0]}


LAYOUTS = {
    "labels in one text": "<p>Weight: {weight} Power: {power} Manufacturer: {manufacturer}</p>",
    "labels in Chinese": "<p>重量：{weight}　功率：{power}　厂家：{manufacturer}</p>",
    "a strip": "<p>{weight} | {power} | Manufacturer: {manufacturer}</p>",
    "icons": "<ul><li><i class='icon icon-weight'></i><span>{weight}</span></li>"
    "<li><i class='icon icon-power'></i><span>{power}</span></li></ul><a href=/manufacturer/7>{manufacturer}</a>",
    "labels in German": "<dl><dt>Gewicht<dd>{weight}<dt>Leistung<dd>{power}<dt>Hersteller<dd>{manufacturer}</dl>",
}


def kiln_pages(records, layout):
    return [page(kiln["name"], f"<h1>{kiln['name']}</h1>{LAYOUTS[layout].format(**kiln)}") for kiln in records]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seeds", [[], kilns(9)[4:]], ids=["names alone", "seeds of another site"])
def test_fields_are_found_however_the_page_sets_them_out(layout, seeds):
    records = kilns(4)
    assert read(kiln_pages(records, layout), seeds, named(records)) == [[kiln] for kiln in records]


def test_pages_that_have_only_a_heading_are_no_records_beside_those_that_have_fields():
    records = kilns(6)
    notices = [
        page(title, f"<section><h1>{title}</h1><blockquote><p>We are glad that you came.</p></blockquote></section>")
        for title in ("Who We Are", "Firing Advice", "Visit Our Yard")
    ]
    footer = "<p>Manufacturer: Ember Works</p></body>"
    pages = [html.replace("</body>", footer) for html in (*kiln_pages(records, "labels in German"), *notices)]
    found = read(pages, [], named(records))
    assert found == [*([kiln] for kiln in records), [], [], []]


def test_a_site_that_shows_three_of_many_fields_is_on_topic():
    records = kilns(4)
    more = dict.fromkeys(["colour", "material", "warranty", "fuel", "height", "country", "licence", "shape"])
    seeds = [kiln | {name: word(random.Random(name + kiln["name"])) for name in more} for kiln in kilns(9)[4:]]
    assert read(kiln_pages(records, "labels in German"), seeds, named(seeds)) == [[kiln] for kiln in records]


def test_a_text_in_many_paragraphs_is_read_whole():
    def story(rng):
        paragraphs = [
            " ".join(word(rng).lower() for _ in range(rng.randint(18, 40))).capitalize() + "." for _ in range(7)
        ]
        return {"title": f"{word(rng)} opens a bridge in {rng.choice(CITIES)}", "paragraphs": paragraphs}

    def render(record):
        text = [f"<p>{paragraph}</p>" for paragraph in record["paragraphs"]]
        text.insert(3, "<div class=ad><span>Advertisement</span></div>")
        return page(
            record["title"], f"<article><h1>{record['title']}</h1><div class=story>{''.join(text)}</div></article>"
        )

    records = [story(random.Random(n)) for n in range(2)]
    assert read(list(map(render, records)), [], {"title": {}, "paragraphs": {"many": True}}) == [[r] for r in records]


def test_named_fields_find_the_rows_of_a_list():
    rng = random.Random(1)
    rows = [
        {"title": f"{word(rng)} Choir", "start": f"May {n + 1}, 2031 7:30 PM", "place": CITIES[n]} for n in range(9)
    ]
    cells = "".join(f"<tr><td>{row['start']}<td>{row['title']}<td>{row['place']}" for row in rows)
    html = page("Diary", f"<h1>Diary</h1><table><tr><th>When<th>Concert<th>Place{cells}</table>")
    assert read([html], [], {"title": {}, "start": {"type": "datetime"}, "place": {}}) == [rows]


def test_a_striped_table_gives_its_plain_rows_too():
    rows = [{"title": book["title"], "author": book["author"]} for book in books(13)]
    shades = [" class=shaded bgcolor=#eee", ""]
    cells = "".join(f"<tr{shades[n % 2]}><td>{row['title']}<td>{row['author']}" for n, row in enumerate(rows))
    assert read([page("All", f"<table><tr><th>Title<th>Author{cells}</table>")], rows[:6:2], named(rows)) == [rows]


def test_an_empty_cell_gives_no_value_from_the_cell_before_it():
    rows = [
        {"name": f"{word(random.Random(n))} Yard", "street": f"{n + 11} Dock St.", "phone": f"510.555.01{n + 10}"}
        for n in range(24)
    ]
    for row in rows[5::4]:
        del row["phone"]
    cells = "".join(f"<tr><td>{row['name']}<td>{row['street']}<td>{row.get('phone', '')}" for row in rows)
    html = page("Register", f"<table><tr><th>Business<th>Premises<th>Contact{cells}</table>")
    assert read([html], rows[:4], named(rows) | {"phone": {"type": "phone"}}) == [rows]


def test_an_opening_post_outside_the_list_is_a_record():
    def thread(posts):
        inner = [
            f"<b class=who>{p['author']}</b><p class=said>{p['title']}</p><i class=at>#{n}</i>"
            for n, p in enumerate(posts)
        ]
        replies = "".join(f"<li>{post}</li>" for post in inner[1:])
        return page(
            "Thread",
            f"<section><div class=opening>{inner[0]}</div></section><div><ol class=answers>{replies}</ol></div>",
        )

    posts = [{"title": book["title"], "author": book["author"]} for book in books(14)]
    assert read([thread(posts[:7]), thread(posts[7:])], posts[2:5], named(posts)) == [posts[:7], posts[7:]]


def visits(n):
    rng = random.Random(n)
    return [
        {"day": f"2030-0{rng.randint(1, 9)}-1{at}", "note": f"{word(rng)} check"} for at in range(rng.randint(3, 5))
    ]


@pytest.mark.parametrize("caption", ["<div class=bar>{}</div>", ""], ids=["captions", "column headers alone"])
def test_children_come_from_their_own_table(caption):
    def table(title, headers, rows):
        body = "".join(f"<tr><td>{row['day']}<td>{row['note']}" for row in rows)
        head = f"<tr><th>{'<th>'.join(headers)}"
        return f"<div class=box>{caption.format(title)}<table class=data>{head}{body}</table></div>"

    def render(n, ship):
        tables = [table("Visits", ["Day", "Note"], ship["visits"]), table("Fees", ["Due", "For"], visits(100 + n)[:2])]
        if n % 3:
            tables.insert(0, table("Papers", ["Day", "Sort"], visits(200 + n)[:2]))
        return page(ship["name"], f"<h1>{ship['name']}</h1>{''.join(tables)}")

    ships = [{"name": f"MV {word(random.Random(n))}", "visits": visits(n)} for n in range(8)]
    fields = {"name": {}, "visits": {"type": "records", "fields": {"day": {"type": "date"}, "note": {}}}}
    assert read([render(*own) for own in enumerate(ships)], ships[:3], fields) == [[ship] for ship in ships]


def test_whoever_heads_the_list_of_children_is_not_one_of_them():
    def crew(rng):
        hands = [{"name": f"{word(rng)} {word(rng)}", "post": f"{word(rng)} watch"} for _ in range(rng.randint(3, 5))]
        return {"ship": f"MV {word(rng)}", "captain": f"{word(rng)} {word(rng)}", "hands": hands}

    def render(record):
        people = [(record["captain"], "Captain"), *(hand.values() for hand in record["hands"])]
        items = "".join(f"<li><a class=person>{name}</a> <span class=post>{post}</span>" for name, post in people)
        return page(record["ship"], f"<h1>{record['ship']}</h1><h2>Aboard</h2><ul>{items}</ul>")

    crews = [crew(random.Random(n)) for n in range(8)]
    fields = {"ship": {}, "captain": {}, "hands": {"type": "records", "fields": {"name": {}, "post": {}}}}
    assert read(list(map(render, crews)), crews[:3], fields) == [[record] for record in crews]


def test_a_list_without_children_does_not_give_its_own_names_as_theirs():
    rows = [{"name": f"MV {word(random.Random(n))}", "port": CITIES[n]} for n in range(10)]
    cells = "".join(f"<tr><td class=name>{row['name']}<td class=port>{row['port']}" for row in rows)
    others = [{"name": "Heron", "hands": [{"name": f"{word(random.Random(n))} Ash", "post": "Cook"} for n in (1, 2)]}]
    fields = named(rows) | {"hands": {"type": "records", "fields": {"name": {}, "post": {}}}}
    assert read([page("Fleet", f"<table>{cells}</table>")], [*rows[:3], *others], fields) == [rows]


def test_seeds_that_say_more_or_have_other_numbers_still_find_a_plain_place():
    shown = [book | {"released": str(1990 + n), "rating": f"{3 + n / 10:.1f}"} for n, book in enumerate(books(8))]
    seeds = [
        book | {"released": f"{book['released']}-04-12", "rating": str(91 - 7 * n)} for n, book in enumerate(shown[:3])
    ]
    fields = named(shown) | {"released": {"type": "date"}, "rating": {"type": "number"}}
    assert read(list(map(detail, shown)), seeds, fields) == [[book] for book in shown]


def test_another_name_identifies_a_record_on_a_site_that_lacks_the_first():
    records = [{"title": book["title"], "isbn": book["isbn"]} for book in books(8)]
    seeds = [
        {"title_zh": name} | record for name, record in zip(["盐园旧事", "纸潮", "冬日账本"], records, strict=False)
    ]
    fields = {"title_zh": {}, "title": {}, "isbn": {"type": "id"}}
    assert read(list(map(detail, records)), seeds, fields) == [[record] for record in records]


def test_a_bilingual_heading_is_cut_as_the_seeds_show():
    names = ["盐园旧事", "纸潮", "冬日账本", "最后的车匠", "河上灯", "北方来信"]
    records = [{"title_zh": name, "title": book["title"]} for name, book in zip(names, books(6), strict=True)]
    pages = [page("Film", f"<h1>{film['title_zh']} {film['title']}</h1>") for film in records]
    assert read(pages, records[:3], named(records)) == [[film] for film in records]


def test_seeds_that_are_there_but_for_their_name_are_said_to_be():
    pages = [page("Stock", f"<p>{book['isbn']}</p><p>{book['publisher']}</p>") for book in books(6)]
    reason = untemplate.learn(pages, books(3), {"title": {"core": True}, "isbn": {}, "publisher": {}}).reason
    assert "show isbn and publisher, but no title" in reason


def test_enough_seeds_are_not_asked_for_again():
    pages = [page(f"Hotel {city}", f"<h1>Hotel {city}</h1><p>Rooms: {20 + n}</p>") for n, city in enumerate(CITIES)]
    reason = untemplate.learn(pages, books(5)).reason
    assert "None of the 5 seeds is there" in reason
    assert "Add" not in reason


@pytest.mark.parametrize("seeded", [(0, 1, 2), (0, 2, 5)], ids=["two seeds in one group", "a seed in each group"])
def test_the_items_under_a_heading_are_the_records_and_not_their_group(seeded):
    groups = ["Lamps"] * 2 + ["Bags"] * 3 + ["Tools"] * 3
    rows = [{"name": f"{word(random.Random(n))} Mark {n}", "category": group} for n, group in enumerate(groups)]

    def listed(group):
        items = (f"<li><a href=/{n}>{r['name']}</a> <span>{n + 3} left</span>" for n, r in enumerate(rows))
        return (
            f"<h2>{group}</h2><ul>{''.join(item for item, own in zip(items, groups, strict=True) if own == group)}</ul>"
        )

    html = page("Stock", "".join(map(listed, dict.fromkeys(groups))))
    assert read([html], [rows[at] for at in seeded], named(rows)) == [rows]
