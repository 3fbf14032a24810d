"""One attribute's values as inline markup."""

import html
import re
import zlib

from training.generated.pieces import in_pieces
from training.generated.site import GeneratedSite, words_of
from training.generated.spelling import GeneratedValue, label_with_unit, noun_after
from training.generated.subjects import Attribute

_PRICE_PARTS = re.compile(r"([$£¥€])([\d,]+)(?:\.(\d\d))?")


def inline(site: GeneratedSite, attribute: Attribute, values: list[GeneratedValue]) -> str:
    if attribute.is_long:
        return "<br>".join(_prose(site, value.text) for value in values)
    parts = [in_pieces(site, attribute, value) or _one(site, attribute, value) for value in values]
    if attribute.many and site.habit("chips " + attribute.name, 0.3):
        return " ".join(site.box("span", site.pick("chip", ["tag", "chip", "badge"]), part) for part in parts)
    return site.separator.join(parts)


def unlabelled(site: GeneratedSite, attribute: Attribute, values: list[GeneratedValue]) -> str:
    """The values where no label stands by them. Those that would mean nothing alone say what they are."""
    markup = inline(site, attribute, values)
    if needs_label(site, attribute):
        return f"{html.escape(label_with_unit(site, attribute))}{site.colon} {markup}"
    return markup + html.escape(noun_after(site, attribute))


def needs_label(site: GeneratedSite, attribute: Attribute) -> bool:
    """A reader could not tell what a bare yes or code is, nor a record's second date, amount or person."""
    if attribute.kind == "boolean":
        return True
    if attribute.kind == "id":
        return site.habit("labelled codes", 0.7)
    if attribute.is_person:
        alike = [other for other in site.subject.attributes[1:] if other.is_person]
    elif attribute.kind in ("date", "money", "phone"):
        alike = [other for other in site.subject.attributes[1:] if other.kind == attribute.kind]
    else:
        return False
    return attribute in alike[1:] and site.habit("labelled seconds", 0.85)


def itemprop(site: GeneratedSite, attribute: Attribute) -> str:
    return f' itemprop="{attribute.all_keys[0]}"' if site.habit("microdata", 0.1) else ""


def _one(site: GeneratedSite, attribute: Attribute, value: GeneratedValue) -> str:
    text = html.escape(value.text)
    match attribute.kind:
        case "image":
            is_lazy = site.habit("lazy images", 0.15)
            return f'<img src="/blank.gif" data-src="{text}" alt="">' if is_lazy else f'<img src="{text}" alt="">'
        case "url":
            return f'<a href="{text}">{site.pick("visit", [site.label(attribute), text, site.say("more")])}</a>'
        case "link":
            return f'<a href="{text}">{site.say("more")}</a>'
        case "phone" if site.habit("phone links", 0.4):
            return f'<a href="tel:{re.sub(r"[^0-9+]", "", text)}">{text}</a>'
        case "date" | "datetime" if site.habit("time elements", 0.3):
            return f'<time datetime="{value.plain}">{text}</time>'
        case "money" if site.habit("split price", 0.25) and (parts := _PRICE_PARTS.fullmatch(text)):
            sign, whole, cents = parts.groups()
            fraction = (f"<sup>{cents}</sup>" if site.habit("sup") else f".{cents}") if cents else ""
            return f"<span>{sign}</span>{whole}{fraction}"
        case "number" | "integer" if attribute.unit and " " in text and site.habit("split units", 0.2):
            number, _, unit = text.partition(" ")
            return f"{number} {site.box('small', 'unit', unit)}"
        case "text" | "year" if _is_linked(site, attribute):
            return f'<a href="{category_link(site, attribute, value.text)}">{text}</a>'
    return text


def _is_linked(site: GeneratedSite, attribute: Attribute) -> bool:
    chance = 0.5 if attribute.is_category or attribute.is_person else 0.12
    return site.habit("link " + attribute.name, chance) and site.rng.random() < 0.93


def category_link(site: GeneratedSite, attribute: Attribute, text: str) -> str:
    """The address of the page of one genre, author or town. It mostly names the kind."""
    form = site.pick("links", ["/{kind}/{slug}", "/{kind}/{slug}", "/{kind}/{id}/", "/search?{kind}={id}", "/p/{id}"])
    number = zlib.crc32(text.encode()) % 9999
    slug = "-".join(words_of(text)) if text.isascii() else number
    return form.format(kind=site.key(attribute), slug=slug, id=number)


def _prose(site: GeneratedSite, text: str) -> str:
    first, space, rest = html.escape(text).partition(" ")
    if space and site.habit("emphasis", 0.3) and site.rng.random() < 0.5:
        return site.rng.choice(["<b>{}</b> {}", "<em>{}</em> {}", '<a href="/topic">{}</a> {}']).format(first, rest)
    return html.escape(text)
