from catalogue import books, detail, page

import untemplate
from untemplate.engine.page.document import parse
from untemplate.engine.template.boilerplate import Boilerplate
from untemplate.schemas.records import Page

NOTICE = "Every order over twenty pounds is delivered free of charge, and may be returned within thirty days."


def story(book):
    return f"{book['author']} wrote this book in one winter, and {book['publisher']} printed it in the spring after."


def test_the_sites_name_and_repeated_text_are_left_out():
    site = [Page("", page(b["title"], f"<article><p>{story(b)}</p><p>{NOTICE}</p></article>")) for b in books(9)]
    boilerplate = Boilerplate.of(site)
    assert [tuple(boilerplate.document(own)) for own in site] == [(b["title"], story(b)) for b in books(9)]


def test_a_title_that_every_page_has_gives_way_to_the_heading():
    site = [Page("", page("Welcome", f"<h1>{b['title']}</h1><p>{story(b)}</p>")) for b in books(9)]
    assert Boilerplate.of(site).document(site[0]).title == books(1)[0]["title"]


def test_relevance_is_graded():
    extractor = untemplate.learn(map(detail, books(12)), books(6))._extractor
    bodies = [
        detail(books(20)[15]),
        detail({"title": "Untitled Proof", "author": "Ann Other"}),
        page("News", "<p>Our publisher of the month, with a new title by a new author.</p>"),
        page("Jobs", "<p>We are hiring drivers.</p>"),
    ]
    grades = [extractor.read(parse(body)).relevance for body in bodies]
    assert 1 == grades[0] > grades[1] > 0.5 > grades[2] > grades[3] == 0
