"""The selectors that could name a known row and its fellows."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.template.elements import Element, Piece
from untemplate.engine.template.markup import StepNaming, naming
from untemplate.engine.template.naming import tag_step
from untemplate.engine.template.roles import Role
from untemplate.engine.template.selectors import Selector, SelectorStep

# The longest repeating group of sibling elements that counts as one record.
LONGEST_PERIOD = 6
# Bounds on the work: what may stand before a row's own step, and the blocks that are compared with the row.
CONTEXTS_TRIED, MOST_LOOKALIKES = 7, 60
# Bounds on the work: the parts that rows may be asked to have, the classes and adverts that they may be asked to lack,
# and the other kinds of block that may join them.
PARTS_TRIED, CLASSES_TRIED, ADVERTS_TRIED, KINDS_JOINED = 3, 3, 2, 2
# In characters. A longer text before a list is a sentence.
LONGEST_CAPTION = 60
# A row is at most this far within its table: in a cell, a row and a body. A wrapper more still has the headers.
LEVELS_IN_TABLE = 3


class KnownRow(NamedTuple):
    page: StudiedPage
    start: Element
    last: Element | None  # its last sibling within the record, if the record runs on
    pieces: Sequence[Piece]  # its values
    level: int  # which of the blocks that were tried for its record

    @property
    def kind(self) -> tuple[int, bool]:
        """The same for the like blocks of other known records."""
        return self.level, self.last is None


def row_selectors(row: KnownRow) -> list[Selector]:
    namer, start = row.page.namer, row.start
    steps = [step for step in namer.own_steps(start) if step.naming != StepNaming.INDEX]
    contexts = list(islice(dict.fromkeys(namer.contexts(start)), CONTEXTS_TRIED))
    if not start.scripts:
        steps += dict.fromkeys([*_narrower(row), *_wider(row)])
    return [(*context, step.after(joint)) for context, joint in contexts if joint != " + " for step in steps]


def _siblings(element: Element) -> list[Element]:
    return element.parent.children if element.parent else [element]


def _inner_names(page: StudiedPage, element: Element) -> set[str]:
    return {inner.name for inner in page.outline.inside(element) if inner.name}


def _narrower(row: KnownRow) -> Iterator[SelectorStep]:
    """Steps that leave out what stands among the rows: headers, adverts, pagers and second lines."""
    start = row.start
    own, tag = row.page.namer.best_step(start).css, tag_step(start).css
    fellows = [other for other in _siblings(start) if other.tag == start.tag]
    if start.attributes.get("class"):
        yield SelectorStep(f"{tag}[class]", StepNaming.LOOKS)
    if fellows[0] is not start:
        yield SelectorStep(f"{own}:not(:first-child)", StepNaming.INDEX)
    for condition in (*_must_have(row, fellows), *_must_lack(row, fellows)):
        yield SelectorStep(own + condition, StepNaming.LOOKS)
    if row.last is not None:
        first, last = (_siblings(start).index(element) + 1 for element in (start, row.last))
        for period in range(max(2, last - first + 1), LONGEST_PERIOD + 1):
            yield SelectorStep(f"{tag}:nth-child({period}n+{first % period})", StepNaming.INDEX)
        if last > first:
            following = row.page.namer.best_step(_siblings(start)[first])
            yield SelectorStep(f"{own}:has(+ {following.css})", StepNaming.LOOKS)


def _must_have(row: KnownRow, fellows: Sequence[Element]) -> Iterator[str]:
    """Conditions in CSS, for the parts that hold the known row's values."""
    start = row.start
    parts = [piece.element for piece in row.pieces if start.holds(piece.element) and piece.element is not start]
    for part in parts[:PARTS_TRIED]:
        marker = row.page.namer.best_step(part)
        if marker.naming < StepNaming.TAG:
            yield f":has({marker.css})"
        else:
            path = reversed(list(islice(part.lineage(), part.depth - start.depth)))
            yield f":has(> {' > '.join(tag_step(element).css for element in path)})"
        if part.parent is start and len(start.children) == 1:
            yield f":has(> {marker.css}:only-child)"
    if len(start.children) > 1 and any(len(other.children) < 2 for other in fellows):
        yield ":has(> :nth-child(2))"


def _must_lack(row: KnownRow, fellows: Sequence[Element]) -> Iterator[str]:
    """Conditions in CSS, against the classes and adverts that only the known row's fellows have."""
    classes = dict.fromkeys(name for other in fellows for name in other.classes if name not in row.start.classes)
    for name in islice((name for name in classes if naming(name) == StepNaming.CLASS), CLASSES_TRIED):
        yield f":not(.{name})"
    inner = _inner_names(row.page, row.start)
    parts = (part for other in fellows for part in row.page.outline.inside(other))
    adverts = dict.fromkeys(part.name for part in parts if part.own_roles & Role.OTHERS and part.name not in inner)
    for name in filter(None, islice(adverts, ADVERTS_TRIED)):
        yield f":not(:has(.{name}))"


def _wider(row: KnownRow) -> Iterator[SelectorStep]:
    """Steps that take in rows with markup of their own, such as a thread's opening post."""
    namer, start = row.page.namer, row.start
    if start.name:
        yield SelectorStep(f".{start.name}", StepNaming.CLASS)
    own = namer.best_step(start)
    if own.naming == StepNaming.TAG and start.parent:  # without its box, a bare tag would take in half of the page
        own = own._replace(css=f"{namer.best_step(start.parent).css} > {own.css}")
    steps = (namer.best_step(other) for other in lookalikes(row.page, start))
    for step in list(dict.fromkeys(step for step in steps if step != namer.best_step(start)))[:KINDS_JOINED]:
        yield SelectorStep(f":is({own.css}, {step.css})", StepNaming.LOOKS)


def lookalikes(page: StudiedPage, start: Element) -> list[Element]:
    """The blocks of the page, apart from the row's own siblings of its kind, that have most of its inner names."""
    inner = _inner_names(page, start)
    if len(inner) < 2 or start.scripts:
        return []
    marker = next(element for element in page.outline.inside(start) if element.name)
    found = []
    for twin in page.selection.select((SelectorStep(f".{marker.name}", StepNaming.CLASS),), None)[:MOST_LOOKALIKES]:
        for block in islice(twin.lineage(), 1, marker.depth - start.depth + 2):
            if block.holds(start) or (block.parent is start.parent and block.name == start.name):
                break
            if 2 * len(inner & _inner_names(page, block)) > len(inner):
                found.append(block)
                break
    return [block for block in dict.fromkeys(found) if not start.holds(block) and not block.hidden]


def _table_around(start: Element, levels: int) -> Element | None:
    return next((above for above in islice(start.lineage(), 1 + levels) if above.tag == "table"), None)


def header_over(start: Element) -> Element | None:
    """The row of column headers in the table that a row is in."""
    table = _table_around(start, LEVELS_IN_TABLE + 1)
    first = next((child for child in table.children if child.tag in ("thead", "tbody")), None) if table else None
    row = first.children[0] if first and first.children else None
    return row if row and row.children and all(cell.tag == "th" for cell in row.children) else None


def caption_over(start: Element) -> Element | None:
    """What holds the short text just before a row's list or table. It heads the list, whatever its tag."""
    box = _table_around(start, LEVELS_IN_TABLE) or start.parent
    if box is None:
        return None
    own = [child for child in box.children[:1] if child.tag == "caption"]
    caption = own[0] if own else box.before and box.before.element
    return caption if caption and 0 < len(caption.text) <= LONGEST_CAPTION else None
