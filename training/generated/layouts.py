"""Generated detail and list pages, with the traps that real sites set."""

import html
import random

from training.episodes import TrueRecord
from training.generated.codes import other_keys, other_numbers, own_code
from training.generated.markup import Markup
from training.generated.offers import amount, offer, price_tags
from training.generated.subjects import Attribute, day, person, sentences, title

FACT_STYLES = [
    "table",
    "plain table",
    "bare table",
    "terms",
    "items",
    "lines",
    "breaks",
    "pairs",
    "cells",
    "boxes",
    "named",
    "spans",
    "named pairs",
    "one line",
]
LABELLED_STYLES = FACT_STYLES[: FACT_STYLES.index("named")]
PLAIN_ROW_STYLES = ["named", "named", "spans", "spans", "lines", "named pairs", "one line"]
LIST_STYLES = ["table", "table", "bare table", "cards", "cards", "cards", "items", "run", "terms", "two rows"]


def detail(markup: Markup, shown: list[Attribute], record: TrueRecord, others: list[TrueRecord]) -> str:
    rng, name = markup.rng, record[shown[0].name][0]
    cells = [(a, record[a.name]) for a in shown[1:] if record[a.name]]
    in_json = {a.name for a, _ in cells if markup.habit("json", 0.35) and markup.habit("only json" + a.name, 0.15)}
    blocks = {
        a.name
        for a in shown
        if a.is_long or a.name == "image" or a.type == "money" or (a.many and markup.habit("block" + a.name, 0.4))
    }
    blocks -= {a.name for a in shown if a.type == "money" and markup.habit("price among facts", 0.3)}
    blocks |= {a.name for a in shown if a.name == "sku" and markup.habit("own codes", 0)}
    facts = [(a, markup.value(a, values, rng.random() < 0.9)) for a, values in cells if a.name not in blocks | in_json]
    if markup.pick("style", FACT_STYLES) in LABELLED_STYLES:
        if markup.habit("empty cells", 0.25):
            facts = [(a, dict(facts).get(a, "")) for a in shown[1:] if a.name not in blocks | in_json]
        if markup.varies("shuffled", 0.12):
            rng.shuffle(facts)
    split = markup.pick("split", [0, 0, 1, 2])
    early = [cell for cell in facts if cell[0] in shown[1 : 1 + split] and cell[1]]
    styles = ["named", "spans", "lines", *["bylines"] * 2 * (split == 1)]
    parts = [_heading(markup, name), markup.facts(early, markup.pick("early", styles))]
    body = [markup.facts([cell for cell in facts if cell not in early], markup.pick("style", FACT_STYLES))]
    body += [_block(markup, a, values) for a, values in cells if a.name in blocks - in_json]
    body.append(other_numbers(markup) * markup.habit("own codes", 0.1))
    random.Random(markup.salt).shuffle(body)
    if markup.subject.children and (children := record.get(markup.subject.children[0])):
        body.append(_children(markup, children))
    own = markup.box(markup.pick("own", ["article", "div", "section"]), "details", "".join(parts + body))
    near = _related(markup, shown, others) * (markup.habit("related", 0.6) and rng.random() < 0.9)
    own += _comments(markup, record, shown) * markup.habit("comments", 0.3)
    is_aside = markup.habit("related aside")
    main = near + own if markup.habit("related first", 0.15) and not is_aside else own + near * (not is_aside)
    crumbs = markup.box(
        "div", "breadcrumb", f'<a href="/">Home</a> &gt; <span>{html.escape(name)}</span>'
    ) * markup.habit("crumbs", 0.4)
    return markup.document(name, crumbs + main, near * is_aside, _head(markup, shown, record, in_json, others))


