"""A page about one record, and the pages of the same look that are about none."""

import html
from collections import defaultdict
from collections.abc import Sequence

from training.generated.pages.asides import comments, related_box
from training.generated.pages.children import children_section, is_headed_by_leader
from training.generated.pages.codes import other_numbers, own_code
from training.generated.pages.facts import FACT_STYLES, UNLABELLED_STYLES, fact_box
from training.generated.pages.frame import document
from training.generated.pages.inline import category_link, itemprop
from training.generated.pages.offers import offer
from training.generated.pages.structured import has_json, meta_tags, record_script
from training.generated.pages.texts import text_block
from training.generated.seeds import Shown
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, spell_date
from training.generated.subjects import LIBRARY, Attribute, Children

_EARLY_STYLES = [*UNLABELLED_STYLES, "byline", "byline", "lines", "by", "label after"]


def detail_page(
    site: GeneratedSite,
    shown: Sequence[Attribute],
    children: Children | None,
    own: Shown,
    related: list[GeneratedRecord],
) -> str:
    record, places = own.record, _places(site, _not_among_children(site, shown, children))
    name = record[shown[0]][0].text
    parts = [_heading(site, name), fact_box(site, places["early"], record, site.pick("early style", _EARLY_STYLES))]
    if site.habit("modified", 0.2) and not site.subject.has("updated"):
        day = spell_date(site, site.invent.fill("2025-0{1-9}-{10-28}"))
        line = site.box("p", "date", f"{site.label(LIBRARY['updated'])}{site.colon} {day}")
    else:
        line = ""
    blocks = [_block(site, attribute, record) for attribute in places["block"]]
    blocks.append(fact_box(site, places["facts"], record, site.pick("style", FACT_STYLES)))
    blocks.append(fact_box(site, places["more facts"], record, site.pick("second style", FACT_STYLES)))
    blocks.append(other_numbers(site) if site.habit("own codes", 0.1) else "")
    parts += site.in_own_order([*blocks, line])
    if children:
        parts.append(children_section(site, children, record))
    main = site.box(site.pick("own", ["article", "div", "section"]), "details", "".join(parts))
    if site.habit("comments", 0.25) and not (children and children.name in ("posts", "reviews")):
        main += comments(site, own.entity)
    main, aside = _with_related(site, main, shown, related)
    head = meta_tags(site, shown, places["meta"], record)
    head += record_script(site, shown, places["json"], record, related)
    return document(site, name, _crumbs(site, places["crumbs"], record, name) + main, aside, head)


def other_page(site: GeneratedSite, shown: Sequence[Attribute], related: list[GeneratedRecord]) -> str:
    """An error page or a page about the site, perhaps with the box of related records that detail pages have."""
    heading = html.unescape(site.say(site.rng.choice(["not_found", "about"])))
    text = "".join(site.invent.fill("<p>{sentence}</p>") for _ in range(site.rng.randint(1, 3)))
    return document(site, heading, *_with_related(site, _heading(site, heading) + text, shown, related))


def _not_among_children(
    site: GeneratedSite, shown: Sequence[Attribute], children: Children | None
) -> Sequence[Attribute]:
    if is_headed_by_leader(site, children) and site.habit("leader only in list", 0.7):
        return [attribute for attribute in shown if attribute is not site.subject.leader]
    return shown


def _places(site: GeneratedSite, shown: Sequence[Attribute]) -> dict[str, list[Attribute]]:
    """Which attributes stand in each part of the page."""
    places: dict[str, list[Attribute]] = defaultdict(list)
    attributes = site.in_own_order(shown[1:]) if site.habit("own order", 0.6) else shown[1:]
    for attribute in attributes:
        place = _place(site, attribute)
        if place == "facts" and attribute.kind != "url" and len(places["early"]) < site.pick("early", [0, 0, 1, 2, 3]):
            place = "early"
        elif place == "facts" and site.habit("two fact boxes", 0.2) and site.habit("second box " + attribute.name):
            place = "more facts"
        places[place].append(attribute)
    return places


def _place(site: GeneratedSite, attribute: Attribute) -> str:
    name = attribute.name
    if attribute.kind == "link":
        return "canonical"
    if not attribute.is_long and has_json(site) and site.habit("only json " + name, 0.12):
        return "json"
    if not attribute.is_long and site.habit("meta fields", 0.1) and site.habit("only meta " + name, 0.3):
        return "meta"
    if attribute.is_category and not attribute.many and site.habit("crumbs", 0.4) and site.habit("crumb " + name, 0.25):
        return "crumbs"
    is_block = (
        attribute.is_long
        or attribute.kind == "image"
        or (name == "price" and not site.habit("price among facts", 0.25))
        or (name == "sku" and site.habit("own codes", 0.3))
        or (attribute.many and not attribute.is_person and site.habit("block " + name, 0.4))
    )
    return "block" if is_block else "facts"


def _block(site: GeneratedSite, attribute: Attribute, record: GeneratedRecord) -> str:
    values = record[attribute]
    if not values:
        return ""
    if attribute.name == "price":
        return offer(site, attribute, values[0])
    if attribute.name == "sku":
        return own_code(site, attribute, values[0].text)
    return text_block(site, attribute, values)


def _heading(site: GeneratedSite, name: str) -> str:
    text = html.escape(name)
    match site.pick("heading", ["plain"] * 14 + ["suffix", "note", "badge", "site", "hidden"]):
        case "suffix":
            text += " " + site.say("overview")
        case "note":
            text = f"<span>{text}</span> <small>({site.invent.fill('{latin}')})</small>"
        case "badge" if site.rng.random() < 0.5:
            text += f" <span>{site.say('new')}</span>"
        case "site":
            text += f" - {site.name}"
        case "hidden":
            text += '<span style="display:none">draft</span>'
    tag = site.pick("heading tag", ["h1"] * 7 + ["h2", "h3", "div"])
    return site.box(tag, "title", text, itemprop(site, site.subject.attributes[0]))


def _crumbs(site: GeneratedSite, attributes: list[Attribute], record: GeneratedRecord, name: str) -> str:
    if not site.habit("crumbs", 0.4):
        return ""
    crumbs = [f'<a href="/">{site.say("home")}</a>']
    for attribute in attributes:
        for value in record[attribute]:
            crumbs.append(f'<a href="{category_link(site, attribute, value.text)}">{html.escape(value.text)}</a>')
    if site.habit("name in crumbs", 0.7):
        crumbs.append(f"<span>{html.escape(name)}</span>")
    if site.habit("crumb list"):
        return site.box("ol", "breadcrumb", "".join(f"<li>{crumb}</li>" for crumb in crumbs))
    return site.box("div", "breadcrumb", " &gt; ".join(crumbs))


def _with_related(
    site: GeneratedSite, main: str, shown: Sequence[Attribute], related: list[GeneratedRecord]
) -> tuple[str, str]:
    """The page's main part and its aside, one of which may hold related records."""
    if not site.habit("related", 0.55) or site.rng.random() < 0.1:
        return main, ""
    box = related_box(site, shown, related)
    if site.habit("related aside"):
        return main, box
    return (box + main if site.habit("related first", 0.15) else main + box), ""
