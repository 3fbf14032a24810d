"""Cards on a record's page: a link to something else, with some of that thing's values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from untemplate.engine.learn.propose.candidates import Output
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.template.elements import HEADINGS, Element
from untemplate.engine.template.outline import Outline
from untemplate.engine.template.roles import Role, heading_roles
from untemplate.engine.template.slots import Slots, is_written_as_label
from untemplate.schemas.guard import is_most

# In characters. A longer block is a section of the record's own.
LONGEST_CARD = 400


class _Card(NamedTuple):
    link: Element
    block: Element
    outline: Outline


class Cards:
    """The cards on the pages of some records. A card's price is not the price of the record that it stands beside."""

    def __init__(self, rows: Sequence[SampledRow], slots: Slots) -> None:
        names = {outline.main_heading.text for outline in slots.outlines if outline.main_heading}
        self._rows = rows
        self._neighbours: set[Element] = set()  # cards of other records like these
        self._listed: set[Element] = set()  # other cards that come several at a time, such as a film's actors
        for alike in _by_place(rows, slots):
            is_repeated = len(alike) > len({card.block.parent for card in alike})
            are_headed = all(_is_heading(card.link) for card in alike)
            # The record's own facts may start with a link to another record too, but are not set as cards are.
            if (is_repeated or are_headed) and any(_names_another(card, names) for card in alike):
                self._neighbours.update(card.block for card in alike)
            elif is_repeated and are_headed:
                self._listed.update(card.block for card in alike)
            sections = {card.block.parent for card in alike if _is_under_others(card)}
            self._neighbours.update(card.block for card in alike if card.block.parent in sections)

    def hold(self, output: Output) -> bool:
        """Whether most of a column's values are a neighbour's, or are taken from just one of several cards."""
        is_list = any(len(items) > 1 for items in output.items)
        blocks = self._neighbours if is_list else self._neighbours | self._listed
        inside = [
            not blocks.isdisjoint(row.page.outline.element_at(item.node).lineage())
            for row, items in zip(self._rows, output.items, strict=True)
            for item in items
        ]
        return is_most(sum(inside), len(inside))


def _by_place(rows: Sequence[SampledRow], slots: Slots) -> Iterable[list[_Card]]:
    places: dict[object, list[_Card]] = defaultdict(list)
    for row in rows:
        for card in _cards(row.page.outline, slots):
            places[card.link.steps, card.block.steps, card.block.depth, card.block.name].append(card)
    return places.values()


def _cards(outline: Outline, slots: Slots) -> Iterator[_Card]:
    """The smallest block around each link that starts with it and has other text. A labelled link is a fact."""
    heading = outline.main_heading
    for link in outline.elements[: outline.markup]:
        if link.tag != "a" or not link.text or slots.is_constant(link.text) or is_written_as_label(link.before):
            continue
        block = next((above for above in link.lineage() if above.text != link.text), None)
        if block is None or (heading and block.holds(heading)):
            continue
        if block.text.startswith(link.text) and block.linked < block.length <= LONGEST_CARD:
            while block.parent and block.parent.text == block.text:  # its wrappers
                block = block.parent
            yield _Card(link, block, outline)


def _is_heading(link: Element) -> bool:
    return not HEADINGS.isdisjoint(link.steps[:2]) or any(child.tag in HEADINGS for child in link.children)


def _names_another(card: _Card, names: Collection[str]) -> bool:
    own = card.outline.main_heading
    return card.link.text in names and own is not None and card.link.text != own.text


def _is_under_others(card: _Card) -> bool:
    """Whether it stands under a heading such as "Related"."""
    over = card.block.heading
    if over is None or over is card.outline.main_heading or not card.block.is_under_its_heading:
        return False
    return bool(heading_roles(over.text) & Role.OTHERS)
