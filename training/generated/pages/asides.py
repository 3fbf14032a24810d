"""Other things' values on a record's page: related records and readers' comments."""

import html
from collections.abc import Sequence

from training.generated.pages.rows import loose_rows
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, spell_date
from training.generated.subjects import Attribute
from training.generated.values import Entity


def related_box(site: GeneratedSite, shown: Sequence[Attribute], related: list[GeneratedRecord]) -> str:
    attributes = [shown[0]]
    for attribute in shown[1:]:
        chance = 0.7 if attribute.kind in ("money", "image") else 0.25
        if not attribute.is_long and site.habit("related " + attribute.name, chance):
            attributes.append(attribute)
    items = loose_rows(site, attributes, related, site.pick("related style", ["cards", "items"]), "related")
    name = site.pick("related name", ["related", "more", "carousel", "box"])
    return site.box("section", name, site.heading(site.say("related")) + items)


def comments(site: GeneratedSite, entity: Entity) -> str:
    """Some readers quote the record's own text, though the page may not show it."""
    texts = [attribute for attribute in site.subject.attributes if attribute.kind == "long"]
    parts = []
    most = site.pick("most comments", [2, 3, 3, 7])
    for _ in range(site.rng.randint(most // 3, most)):
        if texts and site.rng.random() < 0.2:
            text = entity.facts[texts[0].name][0]
        elif texts and site.habit("stock phrases", 0):
            text = site.invent.value(texts[0])
        else:
            text = site.invent.fill("{sentence}")
        who = site.invent.fill(site.pick("commenters", ["{person}", "{handle}"]))
        when = spell_date(site, site.invent.fill("{date}"))
        signature = f"<b>{who}</b> <i>{when}</i>"
        if site.habit("named comment parts"):
            signature = f"{site.box('span', 'author', who)} {site.box('time', 'date', when)}"
        parts.append(site.box("div", "comment", f"{signature}<p>{html.escape(text)}</p>"))
    return site.heading(site.say("comments")) + site.box("div", "comments", "".join(parts))
