"""The pages of a generated shop: its layouts, its sales and notices, and the ways in which it fails."""

import re
from html import escape

from pipeline.shops import FIELDS, document

STYLE = "<style>.p2 { color: grey; text-decoration: line-through }</style>"
SALES = [
    "<s>{was}</s> {now}",
    "<del>{was}</del> <ins>{now}</ins>",
    '<span style="text-decoration: line-through">{was}</span> <span>{now}</span>',
    '<span class="p2">{was}</span> <b>{now}</b>',
    '<b>{now}</b> <span class="p2">{was}</span>',
    "Save {saving}! Now {now}",
    "Was {was}, now {now}",
    "<em>You save {saving}</em> <strike>{was}</strike> <strong>{now}</strong>",
    "4 payments of {quarter} or {now}",
    "{now} or 4 x {quarter}",
    "原价 {was} 现价 {now}",
    "立省 {saving} <b>{now}</b>",
    '<span class="p3">{was}</span> <span>{now}</span>',  # struck out by a style sheet in another file
]
SOLD_OUT = ["Sold out", "<em>Out of stock</em>", "已售罄", "Ausverkauft"]
WITHDRAWN = ["This item is no longer available.", "This product has been discontinued.", "该商品已下架"]
BANNERS = ["Our summer sale has ended", "Coming soon: our app", "夏季活动已过期"]
# The guard knows the words of only some of these.
ERRORS = ["Something went wrong", "We will be right back", "Hmm, that did not work", "系统繁忙"]


def price_cell(record):
    """The markup that stands in the price's place."""
    if "sold_out" in record:
        return record["sold_out"]
    now = float(record["price"])
    if "sale" not in record:
        return f"${now:.2f}"
    amounts = {"now": now, "was": record["was"], "saving": record["was"] - now, "quarter": now / 4}
    return record["sale"].format(**{name: f"${amount:.2f}" for name, amount in amounts.items()})


def cells(record, order=tuple(FIELDS)):
    return [(n, price_cell(record) if n == "price" else escape(record[n])) for n in order if n in record]


def page(body):
    return document(body).replace("</head>", f"{STYLE}</head>")


def with_banner(html, words):
    return html.replace("</nav>", f"</nav><div>{words}</div>") if words else html


def cards(record, prefix="p"):
    shown = dict(cells(record))
    title = f'<h1 class="{prefix}-title">{shown.pop("title")}</h1>'
    parts = "".join(
        f'<p class="note">{value}</p>' if name == record.get("moved") else f'<div class="{prefix}-{name}">{value}</div>'
        for name, value in shown.items()
    )
    return page(f'<div class="{prefix}-card">{title}{parts}</div>')


def renamed_cards(record):
    return cards(record, "x9")


def fact_table(record):
    shown = dict(cells(record))
    title, moved = shown.pop("title"), shown.pop(record.get("moved"), "")
    rows = "".join(f"<tr><th>{name.title()}:</th><td>{value}</td></tr>" for name, value in shown.items())
    note = f"<p>{moved}</p>" if moved else ""
    return page(f"<main><h2>{title}</h2><section><table>{rows}</table>{note}</section></main><footer>Thanks</footer>")


def unlabelled(record):
    """Only its place tells one value from another, so an empty one keeps its place."""
    shown = dict.fromkeys(FIELDS, "") | dict(cells(record))
    note = ""
    if moved := record.get("moved"):
        note, shown[moved] = f"<p>{shown[moved]}</p>", ""
    return page("<article><ul>" + "".join(f"<li>{value}</li>" for value in shown.values()) + f"</ul>{note}</article>")


def newer(*records):
    """A template that only new items get."""
    return page("".join(map(_newer_item, records)))


def _newer_item(record):
    shown = dict(cells(record))
    title = shown.pop("title")
    terms = "".join(f"<dt>{name.title()}</dt><dd>{value}</dd>" for name, value in shown.items())
    return f'<div class="item"><header><h3>{title}</h3></header><dl>{terms}</dl></div>'


def table_rows(records, order=tuple(FIELDS)):
    shown = (dict.fromkeys(order, "") | dict(cells(record, order)) for record in records)
    rows = "".join("<tr>" + "".join(f"<td>{value}</td>" for value in row.values()) + "</tr>" for row in shown)
    return page(f"<table>{rows}</table>")


def reordered_rows(records):
    return table_rows(records, ("code", "title", "price", "maker", "weight"))


DETAIL_LAYOUTS = [cards, renamed_cards, fact_table, unlabelled]
LIST_LAYOUTS = [table_rows, reordered_rows]


def wall(html):
    return f"<html><body><h1>One moment, please</h1><p>Reference {sum(html.encode()):x}</p></body></html>"


def without_values(html, heading):
    """The page in its own layout, with the heading where its first value stood and nothing in place of the others."""
    head, _, body = html.partition("</nav>")
    texts = iter([heading])
    return f"{head}</nav>" + re.sub(r">[^<>]+<", lambda _: f">{next(texts, '')}<", body)


BAD_PAGES = [
    lambda html: document("<h2>Down for maintenance</h2>"),
    lambda html: "",
    lambda html: html[: len(html) // 2].rstrip(">"),
    wall,
]
