"""What a page says to machines: meta tags, JSON-LD, framework state and trackers."""

import html
import json
from collections.abc import Sequence
from typing import Any

from training.generated.pages.codes import other_keys
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, GeneratedValue, spell_money
from training.generated.subjects import NUMBER_KINDS, Attribute
from training.generated.values import SUBHEADING

_STATE_SCRIPTS = [
    '<script id="__NEXT_DATA__" type="application/json">{{"props":{{"pageProps":{}}}}}</script>',
    "<script>window.__STATE__ = {};</script>",
    "<script>var pageData = {};</script>",
]
# Where schema.org nests a property: the key of the inner object, and its type.
_NESTED = {
    **dict.fromkeys(["price", "availability"], ("offers", "Offer")),
    **dict.fromkeys(["ratingValue", "reviewCount"], ("aggregateRating", "AggregateRating")),
    **dict.fromkeys(["streetAddress", "addressLocality", "postalCode", "addressRegion"], ("address", "PostalAddress")),
}
_OPEN_GRAPH = {
    "image": "og:image",
    "link": "og:url",
    "price": "product:price:amount",
    "published": "article:published_time",
    "updated": "article:modified_time",
    "author": "article:author",
    "category": "article:section",
    "tags": "article:tag",
    "brand": "product:brand",
}
_TRACKED = ["pageId", "siteId", "accountId", "ts", "build", "count", "value", "size", "width", "maxAge", "version"]


def has_json(site: GeneratedSite) -> bool:
    return site.habit("json", 0.35)


def _is_linked_data(site: GeneratedSite) -> bool:
    return site.habit("json-ld", 0.6)


def script(site: GeneratedSite, data: object) -> str:
    text = json.dumps(data, ensure_ascii=site.habit("ascii", 0.3))
    if _is_linked_data(site):
        return f'<script type="application/ld+json">{text}</script>'
    return site.pick("script", _STATE_SCRIPTS).format(text)


def as_object(
    site: GeneratedSite, attributes: Sequence[Attribute], record: GeneratedRecord, is_only_place: bool = False
) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for attribute in attributes:
        if not record[attribute]:
            continue
        values = [_json_value(site, attribute, value, is_only_place) for value in record[attribute]]
        key, holder = attribute.all_keys[0] if _is_linked_data(site) else site.key(attribute), data
        if _is_linked_data(site) and key in _NESTED and site.habit("nested json", 0.8):
            outer, schema_type = _NESTED[key]
            holder = data.setdefault(outer, {"@type": schema_type})
        holder[attribute.name + "Value" if key in holder else key] = values if attribute.many else values[0]
    return data


def _json_value(site: GeneratedSite, attribute: Attribute, value: GeneratedValue, is_only_place: bool) -> object:
    if is_only_place or attribute.unit:
        return value.text
    if attribute.kind in (*NUMBER_KINDS, "year", "boolean") and site.habit("json numbers"):
        is_exact = not ("." in value.plain and value.plain.endswith("0"))
        return json.loads(value.plain) if is_exact else value.plain
    is_thing = attribute.kind == "text" and attribute is not site.subject.attributes[0]
    if is_thing and site.habit("object " + attribute.name, 0.6 if attribute.is_person else 0.15):
        kind = {"@type": "Person" if attribute.is_person else "Thing"}
        return (kind if _is_linked_data(site) else {"id": site.rng.randrange(9999)}) | {"name": value.text}
    return value.plain.replace(SUBHEADING, "")


def record_script(
    site: GeneratedSite,
    shown: Sequence[Attribute],
    only_here: Sequence[Attribute],
    record: GeneratedRecord,
    related: list[GeneratedRecord],
) -> str:
    if not has_json(site):
        return ""
    share = site.pick("json share", [0.3, 0.6, 1])
    repeated = [a for a in shown if a not in only_here and (a is shown[0] or site.habit("json " + a.name, share))]
    repeated = [attribute for attribute in repeated if attribute.kind != "paragraphs"]
    data = as_object(site, only_here, record, is_only_place=True)
    for key, value in as_object(site, repeated, _with_stale_price(site, record)).items():
        is_nested_in_both = isinstance(value, dict) and isinstance(data.get(key), dict) and "name" not in value
        data[key] = value | data[key] if is_nested_in_both else data.get(key, value)
    if site.subject.has("sku"):
        data = other_keys(site) | data
    if site.habit("json address") and not site.subject.has("website", "link"):
        data["url"] = f"{site.host}/item/{site.page}"
    if site.habit("modified", 0.2) and not site.subject.has("updated"):
        data["dateModified"] = site.invent.fill("2025-0{1-9}-{10-28}")
    others = [as_object(site, shown[:3], other) for other in related] if site.habit("json related", 0.25) else []
    if not _is_linked_data(site):
        state = {site.pick("state key", ["item", "data", "detail", site.subject.schema_type.lower()]): data}
        return script(site, state | {"related": others, "config": {"name": site.name, "locale": site.locale}})
    schema_type: object = site.subject.schema_type
    if site.habit("types vary", 0.15) and site.rng.random() < 0.5:
        schema_type = ["Thing", schema_type]
    data = {"@type": schema_type} | data | ({"isRelatedTo": others} if others else {})
    if site.habit("graph", 0.3):
        owner = {"@type": "Organization", "name": site.name, "telephone": site.steady("phone").fill("{phone}")}
        data = {"@graph": [owner | {"url": site.host, "logo": f"{site.host}/logo.png"}, data]}
    return script(site, {"@context": "https://schema.org"} | data)


