import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from untemplate.engine.values import column_notation, find_spans, find_value, possible_keys, typed_key, value_of
from untemplate.engine.values.folding import key, words
from untemplate.schemas.fields import FieldType

KEYS = {
    "number": {
        "644K": "644000",
        "3.1M": "3100000",
        "2.5 million": "2500000",
        "3亿5000万": "350000000",
        "1万5": "15000",
        "3000K": "3000",
        "100 m": "100",
        "5千克": "5",
        "−5 °C": "-5",
        "A-5": "5",
        "1 234,5": "1234.5",
        "1 1/2 cups": "1.5",
        "1½": "1.5",
        "4/5": "4",
        "1.25E+01": "12.5",
        "1.2.3": "",
        "n/a": "",
    },
    "integer": {"1.275": "1275", "1,275": "1275", "1.275M": "1275000", "12.0": "12", "4.5": "", "9" * 20: ""},
    "money": {
        "-$45": "-45",
        "$-45": "-45",
        "CHF-45.00": "-45",
        "45.00-": "-45",
        "45,- €": "45",
        "Price - $45": "45",
        "£1.275": "1.275",
        "1.275 €": "1275",
        "₹1,23,456": "123456",
        "2 for 42.25": "42.25",
        "3 for $10": "10",
        "20% off $15": "15",
        "$130k - $154k": "130000",
        "15-25K": "15000",
        "1.5-2萬": "15000",
        "8000-1万": "8000",
        "3千万元": "30000000",
        "售价：￥１２.５起": "12.5",
        "$12 monthly": "12",
        **dict.fromkeys(["12€99", "$12⁹⁹", "$12 99", "1299¢"], "12.99"),
        "3元5角": "3.5",
        "142.9p": "1.429",
        "1080p screen, $299": "299",
    },
    "boolean": {
        "Yes": "true",
        "否": "false",
        "✔️": "true",
        "https://schema.org/OutOfStock": "false",
        "Yes, on request": "true",
        "No. 5": "",
        "N/A": "",
    },
    "date": {
        "17/03/51": "1951-03-17",
        "Mar. 5th, 2020": "2020-03-05",
        "the 3rd of February 1894": "1894-02-03",
        "2020年3月5日": "2020-03-05",
        "5. März 2020": "2020-03-05",
        "05-Mar-20": "2020-03-05",
        "5-7 March 2020": "2020-03-05",
        "March 2020": "2020-03",
        "28 December - 3 January 2021": "2020-12-28",
        "March 5 - April 7, 2020": "2020-03-05",
        "二〇二〇年三月二十五日": "2020-03-25",
        "2010-05-00": "2010-05",
        "2020 Mar": "2020-03",
        "1994 (2nd ed.)": "1994",
        "31 Feb 2020": "",
        "coming out 2020": "",
    },
    "datetime": {
        "2020-03-05T14:30:00+08:00": "2020-03-05T06:30:00",
        "March 5, 2020 at 2:30 PM EST": "2020-03-05T19:30:00",
        "2020年3月5日 下午3点半": "2020-03-05T15:30:00",
        "5 March 2020, 10:00-12:00": "2020-03-05T10:00:00",
        "12:05 am, 5 March 2020": "2020-03-05T00:05:00",
        "1583418600": "2020-03-05T14:30:00",
        "2020-03-05": "2020-03-05T00:00:00",
        "2020-03-05 25:00": "",
        "14:30": "",
    },
    "duration": {
        **dict.fromkeys(["1 hr 20 mins", "PT80M", "1小时20分钟", "1h20", "1:20:00", "1 Std. 20 Min."], "4800"),
        **dict.fromkeys(["1 1/2 hours", "一个半小时", "1:30 h"], "5400"),
        "3:45": "225",
        "20-25 minutes": "1200",
        "Prep 10 min Cook 20 min": "600",
        "90": "",
        "1994年": "",
    },
}


@pytest.mark.parametrize("type", KEYS)
def test_a_value_means_what_its_text_says(type):
    assert {text: typed_key(text, type) for text in KEYS[type]} == KEYS[type]


@pytest.mark.parametrize(
    ("type", "text", "expected"),
    [
        ("money", "Refund: -US$1.2 million, was ￥３０", ["-US$1.2 million", "￥３０"]),
        ("duration", "Total: 1 hr 20 mins. 用时1小时20分钟左右 (PT80M)", ["1 hr 20 mins", "1小时20分钟", "PT80M"]),
        (
            "date",
            "Born October 11 1960, wed in 1981，卒于1994年7月10日。",
            ["October 11 1960", "1981", "1994年7月10日"],
        ),
        ("datetime", "Doors: 5 March 2020 at 7:30 pm sharp", ["5 March 2020 at 7:30 pm"]),
        ("number", "面积89.5平米", ["89.5"]),
    ],
)
def test_a_span_holds_the_whole_value(type, text, expected):
    assert [text[start:end] for start, end in find_spans(text, type)] == expected


def test_a_value_alone_has_every_key_that_a_column_could_give_it():
    assert possible_keys("1.275", "number") == {"1.275", "1275"}
    assert possible_keys("03/04/2021", "date") == {"2021-03-04", "2021-04-03"}


@pytest.mark.parametrize(
    "different",
    [
        ["1.5 mg", "15 mg", "1/5 mg", "1-5 mg", "-15 mg", ".15 mg"],
        ["C", "C++", "C#"],
        ["A", "A+", "A-"],
        ["काम", "कम", "कीमा"],
        ["ข้าว", "ขาว", "ข่าว"],
        ["мой", "мои"],
    ],
)
def test_folding_keeps_what_tells_values_apart(different):
    assert len(set(map(key, different))) == len({tuple(words(text)) for text in different}) == len(different)


@pytest.mark.parametrize(
    "same",
    [
        ["1.5 mg", "1,5mg", "１．５ MG"],
        ["1½ cups", "1 1/2 cups"],
        ["1,000 Years", "1000 years"],
        ["310.246.1501", "(310) 246-1501", "310/246-1501"],
        ["Suite# 5, B+B", "Suite 5 B&B"],
        ["Café", "cafe"],
        ["臺灣", "台湾"],
    ],
)
def test_folding_drops_what_does_not(same):
    assert len(set(map(key, same))) == 1


PIECES = ["1", "20", "000", "2020", "9" * 30, *"-./,:'½$¥万e+ TPKh(", "年", "个半", "Mar", " min", "٣", "²", "\n"]


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=9).map("".join))
def test_any_text_gives_a_key_that_converts_and_spans_within_it(text):
    for type in FieldType.__args__:
        notation, _ = column_notation([text], type)
        value_of(typed_key(text, type, notation), type)
        assert all(0 <= start < end <= len(text) for start, end in find_spans(text, type))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("2 for 42.25 EUR", "42.25 EUR"), ("Pack of 6, $4.99", "$4.99"), ("3件 ¥59", "¥59"), ("-", "")],
)
def test_the_price_in_a_text_is_not_its_quantity(text, expected):
    assert find_value(text, "money") == expected
