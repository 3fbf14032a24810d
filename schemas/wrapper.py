"""The wrapper format: what was learned about one site, as JSON that a person can read."""

import hashlib
import json
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer, ValidationError

from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import DateFormat, Field, FieldType, Strict
from untemplate.schemas.prose import ProseRule
from untemplate.schemas.records import DISCOVERY, MEANING, TEACHER

# Format 2 only adds keys, and their defaults mean what format 1 did. Format 3 reads pages as a browser shows them.
WRAPPER_FORMAT = 3
# From this confidence on, a rule that no seed confirms may show other sites what its field is like.
SURE_GUESS = 0.7

Basis = Literal["seeds", "pinned", "meaning", "discovered", "taught"]


# The keys of a locator that each hold the place of one part of its value.
PARTS = ("cents", "currency", "month", "year", "time")
# A rule's or suggestion's examples are cut to this many characters, so that a wrapper stays readable.
LONGEST_EXAMPLE = 120


def _as_pairs(given: Any) -> Any:
    return tuple(given.items()) if isinstance(given, dict) else given


Table = Annotated[tuple[tuple[str, str], ...], BeforeValidator(_as_pairs), PlainSerializer(lambda pairs: dict(pairs))]
"""Written as a table, and kept as pairs so that a locator can be hashed."""


def is_sign(icons: str) -> bool:
    """Whether what a locator counts is a character, such as ★, and no selector."""
    return len(icons) == 1 and not icons.isascii()


def number_as_text(number: Decimal) -> str:
    """Three decimals get a fourth, so that no locale reads them as thousands."""
    text = f"{number:f}"
    return text + "0" if len(text.partition(".")[2]) == 3 else text


class Mark(Strict):
    """The nth occurrence of a text within a value; a negative nth counts from the end."""

    text: str
    nth: int = 1
    kept: bool = False  # the value starts with it, rather than after it


class Heading(Strict):
    """The nearest earlier element that `css` selects has this text."""

    css: str
    text: str


class Locator(Strict):
    """Where a value stands, and how to cut it out."""

    css: str = ""  # only a constant has none
    read: str = "text"  # text, own (each direct text node), line (each run between breaks) or @attribute
    label: str | None = None  # the text just before the value
    nth: int = 1  # which match within the record; -1 is the last, 0 is all of them
    after: Mark | None = None
    before: Mark | None = None
    split: tuple[str, ...] = ()  # the separators of a many-valued field
    digits: bool = False  # a text without a digit, such as a column's heading, is no value
    shared: bool = False  # on a list page, it stands outside the rows and holds for all of them
    above: bool = False  # it is the last match before the row, such as a group's heading
    path: str | None = None  # to the value in the JSON of the scripts that `css` selects
    visible: bool = False  # hidden text is left out
    under: Heading | None = None
    column: str | None = None  # the header over its table cell
    find: FieldType | None = None  # the first value of this type in the text
    regex: str | None = None  # its first group, or else all that it matches
    format: DateFormat | None = None  # how a date is written, such as %d/%m/%y; one that fits becomes ISO 8601
    base: str | None = None  # it is a link, to be made whole; this is the base for a page without an address
    value: str | None = None  # a constant, which every record gets
    count: str | None = None  # the value is how many icons this selects in the element, or how often this sign is there
    half: str | None = None  # the icons that count a half
    map: Table = ()  # the value for each text, or for each word of it, such as a class
    scale: float | None = None  # the number is multiplied by this
    cents: "Locator | None" = None
    currency: "Locator | None" = None
    month: "Locator | None" = None  # the locator itself reads the day
    year: "Locator | None" = None
    time: "Locator | None" = None
    append: tuple["Locator", ...] = ()  # texts that follow the locator's own
    joint: str = " "  # between those texts

    @property
    def parts(self) -> list["Locator"]:
        """The other places that its value is joined from."""
        named = (self.cents, self.currency, self.month, self.year, self.time)
        return [part for part in (*named, *self.append) if part is not None]

    @property
    def is_composed(self) -> bool:
        """Whether its value is made, so that the page need not have that text anywhere."""
        return bool(self.parts or self.count or self.map or self.scale) or self.value is not None

    @property
    def reading(self) -> tuple[str | None, str]:
        """The path and how to read. Format 1 wrote a path as the way to read."""
        return (self.read[5:], "text") if self.read.startswith("json:") else (self.path, self.read)


