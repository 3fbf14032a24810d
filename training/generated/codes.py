"""Where shops and marketplaces keep an item's own code, and the other codes that stand around it."""

import random

from training.generated.markup import Markup
from training.generated.subjects import Attribute, digits, word

_LABELS = (
    "Item #|Product code:|Ref :|Reference:|Art.-Nr.:|Item number:|Ad ID:|post id:|Code:|Código:|Kód produktu:|Артикул:"
    "|Код товара:|Web ID:|Style #|Article no.:|SKU|SKU:|SKU:|商品编号：|Lot|Listing|Cat. No."
)
_CLASSES = ["sku", "product-id", "itemNumber", "reference", "product-code", "article", "meta", "note", "desc", "value"]
_CARRIERS = [
    "<a href=# data-item-id={}>Save</a>",
    "<input type=hidden name=product_id value={}>",
    "<input type=hidden id=ProductId value={}>",
    "<button data-pid={}>Compare</button>",
    "<div data-productid={}></div>",
    "<a href=# data-id={}>Share</a>",
]
_STRANGERS = [
    "<input type=hidden name=category_id value={}>",
    "<input type=hidden name=form_key value={}>",
    "<a href=# data-seller-id={}>Ask the seller</a>",
    "<div data-brand-id={}></div>",
    '<span class="postal-code">{}</span>',
    "<div data-review-id={}></div>",
    "<p>Viewed {} times</p>",
    "<div data-image-id={}></div>",
]


def own_code(markup: Markup, attribute: Attribute, code: str) -> str:
    """The code is shown under a label, or is the shop's key for the item and so is in attributes, or both."""
    rng = markup.rng
    is_key = markup.habit("code is key", 0.55)
    carried = code if is_key else digits("######")(rng)
    carriers = [form.format(carried) for form in _CARRIERS if markup.habit(form, 0.25)]
    label = markup.pick("code label", [*_LABELS.split("|"), *[f"{word(random.Random(markup.salt))}:"] * 3])
    outer, inner = (markup.named(markup.pick(part, _CLASSES)) for part in ("code box", "code text"))
    prop = f' itemprop="{markup.pick("code property", ["sku", "sku", "productID"])}"' * markup.habit("code marked", 0.2)
    forms = [
        f"<p{outer}>{label} {code}</p>",
        f"<div{outer}>{label} <span{inner}{prop}>{code}</span></div>",
        f"<li><b>{label}</b> {code}</li>",
        f"<div><div>{label.rstrip(' :')}</div><div{inner}{prop}>{code}</div></div>",
        f"<table><tr><td>{label}</td><td{prop}>{code}</td></tr></table>",
    ]
    is_shown = not (is_key and carriers and markup.habit("code not shown", 0.3))
    marked = f'<div data-{markup.key(attribute)}="{code}"></div>' * markup.habit("code attribute", 0.15)
    barcode = f"<p>{markup.pick('barcode', ['EAN', 'UPC', 'Barcode'])}: {digits('#' * 13)(rng)}</p>"
    model = f"<p>{markup.pick('model', ['Model', 'MPN'])}: {digits('@@###')(rng)}</p>"
    parts = [markup.pick("code form", forms) * is_shown, marked, *carriers]
    parts += [barcode * markup.habit("has barcode", 0.3), model * markup.habit("has model", 0.2)]
    random.Random(markup.salt).shuffle(parts)
    return "".join(parts)


def other_numbers(markup: Markup) -> str:
    """They are there whether or not the item has a code. Some are the same on every page."""
    rngs = [markup.rng, random.Random(markup.salt)]
    return "".join(
        form.format(digits("#" * markup.pick("size" + form, [4, 5, 6, 9]))(markup.pick("steady" + form, rngs)))
        for form in _STRANGERS
        if markup.habit(form, 0.3)
    )


def other_keys(markup: Markup) -> dict[str, str]:
    """What stands beside the code in JSON."""
    keys = {"gtin13": "#" * 13, "mpn": "@@-####", "categoryId": "####"}
    return {key: digits(form)(markup.rng) for key, form in keys.items() if markup.habit("key " + key, 0.35)}
