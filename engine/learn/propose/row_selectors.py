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
CONTEXTS_TRIED, MOST_LOOKALIKES, LONGEST_CAPTION = 7, 60, 60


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
    return {inner.name for inner in page.outline.elements[element.order + 1 : element.last + 1] if inner.name}


def _narrower(row: KnownRow) -> Iterator[SelectorStep]:
    """Steps that leave out what stands among the rows: headers, adverts, pagers and second lines."""
    namer, start = row.page.namer, row.start
    own, tag = namer.best_step(start).css, tag_step(start).css
    fellows = [other for other in _siblings(start) if other.tag == start.tag]
    if start.attributes.get("class"):
        yield SelectorStep(f"{tag}[class]", StepNaming.LOOKS)
    if fellows[0] is not start:
        yield SelectorStep(f"{own}:not(:first-child)", StepNaming.INDEX)
    for piece in [piece for piece in row.pieces if start.holds(piece.element) and piece.element is not start][:3]:
        marker = namer.best_step(piece.element)
        chain = " > ".join(
            tag_step(above).css
            for above in reversed(list(piece.element.lineage())[: piece.element.depth - start.depth])
        )
        yield SelectorStep(
            f"{own}:has({marker.css})" if marker.naming < StepNaming.TAG else f"{own}:has(> {chain})", StepNaming.LOOKS
        )
        if piece.element.parent is start and len(start.children) == 1:
            yield SelectorStep(f"{own}:has(> {marker.css}:only-child)", StepNaming.LOOKS)
    if len(start.children) > 1 and any(len(other.children) < 2 for other in fellows):
        yield SelectorStep(f"{own}:has(> :nth-child(2))", StepNaming.LOOKS)
    inner = _inner_names(row.page, start)
    extra = (name for other in fellows for name in other.classes if name not in start.classes)
    for name in list(dict.fromkeys(name for name in extra if naming(name) == StepNaming.CLASS))[:3]:
        yield SelectorStep(f"{own}:not(.{name})", StepNaming.LOOKS)
    elements = (e for other in fellows for e in row.page.outline.elements[other.order + 1 : other.last + 1])
    for name in list(dict.fromkeys(e.name for e in elements if e.own_roles & Role.OTHERS and e.name not in inner))[:2]:
        if name:
            yield SelectorStep(f"{own}:not(:has(.{name}))", StepNaming.LOOKS)
    if row.last is not None:
        first, last = (_siblings(start).index(element) + 1 for element in (start, row.last))
        for period in range(max(2, last - first + 1), LONGEST_PERIOD + 1):
            yield SelectorStep(f"{tag}:nth-child({period}n+{first % period})", StepNaming.INDEX)
        if last > first:
            yield SelectorStep(f"{own}:has(+ {namer.best_step(_siblings(start)[first]).css})", StepNaming.LOOKS)


def _wider(row: KnownRow) -> Iterator[SelectorStep]:
    """Steps that take in rows with markup of their own, such as a thread's opening post."""
    namer, start = row.page.namer, row.start
    if start.name:
        yield SelectorStep(f".{start.name}", StepNaming.CLASS)
    own = namer.best_step(start)
    if own.naming == StepNaming.TAG and start.parent:  # without its box, a bare tag would take in half of the page
        own = own._replace(css=f"{namer.best_step(start.parent).css} > {own.css}")
    steps = (namer.best_step(other) for other in lookalikes(row.page, start))
    for step in list(dict.fromkeys(step for step in steps if step != namer.best_step(start)))[:2]:
        yield SelectorStep(f":is({own.css}, {step.css})", StepNaming.LOOKS)


def lookalikes(page: StudiedPage, start: Element) -> list[Element]:
    """The blocks of the page, apart from the row's own siblings of its kind, that have most of its inner names."""
    inner = _inner_names(page, start)
    if len(inner) < 2 or start.scripts:
        return []
    marker = next(element for element in page.outline.elements[start.order + 1 : start.last + 1] if element.name)
    found = []
    for twin in page.selection.select((SelectorStep(f".{marker.name}", StepNaming.CLASS),), None)[:MOST_LOOKALIKES]:
        for block in islice(twin.lineage(), 1, marker.depth - start.depth + 2):
            if block.holds(start) or (block.parent is start.parent and block.name == start.name):
                break
            if 2 * len(inner & _inner_names(page, block)) > len(inner):
                found.append(block)
                break
    return [block for block in dict.fromkeys(found) if not start.holds(block) and not block.hidden]


def header_over(start: Element) -> Element | None:
    """The row of column headers in the table that a row is in."""
    table = next((above for above in islice(start.lineage(), 5) if above.tag == "table"), None)
    first = next((child for child in table.children if child.tag in ("thead", "tbody")), None) if table else None
    row = first.children[0] if first and first.children else None
    return row if row and row.children and all(cell.tag == "th" for cell in row.children) else None


def caption_over(start: Element) -> Element | None:
    """What holds the short text just before a row's list or table. It heads the list, whatever its tag."""
    box = next((above for above in islice(start.lineage(), 4) if above.tag == "table"), start.parent)
    if box is None:
        return None
    own = [child for child in box.children[:1] if child.tag == "caption"]
    caption = own[0] if own else box.before and box.before.element
    return caption if caption and 0 < len(caption.text) <= LONGEST_CAPTION else None
