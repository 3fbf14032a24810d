"""A column is read in one notation. The round trips write generated values with Babel and read them back."""

import datetime
import random
from decimal import Decimal

import pytest
from babel import dates, numbers, units

from untemplate.engine.values import column_notation, currency_of, typed_key, value_of

CURRENCIES = {"en_US": "USD", "en_GB": "GBP", "en_IN": "INR", "en_CA": "CAD", "de_DE": "EUR", "de_CH": "CHF"}
CURRENCIES |= {"fr_FR": "EUR", "es_ES": "EUR", "es_MX": "MXN", "pt_BR": "BRL", "it_IT": "EUR", "nl_NL": "EUR"}
CURRENCIES |= {"sv_SE": "SEK", "pl_PL": "PLN", "ru_RU": "RUB", "tr_TR": "TRY", "zh_CN": "CNY", "zh_TW": "TWD"}
CURRENCIES |= {"ja_JP": "JPY", "ko_KR": "KRW", "hi_IN": "INR", "he_IL": "ILS", "id_ID": "IDR", "cs_CZ": "CZK"}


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


def test_mixed_units_are_reported():
    assert "different units" in read(["500 g", "1.2 kg"], "number")[1]
    assert "different units" in read(["1.2w", "950"], "number")[1]
    assert not read(["1 lb", "2 lbs", "3", "4 servings"], "number")[1]


def test_a_two_digit_year_is_in_the_future_only_among_recent_years():
    year = datetime.date.today().year

    def years(*meant):
        return [day.year for day in values([f"17/03/{each % 100:02}" for each in meant], "date")]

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


@pytest.mark.parametrize("locale", CURRENCIES)
def test_numbers_and_amounts_come_back(locale):
    draw = random.Random(locale)
    for places in (0, 2, 3):
        meant = [Decimal(draw.randint(-(10 ** draw.randint(1, 9)), 10**6)).scaleb(-places) for _ in range(20)]
        texts = [numbers.format_decimal(each, locale=locale) for each in meant]
        assert values(texts, "number", locale=locale) == list(map(float, meant)), texts
        texts = [
            numbers.format_currency(each, CURRENCIES[locale], locale=locale, decimal_quantization=False)
            for each in meant
        ]
        assert values(texts, "money", locale=locale) == list(map(float, meant)), texts
        notation, _ = column_notation(texts, "money", locale)
        assert {currency_of(text, notation) for text in texts} == {CURRENCIES[locale]}, texts
    meant = [draw.randint(11, 99) * 10 ** draw.randint(2, 8) for _ in range(20)]
    texts = [
        numbers.format_compact_decimal(each, format_type="long", fraction_digits=2, locale=locale) for each in meant
    ]
    assert values(texts, "integer", locale=locale) == meant, texts


@pytest.mark.parametrize("locale", CURRENCIES)
def test_dates_times_and_durations_come_back(locale):
    draw = random.Random(locale)
    meant = [datetime.datetime(1975, 1, 1) + datetime.timedelta(minutes=draw.randrange(25_000_000)) for _ in range(20)]
    for width in ("short", "medium", "long", "full"):
        texts = [dates.format_date(each, width, locale) for each in meant]
        assert values(texts, "date", locale=locale) == [each.date() for each in meant], texts
    texts = [dates.format_datetime(each, "medium", locale=locale) for each in meant]
    assert values(texts, "datetime", locale=locale) == meant, texts
    for width in ("long", "short"):
        lengths = [(draw.randint(1, 23), draw.randint(1, 59)) for _ in range(10)]
        texts = [
            " ".join(
                units.format_unit(n, f"duration-{unit}", width, locale=locale)
                for n, unit in ((h, "hour"), (m, "minute"))
            )
            for h, m in lengths
        ]
        assert values(texts, "duration", locale=locale) == [
            datetime.timedelta(hours=h, minutes=m) for h, m in lengths
        ], texts
