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

# The rows that are looked at closely, and the values of each. More would not change a mean by much.
CLOSE_ROWS, CLOSE_VALUES = 2, 3
# Bounds on the work: the rows whose texts are sampled, and the values of one row whose elements are.
ROWS_SAMPLED, MOST_VALUES = 12, 40
# Bounds on the work: the other fields that are sought near a value, the slots of each, and the pieces in those.
OTHER_FIELDS, LIKELIEST_ORIGINS, MOST_PIECES = 8, 3, 60
# No feature looks further above a value than this, or past so many pieces of its element for its own.
LEVELS_UP, OWN_PIECES = 6, 12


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
            orders = (self._orders(page, origins) for origins in self._origins)
            self._neighbours[page] = list(filter(None, orders))
        return mean(
            bisect_left(orders, block.order) < bisect_left(orders, block.last + 1) for orders in self._neighbours[page]
        )

    def _orders(self, page: StudiedPage, origins: Sequence[ValueOrigin]) -> list[int]:
        """Where on a page the slots of these origins are filled."""
        filled = self.slots.of(page.outline)
        slots = [self.slots.slot(origin.row.page.outline, origin.piece) for origin in origins]
        return sorted(piece.order for slot in slots for piece in filled.get(slot, ())[:MOST_PIECES])


class RowValues:
    """A rule's values in one row, and the piece that the first comes from."""

    def __init__(self, field: FieldSample, row: SampledRow, items: Sequence[FoundText], read: str) -> None:
        self.field, self.row, self.items, self.read = field, row, items, read
        self.page, self.outline = row.page, row.page.outline
        self.text, node = items[0].text, items[0].node
        self.element = element = self.outline.element_at(node)
        self.lineage = list(islice(element.lineage(), 1 + LEVELS_UP))
        self.parent = element.parent or element
        self.elements = [element, *(self.outline.element_at(item.node) for item in items[1:MOST_VALUES])]
        self.is_shown = is_shown(element)
        self.is_text = self.is_shown and read[0] != "@"
        self.before = self.outline.before(node)
        own = [piece for piece in first_within(self.outline.pieces, element, OWN_PIECES) if piece.read == read]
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
        self.texts: list[str] = []
        for _, items in self.filled[:ROWS_SAMPLED]:
            self.texts += [item.text for item in items[:: len(items) // (CLOSE_VALUES + 1) + 1]]

    @cached_property
    def shape(self) -> Shape:
        return Shape._make([sum(part) / len(part) for part in zip(*map(shape, self.texts), strict=True)])
