"""One generated site's habits, drawn at random: what it calls things, and how it names its elements."""

import copy
import hashlib
import html
import random
import re
import zlib
from collections.abc import Sequence
from typing import Any, TypeVar

from text_unidecode import unidecode

from training.generated.languages import ENGLISH, PHRASES, Language
from training.generated.subjects import Attribute, Subject
from training.generated.values import Inventor
from untemplate.engine.values.folding import split_camel_case

Option = TypeVar("Option")

_NAMINGS = {
    "meaning": 5,
    "generic": 2.5,
    "short": 1,
    "utility": 1.5,
    "hashed": 1.5,
    "hashed each page": 0.4,
    "none": 1.5,
}
_LAYOUT_UTILITIES = ["flex", "mt-2", "text-sm", "font-bold", "col-md-6", "d-block"]
_STYLE_UTILITIES = ["px-4", "text-gray-700", "w-full", "mb-1", "grid", "text-muted"]


def words_of(key: str) -> list[str]:
    """The words of a label, or of a key in camelCase or snake_case."""
    return re.findall(r"[^\W_]+", split_camel_case(key).lower())


class GeneratedSite:
    def __init__(self, rng: random.Random, subject: Subject, language: Language, fixed: dict[str, Any]) -> None:
        """`fixed` are the habits that are not left to chance."""
        self.rng, self.subject, self.language, self.fixed = rng, subject, language, fixed
        self.salt = str(rng.random())
        self.invent = Inventor(subject, language, rng)
        self.naming = rng.choices(list(_NAMINGS), list(_NAMINGS.values()))[0]
        self.host = f"https://www.{ENGLISH.word(rng).lower()}.example"
        self.name = language.word(rng)
        self.locale, self.currency = rng.choice(language.locales).split()
        self.colon = rng.choice([":", ":", ":", " :"] if language.is_spaced else ["：", "：", ":"])
        self.separator = rng.choice([", ", ", ", "; ", " / ", " | "] if language.is_spaced else ["、", " / ", "，"])
        self.page = ""
        self.is_later = False  # the page is not among those learned from, and may differ from them more

    def redesigned(self) -> "GeneratedSite":
        """Another template of the same site."""
        other = copy.copy(self)
        other.salt += "redesigned"
        return other

    def _draw(self, name: str) -> float:
        return int.from_bytes(hashlib.sha256((self.salt + name).encode()).digest()[:4]) / 2**32

    def habit(self, name: str, chance: float = 0.5) -> bool:
        """The same answer on every page of the site."""
        return self.fixed.get(name, self._draw(name) < chance)

    def varies(self, name: str, chance: float) -> bool:
        """A habit that a site may show only on later pages, as a small sample seldom shows them all."""
        return self.habit(name, chance) or (self.is_later and self.habit("later " + name, 2 * chance))

    def pick(self, name: str, options: Sequence[Option]) -> Option:
        """The same option on every page of the site. A fixed list narrows the options."""
        fixed = self.fixed.get(name, options)
        if fixed is not options and not isinstance(fixed, list):
            return fixed
        return fixed[int(self._draw(name) * len(fixed))]

    def steady(self, name: str) -> Inventor:
        """Invents the same values on every page of the site."""
        return Inventor(self.subject, self.language, random.Random(self.salt + name))

    def in_own_order(self, parts: Sequence[Option]) -> list[Option]:
        """The parts in an order that is the same on every page. Pass the empty ones too."""
        return random.Random(self.salt).sample(list(parts), len(parts))

    def say(self, phrase: str) -> str:
        """The site's wording of an entry in phrases.toml."""
        return self.wording(PHRASES[phrase])

    def wording(self, text: str) -> str:
        return html.escape(self.pick(text, self.language.translated(text)))

    def label(self, attribute: Attribute) -> str:
        if self.habit("foreign labels", 0.04):
            return self.language.word(random.Random(self.salt + attribute.name))
        wordings = self.language.translated(attribute.labels)
        others = [other for other in self.subject.attributes if other.name != attribute.name]
        taken = {label for other in others for label in self.language.wordings(other.labels)}
        return self.pick("label " + attribute.name, [label for label in wordings if label not in taken] or wordings)

    def key(self, attribute: Attribute) -> str:
        """What the site's programmers call the attribute."""
        style = self.pick("keys", ["english"] * 7 + ["native", "native", "clipped"])
        if style == "native":
            words = words_of(unidecode(self.label(attribute))) or [attribute.name]
            if self.language.code == "zh":
                return "".join(word[0] for word in words) if self.habit("pinyin initials", 0.4) else "".join(words)
        else:
            taken = {key for other in self.subject.attributes if other.name != attribute.name for key in other.all_keys}
            keys = [key for key in attribute.all_keys if key not in taken] or [attribute.name]
            words = words_of(self.pick("key " + attribute.name, keys))
        if style == "clipped":
            words = [word[:4] for word in words]
        joint = self.pick("key joint", ["-", "_", ""])
        return joint.join(words) if joint else words[0] + "".join(word.title() for word in words[1:])

    def class_of(self, name: str) -> str:
        """The class of an element that means this. It may be empty."""
        if self.naming in ("meaning", "generic"):
            return self.pick("prefix", ["", "", "item-", "c-page__"]) + name
        if self.naming == "short":
            return name[:2]
        if self.naming == "utility":
            return f"{self.pick(name + ' layout', _LAYOUT_UTILITIES)} {self.pick(name + ' style', _STYLE_UTILITIES)}"
        if self.naming == "none":
            return ""
        page = self.page if self.naming == "hashed each page" else ""
        return f"css-1{zlib.crc32((self.salt + name + page).encode()):08x}"[:11]

    def field_class(self, attribute: Attribute) -> str:
        """The name to give an attribute's element. Some sites name their boxes well, and all values alike."""
        return "info" if self.naming == "generic" else self.key(attribute)

    def named(self, name: str, extra: str = "") -> str:
        classes = f"{self.class_of(name)} {extra}".strip()
        return f' class="{classes}"' if classes else ""

    def box(self, tag: str, name: str, inner: str, attributes: str = "") -> str:
        return f"<{tag}{self.named(name)}{attributes}>{inner}</{tag}>"

    def heading(self, text: str) -> str:
        tag = self.pick("section heading", ["h2", "h2", "h3", "h4", "div"])
        return self.box(tag, "section-title", text) if tag == "div" else f"<{tag}>{text}</{tag}>"
