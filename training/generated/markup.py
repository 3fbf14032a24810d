"""One generated site's habits of markup, drawn at random: its names, its spellings and its frame."""

import copy
import hashlib
import html
import json
import random
import zlib

from training.generated.subjects import Attribute, Subject, digits, picture, spell_date, title, word

_UTILITIES = ["flex", "mt-2", "text-sm", "font-bold", "px-4", "text-gray-700", "w-full", "mb-1", "grid"]
_CODES = ["#####", "#######", "#########", "#" * 12, "@@###", "###.###.##", "@#-@@##", "0###", "####/###", "@@@#@@@#@#"]


class Markup:
    def __init__(self, rng: random.Random, subject: Subject, fixed: dict) -> None:
        """`fixed` are the habits that are not left to chance."""
        self.fixed = fixed
        self.rng, self.subject, self.salt = rng, subject, str(rng.random())
        self.naming = rng.choices(
            ["meaning", "short", "utility", "hashed", "hashed each page", "none"], [6, 2, 1.5, 1.5, 0.5, 2]
        )[0]
        self.site, self.page = word(rng), ""
        self.is_later = False  # the page is not among those learned from, and may differ from them more
        self.date_style = rng.choice([0, 4]) if subject.is_chinese else rng.randrange(4)
        self.currency = rng.choice(
            ["¥{}", "{}元"] if subject.is_chinese else ["${}", "£{}", "{} €", "USD {}", "${}", "{} CHF"]
        )
        self.colon = "：" if subject.is_chinese else rng.choice([":", ":", " :"])
        self.separator = rng.choice(["、", " / "] if subject.is_chinese else [", ", "; ", " / ", " | "])

    def redesigned(self) -> "Markup":
        """Another template of the same site."""
        other = copy.copy(self)
        other.salt += "redesigned"
        return other

    def _draw(self, name: str) -> float:
        return int.from_bytes(hashlib.sha256((self.salt + name).encode()).digest()[:4]) / 2**32

    @property
    def address(self) -> str:
        return f"https://www.{self.site.lower()}.example/item/{zlib.crc32(self.page.encode())}"

    def habit(self, name: str, chance: float = 0.5) -> bool:
        """The same answer on every page of the site."""
        return self.fixed.get(name, self._draw(name) < chance)

    def varies(self, name: str, chance: float) -> bool:
        """A habit that a site may show only on later pages, as a small sample seldom shows them all."""
        return self.habit(name, chance) or (self.is_later and self.habit("later " + name, 2 * chance))

    def pick(self, name: str, options: list):
        return self.fixed.get(name, options[int(self._draw(name) * len(options))])

    def named(self, name: str) -> str:
        """The class attribute of an element that means this."""
        name = name if name.isascii() else f"f{zlib.crc32(name.encode()) % 26 + 10:x}"
        code = f"{zlib.crc32((self.salt + name + self.page * (self.naming == 'hashed each page')).encode()):08x}"
        spelt = {
            "meaning": self.pick("prefix", ["", "", "item-", "c-page__"]) + name,
            "short": name[:2],
            "utility": f"{self.pick(name + 'a', _UTILITIES[:4])} {self.pick(name + 'b', _UTILITIES[4:])}",
            "none": "",
        }.get(self.naming, f"css-1{code[:6]}")
        return f' class="{spelt}"' if spelt else ""

    def box(self, tag: str, name: str, inner: str) -> str:
        return f"<{tag}{self.named(name)}>{inner}</{tag}>"

    def label(self, attribute: Attribute) -> str:
        is_foreign = self.habit("foreign labels", 0.1)
        return (
            word(random.Random(self.salt + attribute.name))
            if is_foreign
            else self.pick(attribute.name, attribute.labels.split("|")[1:])
        )

    def key(self, attribute: Attribute) -> str:
        own = attribute.labels.split("|")[0]
        return self.pick("key" + attribute.name, [own, attribute.name if attribute.name.isascii() else own])

    def spell(self, attribute: Attribute, value: str) -> str:
        if attribute.type == "date":
            return spell_date(value, self.date_style)
        if attribute.name == "sku" and self.habit("own codes", 0):
            return digits(self.pick("code", _CODES))(self.rng)
        if attribute.type == "money":
            amount = f"{float(value):,.2f}" if float(value) < 9999 else f"{float(value):,.0f}"
            return self.currency.format(amount.translate(str.maketrans(",.", ".,")) if "€" in self.currency else amount)
        return value

    def value(self, attribute: Attribute, values: list[str], is_linked: bool = True) -> str:
        """A field's values as inline markup."""
        name, texts = attribute.name, list(map(html.escape, values))
        if attribute.type == "url":
            return (
                f'<img src="{texts[0]}" alt="">'
                if attribute.name == "image"
                else f'<a href="{texts[0]}">{self.pick("visit", ["Visit", texts[0], "Website"])}</a>'
            )
        if attribute.type == "money" and self.habit("split price", 0.3) and texts[0][0] in "$£¥":
            whole, _, cents = texts[0][1:].partition(".")
            return f"<span>{texts[0][0]}</span>{whole}" + (
                f"<sup>{cents}</sup>" if cents and self.habit("sup") else f".{cents}" * bool(cents)
            )
        if attribute.type == "text" and not attribute.is_long and self.habit("link" + name, 0.3) and is_linked:
            texts = [f'<a href="/{self.key(attribute)}/{zlib.crc32(text.encode()) % 999}">{text}</a>' for text in texts]
        elif attribute.is_long and self.habit("emphasis", 0.3) and " " in texts[0]:
            first, _, rest = texts[0].partition(" ")
            texts[0] = f"{first} {rest}" if self.rng.random() < 0.5 else f"<b>{first}</b> {rest}"
        return ("<br>" if attribute.is_long else self.separator).join(texts)

    def facts(self, cells: list[tuple[Attribute, str]], style: str) -> str:
        """Several fields in one of the usual layouts."""
        forms = {
            "table": ("table", "<tr><th>{label}</th><td>{value}</td></tr>"),
            "plain table": ("table", "<tr><td>{label}{colon}</td><td>{value}</td></tr>"),
            "bare table": ("table", "<tr><td>{label}</td><td>{value}</td></tr>"),
            "terms": ("dl", "<dt>{label}</dt><dd>{value}</dd>"),
            "items": ("ul", "<li><b>{label}{colon}</b> {value}</li>"),
            "lines": ("div", "<p>{label}{colon} {value}</p>"),
            "breaks": ("p", "<strong>{label}</strong>{colon} {value}<br>"),
            "pairs": ("div", "<div{row}><span{key}>{label}</span> <span{val}>{value}</span></div>"),
            "named": ("div", "<div{own}>{value}</div>"),
            "spans": ("div", "<span{own}>{value}</span> "),
            "named pairs": ("div", "<p{own}><span>{label}{colon}</span> <span>{value}</span></p>"),
            "cells": ("table", "<td>{label}{colon}</td><td>{value}</td>"),
            "boxes": ("section", "<div><div>{label}</div><div>{value}</div></div>"),
            "bylines": ("div", "<p{own}>by {value}</p>"),
            "one line": ("p", "{value}"),
        }
        tag, form = forms[style]
        keys = {"colon": self.colon, "row": self.named("row"), "key": self.named("label"), "val": self.named("value")}
        parts = [form.format(label=self.label(a), value=value, own=self._own(a), **keys) for a, value in cells]
        return (
            self.box(
                tag, "facts", (self.pick("dot", [" · ", " | ", ", ", " - "]) if style == "one line" else "").join(parts)
            )
            if parts
            else ""
        )

    def _own(self, attribute: Attribute) -> str:
        return self.named(self.key(attribute)) + f' itemprop="{attribute.labels.split("|")[0]}"' * self.habit(
            "microdata", 0.15
        )

    def script(self, data: object) -> str:
        text = json.dumps(data, ensure_ascii=self.habit("ascii"))
        forms = ['<script type="application/ld+json">{}</script>'] * 3
        forms += [
            '<script id="__NEXT_DATA__" type="application/json">{{"props":{{"pageProps":{}}}}}</script>',
            "<script>window.__STATE__ = {};</script>",
        ]
        return self.pick("script", forms).format(text)

    def document(self, heading: str, main: str, aside: str = "", head: str = "") -> str:
        frame = random.Random(self.salt)
        kinds = [a for a in self.subject.attributes[1:] if a.type == "text" and not a.is_long]  # menus list categories
        links = "".join(
            f'<li><a href="/c/{n}">{frame.choice(kinds).make(frame) if frame.random() < 0.4 else word(frame)}</a></li>'
            for n in range(frame.choice([3, 6, 25]))
        )
        nav = self.pick("nav", ["<nav><ul>{}</ul></nav>", f"<ul{self.named('menu')}>{{}}</ul>"]).format(links)
        if self.habit("menu in main", 0):
            main = f"<ul>{links * frame.choice([1, 3, 8])}</ul>{main}"
        logo = self.pick(
            "logo", ['<a href="/"><img src="/logo.png" alt="{}"></a>', "<h1>{}</h1>", "<div>{}</div>", "<b>{}</b>"]
        ).format(self.site)
        basket = self.box("div", "basket", f"Basket: {self.currency.format('0.00')}") * self.habit("basket", 0.3)
        advert = self.box(
            "div", "advert", f'<a href="/ad"><img src="{picture(self.rng)}">{title(self.rng)}</a>'
        ) * self.habit("advert", 0.3)
        footer = f"<p>&copy; 2024 {self.site}. Phone: (200) 555-0100</p><p>{self.site} Ltd, 1 High Street</p>"
        for depth in range(self.pick("depth", [0, 0, 1, 3])):
            main = self.box("div", ["content", "inner", "wrap"][depth], main)
        if self.habit("landmarks", 0.6):
            body = f"<header>{logo}{basket}{nav}</header><main>{main}</main>"
            body += f"<aside>{aside}{advert}</aside><footer>{footer}</footer>"
        else:
            body = "".join(
                self.box("div", *part)
                for part in [("top", logo + basket + nav), ("main", main), ("side", aside + advert), ("bottom", footer)]
            )
        if self.varies("own titles", 0.15) and self.rng.random() < 0.4:
            heading = self.rng.choice([f"{heading[:9]}...", f"Best {heading}", f"{heading} - {word(self.rng)}"])
        name = self.pick("title", ["{} | {site}", "{} - {site}", "{site}: {}", "{site}", "{}", "Buy {} online"]).format(
            html.escape(heading), site=self.site
        )
        head += f'<link rel="canonical" href="{self.address}">' * self.habit("canonical")
        head = f'<meta charset="utf-8"><title>{name}</title>{head}'
        return f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"
