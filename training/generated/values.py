"""Invented values, made from the patterns in the data files. They are in a plain form that each site spells its way."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from babel import Locale

from training.generated.languages import ENGLISH, Language
from training.generated.subjects import Attribute, Subject

SUBHEADING = "## "  # starts a line of a body that is a subheading
_SLOT = re.compile(r"\{([^}]+)\}|[#@]")
_RANGE = re.compile(r"(-?[\d.]+)-([\d.]+)")
_COUNTRIES = ["US", "GB", "DE", "FR", "IT", "ES", "CN", "JP", "KR", "BR", "CA", "IN", "SE", "PL", "MX", "AU", "TR"]
_TONGUES = ["en", "en", "zh", "de", "fr", "es", "it", "ja", "ru", "pt"]
_USUAL_PATTERNS = {
    "date": "{date}",
    "datetime": "{date}T{time}",
    "boolean": "true|false",
    "phone": "{phone}",
    "url": "https://www.{slug}.example/",
    "image": "https://img.example/##/{slug}-#####.jpg",
    "link": "{slug}-####",
    "long": "{paragraph}",
    "body": "{body}",
    "paragraphs": "{paragraph}",
}

Facts = dict[str, list[str]]


@dataclass
class Entity:
    facts: Facts
    children: list[Facts] = field(default_factory=list)


def digits(pattern: str, rng: random.Random) -> str:
    """Each # becomes a digit, and each @ a capital letter."""
    return re.sub("[#@]", lambda mark: rng.choice("0123456789" if mark[0] == "#" else "ABCDEFGHKLMX"), pattern)


def _between(low: str, high: str, rng: random.Random) -> str:
    """A number with as many decimals as `low`. In a wide range, small numbers are commoner."""
    least, most = float(low), float(high)
    is_wide = least > 0 and most > 20 * least
    number = least * (most / least) ** rng.random() if is_wide else rng.uniform(least, most)
    return f"{number:.{len(low.partition('.')[2])}f}"


class Inventor:
    """Makes entities of one subject in one language."""

    def __init__(self, subject: Subject, language: Language, rng: random.Random) -> None:
        self.subject, self.language, self.rng = subject, language, rng
        self._brand = ""  # of the entity being made, whose name may hold it too
        topic = subject.topic_words(language)
        locale = Locale.parse(language.code)
        self._slots: dict[str, Callable[[], str]] = {
            "at": lambda: "@",
            "word": lambda: language.word(rng),
            "latin": lambda: ENGLISH.word(rng),
            "lower": lambda: ENGLISH.word(rng).lower(),
            "noun": lambda: language.noun(rng),
            "Noun": lambda: language.noun(rng).title(),
            "person": lambda: language.person(rng),
            "title": lambda: language.title(rng),
            "phrase": lambda: language.phrase(rng, 3, 5, []),
            "headline": lambda: language.phrase(rng, 5, 11, []),
            "sentence": lambda: language.sentence(rng, topic),
            "paragraph": lambda: language.paragraph(rng, topic),
            "body": self._body,
            "town": lambda: language.word(random.Random(f"town {rng.randrange(25)}")),
            "brand": lambda: self._brand or self._any_brand(),
            "country": lambda: locale.territories[rng.choice(_COUNTRIES)],
            "language": lambda: locale.languages[rng.choice(_TONGUES)],
            "street": lambda: self.fill(language.streets),
            "company": lambda: self.fill(language.companies),
            "phone": lambda: self.fill(language.phones),
            "handle": lambda: self.fill("{lower}##|{latin}_{lower}|{latin}{latin}|{lower}"),
            "slug": lambda: f"{ENGLISH.word(rng)}-{ENGLISH.noun(rng)}".lower(),
            "date": lambda: self._day(2012, 2024),
            "past": lambda: self._day(1940, 2004),
            "time": lambda: f"{rng.randint(7, 22):02}:{rng.randrange(0, 60, 5):02}",
        }

    def _any_brand(self) -> str:
        return ENGLISH.word(random.Random(f"{self.subject.name} {self.rng.randrange(14)}"))

    def _day(self, first_year: int, last_year: int) -> str:
        return f"{self.rng.randint(first_year, last_year)}-{self.rng.randint(1, 12):02}-{self.rng.randint(1, 28):02}"

    def _body(self) -> str:
        lines = [self.fill("{paragraph}")]
        for _ in range(self.rng.randint(2, 7)):
            if self.rng.random() < 0.15:
                lines.append(SUBHEADING + self.fill("{phrase}"))
            lines.append(self.fill("{paragraph}|{paragraph}|{sentence}"))
        return "\n".join(lines)

    def _slot(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return digits(match[0], self.rng)
        if bounds := _RANGE.fullmatch(match[1]):
            return _between(bounds[1], bounds[2], self.rng)
        if "/" in match[1]:
            return self.rng.choice(match[1].split("/"))
        return self._slots[match[1]]()

    def fill(self, pattern: str) -> str:
        return _SLOT.sub(self._slot, self.rng.choice(self.language.translated(pattern))).strip()

    def value(self, attribute: Attribute) -> str:
        return self.fill(attribute.make or _USUAL_PATTERNS[attribute.kind])

    def values(self, attribute: Attribute) -> list[str]:
        if not attribute.many:
            return [self.value(attribute)]
        least, most = {"paragraphs": (3, 8), "long": (1, 5)}.get(attribute.kind, (1, 3))
        return list(dict.fromkeys(self.value(attribute) for _ in range(self.rng.randint(least, most))))

    def facts(self, attributes: Sequence[Attribute]) -> Facts:
        self._brand = self._any_brand()
        facts = {attribute.name: self.values(attribute) for attribute in attributes}
        self._brand = ""
        return facts

    def entity(self) -> Entity:
        entity = Entity(self.facts(self.subject.attributes))
        if self.subject.children:
            count = self.rng.choice([0, 1, 2, 3, 3, 4, 6])
            entity.children = [self.facts(self.subject.children.attributes) for _ in range(count)]
        return entity