def _heading(markup: Markup, name: str) -> str:
    forms = ["{}"] * 8 + [
        "{} Overview",
        "<span>{}</span> <small>(" + day(markup.rng)[:4] + ")</small>",
        "{} <span>New</span>" if markup.rng.random() < 0.5 else "{}",
        "{} - " + markup.site,
        '{}<span style="display:none">draft</span>',
    ]
    return markup.box(
        markup.pick("h", ["h1"] * 6 + ["h2", "h3", "div"]),
        "title",
        markup.pick("heading", forms).format(html.escape(name)),
    )


def _block(markup: Markup, attribute: Attribute, values: list[str]) -> str:
    key, rng = markup.key(attribute), markup.rng
    if attribute.type == "money":
        return offer(markup, attribute, values)
    if attribute.type == "id":
        return own_code(markup, attribute, values[0])
    heading = f"<h2>{markup.label(attribute)}</h2>" * markup.habit("headed" + key, 0.7) * (attribute.type != "url")
    if not attribute.many:
        return markup.box("div", key, heading + markup.box("p", "text", markup.value(attribute, values)))
    items = _list(markup, attribute, values)
    if markup.habit("neighbour list", 0.5):
        notes = markup.box("ul", "list", "".join(f"<li>{sentences(1, 1)(rng)}</li>" for _ in range(rng.randint(1, 3))))
        return f"<h2>{markup.label(attribute)}</h2>{items}" + f"<h2>Notes</h2>{notes}" * (rng.random() < 0.8)
    return markup.box("div", key, heading + items)


def _list(markup: Markup, attribute: Attribute, values: list[str]) -> str:
    """Some pages divide a list of long values under subheadings, where a rule that holds on to its label stops."""
    is_divided = attribute.is_long and markup.habit("subheadings", 0.7)
    own = markup.named(markup.key(attribute) + "-item") * (is_divided and markup.habit("named items", 0.7))
    items = [f"<li{own}>{markup.value(attribute, [value])}</li>" for value in values]
    if is_divided and len(items) > 1 and markup.rng.random() < (0.7 if markup.is_later else 0.3):
        first, rest = (markup.box("ul", "list", "".join(some)) for some in (items[:1], items[1:]))
        return f"{first}<h4>{title(markup.rng)}</h4>{rest}"
    return markup.box("ul", "list", "".join(items))


def _related(markup: Markup, shown: list[Attribute], others: list[TrueRecord]) -> str:
    some = [
        shown[0],
        *(
            a
            for a in shown[1:]
            if not a.is_long and markup.habit("related" + a.name, 0.7 if a.type == "money" else 0.3)
        ),
    ]
    heading = markup.pick("also", ["You may also like", "Related", "More", "Popular now", "See also"])
    items = rows(markup, some, others, markup.pick("related style", ["cards", "items"]), "")
    return markup.box(
        "section", markup.pick("related name", ["related", "more", "carousel", "box"]), f"<h2>{heading}</h2>{items}"
    )


def _comments(markup: Markup, record: TrueRecord, shown: list[Attribute]) -> str:
    rng = markup.rng
    quotes = [values[0] for a in markup.subject.attributes if a.is_long and (values := record.get("quoted " + a.name))]
    like = [a.make for a in markup.subject.attributes if a.is_long and markup.habit("stock phrases", 0)]
    say = like[0] if like else sentences(1, 2)
    texts = [rng.choice(quotes) if quotes and rng.random() < 0.25 else say(rng) for _ in range(rng.randint(0, 4))]
    each = (
        markup.box("div", "comment", f"<b>{person(rng)}</b> <i>{day(rng)}</i><p>{html.escape(text)}</p>")
        for text in texts
    )
    return "<h2>Comments</h2>" + markup.box("div", "comments", "".join(each))


