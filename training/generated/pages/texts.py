"""Long values: a description, a list of sentences, or an article that other things interrupt."""

import html

from training.generated.pages.inline import inline, itemprop
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedValue
from training.generated.subjects import Attribute
from training.generated.values import SUBHEADING


def text_block(site: GeneratedSite, attribute: Attribute, values: list[GeneratedValue]) -> str:
    """An attribute that stands by itself, perhaps under a heading."""
    if attribute.kind in ("body", "paragraphs"):
        return _article(site, attribute, values)
    heading = site.heading(html.escape(site.label(attribute)))
    if attribute.many and site.habit("neighbour list", 0.4):
        return heading + _list(site, attribute, values) + _notes(site)
    if attribute.is_link or not site.habit("headed " + attribute.name, 0.65):
        heading = ""
    if attribute.many:
        inner = _list(site, attribute, values)
    else:
        inner = site.box("p", "text", inline(site, attribute, values), itemprop(site, attribute))
    return site.box("div", site.field_class(attribute), heading + inner)


def _notes(site: GeneratedSite) -> str:
    """A list of the same make, which holds something else."""
    if site.rng.random() < 0.2:
        return ""
    items = "".join(f"<li>{site.invent.fill('{sentence}')}</li>" for _ in range(site.rng.randint(1, 3)))
    return site.heading(site.say("notes")) + site.box("ul", "list", items)


def _list(site: GeneratedSite, attribute: Attribute, values: list[GeneratedValue]) -> str:
    """Some pages divide a list of long values under subheadings, where a rule that holds on to its label stops."""
    is_divided = attribute.is_long and site.habit("subheadings", 0.7)
    own = site.named(site.field_class(attribute) + "-item") if is_divided and site.habit("named items", 0.7) else ""
    items = [f"<li{own}>{inline(site, attribute, [value])}</li>" for value in values]
    if is_divided and len(items) > 1 and site.rng.random() < (0.7 if site.is_later else 0.3):
        first, rest = (site.box("ul", "list", "".join(some)) for some in (items[:1], items[1:]))
        return f"{first}<h5>{site.invent.fill('{title}')}</h5>{rest}"
    return site.box("ul", "list", "".join(items))


def _article(site: GeneratedSite, attribute: Attribute, values: list[GeneratedValue]) -> str:
    form = site.pick(
        "paragraph",
        ["<p>{}</p>"] * 5
        + [f"<p{site.named('para')}>{{}}</p>", site.box("div", "text-block", "<p>{}</p>")]
        + [site.box("div", "para", "{}"), "{}<br><br>"],
    )
    is_interrupted = site.habit("interrupted", 0.6)
    parts = []
    for line in (line for value in values for line in value.plain.split("\n")):
        if line.startswith(SUBHEADING):
            parts.append(f"<h2>{html.escape(line.removeprefix(SUBHEADING))}</h2>")
            continue
        if parts and attribute.many and site.rng.random() < 0.12:
            parts.append(f"<h2>{site.invent.fill('{phrase}')}</h2>")
        part = form.format(inline(site, attribute, [GeneratedValue(line, line)]))
        if is_interrupted and site.rng.random() < 0.3:
            part += _interruption(site)
        parts.append(part)
    if site.habit("article in sections", 0.15):
        parts = [site.box("div", "section", "".join(parts[at : at + 3])) for at in range(0, len(parts), 3)]
    if site.habit("share bar", 0.4):
        links = "".join(f'<a href="/share/{name}">{name}</a> ' for name in ("Mail", "Chat", "Link"))
        parts.insert(
            0 if site.habit("share first") else len(parts), site.box("div", "share", site.say("share") + links)
        )
    name = site.pick("article name", [site.field_class(attribute), "content", "entry-content", "rich-text", "story"])
    article = site.box("div", name, "".join(parts), itemprop(site, attribute))
    if site.habit("after article", 0.4):
        article += site.box("div", "promo", f"<p>{site.steady('promo').fill('{paragraph}')}</p>")
    return article


def _interruption(site: GeneratedSite) -> str:
    fill = site.invent.fill
    caption, teaser = fill("{sentence}"), f'<a href="/item/{fill("{slug}")}">{fill("{headline}")}</a>'
    picture = f'<img src="/media/{fill("######")}.gif" width="40" height="30">'
    forms = {
        "figure": f"<figure>{picture}<figcaption>{caption}</figcaption></figure>",
        "caption": site.box("div", "media", picture + f"<p{site.named('caption', 'small')}>{caption}</p>"),
        "advert": site.box("div", "ad-slot", f"<span>{site.say('advert')}</span>"),
        "teaser": site.box("aside", "teaser", f"<p>{site.say('related')}{site.colon} {teaser}</p>"),
        "bare teaser": f"<p><strong>{site.say('related')}{site.colon}</strong> {teaser}</p>",
        "signup": site.box(
            "form", "newsletter", f"<p>{site.steady('signup').fill('{sentence}')}</p><input name=email>"
        ),
    }
    own = [form for name, form in forms.items() if site.habit("interrupts with " + name, 0.4)]
    return site.rng.choice(own or [forms["figure"]])
