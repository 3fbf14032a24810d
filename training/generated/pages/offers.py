"""What shops put around a price: other amounts, and the same one in structured data."""

from training.generated.pages.inline import inline
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedValue, spell_money
from training.generated.subjects import Attribute


def offer(site: GeneratedSite, attribute: Attribute, price: GeneratedValue) -> str:
    def times(factor: float) -> str:
        return spell_money(site, factor * float(price.plain)).text

    names = ["price", "price", "price-now", "amount", "now", "special"]
    parts = [site.box("span", site.pick("now", names), inline(site, attribute, [price]))]
    if site.habit("labelled price", 0.25):
        parts[0] = f"<span>{site.label(attribute)}{site.colon}</span> {parts[0]}"
    rise = site.rng.uniform(1.05, site.pick("discount", [1.12, 1.4, 2]))
    if site.habit("sale", 0.5) and site.rng.random() < site.pick("sales", [0.5, 1, 1]):
        parts.insert(1 if site.habit("former last", 0.35) else 0, _former(site, times(rise)))
        if site.habit("saving", 0.25):
            parts.append(site.box("span", "price-save", f"{site.say('saving')} {times(rise - 1)}"))
    if site.habit("hidden price", 0.1):
        parts.insert(0, f"<span hidden{site.named('price')}>{times(rise)}</span>")
    if site.habit("price property", 0.15):
        parts.append(f'<meta itemprop="price" content="{price.plain}">')
    if site.habit("without tax", 0.15):
        parts.append(site.box("div", "price-tax", f"{site.say('without_tax')}{site.colon} {times(0.8)}"))
    if site.habit("instalment", 0.25) and not site.subject.has("monthly_fee"):
        months = 240 if float(price.plain) > 80_000 else site.pick("months", [3, 12, 36])
        parts.insert(0 if site.habit("instalment first", 0.3) else len(parts), _instalment(site, times(1 / months)))
    if site.subject.family == "goods":
        parts += _basket(site)
    return site.box("div", "offer", " ".join(parts))


def _former(site: GeneratedSite, amount: str) -> str:
    forms = [
        f"<del>{amount}</del>",
        f"<s>{amount}</s>",
        f"<span>{site.say('former_price')}{site.colon} <i>{amount}</i></span>",
        site.box("strike", "price", amount),
        *(site.box("span", name, amount) for name in ("old-price", "old-price", "price-2", "price")),
    ]
    return site.pick("former", forms)


def _instalment(site: GeneratedSite, amount: str) -> str:
    name = site.pick("instalment name", ["monthly", "finance-price", "price", "rate", "fee"])
    forms = [
        site.box("small", name, f"{amount} {site.say('per_month')}"),
        f"<div>{site.box('span', name, amount)} <small>{site.say('per_month')}</small></div>",
        f"<div><span>{site.say('monthly')}</span> {site.box('b', name, amount)}</div>",
    ]
    return site.pick("instalment form", forms)


def _basket(site: GeneratedSite) -> list[str]:
    parts = []
    if site.habit("postage", 0.25):
        parts.append(site.box("p", "shipping-cost", f"{site.say('delivery')} {spell_money(site, 4.95).text}"))
    if site.habit("has quantity", 0.4):
        parts.append(f"<input {site.pick('quantity', ['name=quantity', 'id=amount', 'name=qty'])} value=1>")
    return [*parts, f"<button>{site.say('buy')}</button>"]
