"""The words of a question that are not values: its grammar, and the names of the entity and its fields."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from untemplate.engine.questions.catalogue import Catalogue, Column
from untemplate.engine.values.folding import key
from untemplate.engine.values.taxonomy import Taxonomy, sense_similarity

# The taxonomy gives two words of one sense over 0.95, and a sense and its parent about 0.6.
SAME_SENSE, NARROWER_SENSE = 0.9, 0.55
# These may stand for narrower fields. The reverse would be wrong: "born" does not mean any date.
GENERAL_WORDS = "address, location, contact, type, kind, category, size, 地址, 位置, 联系方式, 类型, 类别, 种类, 大小"
# What a field is about, whatever it is called.
TYPES_OF = {
    "price": ("money",),
    "date": ("date", "datetime"),
    "year": ("date", "datetime"),
    "duration": ("duration",),
    "phone": ("phone",),
    "website": ("url",),
}
_WORDS_FILE = Path(__file__).with_name("vocabulary.toml")
_NUMBER_OF_A_CODE = re.compile(r"(.+?)(?: numbers?|号码?)", re.IGNORECASE).fullmatch  # the ISBN number
_OPERATOR = re.compile(r"[<>=]+|ASC|DESC|avg|median").fullmatch


class PhraseMeaning(NamedTuple):
    role: str
    operator: str = ""
    columns: tuple[Column, ...] = ()


def phrase_key(text: str) -> str:
    return key(text) or text.strip()


def singulars(word: str) -> list[str]:
    """The word, and what it may be the plural of."""
    endings = (("s", ""), ("es", ""), ("ies", "y"))
    return [word, *(word.removesuffix(old) + new for old, new in endings if word.endswith(old) and len(word) > 3)]


def _keys(phrases: str) -> list[str]:
    return [phrase_key(phrase) for phrase in phrases.split(",")]


class Vocabulary:
    def __init__(self, catalogue: Catalogue, taxonomy: Taxonomy) -> None:
        self.catalogue, self.taxonomy = catalogue, taxonomy
        built_in = tomllib.loads(_WORDS_FILE.read_text(encoding="utf-8"))
        self._general = set(_keys(GENERAL_WORDS))
        self._names = [(c, singulars(key(label))) for c in catalogue.columns for label in c.labels]
        self._terms = [(c, label, set(taxonomy.terms(label))) for c in catalogue.columns for label in c.labels]
        self._synonyms = cache(self._find_synonyms)
        self.meaning = cache(self._meaning)
        self._grammar: dict[str, list[PhraseMeaning]] = defaultdict(list)
        for entry, phrases in built_in["grammar"].items():
            role, *rest = entry.split()
            operator = rest.pop(0) if rest and _OPERATOR(rest[0]) else ""
            columns = self.columns_about(rest[0]) if rest else ()
            for phrase in _keys(phrases):
                self._grammar[phrase].append(
                    PhraseMeaning("vague" if rest and not columns else role, operator, columns)
                )
        names = {name for text in (catalogue.entity, catalogue.entity.split("_")[-1]) for name in singulars(key(text))}
        synonyms = [_keys(group) for group in built_in["entities"]["synonyms"]]
        self._entity = names.union(*(group for group in synonyms if names.intersection(group)))
        self._any_entity = set(_keys(built_in["entities"]["any"]))

    def _meaning(self, text: str) -> PhraseMeaning | None:
        """The project's own names come first, then the grammar, then the taxonomy. A vague word is not understood."""
        forms = singulars(phrase_key(text))
        if named := dict.fromkeys(column for column, names in self._names if set(forms).intersection(names)):
            return PhraseMeaning("field", columns=tuple(named))
        if self._entity.intersection(forms):
            return PhraseMeaning("entity")
        listed = self._grammar.get(forms[0]) or [
            meaning for form in forms for meaning in self._grammar.get(form, ()) if meaning.role == "field"
        ]
        if understood := [meaning for meaning in listed if meaning.role != "vague"]:
            return max(understood, key=lambda meaning: bool(meaning.columns))
        if self._any_entity.intersection(forms):
            return PhraseMeaning("entity")
        terms = list(self.taxonomy.terms(text))
        # "Average rating" must stay two mentions, though the taxonomy has both words for a rating.
        is_phrase = len(terms) > 1 and any(
            known.role != "field" for term in terms for known in self._grammar.get(term, ())
        )
        if not is_phrase and (columns := self._columns_named(text) or self._columns_of_phrase(text)):
            return PhraseMeaning("field", columns=columns)
        if not listed and (columns := self._columns_of_phrase(f"{text} type")):  # "fuel" is short for "fuel type"
            return PhraseMeaning("field", columns=columns)
        if (code := _NUMBER_OF_A_CODE(text)) and (columns := self._columns_named(code[1])):
            return PhraseMeaning("field", columns=columns) if all(c.type in ("id", "phone") for c in columns) else None
        return PhraseMeaning("vague") if listed else None

    def columns_about(self, topics: str) -> tuple[Column, ...]:
        """a/b is a or else b, and a+b is both. a! is a field that is called so, and not any of a's type."""
        choices = (filter(None, map(self._columns_of_topic, part.split("/"))) for part in topics.split("+"))
        return tuple(column for found in choices for column in next(found, ()))

    def _columns_of_topic(self, topic: str) -> tuple[Column, ...]:
        return self._within(topic[:-1], SAME_SENSE) if topic.endswith("!") else self._columns_named(topic)

    def _columns_of_phrase(self, text: str) -> tuple[Column, ...]:
        """For words that have a sense only together."""
        is_phrase = len(list(self.taxonomy.terms(text))) > 1 and len(self.taxonomy.words(text)) == 1
        return self._within(text, SAME_SENSE) if is_phrase else ()

    def _columns_named(self, text: str) -> tuple[Column, ...]:
        columns = self.catalogue.columns
        if not (terms := list(self.taxonomy.terms(text))):
            return ()
        # Every word must fit the name, or "phone repairs" would pass for the field "phone".
        fitting = [(c, label) for c, label, own in self._terms if all(own & self._synonyms(term) for term in terms)]
        if scores := [self.taxonomy.similarity(text, label) for _, label in fitting]:
            return tuple(
                dict.fromkeys(c for (c, _), score in zip(fitting, scores, strict=True) if score == max(scores))
            )
        if self._general.intersection(singulars(key(text))):
            return self._within(text, NARROWER_SENSE)
        if len(terms) > 1:
            return ()
        types = [kinds for topic, kinds in TYPES_OF.items() if self.taxonomy.similarity(topic, text) >= SAME_SENSE]
        typed = tuple(column for column in columns if any(column.type in kinds for kinds in types))
        return typed or (self._within("year", SAME_SENSE) if text == "date" else ())

    def _find_synonyms(self, term: str) -> set[str]:
        """Among the words of the fields' names. "Open" is one of "opened"."""
        forms = {*singulars(term), f"{term}d", f"{term}ed"}
        known = {word for _, _, own in self._terms for word in own if not word.isdigit()}
        return {word for word in known if forms.intersection(singulars(word)) or self._share_a_sense(term, word)}

    def _share_a_sense(self, term: str, word: str) -> bool:
        """A word may have several, as when the project's taxonomy adds one."""
        pairs = product(self.taxonomy.senses(term), self.taxonomy.senses(word))
        return any(sense_similarity(ours, theirs) >= SAME_SENSE for ours, theirs in pairs)

    def _within(self, text: str, least: float) -> tuple[Column, ...]:
        similarity = self.taxonomy.similarity
        return tuple(c for c in self.catalogue.columns if any(similarity(text, label) >= least for label in c.labels))
