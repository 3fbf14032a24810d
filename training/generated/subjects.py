"""The subjects of generated sites, as the data files give them. attributes.toml describes the format."""

import re
from dataclasses import dataclass, replace
from typing import Any

from training.generated.languages import DATA, ENGLISH, Language, read_data

LONG_KINDS = ("long", "body", "paragraphs")
LINK_KINDS = ("url", "image", "link")
NUMBER_KINDS = ("number", "integer", "money")


@dataclass(frozen=True)
class Attribute:
    name: str
    labels: str
    make: str = ""
    kind: str = "text"
    keys: str = ""
    unit: str = ""
    noun: str = ""
    many: bool = False

    @property
    def all_keys(self) -> list[str]:
        """What programmers call it. The first is its key in JSON-LD."""
        return list(dict.fromkeys([*self.keys.split(), self.name]))

    @property
    def is_long(self) -> bool:
        return self.kind in LONG_KINDS

    @property
    def is_link(self) -> bool:
        return self.kind in LINK_KINDS

    @property
    def is_short(self) -> bool:
        """It is one value of a few words."""
        return not (self.is_long or self.is_link or self.many)

    @property
    def is_person(self) -> bool:
        return self.make in ("{person}", "{handle}")

    @property
    def is_category(self) -> bool:
        """Many records share each value, so menus and filters list them."""
        is_closed = not re.search("[{#@]", self.make) or self.make in ("{town}", "{country}", "{brand}", "{noun}")
        return self.kind == "text" and is_closed


@dataclass(frozen=True)
class Children:
    name: str
    headings: str
    other_headings: str  # of lists with the same columns, whose rows are not these children
    attributes: tuple[Attribute, ...]


@dataclass(frozen=True)
class Subject:
    name: str
    family: str
    schema_type: str
    attributes: tuple[Attribute, ...]  # the first names the record
    children: Children | None

    def has(self, *names: str) -> bool:
        return any(attribute.name in names for attribute in self.attributes)

    @property
    def leader(self) -> Attribute | None:
        """The person who may head a list of children that are people, as a director heads a cast."""
        if self.children and self.children.attributes[0].make == "{person}":
            return next((attribute for attribute in self.attributes[1:] if attribute.make == "{person}"), None)
        return None

    def in_language(self, language: Language) -> "Subject":
        """Without the attributes that have no label in this language."""
        labelled = [attribute for attribute in self.attributes[1:] if language.wordings(attribute.labels)]
        return replace(self, attributes=(self.attributes[0], *labelled))

    def topic_words(self, language: Language) -> list[str]:
        """Prose on a subject uses its labels as ordinary words."""
        return [label.lower() for attribute in self.attributes[1:4] for label in language.wordings(attribute.labels)]


LIBRARY = {name: Attribute(name, **keys) for name, keys in read_data("attributes.toml").items()}


def _attributes(table: dict[str, Any]) -> tuple[Attribute, ...]:
    attributes = []
    for listed in table["fields"].split():
        name = listed.removesuffix("*")
        own = table.get(name, {})
        changes = {"make": own} if isinstance(own, str) else own
        attribute = replace(LIBRARY[name], **changes) if name in LIBRARY else Attribute(name, **changes)
        attributes.append(replace(attribute, many=True) if listed.endswith("*") else attribute)
    return tuple(attributes)


CHILDREN = {
    name: Children(name, table["headings"], table["other_headings"], _attributes(table))
    for name, table in read_data("children.toml").items()
}
SUBJECTS = [
    Subject(name, file.stem, table["schema"], _attributes(table), CHILDREN[table["rows"]] if "rows" in table else None)
    for file in sorted((DATA / "subjects").glob("*.toml"))
    for name, table in read_data(f"subjects/{file.name}").items()
]
_BY_NAME = {f"generated {subject.name}": subject for subject in SUBJECTS}


def are_unrelated(first: str, second: str) -> bool:
    """Whether a site on one subject has nothing for a project on the other, but names. Takes `Episode.subject`."""
    one, other = _BY_NAME[first], _BY_NAME[second]
    return one.family != other.family and not _english_words(one) & _english_words(other)


def _english_words(subject: Subject) -> set[str]:
    return {
        word.lower()
        for attribute in subject.attributes[1:]
        for word in [*attribute.all_keys, *ENGLISH.wordings(attribute.labels)]
    }