def _with_stale_price(site: GeneratedSite, record: GeneratedRecord) -> GeneratedRecord:
    prices = record.cells.get("price")
    if prices and site.habit("stale", 0.15) and site.rng.random() < 0.6:
        return GeneratedRecord(record.cells | {"price": [spell_money(site, 1.2 * float(prices[0].plain))]})
    return record


def _meta(key: str, content: str) -> str:
    return f'<meta {"property" if ":" in key else "name"}="{key}" content="{html.escape(content)}">'


def meta_tags(
    site: GeneratedSite, shown: Sequence[Attribute], only_here: Sequence[Attribute], record: GeneratedRecord
) -> str:
    name, tags = record[shown[0]][0].text, []
    has_open_graph = site.habit("open graph")
    if has_open_graph:
        tags.append(_meta("og:title", name + site.pick("og", ["", " | " + site.name])))
        tags.append(_meta("og:site_name", site.name))
        if not any(attribute.kind == "image" for attribute in shown):
            tags.append(_meta("og:image", f"{site.host}/logo.png"))
    if site.habit("meta description"):
        tags.append(_meta("description", _description(site, shown, record)))
    prefix = site.pick("meta prefix", ["", "dc.", "DC.", "citation_", "page:"])
    for attribute in shown[1:]:
        if attribute in only_here:
            tags += [_meta(prefix + site.key(attribute), value.text) for value in record[attribute]]
        elif has_open_graph and attribute.name in _OPEN_GRAPH and site.habit("og " + attribute.name):
            tags += [_meta(_OPEN_GRAPH[attribute.name], value.plain) for value in record[attribute]]
        elif site.habit("meta fields", 0.1) and not attribute.is_long and site.habit("meta " + attribute.name):
            tags += [_meta(prefix + site.key(attribute), value.text) for value in record[attribute]]
    if site.habit("site as author", 0.12) and not site.subject.has("publisher"):
        tags.append(_meta("author", site.name))
    links = [value.text for attribute in shown if attribute.kind == "link" for value in record[attribute]]
    if links:
        tags.append(f'<link rel="canonical" href="{links[0]}">')
    elif site.habit("canonical") and not site.subject.has("link"):
        tags.append(f'<link rel="canonical" href="{site.host}/item/{site.page}">')
    return "".join(tags)


def _description(site: GeneratedSite, shown: Sequence[Attribute], record: GeneratedRecord) -> str:
    texts = [record[a][0].text for a in shown if a.is_long and not a.many and record[a]]
    if texts and site.habit("quotes text", 0.6):
        return texts[0] if len(texts[0]) < 120 else texts[0][:110] + "..."
    return f"{record[shown[0]][0].text} - {site.name}. {site.steady('slogan').fill('{phrase}')}"


def trackers(site: GeneratedSite) -> str:
    """Numbers in scripts and attributes that mean nothing to a reader. Some change from page to page."""
    if not site.habit("trackers", 0.35):
        return ""
    numbers = {}
    for key in _TRACKED:
        if site.habit("tracks " + key, 0.4):
            inventor = site.steady(key) if site.habit("steady " + key) else site.invent
            pattern = site.pick("size " + key, ["{1-9}", "{10-999}", "{1000-2030}", "{10000-99999}", "1#########"])
            numbers[key] = int(inventor.fill(pattern))
    account = site.steady("account").fill("UA-########-1|G-@@##@#@@##")
    attributes = "".join(f' data-{key.lower()}="{number}"' for key, number in numbers.items())
    forms = [
        f"<script>window.dataLayer = [{json.dumps({'id': account} | numbers)}];</script>",
        f"<script>var _stats = {json.dumps(numbers | {'code': account})};</script>",
        f'<div id="tracker" data-account="{account}"{attributes}></div>',
        "".join(f'<input type="hidden" name="{key}" value="{number}">' for key, number in numbers.items()),
    ]
    return site.pick("tracker", forms)
