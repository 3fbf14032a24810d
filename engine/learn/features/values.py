"""What the features of a rule are measured on: the field, and the values that the rule gives in the sample."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice

from untemplate.engine.learn.features.feature import mean
from untemplate.engine.learn.features.name_reader import NameReader
from untemplate.engine.learn.features.surroundings import is_shown
from untemplate.engine.learn.propose.candidates import Output
from untemplate.engine.learn.propose.origins import ValueOrigin
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.profiles import FieldProfile, FieldProfiles
from untemplate.engine.learn.seeds.shapes import Shape, shape
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.page.view import FoundText
from untemplate.engine.template.elements import Element, first_within
from untemplate.engine.template.slots import Slots

# Rows and values looked at closely. More would not change a mean by much.
CLOSE_ROWS, CLOSE_VALUES, MOST_VALUES, OTHER_FIELDS, LIKELIEST_ORIGINS = 2, 3, 40, 8, 3


class FieldSample:
    """One field, on a sample of rows."""

    def __init__(
        self,
        rows: Sequence[SampledRow],
        profile: FieldProfile,
        profiles: FieldProfiles,
        names: NameReader,
        slots: Slots,
        origins: Mapping[str, Sequence[ValueOrigin]],
    ) -> None:
        self.rows, self.profile, self.profiles, self.names, self.slots = rows, profile, profiles, names, slots
        self.at = profiles.place_of[profile.name]
        self.others = [other for other in profiles.fields.values() if other is not profile][:OTHER_FIELDS]
        self._origins = [origins.get(other.name, ())[:LIKELIEST_ORIGINS] for other in self.others]
        self._neighbours: dict[StudiedPage, list[list[int]]] = {}

    def others_within(self, page: StudiedPage, block: Element) -> float:
        """The share of the other fields that have one of their likeliest slots in a block."""
        if page not in self._neighbours:
            filled = self.slots.of(page.outline)
            slots = ([self.slots.slot(o.row.page.outline, o.piece) for o in origins] for origins in self._origins)
            orders = (sorted(piece.order for slot in own for piece in filled.get(slot, ())[:60]) for own in slots)
            self._neighbours[page] = list(filter(None, orders))
        return mean(
            bisect_left(orders, block.order) < bisect_left(orders, block.last + 1) for orders in self._neighbours[page]
        )


class RowValues:
    """A rule's values in one row, and the piece that the first comes from."""

    def __init__(self, field: FieldSample, row: SampledRow, items: Sequence[FoundText], read: str) -> None:
        self.field, self.row, self.items, self.read = field, row, items, read
        self.page, self.outline = row.page, row.page.outline
        self.text, node = items[0].text, items[0].node
        self.element = element = self.outline.element_at(node)
        self.lineage = list(islice(element.lineage(), 7))
        self.parent = element.parent or element
        self.elements = [element, *(self.outline.element_at(item.node) for item in items[1:MOST_VALUES])]
        self.is_shown = is_shown(element)
        self.is_text = self.is_shown and read[0] != "@"
        self.before = self.outline.before(node)
        own = [piece for piece in first_within(self.outline.pieces, element, most=12) if piece.read == read]
        self.piece = next((piece for piece in own if piece.node.mem_id == node.mem_id), own[0] if own else None)
        self.whole = self.piece.text if self.piece else self.text
        self.names = field.names.of(self.page, element, node, read, self.whole, self.text)


class RuleValues:
    """A rule's values in all the rows of the sample."""

    def __init__(self, field: FieldSample, output: Output) -> None:
        self.field, self.profile, self.output = field, field.profile, output
        self.filled = [(row, items) for row, items in zip(field.rows, output.items, strict=True) if items]
        spread = dict.fromkeys(n * len(self.filled) // CLOSE_ROWS for n in range(CLOSE_ROWS))
        self.close = [RowValues(field, *self.filled[at], output.read) for at in spread]
        self.firsts = [items[0].text for _, items in self.filled]
        self.distinct = list(dict.fromkeys(self.firsts))
        self.texts = [
            item.text for _, items in self.filled[:12] for item in items[:: len(items) // (CLOSE_VALUES + 1) + 1]
        ]

    @cached_property
    def shape(self) -> Shape:
        return Shape._make([sum(part) / len(part) for part in zip(*map(shape, self.texts), strict=True)])