def _head(
    markup: Markup, shown: list[Attribute], record: TrueRecord, in_json: set[str], others: list[TrueRecord]
) -> str:
    name = html.escape(record[shown[0].name][0])
    head = f'<meta property="og:title" content="{name}{markup.pick("og", ["", " | " + markup.site])}">' * markup.habit(
        "open graph"
    )
    head += f'<meta name="description" content="{name} at {markup.site}. Free delivery.">' * markup.habit(
        "meta description"
    )
    head += "".join(price_tags(markup, record[a.name][0]) for a in shown if a.type == "money" and record[a.name])
    if markup.habit("json", 0.35):
        data = {
            "@type": markup.rng.choice([markup.subject.name[:-1].title(), ["Thing", "Item"]])
            if markup.habit("types vary", 0.3)
            else "Thing"
        }
        for a in shown:
            if values := record[a.name]:
                is_stale = (
                    a.type == "money"
                    and a.name not in in_json
                    and markup.habit("stale", 0.2)
                    and markup.rng.random() < 0.6
                )
                value = (
                    markup.spell(a, f"{1.2 * amount(values[0]):.2f}") if is_stale else values if a.many else values[0]
                )
                data[a.labels.split("|")[0]] = (
                    {"@type": "Thing", "name": value}
                    if markup.habit("object" + a.name, 0.2) and a is not shown[0]
                    else value
                )
        if isinstance(data.get("price"), str) and markup.habit("json offers"):
            data["offers"] = {"@type": "Offer", "price": f"{amount(data.pop('price')):.2f}", "priceCurrency": "EUR"}
        if "sku" in data:
            data = other_keys(markup) | data
        if markup.habit("json address") and "website" not in in_json:
            data["url"] = markup.address
        if markup.habit("json related", 0.3):
            data["isRelatedTo"] = [
                {a.labels.split("|")[0]: other[a.name][0] for a in shown[:3] if other[a.name]} for other in others
            ]
        head += markup.script(
            {"@graph": [{"@type": "WebSite", "name": markup.site}, data]} if markup.habit("graph", 0.3) else data
        )
    return head


def _children(markup: Markup, children: list[TrueRecord]) -> str:
    name, heading, attributes = markup.subject.children
    style = markup.pick(
        "child style", ["groups", "groups", "boxed groups", "cards"] if attributes[-1].many else [*LIST_STYLES, "json"]
    )
    if style == "json":
        listed = [{a.labels.split("|")[0]: child[a.name][0] for a in attributes if child[a.name]} for child in children]
        return markup.script({"@type": "Thing", name if name.isascii() else "actor": listed})
    own = f"<h2>{heading}</h2>" + rows(markup, attributes, children, style, "part")
    if markup.habit("twin list", 0.3):
        strangers = [
            {a.name: [markup.spell(a, a.make(markup.rng))] for a in attributes} for _ in range(markup.rng.randint(1, 3))
        ]
        return own + "<h2>Elsewhere</h2>" + rows(markup, attributes, strangers, style, "part")
    return markup.box("section", name, own)


