"""From aligned seeds to one template: its rows, a rule for each field, and its landmarks."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from os.path import commonprefix

from untemplate.engine.induce.seeded.align import Alignment, Pair
from untemplate.engine.induce.seeded.landmarks import landmarks
from untemplate.engine.induce.seeded.proposals import Example
from untemplate.engine.induce.seeded.row_choice import Kin, RowJudge
from untemplate.engine.induce.seeded.rows import Row, known_rows, row_selectors
from untemplate.engine.induce.seeded.rules import Chooser, Unknown
from untemplate.engine.induce.seeded.sheet import Sheet
from untemplate.engine.induce.seeded.similarity import EXACT, Comparer
from untemplate.engine.induce.seeded.vocabulary import Vocabulary
from untemplate.engine.page.tree import element_of
from untemplate.engine.template.cluster import template_id
from untemplate.engine.wrapper import Record, read_row
from untemplate.engine.wrapper.reader import Item, Records
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.wrapper import Locator, Rows, Rule, Template

# Enough unknown records to show a rule failing on one page in thirty.
UNKNOWN_RECORDS = 60
# A block with fewer distinct records than this share is the same on every page.
VARIETY = 0.3
# A list with less of its page's important text than this is a sidebar.
MAIN_CONTENT = 0.1


class Abstain(Exception):
    """Why an alignment gives no template."""


@dataclass
class Lesson:
    """What learning one site goes by."""

    fields: Fields
    comparers: Mapping[str, Comparer]
    pins: Mapping[str, Locator] = field(default_factory=dict)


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
    kin = Kin(list(rows.values()))
    choices = dict(row_selectors(list(rows.values())))
    if not choices:
        raise Abstain("the seeds stand in lists whose rows have nothing in common")
    first = max(choices, key=lambda choice: kin.share(choice, matched) - choices[choice])
    examples = _in_rows(first, alignment, rows, reviewed)
    rules = _rules(lesson, examples, _unknown(first, own, examples), Vocabulary(matched))
    judge = RowJudge(lesson.fields, lesson.comparers, rules, kin, examples)
    final = max(choices, key=lambda choice: judge.merit(choice, sheets) - choices[choice])
    examples = _in_rows(final, alignment, rows, reviewed)
    own = [sheet for sheet in sheets if sheet in matched or judge.worth(final, sheet) > 0]
    template = build(lesson, final, examples, own, sheets)
    partial = len({rule.field for rule in template.rules}) < len(lesson.fields)
    if partial and len(matched) > 2 and _is_aside(examples, vocabulary):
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
    if len({rule.field for rule in rules}) == 1 and not lesson.pins and _is_mere_likeness(lesson, rules, examples):
        raise Abstain(f"texts on the pages resemble the seeds' {core[0]}, but no other field bears that out")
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


def _is_mere_likeness(lesson: Lesson, rules: Sequence[Rule], examples: Sequence[Example]) -> bool:
    """Whether the one field that has rules is only like the seeds', although they have others."""
    name = rules[0].field
    read = ((read_row(e.records, rules, e.row).get(name), e.seed.values) for e in examples)
    pairs = [
        ([i.text for i in found[1]], seed[name]) for found, seed in read if found and name in seed and len(seed) > 1
    ]
    return 2 * sum(alike >= EXACT for alike in lesson.comparers[name].strong(pairs)) < len(pairs)


def _rules(
    lesson: Lesson, examples: Sequence[Example], unknown: Sequence[Unknown], vocabulary: Vocabulary
) -> list[Rule]:
    rules: list[Rule] = []
    taken: dict[Example, list[Item]] = defaultdict(list)
    for name in lesson.fields:
        is_core = name in core_fields(lesson.fields)
        chooser = Chooser(name, lesson.comparers[name], examples, unknown, vocabulary, taken, is_core)
        chosen = [chooser.pinned(lesson.pins[name])] if name in lesson.pins else chooser.rules()
        for example in examples:
            for _, items in read_row(example.records, chosen, example.row).values():
                taken[example] += items
        rules += chosen
    return rules


def _records(sheet: Sheet, rows: Rows | None, rules: Sequence[Rule], core: Sequence[str]) -> list[Record]:
    divided = Records(sheet.reader, rows)
    found = (read_row(divided, rules, row) for row in range(divided.count))
    return list(islice((record for record in found if all(name in record for name in core)), UNKNOWN_RECORDS))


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


def _in_rows(rows: Rows, alignment: Alignment, known: Mapping[Pair, Row], reviewed: Sequence[Pair]) -> list[Example]:
    """The seeds that stand in these rows: the aligned ones, and others that match as well in a variant of the row."""
    divided: dict[int, Records] = {}
    examples: dict[int, Example] = {}
    starts = {found: row.start for found, row in known.items()}
    for found in (*reviewed, *starts, *alignment.variants):
        records = divided.setdefault(id(found.sheet), Records(found.sheet.reader, rows))
        votes = Counter(
            row
            for hits in found.hits.values()
            for row in dict.fromkeys(records.row_of(h.slot.item.node) for h in hits if h.score == hits[0].score)
            if row is not None
        )
        row = records.row_of(starts[found]) if found in starts else next(iter(dict(votes.most_common(1))), None)
        if row is not None and (
            found in starts or found in reviewed or votes[row] >= min(len(alignment.places), len(found.hits))
        ):
            examples.setdefault(id(found.seed), Example(found.sheet, records, row, found.seed, found.hits))
    return list(examples.values())


def _is_aside(examples: Sequence[Example], vocabulary: Vocabulary) -> bool:
    shares = []
    for example in examples[:8]:
        weights = vocabulary.weighted_texts(example.sheet)
        listed = sum(weight for node, weight in weights if example.records.row_of(node) is not None)
        shares.append(listed / (sum(weight for _, weight in weights) or 1))
    return bool(shares) and statistics.median(shares) < MAIN_CONTENT
