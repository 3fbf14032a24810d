"""Generated values are written with Babel and read back. Each is right or refused, and few are refused."""

import datetime
import random
import re
from collections import Counter
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from babel import Locale, dates, localedata, numbers, units

from untemplate.engine.values import column_notation, currency_of, typed_key, value_of
from untemplate.engine.values.amounts.measures import with_one_unit
from untemplate.engine.values.times.relative_dates import with_date

LOCALES = re.findall(
    r"\w+",
    "en_US en_GB en_IN en_CA en_AU en_ZA de_DE de_CH de_AT fr_FR fr_CA fr_CH es_ES es_MX es_CL es_AR es_CO pt_BR "
    "pt_PT it_IT nl_NL sv_SE nb_NO da_DK fi_FI pl_PL cs_CZ hu_HU ro_RO hr_HR bg_BG el_GR ru_RU uk_UA lt_LT lv_LV "
    "tr_TR zh_CN zh_TW zh_HK ja_JP ko_KR hi_IN bn_BD th_TH vi_VN id_ID he_IL ar_EG fa_IR fil_PH",
)
ZONES = ["UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata", "Asia/Shanghai", "Australia/Sydney"]
FETCHED = datetime.datetime(2024, 3, 20, 12)
COLUMN = 8


def read(texts, type, locale):
    notation, _ = column_notation(texts, type, locale)
    if type == "number":
        [(notation, _)] = with_one_unit([(texts, notation)], "kg" if any(map(str.isalpha, texts[0])) else None)
    values = [value_of(typed_key(text, type, notation), type) for text in texts]
    if type != "money":
        return values
    return [
        value if value is None else (value, currency_of(text, notation))
        for text, value in zip(texts, values, strict=True)
    ]


def number_columns(locale, draw):
    own = numbers.get_territory_currencies(Locale.parse(locale).territory)[0]
    for places in (0, 2, 3):
        meant = [Decimal(draw.randint(-(10 ** draw.randint(1, 9)), 10**6)).scaleb(-places) for _ in range(COLUMN)]
        yield "number", [(numbers.format_decimal(value, locale=locale), float(value)) for value in meant]
    for code in (own, "USD", "EUR", "JPY", "CAD", "KWD"):
        places = numbers.get_currency_precision(code)
        meant = [Decimal(draw.randint(-1000, 10 ** draw.randint(3, 8))).scaleb(-places) for _ in range(COLUMN)]
        for style in ("standard", "name"):
            written = [numbers.format_currency(value, code, locale=locale, format_type=style) for value in meant]
            yield "money", [(text, (float(value), code)) for text, value in zip(written, meant, strict=True)]
    meant = [draw.randint(11, 99) * 10 ** draw.randint(2, 8) for _ in range(COLUMN)]
    for width in ("short", "long"):
        compact = {"format_type": width, "fraction_digits": 2, "locale": locale}
        yield "integer", [(numbers.format_compact_decimal(value, **compact), value) for value in meant]
        weights = [(draw.randint(3, 900), *unit) for unit in [("kilogram", 1), ("gram", 1000)] * 3]
        yield (
            "number",
            [(units.format_unit(n, f"mass-{unit}", width, locale=locale), n / per) for n, unit, per in weights],
        )


def time_columns(locale, draw):
    start = datetime.datetime(2015, 1, 1)
    meant = [start + datetime.timedelta(minutes=draw.randrange(5_000_000)) for _ in range(COLUMN)]
    for width in ("short", "medium", "long", "full"):
        yield "date", [(dates.format_date(value, width, locale), value.date()) for value in meant]
    for width in ("short", "medium"):
        yield "datetime", [(dates.format_datetime(value, width, locale=locale), value) for value in meant]
    for width in ("long", "full"):
        zoned = [(value, ZoneInfo(draw.choice(ZONES))) for value in meant]
        yield "datetime", [(dates.format_datetime(value, width, zone, locale), value) for value, zone in zoned]
    for width in ("long", "short"):
        column = []
        for hours, minutes in ((draw.randint(1, 23), draw.randint(1, 59)) for _ in range(COLUMN)):
            parts = [
                units.format_unit(n, unit, width, locale=locale)
                for n, unit in [(hours, "duration-hour"), (minutes, "duration-minute")]
            ]
            column.append((" ".join(parts), datetime.timedelta(hours=hours, minutes=minutes)))
        yield "duration", column
    shifts = [datetime.timedelta(days=days) for days in (-5, -3, -1, 2, 4)]
    written = [dates.format_timedelta(shift, "day", add_direction=True, locale=locale) for shift in shifts]
    yield (
        "date",
        [
            (with_date(text, FETCHED, locale), (FETCHED + shift).date())
            for text, shift in zip(written, shifts, strict=True)
        ],
    )


def outcomes(locale):
    """The text, the value meant and the value read."""
    draw = random.Random(locale)
    for type, column in (*number_columns(locale, draw), *time_columns(locale, draw)):
        texts, meant = zip(*column, strict=True)
        yield from zip(texts, meant, read(texts, type, locale), strict=True)


def verdict(meant, got):
    if isinstance(got, tuple) and got == (meant[0], None):
        return "right, without its currency"
    return "refused" if got is None else "right" if got == meant else "wrong"


@pytest.mark.slow
@pytest.mark.parametrize("locale", LOCALES)
def test_no_value_comes_back_wrong(locale):
    found = list(outcomes(locale))
    assert [(text, got) for text, meant, got in found if verdict(meant, got) == "wrong"] == []
    assert sum(got == meant for _, meant, got in found) >= 0.85 * len(found)


def dates_of_every_language():
    languages = sorted(name for name in localedata.locale_identifiers() if "_" not in name)
    languages = [name for name in languages if Locale(name).months["format"]["wide"][1] != "M01"]
    for language in languages:
        days = [datetime.date(2021, month, 12 + month) for month in range(1, 13, 2)]
        texts = [dates.format_date(day, "long", language) for day in days]
        yield from zip([language] * len(days), texts, days, read(texts, "date", None), strict=True)


@pytest.mark.slow
def test_a_written_month_is_read_in_a_language_that_nothing_declares():
    found = list(dates_of_every_language())
    assert [(language, text, got) for language, text, meant, got in found if verdict(meant, got) == "wrong"] == []
    assert sum(got == meant for *_, meant, got in found) >= 0.9 * len(found)


if __name__ == "__main__":
    print(dict(Counter(verdict(meant, got) for locale in LOCALES for _, meant, got in outcomes(locale))))