def rows(markup: Markup, shown: list[Attribute], records: list[TrueRecord], style: str, kind: str) -> str:
    """`kind` is part for children, row for a list page's records, and empty for related items."""
    rng, traps = markup.rng, kind == "row"

    def cell(record: TrueRecord, a: Attribute) -> str:
        if (
            a is shown[0]
            and markup.habit("named link" + kind, 0.7)
            and not (traps and markup.habit("unlinked", 0.2) and rng.random() < 0.2)
        ):
            return f'<a href="/item/{rng.randrange(9999)}">{html.escape(record[a.name][0])}</a>'
        return markup.value(a, record[a.name]) if record[a.name] else ""

    def facts(record: TrueRecord) -> str:
        cells = [(a, cell(record, a)) for a in shown[1:] if record[a.name]]
        styles = LABELLED_STYLES if traps and markup.habit("labelled rows", 0.35) else PLAIN_ROW_STYLES
        if styles is LABELLED_STYLES and markup.varies("shuffled", 0.12):
            rng.shuffle(cells)
        return markup.facts(cells, markup.pick("facts" + kind, styles))

    is_short = len(shown) > 2 and not shown[1].is_long and not shown[1].many and shown[1].type != "url"
    if style in ("table", "bare table") and traps and is_short and markup.habit("shared cell", 0.15):
        aside = markup.box("span", "aside-note", "({})")
        joined = [cell(r, shown[0]) + f" {aside.format(cell(r, shown[1]))}" * bool(r[shown[1].name]) for r in records]
        cells = [[first, *(cell(r, a) for a in shown[2:])] for first, r in zip(joined, records, strict=True)]
        return _table(markup, [shown[0], *shown[2:]], cells, style, traps)
    if style in ("table", "bare table", "two rows"):
        return _table(markup, shown, [[cell(record, a) for a in shown] for record in records], style, traps)
    if style.endswith("groups"):
        tag = markup.pick("group tag", ["h3", "h4", "p"])
        heads = (
            ("<p><strong>{}</strong></p>" if tag == "p" else f"<{tag}>{{}}</{tag}>").format(
                html.escape(r[shown[0].name][0])
            )
            for r in records
        )
        lists = (
            "<ul>" + "".join(f"<li>{html.escape(value)}</li>" for value in r[shown[-1].name]) + "</ul>" for r in records
        )
        groups = [head + items for head, items in zip(heads, lists, strict=True)]
        return (
            "".join(markup.box("div", "group", group) for group in groups)
            if style == "boxed groups"
            else "".join(groups)
        )
    parts = []
    for number, record in enumerate(records):
        rank = f"{number + 1}. " * (traps and markup.habit("rank", 0.2))
        name = rank + cell(record, shown[0])
        if style == "terms":
            parts.append(
                f"<dt>{name}</dt>"
                + "".join(markup.box("dd", markup.key(a), cell(record, a)) for a in shown[1:] if record[a.name])
            )
        elif style == "run":
            parts.append(f"<h3>{name}</h3>{facts(record)}" + "<hr>" * markup.habit("rule"))
        else:
            inner = markup.box("h3" if style == "cards" else "span", "name", name) + " " + facts(record)
            inner = markup.box("div", "body", inner) if markup.habit("card body" + kind, 0.3) else inner
            is_opening = number == 0 and kind and style == "cards" and markup.habit("opening", 0.2)
            tag = "li" if style == "items" else "article" if is_opening else "div"
            parts.append(markup.box(tag, "lead" if is_opening else "card" + kind, inner))
            if traps and markup.habit("adverts", 0.25) and rng.random() < 0.15:
                own = markup.named("card" + kind)[:-1] + ' sponsored"' if markup.named("card") else ' class="sponsored"'
                advert = markup.box("h3" if style == "cards" else "span", "name", f"<a href=/ad>{title(rng)}</a>")
                parts.append(f"<{tag}{own}>{advert}</{tag}>")
    opening = parts.pop(0) if parts[0:1] and parts[0].startswith("<article") and markup.habit("opening apart") else ""
    if style == "cards" and markup.habit("grid" + kind, 0.2):
        parts = [markup.box("div", "line", "".join(parts[at : at + 3])) for at in range(0, len(parts), 3)]
    return opening + markup.box(
        {"terms": "dl", "items": "ul"}.get(style, "div"),
        markup.pick("results", ["results", "results", "replies"]) if traps else "list" + kind,
        "".join(parts),
    )


