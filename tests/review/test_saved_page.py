import pytest
from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.page.document import parse
from untemplate.review.saved_page import NUMBER, SENTENCE, render, render_for_pointing
from untemplate.review.teach.clicks import choices
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page
from untemplate.schemas.review import Item, Record
from untemplate.schemas.wrapper import Locator, Mark, Rows, Rule, Template, WrapperSpec


def shown(body, value, locator=None, rows=None, number=0, sentence=None):
    template = Template(id="t", pages=1, rows=rows, rules=[Rule(field="f", locator=locator)] if locator else [])
    wrapper = WrapperSpec(fields={"f": Field()}, templates=[template])
    record = Record(
        site="s", page="p", record=number, values={"f": [value]}, sentences={value: sentence} if sentence else {}
    )
    return LexborHTMLParser(
        render(Page("p", body), wrapper, Item(id="", queue="table", record=record, field="f", value=value))
    )


@pytest.mark.parametrize(
    ("body", "value", "locator", "marked"),
    [
        ("<i>4</i><p>Room 14, floor 4</p>", "4", Locator(css="p", after=Mark(text="floor")), "p > mark"),
        ("<p>Old <b>Mill</b> Inn</p>", "Old Mill Inn", Locator(css="p"), "p"),
        ("<a href='/inn'>Visit</a>", "/inn", Locator(css="a", read="@href"), "a"),
        ("<meta name=k content='<b>'><p>x</p>", "<b>", Locator(css="meta", read="@content"), "untemplate-note mark"),
        ("<title>Inn</title><p>x</p>", "Inn", Locator(css="title"), "untemplate-note mark"),
        ("<title>Inn</title><p>The Inn</p>", "Inn", Locator(css="title"), "p > mark"),
        ("<p>No rule reads the\n Inn now</p>", "the Inn", None, "p > mark"),
        ("<p>Changed</p>", "Inn", Locator(css="p"), "untemplate-note mark"),
    ],
)
def test_the_value_is_marked_once_or_its_absence_explained(body, value, locator, marked):
    tree = shown(body, value, locator)
    assert len(tree.css("[data-untemplate]")) == len(tree.css(f"{marked}[data-untemplate=value]")) == 1


def test_equal_values_are_told_apart_by_row():
    tree = shown("<p id=a><b>Bath</b></p><p id=b><b>Bath</b></p>", "Bath", Locator(css="b"), Rows(css="p"), number=1)
    assert tree.css_first("#b mark") and not tree.css_first("#a mark")


def test_text_around_the_value_stays_text():
    tree = shown("<p>&lt;i&gt; Inn &lt;/i&gt;</p>", "Inn")
    assert tree.css_first("p").text() == "<i> Inn </i>"


def test_an_unreadable_page_gives_its_reason():
    assert "binary" in shown(b"%PDF-1.7", "Inn").body.text()


def test_a_value_in_prose_is_marked_within_its_sentence():
    body = "<p>She loved Bath. She was <i>born</i> in <a>Bath</a>,<sup>[1]</sup> in 1950. She left.</p>"
    tree = shown(body, "Bath", sentence="She was born in Bath, in 1950.")
    assert "".join(mark.text() for mark in tree.css(f"[{SENTENCE}]")) == "She was born in Bath,[1] in 1950."
    assert len(tree.css("[data-untemplate]")) == len(tree.css("a [data-untemplate=value]")) == 1


@pytest.mark.parametrize(
    ("body", "clicked", "first"),
    [
        ("<p id=x>Old <b>Mill</b> Inn</p>", "Old ", "Old Mill Inn"),
        ("<p id=x><span>语言:</span> 英语<br><span>片长:</span> 142分钟</p>", " 英语", "英语"),
        ("<p id=x>Where: 4 Mill Lane</p>", "Where: 4 Mill Lane", "4 Mill Lane"),
        ("<p id=x>4 Mill Lane<br>Bath</p>", "Bath", "4 Mill Lane Bath"),
        ("<p id=x>Alien: Covenant</p>", "Alien: Covenant", "Alien: Covenant"),
        ("<a href=/inn><img id=x src=/inn.jpg></a>", "", "/inn.jpg"),
    ],
)
def test_a_click_gives_the_likeliest_value_first(body, clicked, first):
    number = LexborHTMLParser(render_for_pointing(Page("p", body))).css_first("#x").attrs[NUMBER]
    assert (
        choices(parse(body), int(number), clicked, [parse("<p>Where: 9 High Street</p><h2>Alien: Romulus</h2>")])[0]
        == first
    )
