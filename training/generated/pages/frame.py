"""What surrounds every page of a site. Much of it names the fields or looks like their values, and none is a value."""

import html

from training.generated.languages import PHRASES
from training.generated.pages.inline import category_link
from training.generated.pages.structured import trackers
from training.generated.site import GeneratedSite
from training.generated.spelling import spell, spell_date, spell_money
from training.generated.subjects import LIBRARY, Attribute

_LOGOS = ['<a href="/"><img src="/logo.png" alt="{}"></a>', "<h1>{}</h1>", "<div>{}</div>", '<a href="/">{}</a>']
_TITLES = ["{} | {site}", "{} | {site}", "{} - {site}", "{}_{site}", "{site}: {}", "{site}", "{}", "{} {slogan}"]


def document(site: GeneratedSite, heading: str, main: str, aside: str = "", head: str = "") -> str:
    top, bottom = _top(site), _bottom(site)
    if site.habit("menu in main", 0.03):
        main = f"<ul>{_menu_items(site, site.pick('long menu', [6, 18, 40]))}</ul>{main}"
    if site.habit("filter form", 0.2):
        if site.habit("form in main", 0.4):
            main = _filter_form(site) + main
        else:
            aside = _filter_form(site) + aside
    if site.habit("advert", 0.25):
        aside += site.box("div", "advert", site.invent.fill('<a href="/ad"><img src="/ads/####.gif">{title}</a>'))
    for name in ["content", "inner", "wrap"][: site.pick("depth", [0, 0, 1, 3])]:
        main = site.box("div", name, main)
    if site.habit("landmarks", 0.6):
        body = f"<header>{top}</header><main>{main}</main><aside>{aside}</aside><footer>{bottom}</footer>"
    else:
        parts = {"top": top, "main": main, "side": aside, "bottom": bottom}
        body = "".join(site.box("div", name, inner) for name, inner in parts.items())
    lang = f' lang="{site.locale.replace("_", "-")}"' if site.habit("declares language", 0.8) else ""
    head = f'<meta charset="utf-8"><title>{_title(site, heading)}</title>{head}'
    return f"<!doctype html><html{lang}><head>{head}</head><body>{body}{trackers(site)}</body></html>"


def _title(site: GeneratedSite, heading: str) -> str:
    if site.varies("own titles", 0.15) and site.rng.random() < 0.4:
        word = site.invent.fill("{word}")
        heading = site.rng.choice([f"{heading[:9]}...", f"{word} {heading}", f"{heading} - {word}"])
    slogan = site.steady("slogan").fill("{phrase}").lower()
    return site.pick("title", _TITLES).format(html.escape(heading), site=site.name, slogan=slogan)


def _top(site: GeneratedSite) -> str:
    parts = [site.pick("logo", _LOGOS).format(site.name)]
    if site.habit("today", 0.12):
        parts.append(site.box("div", "date", spell_date(site, site.steady("today").fill("2025-1{0-2}-{10-28}"))))
    if site.habit("own contacts", 0.3) and site.habit("phone on top"):
        parts.append(site.box("div", "phone", site.steady("phone").fill("{phone}")))
    if site.subject.has("price") and site.habit("basket", 0.3):
        parts.append(site.box("div", "basket", f"{site.say('basket')}{site.colon} {spell_money(site, 0).text}"))
    items = _menu_items(site, site.pick("menu size", [3, 5, 6, 14]))
    parts.append(f"<nav><ul>{items}</ul></nav>" if site.habit("nav") else site.box("ul", "menu", items))
    return "".join(parts)


def _menu_items(site: GeneratedSite, count: int) -> str:
    inventor = site.steady("menu")
    categories = [attribute for attribute in site.subject.attributes[1:] if attribute.is_category]
    usual = site.language.translated(PHRASES["menu"])
    links = []
    for at in range(count):
        if categories and inventor.rng.random() < 0.4:
            category = inventor.rng.choice(categories)
            text = inventor.value(category)
            links.append((category_link(site, category, text), text))
        else:
            links.append((f"/c/{at}", usual[at] if at < len(usual) else inventor.fill("{Noun}|{word}")))
    if site.habit("fields in menus", 0.2):
        links += [(f"/browse/{site.key(attribute)}", site.label(attribute)) for attribute in _browsable(site)]
    return "".join(f'<li><a href="{href}">{html.escape(text)}</a></li>' for href, text in links)


def _browsable(site: GeneratedSite) -> list[Attribute]:
    """The attributes that the site lets visitors search by, whether or not it shows them."""
    short = [a for a in site.subject.attributes[1:] if not a.is_long and not a.is_link and a.kind != "phone"]
    return [attribute for attribute in short if site.habit("browse " + attribute.name, 0.7)][:5]


def _examples(site: GeneratedSite, attribute: Attribute) -> list[str]:
    inventor = site.steady("examples " + attribute.name)
    raws = dict.fromkeys(inventor.value(attribute) for _ in range(3))
    return [html.escape(spell(site, attribute, raw).text) for raw in raws]


def _filter_form(site: GeneratedSite) -> str:
    style = site.pick("filter", ["selects", "selects", "table", "checkboxes", "links"])
    rows = []
    for attribute in _browsable(site):
        label, key, examples = html.escape(site.label(attribute)), site.key(attribute), _examples(site, attribute)
        options = "".join(f"<option>{text}</option>" for text in [site.say("any"), *examples])
        control = f'<select name="{key}">{options}</select>'
        if not attribute.is_category and site.habit("typed " + attribute.name):
            control = f'<input name="{key}" placeholder="{site.pick("placeholder", [label, examples[0]])}">'
        if style == "selects":
            rows.append(site.box("div", site.field_class(attribute), f"<label>{label}</label> {control}"))
        elif style == "table":
            rows.append(f"<tr><td>{label}{site.colon}</td><td>{control}</td></tr>")
        elif style == "checkboxes":
            boxes = "".join(f'<label><input type="checkbox" name="{key}"> {text}</label>' for text in examples)
            rows.append(f"<fieldset><legend>{label}</legend>{boxes}</fieldset>")
        else:
            links = "".join(f'<dd><a href="?{key}={at}">{text}</a></dd>' for at, text in enumerate(examples))
            rows.append(f"<dl><dt>{label}</dt>{links}</dl>")
    inner = f"<table>{''.join(rows)}</table>" if style == "table" else "".join(rows)
    if style == "links":
        return site.box("div", "filters", inner)
    return site.box(
        site.pick("form tag", ["form", "form", "div"]), "search", f"{inner}<button>{site.say('search')}</button>"
    )


def _bottom(site: GeneratedSite) -> str:
    inventor = site.steady("owner")
    parts = [f"<p>&copy; 2025 {site.name}</p>"]
    if site.habit("own contacts", 0.3):
        contacts = {"address": "{street}, {town}", "phone": "{phone}", "email": "info{at}{lower}.example"}
        for name, pattern in contacts.items():
            label = html.escape(site.label(LIBRARY[name]))
            parts.append(site.box("p", name, f"{label}{site.colon} {inventor.fill(pattern)}"))
    elif site.habit("imprint"):
        parts.append(f"<p>{html.escape(inventor.fill('{company}, {street}. {phone}'))}</p>")
    if site.habit("fields in menus", 0.2):
        for attribute in _browsable(site)[:2]:
            links = "".join(f'<li><a href="/c/">{text}</a></li>' for text in _examples(site, attribute))
            parts.insert(0, f"<div><h4>{html.escape(site.label(attribute))}</h4><ul>{links}</ul></div>")
    return "".join(parts)
