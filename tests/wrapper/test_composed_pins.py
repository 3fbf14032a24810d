"""Pins whose values are joined, counted, mapped, scaled or constant."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from untemplate.engine.page.document import parse
from untemplate.engine.values import column_notation, currency_of, typed_key
from untemplate.engine.wrapper import Extractor
from untemplate.engine.wrapper.cutting import between, split
from untemplate.engine.wrapper.describe import describe
from untemplate.engine.wrapper.pin_text import as_pin
from untemplate.engine.wrapper.records import as_dict
from untemplate.schemas.fields import Field
from untemplate.schemas.pins import PinOptions
from untemplate.schemas.wrapper import Mark, Rule, Template, WrapperSpec


def pinned(text):
    return PinOptions.model_validate(tomllib.loads(text))


def records(body, pins, many=False, plain=False):
    """What a saved wrapper with these pins, and a name in `b`, reads."""
    given = pinned(f'pin.name = "b"\n{pins}')
    rules = tuple(Rule(field=name, locator=pin) for name, own in given.pin.items() for pin in own)
    template = Template(id="t", pages=1, rows=given.rows, rules=rules, plain=plain)
    spec = WrapperSpec(fields={"name": Field(), "it": Field(many=many)}, templates=(template,))
    spec = WrapperSpec.from_json(spec.to_json(), "wrapper")
    return [as_dict(record, spec.fields) for record in Extractor(spec).records(parse(f"<body>{body}</body>"))]


def value(body, pin, **options):
    return records(f"<b>Lamp</b>{body}", f"pin.it = {pin}", **options)[0].get("it")


def typed(text, kind, locale=None):
    return typed_key(text, kind, column_notation([text], kind, locale)[0])


@pytest.mark.parametrize(
    ("whole", "cents", "locale", "amount", "currency"),
    [
        ("$34", "50", "en_US", "34.5", "USD"),
        ("$1,234.", "05", "en_US", "1234.05", "USD"),
        ("1.234,", "05 €", "de_DE", "1234.05", "EUR"),
        ("1 234 €", ",99", "fr_FR", "1234.99", "EUR"),
        ("€ 34,", "-", "nl_NL", "34", "EUR"),
        ("128元", ".5", "zh_CN", "128.5", "CNY"),
        ("£34.50", "50", "en_GB", "34.5", "GBP"),
    ],
)
def test_cents_join_their_price_in_any_locale(whole, cents, locale, amount, currency):
    text = value(f"<i>{whole}</i><u>{cents}</u>", '{ css = "i", cents = "u" }')
    assert typed(text, "money", locale) == amount
    assert currency_of(text) == currency


def test_a_round_price_does_not_take_the_cents_of_the_next():
    body = "<p><em>$</em><i>34</i></p><p>Also: <em>$</em><i>12</i><u>99</u></p>"
    assert value(body, '{ css = "i", cents = "u", currency = "em" }') == "$34"
    assert value(body, '{ css = "i", cents = "u", currency = "em", nth = 0 }', many=True) == ["$34", "$12.99"]


@pytest.mark.parametrize(
    ("text", "heading", "moment"),
    [
        ("January 13, 9:30 AM", "Sittings in 2031", "2031-01-13T09:30:00"),
        ("Jan 13, 10 AM", "2031", "2031-01-13T10:00:00"),
        ("Mon 13th Jan at 19:00", "2031", "2031-01-13T19:00:00"),
        ("7:30 pm, March 2", "2031", "2031-03-02T19:30:00"),
        ("13. März, 19.30 Uhr", "Termine 2031", "2031-03-13T19:30:00"),
        ("13 de marzo", "2031", "2031-03-13T00:00:00"),
        ("13.01. 19:00", "2031", "2031-01-13T19:00:00"),
        ("01/13 9:30 AM", "2031", "2031-01-13T09:30:00"),
        ("1月13日 14:30", "2031年会议", "2031-01-13T14:30:00"),
        ("January 13, 2032", "2031", "2032-01-13T00:00:00"),
        ("January 13", "Season 2031-32", None),
        ("January 13", "2031 and 2032", None),
        ("January 13", "Coming soon", None),
        ("To be announced", "2031", None),
    ],
)
def test_a_date_takes_its_year_from_another_text(text, heading, moment):
    joined = value(f"<h2>{heading}</h2><i>{text}</i>", '{ css = "i", year = "h2" }')
    assert (joined and typed(joined, "datetime")) == moment


@pytest.mark.parametrize(
    ("day", "month", "moment"),
    [
        ("13", "January 2031", "2031-01-13T00:00:00"),
        ("Mon 13th, 7:30 pm", "Events in January 2031", "2031-01-13T19:30:00"),
        ("13日 14:30", "2031年1月", "2031-01-13T14:30:00"),
        ("2 February", "January 2031", "2031-02-02T00:00:00"),
        ("13", "January", None),
    ],
)
def test_a_day_takes_its_month_from_another_text(day, month, moment):
    joined = value(f"<h2>{month}</h2><i>{day}</i>", '{ css = "i", month = "h2" }')
    assert (joined and typed(joined, "datetime")) == moment


@pytest.mark.parametrize("month", ["Mar", "March", "03", "3月"])
def test_a_date_in_four_places(month):
    body = f"<i>4</i><u>{month}</u><em>2031</em><p>7:30 PM</p>"
    assert (
        typed(value(body, '{ css = "i", month = "u", year = "em", time = "p" }'), "datetime") == "2031-03-04T19:30:00"
    )


def test_each_row_takes_the_year_above_it():
    body = "<h2>2031</h2><p><b>Fair</b><i>30 Dec</i></p><h2>2032</h2><p><b>Ball</b><i>2 Jan</i></p>"
    found = records(body, 'rows = "p"\npin.it = { css = "i", year = { css = "h2", above = true } }')
    assert [typed(record["it"], "date") for record in found] == ["2031-12-30", "2032-01-02"]


def test_a_part_may_be_a_constant_or_stand_in_json():
    assert value("<i>2 Jan</i>", '{ css = "i", year = 2031 }') == "2 Jan 2031"
    data = '<script type="application/json">{"price": 3450, "money": "EUR"}</script>'
    assert value(data, '{ json = "price", scale = 0.01, currency = { json = "money" } }') == "34.50 EUR"


def test_a_pin_may_say_how_its_site_writes_dates():
    assert typed(value("<i>03/04/31</i>", '{ css = "i", format = "%d/%m/%y" }'), "date") == "2031-04-03"


def test_texts_are_appended_where_they_stand():
    pin = '{ css = "i", append = ["em", "u"], joint = ", " }'
    assert value("<i>4 Mill Lane</i><u>Leeds</u>", pin) == "4 Mill Lane, Leeds"
    assert value("<u>Leeds</u>", pin) is None


def test_a_scaled_number_is_not_read_as_thousands():
    assert typed(value("<i>1275</i>", '{ css = "i", scale = 0.001 }'), "number", "de_DE") == "1.275"
    assert value("<i>12</i>", '{ css = "i", scale = 1000 }') == "12000"
    assert value("<i>n/a</i>", '{ css = "i", scale = 1000 }') is None


@pytest.mark.parametrize(
    ("icons", "number"), [("on on off", "2"), ("on half off", "1.5"), ("off off off", "0"), ("", None)]
)
def test_icons_are_counted(icons, number):
    stars = "".join(f'<i class="{name}"></i>' for name in icons.split())
    body = f'<p class="on">{stars}</p><div><i class="on"></i></div>'
    assert value(body, '{ css = "p", count = ".on", half = ".half" }') == number


def test_signs_are_counted():
    assert value("<p>★★★☆☆</p>", '{ css = "p", count = "★" }') == "3"
    assert value("<p>Not rated</p>", '{ css = "p", count = "★" }') is None


@pytest.mark.parametrize(
    ("names", "answer"), [("icon ok", "true"), ("no icon", "false"), ("icon", None), ("ok no", None)]
)
def test_only_a_word_that_the_map_has_gives_a_value(names, answer):
    assert value(f'<i class="{names}"></i>', '{ css = "i::attr(class)", map = { ok = true, no = false } }') == answer


def test_a_constant_is_in_every_record_and_makes_none():
    pins = 'rows = "p"\npin.it = ["i", { value = "Parks Board" }]'
    found = records("<p><b>Fair</b></p><p>An advert</p><p><b>Ball</b><i>Port</i></p><p><b>Next</b></p>", pins)
    assert found == [{"name": "Fair", "it": "Parks Board"}, {"name": "Ball", "it": "Port"}]
    assert records("<b>404 Not Found</b><main></main>", "pin.it = { value = 1 }") == records("<b>404 Not Found</b>", "")


@pytest.mark.parametrize(
    ("pin", "words"),
    [
        ('{ value = "Parks Board" }', 'always "Parks Board"'),
        ('{ css = "i", cents = "u", currency = { value = "€" } }', "cents from the text of `u`"),
        ('{ css = "i", year = { css = "h2", above = true }, time = "u::attr(title)" }', "the last one above the row"),
        ('{ css = "i", append = ["u", { json = "town" }], joint = ", " }', "followed by town in the JSON"),
        ('{ json = "price", scale = 0.01 }', "times 0.01"),
        ('{ css = "p", count = "i.on", half = "i.half" }', "the number of `i.on` in `p`"),
        ('{ css = "i::attr(src)", map = { "/tick.png" = "yes" } }', '"/tick.png" is yes'),
    ],
)
def test_a_rule_is_put_in_words_and_printed_as_the_same_pin(pin, words):
    (locator,) = pinned(f"pin.it = {pin}").pin["it"]
    assert words in describe(locator)
    assert list(pinned(f"pin.it = {as_pin(locator)}").pin["it"]) == [locator]


@pytest.mark.parametrize(
    ("pin", "message"),
    [
        ('{ value = "" }', "empty value"),
        ('{ value = "x", css = "h1" }', "both a value and css"),
        ('{ css = "i", scale = 0 }', "such as 0.01"),
        ('{ css = "i", year = "h2[" }', "bad year: 'h2\\[' is not a CSS selector"),
        ('{ css = "i", year = { ccs = "h2" } }', "bad year: names no place"),
        ('{ css = "i", half = "u" }', "half without count"),
        ('{ css = "i", count = "" }', "not a CSS selector"),
        ('{ json = "stars", count = "i" }', "icons in JSON"),
    ],
)
def test_a_bad_pin_says_what_is_wrong(pin, message):
    with pytest.raises(ValidationError, match=message):
        pinned(f"pin.it = {pin}")


def test_no_kind_of_cut_leaves_half_a_bracket():
    for pin in ('{ css = "i", after = "(" }', r"{ css = 'i', regex = '\d.*' }"):
        assert value("<i>Call (415) 555-1000</i>", pin) == "(415) 555-1000"
        assert value("<i>Call (415) 555-1000</i>", pin, plain=True) == "415) 555-1000"
    credits, pin = "<i>Ann Lee (writer, director), Bo Ek</i>", '{ css = "i", split = "," }'
    assert value(credits, pin, many=True) == ["Ann Lee (writer, director)", "Bo Ek"]
    assert value(credits, pin, many=True, plain=True) == ["Ann Lee (writer", "director)", "Bo Ek"]


BALANCED = st.recursive(
    st.text("ab, -", min_size=1, max_size=4),
    lambda inner: st.one_of(inner.map("({})".format), st.lists(inner, min_size=2, max_size=3).map("".join)),
    max_leaves=6,
)
MARKS = st.none() | st.builds(Mark, text=st.sampled_from("a,-() "), nth=st.sampled_from([1, 2, -1]))


@settings(max_examples=80, derandomize=True, deadline=None)
@given(BALANCED, MARKS, MARKS)
def test_brackets_stay_in_pairs(text, after, before):
    for part in (between(text, after, before), *split(text, [","])):
        assert part.count("(") == part.count(")")
