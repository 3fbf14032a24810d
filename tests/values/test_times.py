"""Times, zones, calendars and durations, as sites write them."""

import datetime

import pytest
from values.reading import read

from untemplate.engine.values import column_notation, find_spans, typed_key
from untemplate.engine.values.times.relative_dates import with_date


@pytest.mark.slow
@pytest.mark.parametrize(
    ("time", "locale", "expected"),
    [
        ("7-9 PM", None, "19:00"),
        ("7:30 – 9:00 PM", None, "19:30"),
        ("11-1 PM", None, "11:00"),
        ("from 10 to 12 pm", None, "10:00"),
        ("7pm-1am", None, "19:00"),
        ("7 - 9 PM EST", None, "24:00"),
        ("7p-9p", None, "19:00"),
        ("7:30p - 9p", None, "19:30"),
        ("11a-1p", None, "11:00"),
        ("7-9p", None, "19:00"),
        ("at noon", None, "12:00"),
        ("Room 7a", None, "00:00"),
        ("à midi", None, "12:00"),
        ("a mezzogiorno", None, "12:00"),
        ("中午", None, "12:00"),
        ("Gare du Midi, 19h", None, "19:00"),
        ("l'après-midi à 15h", None, "15:00"),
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
