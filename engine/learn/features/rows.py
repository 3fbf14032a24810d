"""Features of a scope's rows: whether they are the site's records, one each."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from string import digits

from untemplate.engine.learn.features.feature import FALLS, RISES, UNKNOWN, Feature, mean
from untemplate.engine.learn.features.pages import MATCHES_EXAMINED
from untemplate.engine.learn.features.row_contents import ALIKE, RowReader, overlap
from untemplate.engine.learn.propose.row_selectors import caption_over, header_over, lookalikes
from untemplate.engine.learn.propose.scopes import SampledRow, Scope
from untemplate.engine.learn.seeds.alignment import Alignment, FieldSlot, heads
from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.shapes import shape
from untemplate.engine.learn.seeds.similarity import EXACT
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.template.elements import HEADINGS, Element, Piece, within
from untemplate.engine.template.roles import Role, heading_roles
from untemplate.engine.template.slots import is_written_as_label

# Bounds on the work: the rows of one page and of all that are sampled, and those that stand for a usual row.
ROWS_A_PAGE, ROWS_EXAMINED, TYPICAL_ROWS = 16, 32, 4
# Bounds on the work for single features: the pages, the rows of each, and the siblings or names, that they look at.
PAGES_MEASURED, ROWS_PAIRED, SIBLINGS_COMPARED, NAMES_PLACED = 2, 40, 60, 60
# A label is sought at the start of so many rows, among so many pieces. A row's first texts tell it from other rows.
ROWS_LABELLED, PIECES_FOR_LABEL, FIRST_TEXTS = 12, 8, 3

Places = Mapping[StudiedPage, Sequence[Element]]


def _spread(rows: Sequence[SampledRow]) -> Sequence[SampledRow]:
    """Some rows from all along a list, with both its ends, where headers and pagers are."""
    if len(rows) <= ROWS_A_PAGE:
        return rows
    return [rows[at * (len(rows) - 1) // (ROWS_A_PAGE - 1)] for at in range(ROWS_A_PAGE)]


class RowSample:
    """Some rows of a scope that has any, and those that it was proposed from."""

    def __init__(self, scope: Scope, reader: RowReader) -> None:
        self.scope, self.reader, self.slots = scope, reader, reader.slots
        self.lists = {page: rows for page, rows in scope.all_rows.items() if rows}
        self.count = sum(map(len, self.lists.values()))
        self.rows = [row for rows in self.lists.values() for row in _spread(rows)][:ROWS_EXAMINED]
        self.starts = [row.start for row in self.rows if row.start]
        known = {row.start for row in scope.known}
        typical = [row for rows in self.lists.values() for row in rows if row.start in known or row.pair]
        self.typical = typical[:TYPICAL_ROWS] or self.rows[:1]
        self.typical_starts = [row.start for row in typical[:ROWS_EXAMINED] or self.typical if row.start]
        self.contents = [reader.contents(row) for row in self.rows]
        self.usual = [reader.contents(row) for row in self.typical]
        self.alike = [max(overlap(own.kinds, usual.kinds) for usual in self.usual) for own in self.contents]
        self.lengths = [math.log1p(sum(map(len, own.texts))) for own in self.contents]

    def row_at(self, page: StudiedPage, element: Element) -> int | None:
        return self.scope.divisions[page].row_of(element.node) if page in self.scope.divisions else None


def _like_the_typical(trait: Callable[[Element], object]) -> Callable[[RowSample], float]:
    def share(sample: RowSample) -> float:
        usual = set(map(trait, sample.typical_starts))
        return mean(trait(start) in usual for start in sample.starts)

    return share


def _text_of(find: Callable[[Element], Element | None]) -> Callable[[Element], str]:
    return lambda start: letters(found.text).strip(digits) if (found := find(start)) else ""


def _under_other_headers(sample: RowSample) -> float:
    return 1 - _like_the_typical(_text_of(header_over))(sample)


def _is_aside(start: Element) -> bool:
    heading = start.heading.text if start.heading and not start.holds(start.heading) else ""
    return bool((start.roles | heading_roles(heading)) & (Role.FRAME | Role.OTHERS))


def _repeated(sample: RowSample) -> float:
    distinct = {(row.page, own.texts) for row, own in zip(sample.rows, sample.contents, strict=True)}
    return 1 - len(distinct) / len(sample.rows)


def _nested(sample: RowSample) -> float:
    pairs = (pair for rows in sample.lists.values() for pair in pairwise(rows[:ROWS_PAIRED]))
    return mean(following.range[0] <= row.range[1] for row, following in pairs)


def _data_length(page: StudiedPage) -> int:
    return sum(len(piece.text) for piece in page.outline.pieces if piece.read == "text")


def _text_share(sample: RowSample) -> float:
    shares = []
    for page, rows in list(sample.lists.items())[:PAGES_MEASURED]:
        length = mean(sum(map(len, sample.reader.contents(row).texts)) for row in _spread(rows))
        shares.append(min(1, length * len(rows) / max(1, page.outline.length or _data_length(page))))
    return mean(shares)


def _labelled_apart(sample: RowSample) -> float:
    """Rows that each have a label of their own are one record's fields."""
    labels, rows = set(), sample.rows[:ROWS_LABELLED]
    for row in rows:
        texts = [piece for piece in row.pieces[:PIECES_FOR_LABEL] if piece.read in ("text", "own")]
        befores = [piece.before for piece in texts if piece.before]
        if len(befores) > 1 and is_written_as_label(befores[1]):  # the first text is the label itself
            labels.add(befores[1].text)
    return len(labels) / len(rows)


