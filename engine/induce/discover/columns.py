"""Make a template's data slots into columns: named, typed, ranked, and free of navigation and repeats."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from os.path import commonprefix

from untemplate.engine.induce.discover.slots import Cells, Key, Template, Unit, table_heading, units
from untemplate.engine.induce.seeded.selectors import CLASS, classes, name_cost
from untemplate.engine.induce.seeded.sheet import Hit, Sheet
from untemplate.engine.induce.seeded.similarity import bag, key_of
from untemplate.engine.induce.seeded.vocabulary import Vocabulary, looks_like_label
from untemplate.engine.page.text import tidy
from untemplate.engine.page.tree import lineage
from untemplate.engine.tables import infer_fields
from untemplate.engine.values.folding import words
from untemplate.schemas.fields import Field
from untemplate.schemas.wrapper import Rows, Suggestion

# A rarer column is hardly of use, and a value on nearly every record is the template's.
LEAST_FILL, MOST_ALIKE = 0.15, 0.92
# Below this importance, a block is navigation or an advert.
LEAST_IMPORTANCE = 0.15
# What multiplies a column's rank: being the page's heading; a written label; no name of any kind;
# markup that only machines read.
HEADING, LABELLED, NAMELESS, UNSEEN = 4.0, 2.0, 0.7, 0.3
# A longer list is of other things, such as reviews or related items.
LONG_LIST = 8
# Two columns that agree on this share of records are one.
REPEATED = 0.8
# Values of more words than this are sentences.
PROSE_WORDS = 12

_SEPARATORS = (" / ", "、", " | ", "; ", ", ")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Class names that are about looks, and so name nothing.
_LOOKS = re.compile(
    r"col|row|cell|text|txt|item|value|val|data|info|content|inner|wrap\w*|left|right|cent\w+|bold|small|large|big"
    r"|block|flex|fill|link|box|container|span|div|hidden|main|btn|aside|[a-z]{1,2}|\d+"
).fullmatch
_TYPE_NAMES = {"money": "price", "date": "date", "phone": "phone", "url": "url", "number": "number", "id": "code"}


@dataclass(eq=False)
class Column:
    label: str | None  # the page's own word for it
    cells: Cells
    size: int  # records in the sample
    name: str = ""
    score: float = 0.0
    heading: bool = False

    @property
    def fill(self) -> float:
        return len(self.cells) / self.size

    @property
    def is_named(self) -> bool:
        """Whether its name is the site's word, not ours."""
        return bool(self.label or self.heading or _markup_name(self))

    @cached_property
    def values(self) -> dict[Unit, tuple[str, ...]]:
        texts = {unit: tuple(dict.fromkeys(map(_text, hits))) for unit, hits in self.cells.items()}
        for separator in _SEPARATORS:
            if _lists_with(separator, {text for found in texts.values() for text in found}):
                return {
                    u: tuple(p for t in found for p in map(tidy, t.split(separator)) if p) for u, found in texts.items()
                }
        return texts

    @cached_property
    def field(self) -> Field:
        several = sum(len(found) > 1 for found in self.values.values())
        rows = [{"value": value} for found in self.values.values() for value in found]
        return Field(type=infer_fields(rows)["value"].type, many=several >= min(2, len(self.values)))

    def whole(self, unit: Unit) -> str:
        """The value for a field that takes only one."""
        return _text(self.cells[unit][0])

    def suggestion(self) -> Suggestion:
        examples = dict.fromkeys("|".join(found)[:120] for found in self.values.values())
        return Suggestion(
            name=self.name,
            label=self.label,
            type=self.field.type,
            many=self.field.many,
            fill=round(self.fill, 3),
            examples=tuple(examples)[:3],
        )


def _text(hit: Hit) -> str:
    return tidy(hit.slot.item.text[hit.span.start :]) if hit.span else hit.slot.item.text


