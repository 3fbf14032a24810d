"""Values that a site shows in pieces, or only as markup. Only traps set the habit "pieces"."""

import html
import re
from dataclasses import replace
from datetime import date

from babel.dates import format_date

from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, GeneratedValue
from training.generated.subjects import Attribute, Subject

_AMOUNT = re.compile(r"(\D*)(\d[\d.,\s]*)[.,](\d\d)(\D*)")
_NUMBER_WORDS = ["Zero", "One", "Two", "Three", "Four", "Five"]
_STARS = [("star full", "star empty"), ("fa fa-star", "fa fa-star-o"), ("ico", "ico off"), ("s1", "s0")]
_TICKS = [("icon-check", "icon-cross"), ("fa fa-check", "fa fa-times"), ("flag yes", "flag no"), ("i-a", "i-b")]


def with_whole_ratings(subject: Subject) -> Subject:
    """Icons cannot show a rating of 4.3."""
    attributes = [replace(a, kind="integer", make="{1-5}") if a.name == "rating" else a for a in subject.attributes]
    return replace(subject, attributes=tuple(attributes))


def in_pieces(site: GeneratedSite, attribute: Attribute, value: GeneratedValue) -> str | None:
    """The value's markup, if it is of the kind that this site shows in pieces."""
    match site.pick("pieces", [""]), attribute.kind:
        case "cents", "money":
            return _cents_apart(site, value)
        case "scale", "money":
            return f'<span{site.named("amount")} data-amount="{round(float(value.plain) * 100)}"></span>'
        case "icons", "integer" if attribute.name == "rating":
            return _rating(site, int(value.plain))
        case "ticks", "boolean":
            yes, no = site.pick("ticks", _TICKS)
            return f'<i class="{yes if value.plain == "true" else no}"></i>'
        case "day apart", "date":
            return _day_apart(site, date.fromisoformat(value.plain))
        case "month above", "date" if attribute is first_date(site.subject):
            return str(date.fromisoformat(value.plain).day)
        case "time apart", "datetime":
            day, _, time = html.escape(value.text).rpartition(" ")
            other = site.box("span", "room", f"B{len(day)}")  # so that the three do not read as one moment
            return f"{site.box('span', 'day', day)} {other} {site.box('span', 'clock', time)}"
    return None


def _cents_apart(site: GeneratedSite, value: GeneratedValue) -> str | None:
    if not (amount := _AMOUNT.fullmatch(value.text)):
        return None
    parts = zip(("currency", "whole", "cents", "currency"), amount.groups(), strict=True)
    gap = site.pick("gap in prices", ["", " "])
    return gap.join(site.box("span", name, html.escape(text)) for name, text in parts if text)


def _rating(site: GeneratedSite, number: int) -> str:
    full, empty = site.pick("stars", _STARS)
    forms = [
        site.box("span", "stars", f'<i class="{full}"></i>' * number + f'<i class="{empty}"></i>' * (5 - number)),
        site.box("span", "stars", '<img src="/i/on.gif">' * number + '<img src="/i/off.gif">' * (5 - number)),
        f'<span class="stars {_NUMBER_WORDS[number]}"></span>',
        f'<span class="stars stars-{number}"></span>',
        site.box("span", "stars", f'<span style="width:{20 * number}%"></span>'),
    ]
    return site.pick("rating form", forms)


def _day_apart(site: GeneratedSite, day: date) -> str:
    """A leaf of a calendar, which reads as no date from top to bottom."""
    parts = {"month": format_date(day, "MMM", site.locale), "year": str(day.year), "day": str(day.day)}
    return "".join(site.box("div", name, text) for name, text in parts.items())


def first_date(subject: Subject) -> Attribute | None:
    return next((attribute for attribute in subject.attributes if attribute.kind == "date"), None)


def month_above(site: GeneratedSite, record: GeneratedRecord) -> str:
    """The heading over a row that shows only the day of its date."""
    attribute = first_date(site.subject)
    if attribute is None or not record[attribute]:
        return ""
    pattern = "y年M月" if site.language.code in ("zh", "ja") else "MMMM y"
    return f"<h2>{format_date(date.fromisoformat(record[attribute][0].plain), pattern, site.locale)}</h2>"