def _on_other_pages(sample: RowSample) -> float:
    return mean(sample.slots.constancy(text) for own in sample.contents for text in own.texts[:FIRST_TEXTS])


def _after_the_heading(sample: RowSample) -> float:
    first = sample.rows[0]
    heading = first.page.outline.main_heading
    if heading is None or sample.starts[0].scripts:
        return UNKNOWN
    return math.copysign(math.log1p(abs(first.range[0] - heading.order)), first.range[0] - heading.order)


def _alike_siblings(sample: RowSample) -> list[Element]:
    """The elements beside a typical row that differ from it only in their names and shading."""

    def make(element: Element) -> list[object]:
        return [
            (part.tag, len(part.children), shape(part.text).digits > 1 / 2) for part in (element, *element.children)
        ]

    start = sample.typical_starts[0]
    siblings = start.parent.children[:SIBLINGS_COMPARED] if start.parent and len(start.children) > 1 else [start]
    usual = make(start)
    return [other for other in siblings if other.length and make(other) == usual]


def _siblings_left_out(sample: RowSample) -> float:
    """The share of them that start no row. Its root is taken, so that even one of many counts."""
    starts = {row.start for row in sample.lists[sample.typical[0].page]}
    return math.sqrt(mean(other not in starts for other in _alike_siblings(sample)))


def _lookalikes_left_out(sample: RowSample) -> float:
    page, start = sample.typical[0].page, sample.typical_starts[0]
    found = [other for other in lookalikes(page, start) if not _is_aside(other)]
    return math.sqrt(mean(sample.row_at(page, other) is None for other in found))


ROWS: list[Feature[RowSample]] = [
    Feature("rows: in JSON", lambda sample: sample.starts[0].scripts is not None),
    Feature("rows: a page", lambda sample: math.log(sample.count / len(sample.lists)), compared=True),
    Feature("rows: pages with any", lambda sample: len(sample.lists) / len(sample.scope.pages)),
    Feature("rows: alike", lambda sample: mean(sample.alike), compared=True),
    Feature("rows: least alike", lambda sample: min(sample.alike)),
    Feature("rows: unlike", lambda sample: mean(alike < ALIKE for alike in sample.alike), FALLS, compared=True),
    Feature("rows: alike count", lambda s: math.log1p(s.count * mean(a >= ALIKE for a in s.alike)), compared=True),
    Feature("rows: empty", lambda sample: mean(not own.texts for own in sample.contents)),
    Feature("rows: values", lambda sample: math.log1p(mean(len(usual.texts) for usual in sample.usual))),
    Feature("rows: one value", lambda sample: mean(len(own.texts) == 1 for own in sample.contents)),
    Feature("rows: in the same box", _like_the_typical(lambda e: (e.steps[1:], e.parent and e.parent.name))),
    Feature("rows: same name", _like_the_typical(lambda start: start.name)),
    Feature("rows: same caption", _like_the_typical(_text_of(caption_over)), compared=True),
    Feature("rows: under other headers", _under_other_headers, FALLS, least_weight=5),
    Feature("rows: boxes", lambda s: math.log(len({start.parent for start in s.starts}) / len(s.lists))),
    Feature("rows: alike siblings left out", _siblings_left_out, FALLS, least_weight=4),
    Feature("rows: alike blocks left out", _lookalikes_left_out, FALLS, least_weight=1.5),
    Feature("rows: repeated", _repeated),
    Feature("rows: on other pages", _on_other_pages),
    Feature("rows: nested", _nested, FALLS),
    Feature("rows: length", lambda sample: mean(sample.lengths)),
    Feature("rows: unsteady length", lambda sample: max(sample.lengths) - min(sample.lengths)),
    Feature("rows: linked", lambda sample: mean(e.linked / e.length for e in sample.starts if e.length)),
    Feature("rows: have a heading", lambda s: mean(any(k[0] in {*HEADINGS, "a"} for k in u.kinds) for u in s.usual)),
    Feature("rows: are table rows", lambda sample: mean(start.tag == "tr" for start in sample.starts)),
    Feature("rows: aside", lambda sample: mean(map(_is_aside, sample.starts)), FALLS),
    Feature("rows: marked as adverts", lambda s: mean(bool(e.own_roles & Role.OTHERS) for e in s.starts), FALLS),
    Feature("rows: remarks", lambda sample: mean(bool(start.roles & Role.REMARKS) for start in sample.starts)),
    Feature("rows: text share", _text_share, compared=True),
    Feature("rows: labelled apart", _labelled_apart),
    Feature("rows: after the heading", _after_the_heading),
]