def _lists_with(separator: str, texts: set[str]) -> bool:
    """Whether a separator parts a list: of words that recur in other combinations, if it is only a comma."""
    divided = [text.split(separator) for text in texts if separator in text]
    parts = [part for found in divided for part in found]
    # The same number of parts in every value is a format, not a list.
    if (
        len(divided) < 2
        or len({text.count(separator) for text in texts}) == 1
        or statistics.fmean(map(len, parts)) > 30
    ):
        return False
    seen = Counter(part for text in texts for part in set(text.split(separator)))
    recurring = statistics.fmean(seen[part] > 1 and not any(map(str.isdigit, part)) for part in parts)
    return separator != ", " or recurring > 0.75


def find_columns(sheets: Sequence[Sheet], rows: Rows | None, vocabulary: Vocabulary) -> list[Column]:
    """The template's columns, best first. The first names the record."""
    sample = units(sheets, rows)
    found = [_column(key, cells, len(sample), vocabulary) for key, cells in Template(sample).cells().items()]
    ranked = sorted(filter(None, found), key=lambda column: -column.score)
    if rows is not None or not any(column.heading for column in ranked):
        first = max(ranked, key=_names_the_record, default=None)
        ranked.sort(key=lambda column: column is not first)
    columns: list[Column] = []
    for column in ranked:
        if twin := next((other for other in columns if _repeats(column, other)), None):
            twin.label = twin.label or (None if twin.heading else column.label)
        else:
            columns.append(column)
    names = {"entity_id"}
    for column in columns:
        column.heading = column is columns[0]
        stem = _name(column)
        column.name = next(name for n in range(1, 999) if (name := stem if n == 1 else f"{stem}_{n}") not in names)
        names.add(column.name)
    return columns


def _column(key: Key, cells: Cells, size: int, vocabulary: Vocabulary) -> Column | None:
    column = Column(key.label, cells, size)
    if column.fill < LEAST_FILL:
        return None
    contents = Counter(tuple(map(_text, hits)) for hits in cells.values())
    if size > 1 and max(contents.values()) > max(1, MOST_ALIKE * len(cells)):
        return None
    firsts = [(unit, hits[0]) for unit, hits in islice(cells.items(), 8)]
    unit, hit = firsts[0]
    seen = hit.slot.read[0] not in "@j"
    importance = statistics.fmean(vocabulary.importance(u.sheet, h.slot.item.node) for u, h in firsts)
    written = key.label is not None and bool(
        hit.span or looks_like_label(hit.slot.item.node) or table_heading(hit.slot)
    )
    # A label shows that a value is meant, even in a box that is named like a menu.
    importance = max(importance, 2 * LEAST_IMPORTANCE * written)
    if hit.slot.read in ("@href", "text", "own") and importance < LEAST_IMPORTANCE:
        return None
    if "Breadcrumb" in hit.slot.read or any(node.tag == "button" for node in lineage(hit.slot.element)):
        return None
    markup = _markup_name(column)
    if markup and not written and key.label is not None and key.label.isascii() and len(key.label) <= 4:
        column.label = None  # "by" or "on" says less than the markup does
    varied = len(contents) > len(cells) / 4
    column.heading = seen and varied and unit.records.rows is None and statistics.fmean(map(_headedness, firsts)) > 0.5
    length = statistics.fmean(map(len, cells.values()))
    column.score = (importance if seen else UNSEEN) * (0.3 + column.fill) * min(1, LONG_LIST / length)
    column.score *= LABELLED if written else 1 if markup or key.label or column.field.type != "text" else NAMELESS
    column.score *= HEADING * statistics.fmean(map(_headedness, firsts)) if column.heading else 1
    return column


def _headedness(cell: tuple[Unit, Hit]) -> float:
    """How well a value serves as its page's heading: by its tag, and by how much of <title> it explains."""
    unit, hit = cell
    tags = {node.tag for node in islice(lineage(hit.slot.element), 3)}
    title = unit.sheet.reader.tree.css_first("head > title")
    own, titled = key_of(_text(hit)), key_of(title.text()) if title else ""
    shared = len(bag(_text(hit)) & bag(title.text() if title else "")) / max(1, len(bag(_text(hit))))
    in_title = 1.0 if own and titled and titled[: min(len(own), 8)] == own[:8] else shared / 2
    level = 1.0 if "h1" in tags else 0.6 if "h2" in tags else 0.3 if "h3" in tags else 0.0
    return (level + in_title) * (1 if any(map(str.isalpha, own)) else 0.3)


