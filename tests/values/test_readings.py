"""Money, times, calendars and units, as sites write them."""

import datetime

import pytest

from untemplate.engine.values import column_notation, currency_of, find_spans, find_value, typed_key
from untemplate.engine.values.amounts.measures import with_lost_unit, with_one_unit
from untemplate.engine.values.texts.brackets import whole_brackets
from untemplate.engine.values.times.relative_dates import with_date


def read(texts, type, locale=None, **setting):
    notation, _ = column_notation(texts, type, locale, **setting)
    return [typed_key(text, type, notation) for text in texts]


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("CAD $21.50", "21.5", "CAD"),
        ("AU $23.75", "23.75", "AUD"),
        ("NZD$25.20", "25.2", "NZD"),
        ("HK $88", "88", "HKD"),
        ("SG$ 9.90", "9.9", "SGD"),
        ("21,50 $ CAD", "21.5", "CAD"),
        ("JPY ¥1,200", "1200", "JPY"),
        ("SEK 99 kr", "99", "SEK"),
        ("$21.50 (CAD)", "21.5", "CAD"),
        ("RMB¥39", "39", "CNY"),
        ("150.000đ", "150000", "VND"),
        ("$20.00 $15.00 Save 25%", "15", "USD"),
        ("UP TO $5", "5", "USD"),
        ("ALL $5", "5", "USD"),
        ("12 Canadian dollars", "12", "CAD"),
        ("300澳元", "300", "AUD"),
        ("CLP 12.990", "12990", "CLP"),
        ("COP $45.900", "45900", "COP"),
        ("₩12.000", "12000", "KRW"),
        ("R$ 1.299", "1299", "BRL"),
        ("KWD 1.250", "1.25", "KWD"),
        ("TND 12,500", "12.5", "TND"),
        ("1.5w元", "15000", "CNY"),
        ("Was $20.00 Now $15.00", "15", "USD"),
        ("$15.00 (was $20.00)", "15", "USD"),
        ("$20.00 $15.00", "15", "USD"),
        ("20,00 € 15,00 €", "15", "EUR"),
        ("statt 20,00 € nur 15,00 €", "15", "EUR"),
        ("De R$ 20,00 por R$ 15,00", "15", "BRL"),
        ("原价199元 现价99元", "99", "CNY"),
        ("RRP: £20 Price: £15 You save £5", "15", "GBP"),
        ("$20.00 Original price was: $20.00.$15.00Current price is: $15.00.", "15", "USD"),
        ("$19.99 $4.99 shipping", "19.99", "USD"),
        ("$12.99 $1.30/oz", "12.99", "USD"),
        ("$10 - $20", "10", "USD"),
        ("RD$1,200", "1200", "DOP"),
        ("Cdn $21.50", "21.5", "CAD"),
        ("$21.50 Canadian", "21.5", "CAD"),
        ("港币$88", "88", "HKD"),
        ("Z$5", "5", None),
        ("Flights to Singapore $499", "499", "USD"),
        ("$500 MO", "500", "USD"),
        ("1.299 €", "1299", "EUR"),
        ("Rp 1,5 juta", "1500000", "IDR"),
        ("500 тыс. руб.", "500000", "RUB"),
        ("3억 5,000만원", "350000000", "KRW"),
        ("₹2 crore 50 lakh", "25000000", "INR"),
        ("Ancien prix : 49 € Nouveau prix : 29 €", "29", "EUR"),
        ("Precio habitual €49 Precio de oferta €29", "29", "EUR"),
        ("门市价128元 团购价88元", "88", "CNY"),
        ("49,99 € 29,99 € inkl. MwSt.", "29.99", "EUR"),
    ],
)
def test_an_amount_and_its_currency(text, amount, currency):
    assert (read([text], "money"), currency_of(text)) == ([amount], currency)
    assert (typed_key(cut := find_value(text, "money"), "money"), currency_of(cut)) == (amount, currency)


def test_a_currency_without_decimals_outranks_the_language_of_its_page():
    assert read(["CLP 12.990", "CLP 9.990"], "money", language="en") == ["12990", "9990"]
    assert read(["R$ 1.299", "R$ 2.499"], "money", language="en") == ["1299", "2499"]


