"""What shops put around a price: other amounts, and the same one in structured data."""

from training.generated.markup import Markup
from training.generated.subjects import Attribute


def amount(text: str) -> float:
    whole = "".join(filter(str.isdigit, text))
    return int(whole) / (100 if text.strip(" €元CHF")[-3:-2] in (".", ",") else 1)


def offer(markup: Markup, attribute: Attribute, values: list[str]) -> str:
    rng, price = markup.rng, amount(values[0])

    def times(factor: float) -> str:
        return markup.spell(attribute, f"{factor * price:.2f}")

    def optional(name: str, chance: float, tag: str, named: str, text: str) -> str:
        return markup.box(tag, named, text) * markup.habit(name, chance)

    names = ["price", "price", "price-now", "amount", "now", "special"]
    current = markup.box("span", markup.pick("now", names), markup.value(attribute, values))
    rise = rng.uniform(1.05, markup.pick("discount", [1.12, 1.4, 2]))
    forms = [
        "<del>{}</del> ",
        *(f"<span{markup.named(name)}>{{}}</span> " for name in ("old-price", "old-price", "price-2", "price")),
        "<span>List price: <i>{}</i></span> ",
        f"<strike{markup.named('price')}>{{}}</strike> ",
        "<s>{}</s> ",
    ]
    is_on_sale = markup.habit("sale", 0.65) and rng.random() < markup.pick("sales", [0.5, 1, 1])
    former = markup.pick("former", forms).format(times(rise)) * is_on_sale
    quantity = f"<input {markup.pick('quantity', ['name=quantity', 'id=amount', 'name=qty'])} value=1>"
    parts = [
        f"<span hidden{markup.named('price')}>{times(rise)}</span>" * markup.habit("hidden price", 0.1),
        f"{current} {former}" if markup.habit("former last", 0.35) else former + current,
        f'<meta itemprop="price" content="{price:.2f}">' * markup.habit("price property", 0.15),
        optional("saving", 0.25, "span", "price-save", f"You save {times(rise - 1)}") * is_on_sale,
        optional("without tax", 0.2, "div", "price-tax", f"Ex tax: {times(0.8)}"),
        optional("instalment", 0.2, "small", "monthly", f"or {times(1 / 12)} per month"),
        optional("postage", 0.2, "p", "shipping-cost", f"Delivery {markup.spell(attribute, '4.95')}"),
        quantity * markup.habit("has quantity", 0.4),
        "<button>Add to basket</button>",
    ]
    return markup.box("div", "offer", "".join(parts))


def price_tags(markup: Markup, text: str) -> str:
    tags = f'<meta property="product:price:amount" content="{amount(text):.2f}">'
    tags += '<meta property="product:price:currency" content="EUR">'
    return tags * markup.habit("price tags", 0.15)
