"""Where a value starts and ends within the text around it."""

import random

import pytest
from book_pages import BOOKS, filled, headed, items, learned
from catalogue import CITIES, page, without, word

import untemplate


def with_parts(count=8):
    parts = ["1 onion, chopped", "salt / pepper", "2 eggs; beaten", "oil, for frying", "3/4 cup rice", "a lime"]
    return [
        {"title": b["title"], "parts": random.Random(n).sample(parts, 2 + n % 3)} for n, b in enumerate(BOOKS[:count])
    ]


def test_a_list_item_is_not_chopped_at_its_commas_or_slashes():
    found, wanted = learned(lambda r: headed(r, f"<div class=parts>{items(r['parts'])}</div>"), with_parts(), seeds=1)
    assert found == wanted


def test_a_list_does_not_take_in_its_neighbour():
    def render(r):
        notes = [f"Serve with {word(random.Random(r['title']))}", "Keeps for a week"]
        return headed(r, f"<h2>Parts</h2>{items(r['parts'])}<h2>Notes</h2>{items(notes)}")

    found, wanted = learned(render, with_parts())
    assert found == wanted


def test_a_word_that_the_examples_share_before_a_separator_is_no_label():
    def player(n, position):
        return page("Team", f"<h1>{BOOKS[n]['author']}</h1><p>{position} | {CITIES[n]}</p>")

    seeds = [{"name": BOOKS[n]["author"], "team": CITIES[n]} for n in range(4)]
    wrapper = untemplate.learn([player(n, "Center") for n in range(3)], seeds[:3])
    assert wrapper.extract(player(3, "Guard")) == seeds[3:]


def test_copied_seeds_settle_where_a_heading_ends():
    short = [without(book, "author", "isbn") for book in BOOKS]
    pages = [filled(book, "{title} Overview") for book in BOOKS[:4]]
    assert untemplate.learn(pages[:3], short[:3]).extract(pages[3]) == [short[3]]


def test_another_sites_seeds_do_not_cut_a_bilingual_heading():
    shown = [f"{chr(0x4E50 + n)}{chr(0x5C71 + n)} {book['author']}" for n, book in enumerate(BOOKS[:12])]
    pages = [filled(book, name) for book, name in zip(BOOKS, shown, strict=False)]
    seeds = [{"name": book["author"], "publisher": book["publisher"].upper()} for book in BOOKS[:8]]
    assert untemplate.learn(pages, seeds).extract(pages[11])[0]["name"] == shown[11]


def test_half_of_a_bilingual_name_is_cut_out_although_the_site_lacks_one_of_the_seeds_fields():
    names = ["山海旧闻", "南桥夜雨", "长河落日", "松间明月", "白塔春秋", "渔火人家"]
    pages = [
        page("电影", f"<h1>{name} {b['author']}</h1><p>{b['isbn']}</p>") for name, b in zip(names, BOOKS, strict=False)
    ]
    seeds = [{"name": names[n], "isbn": BOOKS[n]["isbn"], "motto": f"第{n}句没有写在页面上的话"} for n in range(3)]
    assert untemplate.learn(pages, seeds).extract(pages[5]) == [{"name": names[5], "isbn": BOOKS[5]["isbn"]}]


def test_a_suffix_is_cut_although_another_field_is_absent_from_the_page():
    seeds = [{"title": b["title"], "author": b["author"], "motto": f"On and on to {b['isbn']}"} for b in BOOKS[:3]]
    pages = [headed(b, f"<p class=by>{b['author']}</p>", "{title} - Shop Online") for b in BOOKS[:6]]
    assert untemplate.learn(pages, seeds).extract(pages[5]) == [without(BOOKS[5], "isbn", "publisher")]


@pytest.mark.parametrize("marked", ["{publisher}<sup>[1]</sup>", "<del>Old Press</del> {publisher}"])
def test_footnote_marks_and_deleted_text_are_no_part_of_a_value(marked):
    short = [without(book, "author", "isbn") for book in BOOKS]
    wrapper = untemplate.learn(map(filled, BOOKS[:3]), short[:3])
    assert wrapper.extract(filled(BOOKS[3], facts=f"<p>{marked}</p>")) == [short[3]]


@pytest.mark.parametrize("seeded", ["{year}", "{year}-05-{day:02}"])
def test_the_whole_date_is_read_although_the_year_stands_alone_too(seeded):
    dated = [book | {"year": 1980 + n, "day": n + 1} for n, book in enumerate(BOOKS[:12])]
    alone = "<p class=made>{year}</p>" * ("day" in seeded)
    pages = [filled(book, facts=alone + "<p class=out>{day} May {year}</p>") for book in dated]
    seeds = [{"title": book["title"], "date": seeded.format(**book)} for book in dated[:8]]
    wrapper = untemplate.learn(pages, seeds, {"title": {}, "date": {"type": "date"}})
    assert wrapper.extract(pages[11])[0]["date"] == "12 May 1991"


def test_cents_in_superscript_stay_cents():
    records = [{"title": book["title"], "price": f"${n + 12}.{n + 90}"} for n, book in enumerate(BOOKS[:8])]
    found, wanted = learned(
        lambda r: headed(r, f"<p class=p>{r['price'][:-3]}<sup>{r['price'][-2:]}</sup></p>"), records
    )
    assert found == wanted