@pytest.mark.parametrize(
    ("time", "locale", "expected"),
    [
        ("7-9 PM", None, "19:00"),
        ("7:30 – 9:00 PM", None, "19:30"),
        ("11-1 PM", None, "11:00"),
        ("from 10 to 12 pm", None, "10:00"),
        ("7pm-1am", None, "19:00"),
        ("7 - 9 PM EST", None, "24:00"),
        ("at noon", None, "12:00"),
        ("à 20h", None, "20:00"),
        ("à 14 h 30", None, "14:30"),
        ("19-21 Uhr", None, "19:00"),
        ("22:00 - 02:00", None, "22:00"),
        ("晚上7:30-9:00", None, "19:30"),
        ("下午三点一刻", None, "15:15"),
        ("周五晚8点", None, "20:00"),
        ("03:30 -05:00", None, "08:30"),
        ("中午1点", None, "13:00"),
        ("오후 3시 30분", None, "15:30"),
        ("3:30 μ.μ.", None, "15:30"),
        ("14:30 (UTC+8)", None, "06:30"),
        ("14:30 -05:00", None, "19:30"),
        ("14:30 GMT+0530", None, "09:00"),
        ("14:30 (EST)", None, "19:30"),
        ("14:30 ET", None, "18:30"),
        ("2:30 p.m. Pacific Time", None, "21:30"),
        ("14:30 Uhr MESZ", None, "12:30"),
        ("14:30 Europe/Paris", None, "12:30"),
        ("14:30 SGT", None, "06:30"),
        ("14:30 BST", None, "13:30"),
        ("14:30（北京时间）", None, "06:30"),
        ("北京时间14:30", None, "06:30"),
        ("14:30 IST", "en-IN", "09:00"),
        ("14:30 IST", "en-IE", "13:30"),
        ("14:30 CST", "zh", "06:30"),
        ("14:30 CST", "en-US", "20:30"),
        ("14:30 CST (UTC+8)", None, "06:30"),
        ("14:30 Tokyo time", None, "05:30"),
        ("14h30 (heure de Paris)", None, "12:30"),
        ("纽约时间14:30", None, "18:30"),
        ("2:30 p.m. E.T.", None, "18:30"),
        ("14:30 local time", None, "14:30"),
        ("between 7 and 9 pm", None, "19:00"),
        ("20H30", None, "20:30"),
        ("à 20 heures 30", None, "20:30"),
        ("20u30", None, "20:30"),
        ("ore 21,30", None, "21:30"),
        ("klo 18", None, "18:00"),
        ("a las 8 de la tarde", None, "20:00"),
        ("8 Uhr abends", None, "20:00"),
        ("1430 hrs", None, "14:30"),
        ("上午十点二十分", None, "10:20"),
        ("夜里11点", None, "23:00"),
        ("14:30, Central Park", None, "14:30"),
        ("14:30 SOLD OUT", None, "14:30"),
    ],
)
def test_a_time_and_its_zone(time, locale, expected):
    hours, minutes = map(int, expected.split(":"))
    moment = datetime.datetime(2024, 7, 5) + datetime.timedelta(hours=hours, minutes=minutes)
    assert read([f"2024-07-05 {time}"], "datetime", locale) == [moment.isoformat()]


def test_a_zone_that_nothing_settles_is_refused_and_named():
    notation, [doubt] = column_notation(["2024-07-05 14:30 IST"], "datetime")
    assert "IST" in doubt and "locale" in doubt
    assert typed_key("2024-07-05 14:30 IST", "datetime", notation) == ""