def _names_the_record(column: Column) -> float:
    """Without a heading, the name is the slot that is always there, always different, short and prominent."""
    texts = [found[0] for found in column.values.values()]
    hit = next(iter(column.cells.values()))[0]
    tags = {node.tag for node in islice(lineage(hit.slot.element), 3)}
    prominence = 1 + 0.5 * bool(tags & {"h1", "h2", "h3", "h4", "h5"}) + 0.3 * ("a" in tags) + 0.1 * ("b" in tags)
    worded = statistics.fmean(sum(map(str.isalpha, text)) / len(text) for text in texts)
    plain = hit.slot.read[0] not in "@j" and statistics.fmean(map(len, texts)) < 150
    merit = (
        column.fill**2 * len(set(texts)) / len(texts) * prominence * (0.5 + min(worded, 0.5)) * (1 if plain else 0.3)
    )
    return round(merit, 1) - hit.slot.order / 1e6


def _repeats(column: Column, other: Column) -> bool:
    """Whether a column says what a better one does, perhaps with the template's words around it."""
    unseen = (
        next(iter(column.cells.values()))[0].slot.read.startswith(("@content", "json:")) and column.field.type != "url"
    )
    keys = {unit: key_of("".join(found)) for unit, found in column.values.items()}
    head, tail = (len(commonprefix([key[::way] for key in keys.values()])) for way in (1, -1))
    worded = column.label is None and head + tail > 2 and len(keys) > 2
    same = 0
    for unit, own in keys.items():
        its, middle = key_of("".join(other.values.get(unit, ()))), own[head : len(own) - tail]
        same += (
            own == its or (worded and len(middle) > 1 and middle in its) or (unseen and other.heading and its in own)
        )
    return same >= REPEATED * len(column.cells)


def _snake(words: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", _WORD_START.sub(" ", words))).lower()[:40]


def _markup_names(hit: Hit) -> Iterator[str]:
    if hit.slot.read.startswith("json:"):
        *outer, last = hit.slot.read.removeprefix("json:").split(".")
        yield f"{outer[-1]} {last}" if last in ("name", "url") and len(outer) > 1 else last
    if hit.slot.read == "@href":
        yield {"tel": "phone", "mailto": "email"}.get(hit.slot.item.text.partition(":")[0], "website")
    for node in islice(lineage(hit.slot.element), 3):
        yield from (node.attrs.sget(name).rpartition(":")[2] for name in ("itemprop", "property"))
        names = [name for name in (*classes(node), node.attrs.sget("id")) if name and name_cost(name) == CLASS]
        yield from (name.rpartition("__")[2] for name in names)


def _markup_name(column: Column) -> str:
    """The name that the markup gives the column on every record."""
    offers = [list(map(_snake, _markup_names(hits[0]))) for hits in islice(column.cells.values(), 8)]
    constant = (name for name in offers[0] if all(name in offer for offer in offers))
    return next(filter(None, ("_".join(w for w in name.split("_") if not _LOOKS(w)) for name in constant)), "")


def _name(column: Column) -> str:
    if column.label or column.heading:
        return _snake(column.label or "") or "title"
    texts = [found[0] for found in column.values.values()]
    # The words that every value has, as in "66 Ratings", are a label of sorts.
    shared = [word for word in words(texts[0]) if word.isalpha() and all(word in bag(text) for text in texts)]
    is_prose = statistics.fmean(len(words(text)) for text in texts) > PROSE_WORDS
    by_kind = _TYPE_NAMES.get(column.field.type) or ("description" if is_prose else "")
    if column.field.type == "phone":
        return "phone"
    return _markup_name(column) or by_kind or "_".join(shared[:3] if len(texts) > 2 else ()) or "field"
