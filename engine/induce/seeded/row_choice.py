"""Choose among the selectors that find the known rows, by the other rows that they take in."""

from collections import Counter
from collections.abc import Mapping, Sequence

from selectolax.lexbor import LexborNode

from untemplate.engine.induce.seeded.proposals import Example
from untemplate.engine.induce.seeded.rows import Row
from untemplate.engine.induce.seeded.selectors import classes
from untemplate.engine.induce.seeded.shapes import Shape
from untemplate.engine.induce.seeded.sheet import Sheet
from untemplate.engine.induce.seeded.similarity import Comparer, key_of
from untemplate.engine.wrapper import Record, read_row
from untemplate.engine.wrapper.reader import Records
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.wrapper import Rows, Rule

# What a row is worth to its selector: one like the known rows; a sound one in another layout, on a page that has
# none of those; a new record in the same kind of box elsewhere on the page; any other sound row, which may be an
# advert or a hidden copy; and one that yields nonsense.
KIN_ROW, OTHER_LAYOUT, TWIN_ROW, STRAY_ROW, JUNK_ROW = 1.0, 0.5, 0.5, -0.3, -1.0
# A selector whose rows are mostly empty, such as a menu's items, names the list only by luck.
MOSTLY_EMPTY = -0.3
# With more rows of one value than this for each full row, they are a menu, or each record's second line.
LONE_ROWS = 0.75


class Kin:
    """The rows that stand where the known rows do."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._places = {(r.start.tag, r.sheet.paths(r.start.parent or r.start)[1]) for r in rows}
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


def _size(record: Record) -> int:
    """A row's only cell is also its first and its last, so several rules may read it."""
    return len({(items[0].node.mem_id, items[0].text) for _, items in record.values()})


class RowJudge:
    """Weighs a row selector by the records that the rules make of its rows."""

    def __init__(
        self,
        fields: Fields,
        comparers: Mapping[str, Comparer],
        rules: Sequence[Rule],
        kin: Kin,
        examples: Sequence[Example],
    ) -> None:
        self._rules = [rule for rule in rules if not rule.locator.shared]
        self._kin = kin
        self._core = {rule.field for rule in rules} & set(core_fields(fields))
        known = [read_row(example.records, self._rules, example.row) for example in examples]
        self._shapes = {
            name: Shape([i.text for r in known if name in r for i in r[name][1]] + list(comparers[name].known[:200]))
            for name in {rule.field for rule in self._rules}
        }
        self._headings = {key_of(word) for name, f in fields.items() for word in (name, *f.aliases)}
        self._typical = max(map(len, known), default=0)
        self._known_places = {
            p for e, record in zip(examples, known, strict=True) for p in self._places(e.sheet, record)
        }
        self._worths: dict[tuple[int, tuple[int, ...]], float] = {}

    @staticmethod
    def _places(sheet: Sheet, record: Record) -> set[str]:
        return {sheet.paths(items[0].node)[0] for _, items in record.values()}

    def _lists(self, boxes: Sequence[int], records: Sequence[Record]) -> set[int]:
        """The boxes in which a row with few values may still be a record."""
        sizes = [(box, _size(record)) for box, record in zip(boxes, records, strict=True)]
        full = Counter(box for box, size in sizes if 2 * size > self._typical)
        lone = Counter(box for box, size in sizes if size == 1 and self._typical > 2)
        return {box for box in full if lone[box] <= max(1, LONE_ROWS * full[box])}

    def worth(self, rows: Rows, sheet: Sheet) -> float:
        identity = id(sheet), tuple(node.mem_id for node in sheet.reader.select(rows.css))
        if identity not in self._worths:
            divided, flags = Records(sheet.reader, rows), self._kin.flags(rows, sheet)
            has_kin = self._kin.on(sheet)
            seen: set[tuple[str, ...]] = set()
            total = 0.0
            records = [read_row(divided, self._rules, row) for row in range(divided.count)]
            boxes = [(start.parent or start).mem_id for start in divided.starts]
            lists = self._lists(boxes, records)
            for row, record in sorted(enumerate(records), key=lambda numbered: not flags[numbered[0]]):
                if not record or not self._core <= record.keys():
                    continue
                texts = {name: items[0].text for name, (_, items) in record.items()}
                fitting = sum(self._shapes[n].fits(t) and key_of(t) not in self._headings for n, t in texts.items())
                fitting = min(fitting, _size(record))
                in_place = flags[row] and boxes[row] in lists and self._places(sheet, record) <= self._known_places
                if 2 * fitting <= _size(record) or (2 * fitting <= self._typical and not in_place):
                    total += JUNK_ROW
                elif flags[row] or not has_kin:
                    total += KIN_ROW if flags[row] else OTHER_LAYOUT
                else:
                    twin = self._kin.shares_class(divided.starts[row]) and tuple(texts.values()) not in seen
                    total += TWIN_ROW if twin else STRAY_ROW
                seen.add(tuple(texts.values()))
            self._worths[identity] = total + MOSTLY_EMPTY * (0 < 2 * len(seen) < divided.count)
        return self._worths[identity]

    def merit(self, rows: Rows, sheets: Sequence[Sheet]) -> float:
        """Scaled so that one more row outweighs any selector's cost, and a missed seed several rows."""
        return sum(self.worth(rows, sheet) for sheet in sheets) / 10
