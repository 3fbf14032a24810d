"""The languages of generated sites, and invented names and prose in each.

The data files write a text in all languages as one string: `Price|Cost; 价格|售价; Preis`. A semicolon starts the next
language, in the order of languages.toml, and a bar starts another wording. The string may stop after any language.
"""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"
_ENGLISH_WORD = re.compile(r"(?<![{\w])[A-Za-z]{3,}|(?<={)[A-Za-z]{3,}(?=/)")  # but not a slot's name


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / name).read_text(encoding="utf-8"))


PHRASES: dict[str, str] = read_data("phrases.toml")


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    position: int
    share: float  # of all sites, in percent
    locales: list[str]  # each with its currency, as "en_GB GBP"
    syllables: str
    surnames: str
    given_names: str
    nouns: str
    fillers: str
    streets: str
    companies: str
    phones: str
    is_spaced: bool = True

    def wordings(self, text: str) -> list[str]:
        """The text's wordings in this language, if it has any."""
        versions = text.split(";")
        if self.position >= len(versions) or not versions[self.position].strip():
            return []
        return versions[self.position].strip().split("|")

    def translated(self, text: str) -> list[str]:
        """As `wordings`, with invented words where this language is missing. A text in one version suits all."""
        if ";" not in text:
            return text.split("|")
        return self.wordings(text) or [_ENGLISH_WORD.sub(self._stand_in, own) for own in ENGLISH.wordings(text)]

    def _stand_in(self, english: re.Match[str]) -> str:
        word = self.word(random.Random(english[0]))
        return word if english[0][0].isupper() else word.lower()

    def join(self, words: list[str]) -> str:
        return (" " if self.is_spaced else "").join(words)

    def word(self, rng: random.Random) -> str:
        return "".join(rng.choices(self.syllables.split(), k=rng.randint(2, 3))).title()

    def noun(self, rng: random.Random) -> str:
        return rng.choice(self.nouns.split())

    def person(self, rng: random.Random) -> str:
        surname, given = rng.choice(self.surnames.split()), rng.choice(self.given_names.split())
        if self.code in ("zh", "ja", "ko"):
            return surname + rng.choice([given, rng.choice(self.syllables.split()) + given[-1]])
        middle = rng.choice(["", "", "", "", "", f"{self.word(rng)[0]}. ", f"{self.word(rng)} "])
        return f"{rng.choice([given, given, self.word(rng)])} {middle}{rng.choice([surname, self.word(rng)])}"

    def title(self, rng: random.Random) -> str:
        first, second = (noun.title() for noun in rng.sample(self.nouns.split(), 2))
        name, link = self.word(rng), rng.choice(self.fillers.split()[:4])
        colon = ":" if self.is_spaced else "："
        forms = [
            [name, first],
            [first, link, name],
            [name, link, first],
            [name + self.word(rng).lower()],
            [first, link, second + colon, name],
            [name, first, second],
        ]
        return self.join(rng.choice(forms))

    def phrase(self, rng: random.Random, least: int, most: int, topic: list[str]) -> str:
        nouns, fillers = [*self.nouns.split(), *topic, self.word(rng)], self.fillers.split()
        text = self.join([rng.choice(fillers if at % 2 else nouns) for at in range(rng.randint(least, most) | 1)])
        return text[0].upper() + text[1:]

    def sentence(self, rng: random.Random, topic: list[str]) -> str:
        comma, stop = (", ", ".") if self.is_spaced else ("，", "。")
        text = self.phrase(rng, 5, 11, topic)
        if rng.random() < 0.3:
            text += comma + self.join([rng.choice(self.fillers.split()), str(rng.randint(2, 90)), self.noun(rng)])
        return text + stop

    def paragraph(self, rng: random.Random, topic: list[str], most: int = 4) -> str:
        return self.join([self.sentence(rng, topic) for _ in range(rng.randint(1 + most // 4, most))])


LANGUAGES = [Language(code, at, **keys) for at, (code, keys) in enumerate(read_data("languages.toml").items())]
ENGLISH, CHINESE = LANGUAGES[:2]


def draw_language(rng: random.Random) -> Language:
    return rng.choices(LANGUAGES, [language.share for language in LANGUAGES])[0]