def _table(markup: Markup, shown: list[Attribute], cells: list[list[str]], style: str, traps: bool) -> str:
    rng, labels = markup.rng, [markup.label(a) for a in shown]
    if traps and style == "table" and markup.habit("extra column", 0.3) and rng.random() < 0.5:
        labels.insert(1, "Starts")
        cells = [[row[0], str(rng.randint(1, 90)), *row[1:]] for row in cells]
    if traps and markup.habit("rank", 0.2):
        cells = [[f"{number}. {row[0]}", *row[1:]] for number, row in enumerate(cells, 1)]
    lines, is_spanning = [], traps and style == "table" and markup.habit("spans") and len(shown) > 2
    if is_spanning:
        labels, cells = [labels[-1], *labels[:-1]], [[row[-1], *row[:-1]] for row in cells]
    for number, row in enumerate(cells):
        own = [
            f"<td{markup.named(label.lower()) if markup.habit('named cells', 0.3) else ''}>{text}</td>"
            for label, text in zip(labels, row, strict=True)
        ]
        if is_spanning:
            run = next((n for n, other in enumerate(cells[number:]) if other[0] != row[0]), len(cells) - number)
            own[0] = "" if number and cells[number - 1][0] == row[0] else f'<td rowspan="{run}">{row[0]}</td>'
        stripe = f' class="{"odd" if number % 2 else "even"}"' * markup.habit("stripes", 0.3)
        lines.append(
            f"<tr>{own[0]}{own[-1]}</tr><tr>{''.join(own[1:-1])}<td>{markup.site}</td></tr>"
            if style == "two rows" and len(own) > 2 and markup.habit("even rows")
            else f"<tr><td colspan=9><b>{row[0]}</b></td></tr><tr>{''.join(own[1:])}</tr>"
            if style == "two rows"
            else f"<tr{stripe}>{''.join(own)}</tr>"
        )
        if traps and style != "two rows" and not is_spanning and markup.habit("second line", 0.1):
            lines.append(f"<tr><td colspan=9>{sentences(1, 1)(rng)}</td></tr>")
    tag = "th" if style == "table" else "td"
    header = "<tr>" + "".join(f"<{tag}>{label}</{tag}>" for label in labels) + "</tr>"
    header = (
        ""
        if (style != "table" and markup.habit("no header")) or style == "two rows"
        else f"<thead>{header}</thead>"
        if style == "table" and markup.habit("thead")
        else header
    )
    pager = "<tr><td colspan=9><a href=?p=2>Next</a></td></tr>" * (traps and markup.habit("pager row", 0.15))
    return markup.box("table", "listing", header + "".join(lines) + pager)


def listing(
    markup: Markup, shown: list[Attribute], records: list[TrueRecord], above: Attribute | None, others: list[TrueRecord]
) -> str:
    """`above` is a field that stands over the rows: in the page's heading, or in each group's."""
    style, own = markup.pick("list style", LIST_STYLES), [a for a in shown if a is not above]
    groups: dict[str, list[TrueRecord]] = {}
    for record in records:
        groups.setdefault(record[above.name][0] if above else "", []).append(record)
    heading = (
        next(iter(groups))
        if above and not markup.habit("grouped")
        else markup.pick("list heading", ["Results", "Catalogue", f"Page {markup.rng.randint(1, 99)}"])
    )
    is_grouped = above and markup.habit("grouped")
    body = "".join(
        f"<h2>{html.escape(name)}</h2>" * bool(is_grouped) + rows(markup, own, some, style, "row")
        for name, some in groups.items()
    )
    pager = markup.box(
        "ul", "pagination", "".join(f'<li><a href="?p={n}">{n}</a></li>' for n in range(1, 5))
    ) * markup.habit("pager")
    aside = _related(markup, own[:2], others) * markup.habit("list aside", 0.3)
    return markup.document(heading, f"<h1>{html.escape(heading)}</h1>{body}{pager}", aside)


def other_page(markup: Markup, shown: list[Attribute], others: list[TrueRecord]) -> str:
    """An error page or an article, perhaps with the box of related records that detail pages have."""
    heading = markup.rng.choice(["Page not found", "About us", title(markup.rng)])
    main = _heading(markup, heading) + "".join(
        f"<p>{sentences(1, 3)(markup.rng)}</p>" for _ in range(markup.rng.randint(1, 4))
    )
    near, is_aside = _related(markup, shown, others) * markup.habit("related", 0.6), markup.habit("related aside")
    return markup.document(heading, main + near * (not is_aside), near * is_aside)