@pytest.mark.parametrize(
    ("type", "text", "locale", "expected"),
    [
        ("datetime", "20240304T143000Z", None, "2024-03-04T14:30:00"),
        ("datetime", "20240304T1430+0100", None, "2024-03-04T13:30:00"),
        ("datetime", "2024-03-04T14:30-05:00", None, "2024-03-04T19:30:00"),
        ("datetime", "Tue Mar 5 14:30:00 EST 2024", None, "2024-03-05T19:30:00"),
        ("datetime", "Tue, 05 Mar 2024 14:30:00 -0500", None, "2024-03-05T19:30:00"),
        ("datetime", "北京时间2024年3月5日 20:00", None, "2024-03-05T12:00:00"),
        ("datetime", "7:30 PM ET, March 5, 2024", None, "2024-03-06T00:30:00"),
        ("date", "14 มิถุนายน 2562", None, "2019-06-14"),
        ("date", "29 ก.พ. 67", None, "2024-02-29"),
        ("date", "14/06/2562", "th-TH", "2019-06-14"),
        ("date", "令和元年5月1日", None, "2019-05-01"),
        ("date", "平成31年4月", None, "2019-04"),
        ("date", "R5.3.1", None, "2023-03-01"),
        ("date", "中華民國112年3月5日", None, "2023-03-05"),
        ("date", "民國98年3月5日", None, "2009-03-05"),
        ("date", "112/03/05", "zh-TW", "2023-03-05"),
        ("date", "۱۴ خرداد ۱۳۹۸", None, "2019-06-04"),
        ("date", "1398/03/14", "fa-IR", "2019-06-04"),
        ("date", "1 Ramadan 1445", None, "2024-03-11"),
        ("date", "1445/09/01 هـ", None, "2024-03-11"),
        ("date", "14 June 1398", None, "1398-06-14"),
        ("date", "农历2020年3月5日", None, ""),
        ("date", "公元前1046年", None, ""),
        ("date", "5 marca 2020", None, "2020-03-05"),
        ("date", "5. listopada 2020.", "hr", "2020-10-05"),
        ("date", "5 listopada 2020", None, ""),
        ("date", "5 new 2020", None, ""),
        ("duration", "2 days, 3:04:05", None, "183845"),
        ("duration", "1d 02:30", None, "95400"),
        ("duration", "1.02:30:00", None, "95400"),
        ("duration", "¾ hour", None, "2700"),
        ("duration", "3/4 of an hour", None, "2700"),
        ("duration", "a quarter of an hour", None, "900"),
        ("duration", "an hour and a half", None, "5400"),
        ("duration", "2 and a half hours", None, "9000"),
        ("duration", "two and a half hours", None, "9000"),
        ("datetime", "20240305143000", None, "2024-03-05T14:30:00"),
        ("datetime", "2024-03-05T14Z", None, "2024-03-05T14:00:00"),
        ("datetime", "March 5, 2024 at 8", None, ""),
        ("date", "۱۴۰۲/۱۲/۲۵", None, "2024-03-15"),
        ("duration", "⅓ hour", None, "1200"),
        ("duration", "2/5 hour", None, "1440"),
        ("duration", "1 h ½", None, "5400"),
        ("duration", "two hours and forty-five minutes", None, "9900"),
        ("duration", "一刻钟", None, "900"),
        ("duration", "an hour and a quarter", None, "4500"),
        ("duration", "1 godz. 30 min", "pl", "5400"),
        ("duration", "1 godz. 30 min", None, ""),
        ("datetime", "5 March 2024 1900", None, ""),
        ("datetime", "/Date(1709649000000)/", None, "2024-03-05T14:30:00"),
        ("date", "๑๔ มิถุนายน พ.ศ. ๒๕๖๒", None, "2019-06-14"),
        ("date", "2023年(令和5年)4月1日", None, "2023-04-01"),
        ("date", "108.06.14", "zh-TW", "2019-06-14"),
        ("date", "2076-02-20", "ne", ""),
        ("date", "5779-03-11", None, ""),
    ],
)
def test_a_value_means_what_its_text_says(type, text, locale, expected):
    assert read([text], type, locale) == [expected]


def test_the_other_months_of_a_column_show_its_language():
    assert read(["5 listopada 2020", "7 grudnia 2020"], "date") == ["2020-11-05", "2020-12-07"]


def test_the_other_years_of_a_column_show_its_era():
    assert read(["99年6月14日", "108年6月14日"], "date") == ["2010-06-14", "2019-06-14"]


