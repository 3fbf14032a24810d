"""Several records in one of the usual layouts: a list page's rows, a record's children, or related items."""

import html
from collections.abc import Sequence
from typing import Literal

from training.generated.pages.facts import LABELLED_STYLES, UNLABELLED_STYLES, fact_box
from training.generated.pages.inline import inline, unlabelled
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord
from training.generated.subjects import Attribute

Role = Literal["row", "child", "related"]
# The attributes of shaded rows, and of the others.
_STRIPES = [
    (' class="odd"', ' class="even"'),
    (' class="alt"', ""),
    (' class="row1"', ' class="row2"'),
    (' bgcolor="#eeeeee"', ""),
    (' bgcolor="#f0f0e0"', ' bgcolor="#ffffff"'),
    (' style="background:#eee"', ""),
]


def stripe(site: GeneratedSite, number: int) -> str:
    return site.pick("stripe", _STRIPES)[number % 2] if site.habit("stripes", 0.25) else ""


def name_cell(
    site: GeneratedSite, attributes: Sequence[Attribute], record: GeneratedRecord, role: Role, number: int
) -> str:
    """The record's name, which mostly links to its page."""
    name = html.escape(record[attributes[0]][0].text)
    links = [value.text for attribute in attributes if attribute.kind == "link" for value in record[attribute]]
    is_left_out = role == "row" and site.habit("unlinked", 0.2) and site.rng.random() < 0.2
    # Where the project may ask for the link and the truth has none, there must be none.
    may_link = role != "row" or not site.subject.has("link")
    if links:
        name = f'<a href="{links[0]}">{name}</a>'
    elif may_link and site.habit("linked names " + role, 0.4 if role == "child" else 0.75) and not is_left_out:
        name = f'<a href="/item/{site.rng.randrange(9999)}">{name}</a>'
    return f"{number + 1}. {name}" if role == "row" and site.habit("rank", 0.12) else name


def after_name(attributes: Sequence[Attribute]) -> list[Attribute]:
    """The attributes that need a place of their own in a row."""
    return [attribute for attribute in attributes[1:] if attribute.kind != "link"]


def _facts(site: GeneratedSite, attributes: Sequence[Attribute], record: GeneratedRecord, role: Role) -> str:
    is_labelled = role == "row" and site.habit("labelled rows", 0.3)
    style = site.pick("facts " + role, LABELLED_STYLES if is_labelled else [*UNLABELLED_STYLES, "lines", "named pairs"])
    apart = [a for a in after_name(attributes) if a.is_long or a.kind == "image" or _is_price_apart(site, a)]
    markup = fact_box(site, [a for a in after_name(attributes) if a not in apart], record, style)
    for attribute in apart:
        if record[attribute]:
            markup += site.box("p", site.field_class(attribute), inline(site, attribute, record[attribute]))
    return markup


def _is_price_apart(site: GeneratedSite, attribute: Attribute) -> bool:
    return attribute.name == "price" and site.habit("price apart in rows", 0.6)


def loose_rows(
    site: GeneratedSite, attributes: Sequence[Attribute], records: list[GeneratedRecord], style: str, role: Role
) -> str:
    """Rows in any style but a table's."""
    if style in ("cards", "items"):
        return _cards(site, attributes, records, style, role)
    parts = []
    for number, record in enumerate(records):
        name = name_cell(site, attributes, record, role, number)
        if style == "terms":
            parts.append(f"<dt>{name}</dt>")
            for attribute in after_name(attributes):
                if record[attribute]:
                    value = unlabelled(site, attribute, record[attribute])
                    parts.append(site.box("dd", site.field_class(attribute), value))
        else:
            rule = "<hr>" if site.habit("rule") else ""
            parts.append(f"<h3>{name}</h3>{_facts(site, attributes, record, role)}{rule}")
    return site.box("dl" if style == "terms" else "div", _list_name(site, role), "".join(parts))


def _list_name(site: GeneratedSite, role: Role) -> str:
    return site.pick("results", ["results", "results", "replies"]) if role == "row" else f"{role}-list"


def _cards(
    site: GeneratedSite, attributes: Sequence[Attribute], records: list[GeneratedRecord], style: str, role: Role
) -> str:
    tag, name_tag = ("div", "h3") if style == "cards" else ("li", "span")
    card_name = {"row": "card", "child": "entry", "related": site.pick("related card", ["card", "tile"])}[role]
    opening, cards = "", []
    for number, record in enumerate(records):
        name = site.box(name_tag, "name", name_cell(site, attributes, record, role, number))
        inner = f"{name} {_facts(site, attributes, record, role)}"
        if site.habit("card body " + role, 0.3):
            inner = site.box("div", "body", inner)
        # An opening post or a featured item is a record like the rest, in another wrapper.
        if number == 0 and role != "related" and style == "cards" and site.habit("opening", 0.2):
            opening = site.box("article", site.pick("opening name", ["lead", "featured", "first"]), inner)
            continue
        shade = stripe(site, number) if role != "related" else ""
        if shade.startswith(" class"):
            shade_class = shade.split('"')[1]
            cards.append(f"<{tag}{site.named(card_name, shade_class)}>{inner}</{tag}>")
        else:
            cards.append(site.box(tag, card_name, inner, shade))
        if role == "row" and site.habit("adverts", 0.25) and site.rng.random() < 0.15:
            advert = site.box(name_tag, "name", site.invent.fill("<a href=/ad>{title}</a>"))
            cards.append(f"<{tag}{site.named(card_name, 'sponsored')}>{advert}</{tag}>")
    if opening and not site.habit("opening apart"):
        opening, cards = "", [opening, *cards]
    if style == "cards" and site.habit("grid " + role, 0.2):
        cards = [site.box("div", "line", "".join(cards[at : at + 3])) for at in range(0, len(cards), 3)]
    return opening + site.box("div" if style == "cards" else "ul", _list_name(site, role), "".join(cards))
