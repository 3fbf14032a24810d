"""Where shops and marketplaces keep an item's own code, and the other codes that stand around it."""

import html

from training.generated.site import GeneratedSite
from training.generated.subjects import LIBRARY, Attribute

_CLASSES = ["sku", "product-id", "itemNumber", "reference", "product-code", "article", "meta", "note", "desc", "value"]
_CARRIERS = [
    "<a href=# data-item-id={}>♡</a>",
    "<input type=hidden name=product_id value={}>",
    "<input type=hidden id=ProductId value={}>",
    "<button data-pid={}>+</button>",
    "<div data-productid={}></div>",
    "<a href=# data-id={}>↗</a>",
]
_STRANGERS = [
    "<input type=hidden name=category_id value={}>",
    "<input type=hidden name=form_key value={}>",
    "<a href=# data-seller-id={}>{more}</a>",
    "<div data-brand-id={}></div>",
    '<span class="postal-code">{}</span>',
    "<div data-review-id={}></div>",
    "<p>{views} {}</p>",
    "<div data-image-id={}></div>",
]


def own_code(site: GeneratedSite, attribute: Attribute, code: str) -> str:
    """The code is shown under a label, or is the shop's key for the item and so is in attributes, or both."""
    is_key = site.habit("code is key", 0.55)
    carried = code if is_key else site.invent.fill("######")
    parts = [form.format(carried) for form in _CARRIERS if site.habit(form, 0.25)]
    if not (is_key and parts and site.habit("code not shown", 0.3)):
        parts.append(_labelled(site, attribute, code))
    if site.habit("code attribute", 0.15):
        parts.append(f'<div data-{site.key(attribute)}="{code}"></div>')
    if site.habit("has barcode", 0.3) and not site.subject.has("gtin", "isbn"):
        parts.append(f"<p>{site.pick('barcode', ['EAN', 'UPC', 'Barcode'])}: {site.invent.fill('#' * 13)}</p>")
    if site.habit("has model", 0.2) and not site.subject.has("model"):
        parts.append(f"<p>{site.pick('model', ['Model', 'MPN'])}: {site.invent.fill('@@###')}</p>")
    return "".join(site.in_own_order(parts))


def _labelled(site: GeneratedSite, attribute: Attribute, code: str) -> str:
    label = site.steady("code").fill("{word}") if site.habit("odd code label", 0.1) else site.label(attribute)
    label = html.escape(label)
    outer, inner = (site.named(site.pick(part, _CLASSES)) for part in ("code box", "code text"))
    prop = ""
    if site.habit("code marked", 0.2):
        prop = f' itemprop="{site.pick("code property", ["sku", "sku", "productID"])}"'
    forms = [
        f"<p{outer}>{label}{site.colon} {code}</p>",
        f"<p{outer}>{label} {code}</p>",
        f"<div{outer}>{label}{site.colon} <span{inner}{prop}>{code}</span></div>",
        f"<li><b>{label}{site.colon}</b> {code}</li>",
        f"<div><div>{label}</div><div{inner}{prop}>{code}</div></div>",
        f"<table><tr><td>{label}</td><td{prop}>{code}</td></tr></table>",
    ]
    return site.pick("code form", forms)


def other_numbers(site: GeneratedSite) -> str:
    """They are there whether or not the item has a code. Some are the same on every page."""
    if site.subject.has("postcode", "views"):  # two of the numbers would be right answers
        return ""
    parts = []
    for form in _STRANGERS:
        if site.habit(form, 0.3):
            inventor = site.steady(form) if site.habit("steady " + form) else site.invent
            number = inventor.fill("{1-9}" + "#" * site.pick("size " + form, [3, 4, 5, 8]))
            parts.append(form.format(number, more=site.say("more"), views=site.label(LIBRARY["views"])))
    return "".join(parts)


def other_keys(site: GeneratedSite) -> dict[str, str]:
    """What stands beside the code in JSON."""
    keys = {"categoryId": "####"}
    if not site.subject.has("gtin", "isbn", "model"):
        keys |= {"gtin13": "#" * 13, "mpn": "@@-####"}
    return {key: site.invent.fill(form) for key, form in keys.items() if site.habit("key " + key, 0.35)}
