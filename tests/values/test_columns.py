"""A column is read in one notation."""

import datetime

import pytest

from untemplate.engine.values import column_notation, currency_of, typed_key, value_of
from untemplate.schemas.fields import Field


def read(texts, type, **setting):
    notation, doubts = column_notation(texts, type, **setting)
    return [typed_key(text, type, notation) for text in texts], " ".join(doubts)


def values(texts, type, **setting):
    return [value_of(key, type) for key in read(texts, type, **setting)[0]]


@pytest.mark.parametrize(
    ("texts", "type", "setting", "expected"),
    [
        (["£0.084", "£1.275"], "money", {}, ["0.084", "1.275"]),
        (["1.275", "12,50"], "number", {}, ["1275", "12.5"]),
        (["1,275", "950"], "number", {}, ["1275", "950"]),
        (["1.275", "2.418"], "number", {"language": "de"}, ["1275", "2418"]),
        (["1.275", "2.418"], "number", {"language": "de", "locale": "en-GB"}, ["1.275", "2.418"]),
        (["1.275", "12.50"], "money", {"locale": "de-DE"}, ["1.275", "12.5"]),
        (["3.1m", "644k"], "number", {}, ["3100000", "644000"]),
        (["2700K", "900K"], "number", {}, ["2700", "900"]),
        (["3/4", "2/4"], "number", {}, ["3", "2"]),
        (["($45.00)", "$12.00"], "money", {}, ["-45", "12"]),
        (["(45)", "(12)"], "number", {}, ["45", "12"]),
        (["1,5 Mio.", "2 Billionen"], "number", {"language": "de"}, ["1500000", "2000000000000"]),
        (["03/04/2021", "27/01/2010"], "date", {}, ["2021-04-03", "2010-01-27"]),
        (["03/04/2021"], "date", {"language": "en-GB"}, ["2021-04-03"]),
        (["21/03/04"], "date", {"language": "zh"}, ["2021-03-04"]),
        (["03/17/51", "01/02/03"], "date", {}, ["1951-03-17", "2003-01-02"]),
    ],
)
def test_the_column_and_the_locale_settle_what_a_value_leaves_open(texts, type, setting, expected):
    assert read(texts, type, **setting) == (expected, "")


@pytest.mark.parametrize(
    ("texts", "type", "setting"),
    [
        (["1.275", "2.418"], "number", {}),
        (["1.275 €", "2.418 €"], "money", {}),
        (["1.275", "950"], "number", {"language": "en"}),
        (["1.275", "12.50", "12,50"], "number", {"language": "en"}),
        (["01/02/2020"], "date", {"language": "en"}),
        (["01/02/2020 10:00", "13/02/2020 10:00", "02/13/2020 10:00"], "datetime", {}),
        (["¥300"], "money", {}),
    ],
)
def test_what_stays_ambiguous_names_the_setting_that_settles_it(texts, type, setting):
    assert "locale" in read(texts, type, **setting)[1]
    assert not read(texts, type, locale="zh-CN" if "¥300" in texts else "de-DE")[1]


@pytest.mark.parametrize(
    ("texts", "type", "expected"),
    [
        (["1.275", "2.418", "950"], "number", ["", "", "950"]),
        (["1.275", "12.50", "12,50"], "money", ["", "12.5", "12.5"]),
        (["01/02/2020", "05/05/2020", "2020-03-04"], "date", ["", "2020-05-05", "2020-03-04"]),
        (["01/02/2020", "13/02/2020", "02/13/2020"], "date", ["", "2020-02-13", "2020-02-13"]),
        (["01/02/2020 10:00"], "datetime", [""]),
        (["2080-05-12", "2079/11/03"], "date", ["", ""]),
        (["२०८०-०५-१२", "२०२८-०१-०२"], "datetime", ["", ""]),
    ],
)
def test_a_value_with_two_likely_readings_is_left_out_with_the_reason(texts, type, expected):
    keys, doubts = read(texts, type, may_guess=False)
    assert keys == expected
    assert "left out" in doubts and "locale" in doubts


@pytest.mark.parametrize(
    ("texts", "type", "setting", "first"),
    [
        (["45,000", "62,500"], "number", {}, "45000"),
        (["1.299 €", "2.450 €"], "money", {}, "1299"),
        (["1.275", "2.418"], "integer", {}, "1275"),
        (["01.02.2020"], "date", {}, "2020-02-01"),
        (["01/02/2020", "02/13/2020", *(f"13/02/{year}" for year in range(2000, 2020))], "date", {}, "2020-02-01"),
        (["2080-05-12", "2031-01-01"], "date", {}, "2080-05-12"),
        (["2080-05-12"], "date", {"locale": "en-US"}, "2080-05-12"),
        (["2023-05-12"], "date", {"language": "ne"}, "2023-05-12"),
    ],
)
def test_a_far_likelier_reading_is_taken(texts, type, setting, first):
    assert read(texts, type, may_guess=False, **setting)[0][0] == first


def test_round_durations_need_a_format_to_tell_hours_from_minutes():
    texts = ["1:30", "0:45", "2:00", "20 min"]
    keys, doubts = read(texts, "duration", may_guess=False)
    assert keys == ["", "", "", "1200"] and "format" in doubts
    for format, first in (("%H:%M", "5400"), ("%M:%S", "90")):
        field = Field(type="duration", format=format)
        assert read(texts, field.type, date_format=field.format, may_guess=False)[0][0] == first
    assert read(["3:45", "4:07", "2:30"], "duration", may_guess=False) == (["225", "247", "150"], "")
    with pytest.raises(ValueError, match="does not suit"):
        Field(type="date", format="%H:%M")


def test_a_two_digit_year_is_in_the_future_only_among_recent_years():
    year = datetime.date.today().year

    def years(*meant):
        return [day.year for day in values([f"17/03/{full % 100:02}" for full in meant], "date")]

    assert years(year - 2, year + 4) == [year - 2, year + 4]
    assert years(year - 60, year - 96) == [year - 60, year - 96]


@pytest.mark.parametrize(
    ("text", "language", "currency"),
    [
        ("$5", None, "USD"),
        ("$5", "en-AU", "AUD"),
        ("$5 CAD", "en", "CAD"),
        ("10 - 20 €", None, "EUR"),
        ("¥300", "ja", "JPY"),
        ("¥300", None, None),
        ("¥39.50", None, "CNY"),
        ("39元", "zh-TW", "TWD"),
        ("5.00", "en-US", None),
    ],
)
def test_the_currency_is_named_only_where_it_is_known(text, language, currency):
    assert currency_of(text, column_notation([text], "money", language=language)[0]) == currency