class Rule(Strict):
    field: str  # a child's is like cast.name
    locator: Locator
    basis: Basis = "seeds"
    support: int = 0  # known records that the rule reproduces
    confidence: float = 0.0  # the predicted share of right values
    fill: float = 0.0  # share of the sample's records that it gave a value for
    examples: tuple[str, ...] = ()
    runner_up: Locator | None = None
    runner_up_support: int = 0
    evidence: tuple[str, ...] = ()  # the kinds of evidence that raised its score most
    doubts: tuple[str, ...] = ()  # and those that lowered it
    prose: ProseRule | None = None  # it reads running text, and has no use for its locator

    @property
    def is_sure(self) -> bool:
        return self.basis != "meaning" or self.confidence >= SURE_GUESS


class Rows(Strict):
    """How a list page divides into records, or a record into children."""

    css: str
    siblings: bool = False  # a record runs on through its next siblings, up to the next record
    until: str | None = None  # or up to a sibling that this selects
    path: str | None = None  # to objects in the JSON of the scripts that `css` selects
    under: Heading | None = None
    visible: bool = False  # hidden rows are left out


class Template(Strict):
    id: str
    pages: int  # in the learning sample
    landmarks: tuple[str, ...] = ()  # selectors, most of which a page of this template has
    signature: str = ""  # MinHash of its tag paths
    rows: Rows | None = None
    rules: tuple[Rule, ...] = ()  # a field's later rules are fallbacks
    seeds_matched: int = 0
    reason: str | None = None  # why it has no rules
    children: dict[str, Rows] = {}  # for each records field, its rows within a record
    only: str | None = None  # a regular expression for the names of the pages that it is for
    plain: bool = False  # it is from before format 3, and reads the markup and the scripts' literals as they stand


class Suggestion(Strict):
    """A column of the site that no field asks for."""

    name: str
    label: str | None = None
    type: FieldType = "text"
    many: bool = False
    fill: float = 0.0
    examples: tuple[str, ...] = ()


class WrapperSpec(Strict):
    format: int = WRAPPER_FORMAT
    fields: dict[str, Field] = {}
    templates: tuple[Template, ...] = ()
    learned_from: dict[str, int] = {}  # seeds matched, by their origin: the chain of sites
    labels: dict[str, str] = {}  # what the site itself calls each field
    topic: tuple[str, ...] = ()  # words that are common in the known records, for the relevance of pages
    suggestions: tuple[Suggestion, ...] = ()
    missing: dict[str, str] = {}  # for each field without a rule, why
    reason: str | None = None  # why nothing was learned, and what would help
    notes: tuple[str, ...] = ()  # about pins that had no effect
    ignored: tuple[str, ...] = ()  # regular expressions for the names of pages that give no records

    @property
    def rules(self) -> list[tuple[Template, Rule]]:
        return [(template, rule) for template in self.templates for rule in template.rules]

    @property
    def sure_fields(self) -> set[str]:
        return {rule.field for _, rule in self.rules if rule.is_sure}

    @property
    def expected_right(self) -> float:
        """How many of a record's fields can be expected to be right, by each one's first rule."""
        return sum({rule.field: rule.confidence for _, rule in reversed(self.rules)}.values())

    @property
    def joins_by_link(self) -> bool:
        """Whether it reads both lists and detail pages, so that a row and a page may be one record."""
        return len({template.rows is None for template in self.templates if template.rules}) == 2

    @property
    def seeds_matched(self) -> int:
        """Known records that were found. Those that the site's own pages supplied prove nothing."""
        return sum(n for origin, n in self.learned_from.items() if origin not in (DISCOVERY, MEANING, TEACHER))

    def to_json(self) -> str:
        stored = {"format": self.format} | self.model_dump(mode="json", exclude_defaults=True)
        return json.dumps(stored, ensure_ascii=False, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, name: str) -> "WrapperSpec":
        try:
            stored = json.loads(text)
            if stored["format"] > WRAPPER_FORMAT:
                raise InputError(f"{name} has wrapper format {stored['format']}; upgrade untemplate to read it.")
            spec = cls.model_validate(stored)
            if spec.format < 3:
                templates = tuple(template.model_copy(update={"plain": True}) for template in spec.templates)
                return spec.model_copy(update={"format": WRAPPER_FORMAT, "templates": templates})
            return spec
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, ValidationError) as error:
            raise InputError(f"{name} is not an untemplate wrapper ({error}). Mend it, or learn it again.") from error


def rule_id(site: str, template: Template, rule: Rule) -> str:
    """An id that stays the same for as long as the rule reads the same place."""
    place = rule.locator.model_dump_json(exclude_defaults=True)
    return hashlib.sha256(f"{site}\0{template.id}\0{rule.field}\0{place}".encode()).hexdigest()[:12]