class SeededRows:
    """A scope's rows, and the known records among them."""

    def __init__(self, sample: RowSample, alignment: Alignment) -> None:
        self.sample, self.alignment = sample, alignment
        scope, slots = sample.scope, sample.slots
        self.matches = [match for match in alignment.matches if match.pair.page in scope.divisions][:MATCHES_EXAMINED]
        numbers = ((match, scope.divisions[match.pair.page].row_of(match.anchor.node)) for match in self.matches)
        self.placed = [(match, scope.all_rows[match.pair.page][n]) for match, n in numbers if n is not None]
        name, *others = alignment.items
        # How often each row has the known records' name, and then each other field that a row has to itself.
        self.counts = [
            [len(within(slots.of(row.page.outline).get(slot, ()), *row.range)) for row in sample.rows]
            for _, slot in (name, *(item for item in others if not self._is_of_a_group(item)))
        ]
        self.sorted = sample.reader.sort(sample.rows, self.counts)

    def _is_of_a_group(self, item: FieldSlot) -> bool:
        pieces = ((match.hits[item].piece, row) for match, row in self.placed if item in match.hits)
        return any(row.start and not row.holds(piece) and heads(piece, row.start) for piece, row in pieces)

    def share(self, rows: set[SampledRow]) -> float:
        return len(rows) / len(self.sample.rows)


def _in_their_rows(seeded: SeededRows) -> float:
    """The share of the known values that stand in their record's row, its group's heading or a spanning cell."""

    def is_own(row: SampledRow, piece: Piece) -> bool:
        if row.holds(piece) or (row.start and heads(piece, row.start)):
            return True
        cell = row.page.view.cell(piece.node)
        return cell is not None and len(cell.rows) > 1

    placed = ((row, hits) for match, row in seeded.placed for hits in match.pair.hits.values())
    best = ((row, [hit for hit in hits if hit.score >= min(EXACT, hits[0].score)]) for row, hits in placed)
    return mean(any(is_own(row, hit.piece) for hit in hits) for row, hits in best)


def _names_in_known_row(seeded: SeededRows) -> float:
    twins = seeded.sample.slots.twins
    return mean(len(within(twins(match.pair.page.outline, match.anchor), *row.range)) for match, row in seeded.placed)


def _names_taken_in(seeded: SeededRows) -> float:
    sample, slot = seeded.sample, seeded.alignment.items[0][1]
    return mean(
        sample.scope.divisions[page].row_of(piece.node) is not None
        for page in sample.scope.pages
        for piece in sample.slots.of(page.outline).get(slot, ())[:NAMES_PLACED]
    )


def _before_the_known(seeded: SeededRows) -> float:
    """The share of the known records' pages on which some other row comes first."""
    lists = (rows for rows in seeded.sample.lists.values() if any(row.pair for row in rows))
    return mean(not rows[0].pair for rows in lists)


SEEDED_ROWS: list[Feature[SeededRows]] = [
    Feature("seeds: in a row", lambda seeded: len(seeded.placed) / max(1, len(seeded.matches))),
    Feature("seeds: alone in their rows", lambda s: len({row for _, row in s.placed}) / max(1, len(s.placed))),
    Feature("seeds: in their rows", _in_their_rows, RISES, compared=True, least_weight=1),
    Feature("seeds: rows found", lambda seeded: math.log1p(len(seeded.sample.scope.examples)), compared=True),
    Feature("seeds: are the first rows", lambda s: mean(row.number < len(s.matches) for _, row in s.placed)),
    Feature("seeds: after other rows", _before_the_known, compared=True),
    Feature("rows: names in a known row", _names_in_known_row),
    Feature("rows: one name", lambda seeded: mean(count == 1 for count in seeded.counts[0]), compared=True),
    Feature("rows: no name", lambda seeded: mean(count == 0 for count in seeded.counts[0])),
    Feature("rows: other fields", lambda s: mean(count > 0 for counts in s.counts[1:] for count in counts), RISES),
    Feature("rows: a header among them", lambda seeded: bool(seeded.sorted.headers), FALLS, least_weight=1),
    Feature("rows: name alone", lambda s: s.share(s.sorted.only_named - s.sorted.records), FALLS, compared=True),
    Feature("rows: sparse records", lambda s: s.share(s.sorted.only_named & s.sorted.records), RISES),
    Feature("rows: complete count", lambda s: math.log1p(s.share(s.sorted.records) * s.sample.count), RISES, True),
    Feature("rows: names taken in", _names_taken_in, RISES),
]
