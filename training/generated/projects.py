"""The project that a user brings to a generated site: their names and types for its attributes."""

from collections.abc import Sequence
from dataclasses import dataclass

from training.episodes import TrueRecord
from training.generated.languages import CHINESE, ENGLISH, Language, draw_language
from training.generated.site import GeneratedSite, words_of
from training.generated.spelling import GeneratedRecord, GeneratedValue, noun_after
from training.generated.subjects import Attribute, Children
from training.generated.values import SUBHEADING
from untemplate.schemas.fields import CHILD_TABLE_COLUMNS, Field, FieldType

_TYPES: dict[str, list[FieldType]] = {
    "id": ["id"],
    "number": ["number"],
    "integer": ["integer", "number"],
    "year": ["integer", "number", "date"],
    "money": ["money"],
    "date": ["date"],
    "datetime": ["datetime"],
    "duration": ["duration"],
    "boolean": ["boolean"],
    "phone": ["phone"],
    "url": ["url"],
    "image": ["url"],
    "link": ["url"],
}


@dataclass(frozen=True)
class AskedField:
    name: str
    attribute: Attribute
    type: FieldType

    def spellings(self, site: GeneratedSite, value: GeneratedValue) -> list[str]:
        """The right ways to give the value. Only a typed field can do without its unit or currency."""
        spellings = [value.text, value.text + noun_after(site, self.attribute)]
        if self.type != "text" or not (self.attribute.unit or self.attribute.kind == "money"):
            spellings.append(value.plain.replace(SUBHEADING, ""))
        return list(dict.fromkeys(spellings))

    def truth(self, site: GeneratedSite, record: GeneratedRecord) -> list[str]:
        values = record[self.attribute]
        if self.attribute.many or not values:
            return [value.text for value in values]
        return self.spellings(site, values[0])


class GeneratedProject:
    def __init__(
        self, site: GeneratedSite, asked: Sequence[Attribute], children: Children | None, has_seeds: bool
    ) -> None:
        self._site, self._has_seeds = site, has_seeds
        self._language = self._user_language()
        self.own = self._ask(asked, site.subject.attributes)
        self.children = self._ask(children.attributes, children.attributes) if children else []
        self.children_name = children.name if children else ""
        if any(asked.name == self.children_name for asked in self.own):
            self.children_name += "_list"

    def _user_language(self) -> Language:
        site = self._site
        own_share = 0.55 if site.language is CHINESE else 0.25
        if site.habit("user shares language", own_share):
            return site.language
        return draw_language(site.rng) if site.habit("user from abroad", 0.12) else ENGLISH

    def _ask(self, attributes: Sequence[Attribute], every: Sequence[Attribute]) -> list[AskedField]:
        fields: list[AskedField] = []
        for at, attribute in enumerate(attributes, 1):
            # A name that also means another attribute would leave the truth open.
            taken = {name for other in every if other is not attribute for name in self._names(other)}
            name = self._name(attribute, taken, at)
            if name in CHILD_TABLE_COLUMNS:  # a child's field may not have these names
                name = f"their_{name}"
            if any(field.name == name for field in fields):
                name += f"_{at}"
            fields.append(AskedField(name, attribute, self._type(attribute)))
        return fields

    def _names(self, attribute: Attribute) -> list[str]:
        names = self._language.wordings(attribute.labels)
        if self._language is ENGLISH or not names:
            names = [attribute.name, *attribute.all_keys, *ENGLISH.wordings(attribute.labels)]
        return ["_".join(words_of(name)) for name in names if not name.lower().endswith("by")]

    def _name(self, attribute: Attribute, taken: set[str], position: int) -> str:
        site = self._site
        if self._has_seeds and site.habit("numbered columns", 0.04):
            return f"col{position}"
        name = site.rng.choice([name for name in self._names(attribute) if name not in taken] or [attribute.name])
        if name.isascii() and site.habit("abbreviations", 0.15) and site.rng.random() < 0.5:
            return "_".join(word[:4] if len(word) > 6 else word for word in name.split("_"))
        return name

    def _type(self, attribute: Attribute) -> FieldType:
        is_untyped = self._site.rng.random() < self._site.pick("untyped", [0, 0, 0.3, 0.6, 1])
        if attribute.kind not in _TYPES or (is_untyped and not attribute.is_link):
            return "text"
        return self._site.rng.choice(_TYPES[attribute.kind])

    def name_of(self, attribute: Attribute | None) -> str:
        return next((asked.name for asked in self.own if asked.attribute is attribute), "")

    def fields(self) -> dict[str, Field]:
        fields = {f.name: Field(type=f.type, many=f.attribute.many, core=f is self.own[0]) for f in self.own}
        if self.children:
            inner = {f.name: Field(type=f.type, many=f.attribute.many) for f in self.children}
            fields[self.children_name] = Field(type="records", fields=inner)
        return fields

    def truth(self, site: GeneratedSite, record: GeneratedRecord) -> TrueRecord:
        true: TrueRecord = {asked.name: asked.truth(site, record) for asked in self.own}
        if self.children:
            true[self.children_name] = [
                {asked.name: asked.truth(site, child) for asked in self.children} for child in record.children
            ]
        return true

    def seed_row(self, record: GeneratedRecord) -> dict[str, object]:
        """The record as a row of the user's table."""
        row = _row(self.own, record)
        if self.children and record.children:
            row[self.children_name] = [_row(self.children, child) for child in record.children]
        return row


def _row(fields: list[AskedField], record: GeneratedRecord) -> dict[str, object]:
    row: dict[str, object] = {}
    for asked in fields:
        if texts := [value.text for value in record[asked.attribute]]:
            row[asked.name] = texts if asked.attribute.many else texts[0]
    return row
