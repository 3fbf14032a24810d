"""From aligned seeds to one template: its rows, a rule for each field, and its landmarks."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix

from selectolax.lexbor import LexborNode

from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.wrapper import Basis, Locator, Rows, Rule, Template
from untemplate.tasks.cluster import template_id
from untemplate.tasks.extract import Record, read_row
from untemplate.tasks.extract.reader import Records
from untemplate.tasks.html.text import text_of
from untemplate.tasks.html.tree import element_of
from untemplate.tasks.learn.align import Alignment, Pair
from untemplate.tasks.learn.landmarks import landmarks
from untemplate.tasks.learn.proposals import Example
from untemplate.tasks.learn.rows import Row, known_rows, row_selectors
from untemplate.tasks.learn.rules import Chooser, Unknown
from untemplate.tasks.learn.selectors import classes
from untemplate.tasks.learn.shapes import Shape
from untemplate.tasks.learn.sheet import Sheet, Vocabulary
from untemplate.tasks.learn.similarity import Comparer, key_of

# Enough unknown records to show a rule failing on one page in thirty.
UNKNOWN_RECORDS = 60
# What a row is worth to its selector: one like the known rows; a sound one in another layout, on a page that has
# none of those; a new record in the same kind of box elsewhere on the page; any other sound row, which may be an
# advert or a hidden copy; and one that yields nonsense.
KIN_ROW, OTHER_LAYOUT, TWIN_ROW, STRAY_ROW, JUNK_ROW = 1.0, 0.5, 0.5, -0.3, -1.0
# A block with fewer distinct records than this share is the same on every page.
VARIETY = 0.3
# A list with less of its page's text than this is a sidebar.
MAIN_CONTENT = 0.1


class Abstain(Exception):
    """Why an alignment gives no template."""


@dataclass
class Lesson:
    """What learning one site goes by."""

    fields: Fields
    comparers: Mapping[str, Comparer]
    pins: Mapping[str, Locator] = field(default_factory=dict)
    basis: Basis = "seeds"


def from_alignment(
    lesson: Lesson, alignment: Alignment, reviewed: Sequence[Pair], sheets: Sequence[Sheet]
) -> tuple[Template, list[Example]]:
    matched = list(dict.fromkeys(found.sheet for found in alignment.pairs))
    vocabulary = Vocabulary(matched)
    rows = known_rows(alignment, vocabulary)
    own = [sheet for sheet in sheets if sheet in matched or _has_places(sheet, alignment)]
    if not rows:
        best = {id(found.sheet): found for found in reversed(alignment.pairs)}
        pairs = [p for p in reviewed if p.sheet in own] + [p for p in alignment.pairs if best[id(p.sheet)] is p]
        examples = [Example(p.sheet, Records(p.sheet.reader, None), 0, p.seed, p.hits) for p in dict.fromkeys(pairs)]
        return build(lesson, None, examples, own, sheets), examples
    kin = Kin(rows)
    choices = dict(row_selectors(rows))
    if not choices:
        raise Abstain("the seeds stand in lists whose rows have nothing in common")
    first = max(choices, key=lambda choice: kin.share(choice, matched) - choices[choice])
    examples = _in_rows(first, alignment, rows, reviewed, core_fields(lesson.fields))
    rules = _rules(lesson, examples, _unknown(first, own, examples), Vocabulary(matched))
    judge = RowJudge(lesson, rules, kin, examples)
    final = max(choices, key=lambda choice: judge.merit(choice, sheets) - choices[choice])
    examples = _in_rows(final, alignment, rows, reviewed, core_fields(lesson.fields))
    own = [sheet for sheet in sheets if sheet in matched or judge.worth(final, sheet) > 0]
    template = build(lesson, final, examples, own, sheets)
    if len({rule.field for rule in template.rules}) < len(lesson.fields) and len(matched) > 2 and _is_aside(examples):
        raise Abstain("the seeds stand only in a small list beside the pages' main content")
    return template, examples


def build(
    lesson: Lesson, rows: Rows | None, examples: Sequence[Example], own: Sequence[Sheet], sheets: Sequence[Sheet]
) -> Template:
    """`own` are the sheets of this template, and `sheets` all those of the site."""
    vocabulary = Vocabulary(list(dict.fromkeys(example.sheet for example in examples)))
    rules = _rules(lesson, examples, _unknown(rows, own, examples), vocabulary)
    core = [name for name in core_fields(lesson.fields) if any(rule.field == name for rule in rules)]
    if not core:
        raise Abstain(f"seeds were found, but no rule reads their {core_fields(lesson.fields)[0]} reliably")
    records = {sheet: _records(sheet, rows, rules, core) for sheet in sheets}
    filled = [sheet for sheet in own if records[sheet]]
    if not filled:
        raise Abstain("no page has all the core fields")
    contents = {tuple(i.text for r in records[sheet] for _, items in r.values() for i in items) for sheet in filled}
    if len(contents) < VARIETY * len(filled) and len(contents) < len({id(e.seed) for e in examples}) + 2:
        raise Abstain("the seeds stand only in a block that is the same on every page")
    fullest = max(filled, key=lambda sheet: len(records[sheet][0]))
    values = [items[0].node for name, (_, items) in sorted(records[fullest][0].items(), key=lambda f: f[0] in core)]
    elements = [element_of(node) for node in values]
    foreign = [sheet for sheet in sheets if sheet not in own and records[sheet]]
    return Template(
        id=template_id(repr((rows, [rule.locator for rule in rules if rule.field in core][:1], len(rules)))),
        pages=len(filled),
        landmarks=landmarks(elements, [fullest, *filled], foreign) if rows is None else (),
        rows=rows,
        rules=tuple(rules),
        seeds_matched=len(examples),
    )


def _rules(
    lesson: Lesson, examples: Sequence[Example], unknown: Sequence[Unknown], vocabulary: Vocabulary
) -> list[Rule]:
    rules: list[Rule] = []
    taken: dict[int, list[str]] = defaultdict(list)
    for name in lesson.fields:
        is_core = name in core_fields(lesson.fields)
        chooser = Chooser(name, lesson.comparers[name], examples, unknown, vocabulary, taken, is_core, lesson.basis)
        chosen = [chooser.pinned(lesson.pins[name])] if name in lesson.pins else chooser.rules()
        for example in examples:
            for _, items in read_row(example.records, chosen, example.row).values():
                for item in items:
                    taken[item.node.mem_id].append(item.text)
        rules += chosen
    return rules


def _records(sheet: Sheet, rows: Rows | None, rules: Sequence[Rule], core: Sequence[str]) -> list[Record]:
    divided = Records(sheet.reader, rows)
    found = (read_row(divided, rules, row) for row in range(min(divided.count, UNKNOWN_RECORDS)))
    return [record for record in found if all(name in record for name in core)]


def _has_places(sheet: Sheet, alignment: Alignment) -> bool:
    """Whether a page has most of the positions at which the seeds stand, or fewer but nothing else in their stead."""
    paths = [position.rsplit(" ", 1)[0] for _, position in alignment.places]
    related = any(found.sheet.cluster == sheet.cluster for found in alignment.pairs)
    if len(set(paths) & sheet.all_paths) > len(set(paths)) / 2:
        return related or len(set(paths)) > 1
    region = commonprefix(paths).rpartition("/")[0]
    novel = sheet.all_paths.difference(*(found.sheet.all_paths for found in alignment.pairs))
    return related and paths[0] in sheet.all_paths and not any(path.startswith(region) for path in novel)


def _unknown(rows: Rows | None, own: Sequence[Sheet], examples: Sequence[Example]) -> list[Unknown]:
    known = {(id(example.sheet), example.row) for example in examples}
    divided = {sheet: Records(sheet.reader, rows) for sheet in own}
    every = [(d, row) for sheet, d in divided.items() for row in range(d.count) if (id(sheet), row) not in known]
    limit = UNKNOWN_RECORDS * (1 if rows is None else 3)
    return every if len(every) <= limit else [every[at * len(every) // limit] for at in range(limit)]


def _in_rows(
    rows: Rows, alignment: Alignment, known: Sequence[Row], reviewed: Sequence[Pair], core: Sequence[str]
) -> list[Example]:
    """The seeds that stand in these rows: the aligned ones, and others that match as well in a variant of the row."""
    divided: dict[int, Records] = {}
    examples: dict[int, Example] = {}
    starts = {row.pair: row.start for row in known}
    for found in (*reviewed, *starts, *alignment.variants):
        records = divided.setdefault(id(found.sheet), Records(found.sheet.reader, rows))
        votes = Counter(
            row
            for hits in found.hits.values()
            for row in dict.fromkeys(records.row_of(h.slot.item.node) for h in hits if h.score == hits[0].score)
            if row is not None
        )
        row = records.row_of(starts[found]) if found in starts else next(iter(dict(votes.most_common(1))), None)
        if row is not None and (found in starts or found in reviewed or votes[row] >= len(alignment.places)):
            examples.setdefault(id(found.seed), Example(found.sheet, records, row, found.seed, found.hits))
    return list(examples.values())


def _is_aside(examples: Sequence[Example]) -> bool:
    shares = [
        sum(len(text_of(start)) for start in e.records.starts) / max(1, len(text_of(body)))
        for e in examples[:8]
        if (body := e.sheet.reader.tree.body) is not None and not (e.records.rows and e.records.rows.siblings)
    ]
    return bool(shares) and statistics.median(shares) < MAIN_CONTENT


class Kin:
    """The rows that stand where the known rows do."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._places = {(r.start.tag, r.pair.sheet.paths(r.start.parent or r.start)[1]) for r in rows}
        self._classes = set.intersection(*(set(classes(row.start)) for row in rows))

    def flags(self, rows: Rows, sheet: Sheet) -> list[bool]:
        return [(n.tag, sheet.paths(n.parent or n)[1]) in self._places for n in sheet.reader.select(rows.css)]

    def shares_class(self, node: LexborNode) -> bool:
        return not self._classes.isdisjoint(classes(node))

    def on(self, sheet: Sheet) -> bool:
        return any(path in sheet.all_paths for _, path in self._places)

    def share(self, rows: Rows, sheets: Sequence[Sheet]) -> float:
        flags = [flag for sheet in sheets[:8] for flag in self.flags(rows, sheet)]
        return (2 * sum(flags) - len(flags)) / 100