def test_a_date_is_found_in_any_language():
    text = "Julkaistu 5. maaliskuuta 2020 Helsingissä"
    assert [text[start:end] for start, end in find_spans(text, "date")] == ["5. maaliskuuta 2020"]


@pytest.mark.parametrize(
    ("texts", "type", "format", "expected"),
    [
        (["050324", "2024-07-09"], "date", "%d%m%y", ["2024-03-05", "2024-07-09"]),
        (["24/03/05", "Due 24/04/06"], "date", "%y/%m/%d", ["2024-03-05", "2024-04-06"]),
        (["2024-05-03"], "date", "%Y-%d-%m", ["2024-03-05"]),
        (["März '24"], "date", "%B '%y", ["2024-03"]),
        (["0503241430"], "datetime", "%d%m%y%H%M", ["2024-03-05T14:30:00"]),
    ],
)
def test_a_format_reads_what_nothing_else_could(texts, type, format, expected):
    assert read(texts, type, date_format=format) == expected


@pytest.mark.parametrize(
    ("text", "type", "locale", "expected"),
    [
        ("yesterday", "date", None, "2024-03-19"),
        ("Posted 3 days ago", "date", None, "2024-03-17"),
        ("a week ago", "date", None, "2024-03-13"),
        ("2 months ago", "date", None, "2024-01"),
        ("2 years ago", "date", None, "2022"),
        ("il y a 3 jours", "date", None, "2024-03-17"),
        ("vor einer Stunde", "datetime", None, "2024-03-20T19:00:00"),
        ("2h ago", "datetime", None, "2024-03-20T18:00:00"),
        ("Today at 3:45 PM", "datetime", None, "2024-03-20T15:45:00"),
        ("发布于三天前", "date", "zh", "2024-03-18"),  # it is already the 21st in China
        ("昨天 14:30", "datetime", "zh", "2024-03-20T14:30:00"),
        ("前天", "date", "zh", "2024-03-19"),
        ("半小时前", "datetime", "zh", "2024-03-21T03:30:00"),
        ("March 3, 2020 (today)", "date", None, "2020-03-03"),
        ("two days ago", "date", None, "2024-03-18"),
        ("the day before yesterday", "date", None, "2024-03-18"),
        ("大前天", "date", "zh", "2024-03-18"),
        ("昨晚8点", "datetime", "zh", "2024-03-20T20:00:00"),
        ("上周五", "date", "zh", ""),
        ("a week from today", "date", None, ""),
        ("twenty-two days ago", "date", None, ""),
        ("30+ days ago", "date", None, ""),
        ("hier", "date", "de", ""),
        ("Order it today and get a gift with it", "date", None, ""),
    ],
)
def test_a_relative_date_is_read_against_the_time_of_its_page(text, type, locale, expected):
    assert typed_key(with_date(text, datetime.datetime(2024, 3, 20, 20), locale), type) == expected


def measured(*columns, type="number", declared=None, earlier=None, language=None):
    notations = [(texts, column_notation(texts, type, language=language)[0]) for texts in columns]
    decided = [notation for notation, _ in with_one_unit(notations, declared, earlier)]
    keys = [typed_key(text, type, notation) for texts, notation in zip(columns, decided, strict=True) for text in texts]
    return decided[0].unit, keys


