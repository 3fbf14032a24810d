"""Fact boxes: several attributes of one record in one of the usual layouts."""

import html
import zlib
from collections.abc import Sequence

from training.generated.pages.inline import inline, itemprop, needs_label, unlabelled
from training.generated.site import GeneratedSite
from training.generated.spelling import GeneratedRecord, GeneratedValue, label_with_unit, noun_after
from training.generated.subjects import Attribute

# By style: the box's tag, and the markup of each fact.
_LABELLED = {
    "table": ("table", "<tr><th>{label}</th><td{prop}>{value}</td></tr>"),
    "plain table": ("table", "<tr><td>{label}{colon}</td><td>{value}</td></tr>"),
    "bare table": ("table", "<tr><td>{label}</td><td>{value}</td></tr>"),
    "cells": ("table", "<td>{label}{colon}</td><td>{value}</td>"),
    "terms": ("dl", "<dt>{label}</dt><dd{prop}>{value}</dd>"),
    "items": ("ul", "<li><b>{label}{colon}</b> {value}</li>"),
    "lines": ("div", "<p>{label}{colon} {value}</p>"),
    "breaks": ("p", "<strong>{label}</strong>{colon} {value}<br>"),
    "pairs": ("div", "<div{row}><span{key}>{label}</span> <span{val}{prop}>{value}</span></div>"),
    "named pairs": ("div", "<p{own}><span>{label}{colon}</span> <span{prop}>{value}</span></p>"),
    "boxes": ("section", "<div><div>{label}</div><div>{value}</div></div>"),
    "credits": ("div", "<div{row}><h4{key}>{label}{colon}</h4> {value}</div>"),
    "run-on": ("p", "<span{key}>{label}{colon}</span> {value} "),
    "one text": ("p", "{label}{colon} {value}&emsp;"),
    "label after": ("div", "<div{row}><strong{val}>{value}</strong> <span{key}>{label}</span></div>"),
}
_UNLABELLED = {
    "named": ("div", "<div{own}{prop}>{value}</div>"),
    "spans": ("div", "<span{own}{prop}>{value}</span> "),
    "strip": ("ul", "<li>{value}</li>"),
    "tooltips": ("div", '<span{val} title="{label}">{value}</span> '),
    "test ids": ("div", '<div data-testid="{name}">{value}</div>'),
}
_ICONS = [
    '<svg class="icon"><use href="#icon-{name}"></use></svg>',
    '<svg aria-label="{label}" viewBox="0 0 24 24"><path d="M{number} 2h8v8z"></path></svg>',
    "<svg><title>{label}</title></svg>",
    '<img src="/i/{number}.svg" alt="{label}">',
    '<img src="/icons/{name}.png" alt="">',
    '<i class="icon icon-{name}"></i>',
    '<i class="ico" title="{label}"></i>',
]
LABELLED_STYLES = [*_LABELLED, "table", "terms", "items", "pairs", "pairs"]
UNLABELLED_STYLES = [*_UNLABELLED, "named", "spans", "icons", "icons", "one line", "byline"]
FACT_STYLES = [*LABELLED_STYLES, "columns", "named", "spans", "strip", "icons", "icons", "one line", "tooltips"]


def fact_box(site: GeneratedSite, attributes: Sequence[Attribute], record: GeneratedRecord, style: str) -> str:
    keeps_empty = style in _LABELLED and site.habit("empty cells", 0.15)
    facts = [(attribute, record[attribute]) for attribute in attributes if record[attribute] or keeps_empty]
    if style in _LABELLED and site.varies("shuffled", 0.12):
        site.rng.shuffle(facts)
    if not facts:
        return ""
    if style in _LABELLED:
        tag, form = _LABELLED[style]
        parts = [_fact(site, form, a, _labelled_value(site, a, values, style)) for a, values in facts]
    elif style in _UNLABELLED:
        tag, form = _UNLABELLED[style]
        parts = [_fact(site, form, a, unlabelled(site, a, values)) for a, values in facts]
    elif style == "icons":
        tag, parts = "ul", [_with_icon(site, a, values) for a, values in facts]
    elif style == "columns":
        headers = "".join(f"<th>{html.escape(label_with_unit(site, a))}</th>" for a, _ in facts)
        cells = "".join(f"<td>{inline(site, a, values)}</td>" for a, values in facts)
        tag, parts = "table", [f"<tr>{headers}</tr><tr>{cells}</tr>"]
    elif style == "by":
        tag, parts = "div", [_fact(site, "<p{own}>{value}</p>", a, _signed(site, a, values)) for a, values in facts]
    else:
        write = _signed if style == "byline" else unlabelled
        dots = [dot for dot in (" · ", " | ", " | ", " • ", ", ", " - ", " / ") if dot != site.separator]
        tag, parts = "p", [site.pick("dot", dots).join(write(site, a, values) for a, values in facts)]
    name = site.pick("facts name " + style, ["facts", "specs", "info", "meta", "attributes"])
    return site.box(tag, name, "".join(parts))


def _fact(site: GeneratedSite, form: str, attribute: Attribute, value: str) -> str:
    return form.format(
        label=html.escape(label_with_unit(site, attribute)),
        value=value,
        colon=site.colon,
        name=site.key(attribute),
        own=site.named(site.field_class(attribute)),
        prop=itemprop(site, attribute),
        row=site.named("row"),
        key=site.named("label"),
        val=site.named("value"),
    )


def _labelled_value(site: GeneratedSite, attribute: Attribute, values: list[GeneratedValue], style: str) -> str:
    if not values:
        return site.pick("no value", ["", "", "-"])
    has_noun = attribute.noun and style != "label after" and site.habit("noun " + attribute.name + " too", 0.3)
    return inline(site, attribute, values) + (html.escape(noun_after(site, attribute)) if has_noun else "")


def _with_icon(site: GeneratedSite, attribute: Attribute, values: list[GeneratedValue]) -> str:
    key = site.key(attribute)
    number = zlib.crc32(key.encode()) % 90
    icon = site.pick("icon", _ICONS).format(name=key, label=html.escape(site.label(attribute)), number=number)
    write = unlabelled if site.habit("nouns by icons", 0.35) else inline
    value = write(site, attribute, values)
    return f"<li>{icon} <span>{value}</span></li>" if site.habit("icon spans") else f"<li>{icon} {value}</li>"


def _signed(site: GeneratedSite, attribute: Attribute, values: list[GeneratedValue]) -> str:
    """A part of a byline: the subject's first person follows "By", and other people follow their labels."""
    value = unlabelled(site, attribute, values)
    if needs_label(site, attribute):
        return value
    people = [other for other in site.subject.attributes[1:] if other.is_person]
    if attribute in people[:1]:
        return f"{site.say('by')} {value}"
    if attribute.is_person or (attribute.kind in ("date", "datetime") and site.habit("labelled dates", 0.4)):
        return f"{html.escape(site.label(attribute))} {value}"
    return value