class RowJudge:
    """Weighs a row selector by the records that the rules make of its rows."""

    def __init__(self, lesson: Lesson, rules: Sequence[Rule], kin: Kin, examples: Sequence[Example]) -> None:
        self._rules = [rule for rule in rules if not rule.locator.shared]
        self._kin = kin
        self._core = {rule.field for rule in rules} & set(core_fields(lesson.fields))
        known = [read_row(example.records, self._rules, example.row) for example in examples]
        self._shapes = {
            name: Shape(
                [i.text for r in known if name in r for i in r[name][1]] + list(lesson.comparers[name].known[:200])
            )
            for name in {rule.field for rule in self._rules}
        }
        self._headings = {key_of(word) for name, f in lesson.fields.items() for word in (name, *f.aliases)}
        self._typical = max(map(len, known), default=0)
        self._known_places = {
            p for e, record in zip(examples, known, strict=True) for p in self._places(e.sheet, record)
        }
        self._worths: dict[tuple[int, tuple[int, ...]], float] = {}

    @staticmethod
    def _places(sheet: Sheet, record: Record) -> set[str]:
        return {sheet.paths(items[0].node)[0] for _, items in record.values()}

    def worth(self, rows: Rows, sheet: Sheet) -> float:
        identity = id(sheet), tuple(node.mem_id for node in sheet.reader.select(rows.css))
        if identity not in self._worths:
            divided, flags = Records(sheet.reader, rows), self._kin.flags(rows, sheet)
            has_kin = self._kin.on(sheet)
            seen: set[tuple[str, ...]] = set()
            total = 0.0
            for row in sorted(range(divided.count), key=lambda row: not flags[row]):
                record = read_row(divided, self._rules, row)
                if not record or not self._core <= record.keys():
                    continue
                texts = {name: items[0].text for name, (_, items) in record.items()}
                fitting = sum(self._shapes[n].fits(t) and key_of(t) not in self._headings for n, t in texts.items())
                in_place = flags[row] and self._places(sheet, record) <= self._known_places
                if 2 * fitting <= len(texts) or (2 * fitting <= self._typical and not in_place):
                    total += JUNK_ROW
                elif flags[row] or not has_kin:
                    total += KIN_ROW if flags[row] else OTHER_LAYOUT
                else:
                    twin = self._kin.shares_class(divided.starts[row]) and tuple(texts.values()) not in seen
                    total += TWIN_ROW if twin else STRAY_ROW
                seen.add(tuple(texts.values()))
            self._worths[identity] = total
        return self._worths[identity]

    def merit(self, rows: Rows, sheets: Sequence[Sheet]) -> float:
        """Scaled so that one more row outweighs any selector's cost, and a missed seed several rows."""
        return sum(self.worth(rows, sheet) for sheet in sheets) / 10