@pytest.mark.parametrize(
    ("texts", "declared", "unit", "expected"),
    [
        (["1.5 kg", "2 KG", "750g", "3 lbs"], None, "kg", ["1.5", "2", "0.75", "1.36077711"]),
        (["1.5公斤", "500克", "3斤", "2斤4两"], "千克", "kg", ["1.5", "0.5", "1.5", "1.2"]),
        (["2", "2 l", "3 pieces", "2 x 500 g", "1-2 g"], "kg", "kg", ["2", "", "", "", "0.001"]),
        (["5'10\"", "6 ft 1 in", "1.8 m", "5 in stock"], "cm", "cm", ["177.8", "185.42", "180", ""]),
        (["89平米", "1,000 sq ft", "1.5亩", "70 m2"], "m²", "m²", ["89", "92.90304", "1000", "70"]),
        (["32 °F", "-40°F", "21℃"], "°C", "°C", ["0", "-40", "21"]),
        (["1 h 20 min", "90 minutes"], "min", "min", ["80", "90"]),
        (["5000 mAh", "4000mAh", "5 Ah"], None, "mAh", ["5000", "4000", "5000"]),
        (["1.5w", "2 kW"], "W", "W", ["1.5", "2000"]),
        (["4 servings", "6 people", "2 cups"], None, None, ["4", "6", ""]),
        (["1.5 kg", "750 g", "2 kg", "900"], None, "kg", ["1.5", "0.75", "2", ""]),
        (["1.5", "750 g", "2"], None, None, ["1.5", "", "2"]),
        (["1米75", "1米8", "1m75", "1.75M"], "cm", "cm", ["175", "180", "175", "175"]),
        (["3斤半", "gr. 500", "Weight (g): 500", "1 kg 500"], "kg", "kg", ["1.75", "0.5", "0.5", "1.5"]),
        (["512G", "1T", "256G"], None, "GB", ["512", "1000", "256"]),
        (["Page(s): 300"], None, None, ["300"]),
        (["2019", "2020", "2021年"], None, None, ["2019", "2020", "2021"]),
    ],
)
def test_a_column_has_one_unit(texts, declared, unit, expected):
    assert measured(texts, declared=declared) == (unit, expected)


def test_all_sites_share_the_unit_and_a_later_run_keeps_it():
    assert measured(["1 kg"], ["750 g", "500 g"], ["20"]) == ("g", ["1000", "750", "500", "20"])
    assert measured(["1 kg"], ["750 g", "500 g"], earlier="kg") == ("kg", ["1", "0.75", "0.5"])
    assert measured(["1.275 kg", "1.275 g"], type="integer", declared="g") == ("g", ["1275", "1275"])


def test_a_unit_is_that_of_the_sites_country():
    assert measured(["2斤"], declared="kg", language="zh-TW")[1] == ["1.2"]
    assert measured(["2 gallons"], declared="l", language="en-GB")[1] == ["9.09218"]


def test_w_is_ten_thousand_unless_it_is_watts():
    assert measured(["1.2万", "1.5w", "2W+", "3w人"], language="zh")[1] == ["12000", "15000", "20000", "30000"]
    assert measured(["1.5W", "1w2", "856"], language="zh")[1] == ["15000", "12000", "856"]
    assert measured(["10w+"])[1] == ["100000"]
    assert measured(["65W", "1.5W"], language="zh") == ("W", ["65", "1.5"])


def test_a_number_is_cut_out_with_its_unit():
    assert [find_value(text, "number") for text in ("Weight: 750 g net", "重2斤4两", "312 pages")] == [
        "750 g",
        "2斤4两",
        "312",
    ]


@pytest.mark.parametrize(
    ("text", "part", "expected"),
    [
        ("Tel (415) 555-1000", "415) 555-1000", "(415) 555-1000"),
        ("Salt (1999) by Ann", "Salt (1999", "Salt (1999)"),
        ("Salt (1999)", "1999)", "1999"),
        ("Ann Lee (editor, writer)", "Ann Lee (editor", "Ann Lee "),
        ("盐（精装，2019）", "（精装", "精装"),
        ("1) Salt", "1) Salt", "1) Salt"),
    ],
)
def test_a_cut_holds_both_brackets_or_neither(text, part, expected):
    start, end = whole_brackets(text, text.index(part), text.index(part) + len(part))
    assert text[start:end] == expected


@pytest.mark.parametrize(
    ("around", "expected"),
    [
        (["Weight: 750 g net"], "750 g"),
        (["750", "Weight: 750g"], "750g"),
        (["750 kg"], "750"),
        (["750 ml"], "750 ml"),
        (["750箱"], "750箱"),
        (["Weight (kg): 750 Colour: red"], "750"),
        (["750", "750 A fine lamp"], "750"),
    ],
)
def test_a_bare_number_gets_its_unit_back_if_that_is_not_the_fields(around, expected):
    assert with_lost_unit("750", around, "kg") == expected
