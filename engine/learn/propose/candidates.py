"""Propose rules for a field, generously: a selector, something to hold on to, which match, and a cut."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

from untemplate.engine.learn.propose.cuts import PLAIN_SEPARATORS, Cut
from untemplate.engine.learn.propose.origins import ValueOrigin
from untemplate.engine.learn.propose.row_headings import headings_over
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.propose.value_selectors import value_selectors
from untemplate.engine.learn.seeds.profiles import FieldProfile
from untemplate.engine.page.addresses import is_absolute
from untemplate.engine.page.view import FoundText
from untemplate.engine.template.elements import Element, Piece, within
from untemplate.engine.template.markup import StepNaming
from untemplate.engine.template.selectors import Selector, as_css, as_path, frailty
from untemplate.engine.template.slots import Slots, is_written_as_label
from untemplate.engine.wrapper import reader
from untemplate.schemas.wrapper import Heading, Locator

# A bound on the work: the wordings of one output that are scored.
WORDINGS_KEPT = 6
# So many elements around a piece may hold its whole value, or be its item in a list.
WRAPPERS_TRIED = 3
# So many of a field's known links show whether they are whole.
LINKS_TESTED = 9
# Counting further than this along a record's matches is guesswork, and a longer list is no one field's.
FURTHEST_MATCH, LONGEST_LIST = 8, 300


@dataclass(eq=False)
class Output:
    """What a rule gives on each row of the sample. Several rules may give the same."""

    items: list[list[FoundText]]
    read: str
    candidates: list["Candidate"]

    @property
    def texts(self) -> list[str]:
        return [item.text for items in self.items for item in items]

    def coincides(self, other: "Output", in_place: bool) -> bool:
        """Whether most of its values are the other's, on the same rows and, if `in_place`, in the same nodes."""
        if len(self.items) != len(other.items):
            return False
        filled = [(ours[0], theirs) for ours, theirs in zip(self.items, other.items, strict=True) if ours]
        same = (
            any(own.text == item.text and (not in_place or own.node.mem_id == item.node.mem_id) for item in theirs)
            for own, theirs in filled
        )
        return 2 * sum(same) > len(filled)


@dataclass(eq=False)
class Candidate:
    locator: Locator
    selector: Selector
    output: Output
    score: float = 0.0


class _Picks(NamedTuple):
    nths: list[int]  # which of a rule's matches to take
    is_alone: bool = False  # it has but one


class _Wording(NamedTuple):
    """Of the rules that give one output and are alike in all this, only the least frail is scored."""

    holds: tuple[str, ...]
    cut: Cut
    base: str | None
    nth: int  # the last, all, the first, or a later one
    is_alone: bool


class SharedWork:
    """What has been worked out on one sample of rows. Different fields often start from the same pieces."""

    def __init__(self) -> None:
        self.selectors: dict[tuple[object, ...], list[list[Selector]]] = {}
        self.picks: dict[tuple[object, ...], _Picks] = {}
        self.items: dict[tuple[object, ...], list[list[FoundText]]] = {}


class Proposer:
    """Candidates for one field on a sample of rows, each tried on all of them."""

    def __init__(
        self,
        rows: Sequence[SampledRow],
        profile: FieldProfile,
        slots: Slots,
        keys: Mapping[str, Any] = {},
        shared: SharedWork | None = None,
    ) -> None:
        """`keys` are for locators whose values are made, such as their scale. With them, no work can be `shared`."""
        self._shared = shared or SharedWork()
        self.rows, self.profile, self.slots, self._keys = rows, profile, slots, keys
        self.pages = list(dict.fromkeys(row.page for row in rows))
        self._tried: dict[object, set[Piece | int]] = defaultdict(set)
        self._outputs: dict[object, Output] = {}
        self._wordings: dict[tuple[object, ...], Candidate] = {}

    def outputs(self, origins: Iterable[ValueOrigin]) -> list[Output]:
        for origin in origins:
            for element, read in _readings(origin, self.profile):
                asked = origin.row, origin.piece, element, tuple(origin.wanted), self.profile.field.many
                if asked not in self._shared.selectors:
                    self._shared.selectors[asked] = value_selectors(
                        origin, element, self.pages, self.profile.field.many
                    )
                for selectors in self._shared.selectors[asked]:
                    self._propose(origin, element, read, selectors)
        for output in self._outputs.values():
            output.candidates = []
        for candidate in sorted(self._wordings.values(), key=_frailty):
            if len(candidate.output.candidates) < WORDINGS_KEPT:
                candidate.output.candidates.append(candidate)
        return list(self._outputs.values())

    def _propose(self, origin: ValueOrigin, element: Element, read: str, selectors: Sequence[Selector]) -> None:
        row, piece, scripts, many = origin.row, origin.piece, element.scripts, self.profile.field.many
        for selector in selectors:
            for page in self.pages:
                page.selection.offer(selector, scripts)
        places = [_place(selector, scripts) for selector in selectors]
        common = {"read": read, "visible": not scripts and read[0] != "@" and not element.hidden}
        common["digits"] = self.profile.has_digits and self.profile.field.type not in ("text", "url")
        common |= self._keys
        # A list is either one text with separators, or several elements.
        is_several = len(within(row.page.selection.select(selectors[0], scripts), *row.range)) > FURTHEST_MATCH / 2
        ways = [way for way in origin.cuts if not (way.split and is_several and not row.pair)]
        for hold, way, base in product(self._holds(origin, element, selectors[0]), ways, _bases(origin, self.profile)):
            rule = (selectors[0], read, *hold.items(), way, base)
            if not self._is_new(rule, piece):
                continue
            keys: dict[str, Any] = common | hold | way._asdict() | {"base": base}
            reading = rule, scripts, common["visible"], common["digits"]
            if (picks := self._shared.picks.get(asked := (reading, row, piece, element, many))) is None:
                every = Locator(**keys, **places[0], nth=0)
                picks = self._shared.picks[asked] = self._picks(row, piece, element, every)
            for nth in picks.nths:
                if self._is_new(rule, nth):
                    locators = [Locator(**keys, **place, nth=nth) for place in places]
                    wording = _Wording(tuple(hold), way, base, min(nth, 2), picks.is_alone)
                    self._add(self._read(reading, locators[0]), locators, selectors, wording)

    def _is_new(self, rule: object, start: Piece | int) -> bool:
        """Whether the rule is now tried for the first time from this piece, or with this pick."""
        tried = self._tried[rule]
        is_new = start not in tried
        tried.add(start)
        return is_new

    def _read(self, reading: object, locator: Locator) -> list[list[FoundText]]:
        if (items := self._shared.items.get((reading, locator.nth))) is None:
            items = self._shared.items[reading, locator.nth] = [row.read(locator) for row in self.rows]
        return items

    def _holds(self, origin: ValueOrigin, element: Element, selector: Selector) -> Iterator[dict[str, Any]]:
        """What tells the value from others that the selector finds."""
        row, piece = origin.row, origin.piece
        is_counted = any(step.naming == StepNaming.INDEX for step in selector)
        cell = row.page.view.cell(piece.node) if not element.scripts else None
        if cell and not is_counted and (cell.headers[0][0] != "#" or len(cell.rows) > 1):
            yield {"column": cell.headers[0]}
        found = within(row.page.selection.select(selector, element.scripts), *row.range)
        if cell and cell.headers[0][0] != "#" and row.start and selector[-1].naming > StepNaming.CLASS:
            # Counting the cells that have a value goes wrong at an empty one, and without seeds any count may.
            counts_values = element.tag == "td" and len(found) > 1 and not self.profile.field.many
            if counts_values or not row.pair:
                return
        if not row.holds(piece):
            yield {"shared": True}
            if not element.scripts and row.start and not row.start.scripts:
                yield {"above": True}
            return
        yield {}
        if not element.scripts and not is_counted and element.tag not in ("meta", "title", "link"):
            yield from self._words_over(origin, element, selector, found)

    def _words_over(
        self, origin: ValueOrigin, element: Element, selector: Selector, found: Sequence[Element]
    ) -> Iterator[dict[str, Any]]:
        """The value's label, and the headings that part it from others of those `found`."""
        outline = origin.row.page.outline
        start = origin.piece.node if origin.piece.read == "own" else element.node
        before, is_vague = outline.before(start), len(found) > 1 or selector[-1].naming > StepNaming.CLASS
        if is_written_as_label(before) or (is_vague and self.slots.label(outline, before)):
            yield {"label": outline.label(start)}
        if origin.row.start is None and len(found) > 1:
            for heading in headings_over(element):
                is_lasting = self.slots.is_constant(heading.text) or (self.profile.field.many and len(self.pages) == 1)
                if is_lasting and any(heading not in headings_over(other) for other in (found[0], found[-1])):
                    yield {"under": Heading(css=heading.tag, text=heading.text)}

    def _picks(self, row: SampledRow, piece: Piece, element: Element, every: Locator) -> _Picks:
        nodes, many = row.page_rows.nodes(every, row.number), self.profile.field.many
        if len(nodes) > LONGEST_LIST and every.label is None:
            return _Picks([])
        found: list[int] = []
        own = piece.node.mem_id
        for item in reader.matches(row.page.view, nodes, every):
            found.append(item.node.mem_id)
            if len(found) > 1 and found[-2] == own:  # it is known to be neither alone nor the last
                break
        at = next((found.index(node.mem_id) for node in (piece.node, element.node) if node.mem_id in found), None)
        if at is None:
            return _Picks([0] if many and found and every.read == "line" else [])
        picks = [at + 1] if at < FURTHEST_MATCH else []
        if at + 1 == len(found) > 1:
            picks.append(-1)
        if many:  # all of them, or one text that is a list
            picks = [0, *picks[:1]] if every.split and len(found) > 1 else [0]
        return _Picks(picks, is_alone=len(found) == 1)

    def _add(
        self,
        items: list[list[FoundText]],
        locators: Sequence[Locator],
        selectors: Sequence[Selector],
        wording: _Wording,
    ) -> None:
        if any(items):
            given = tuple([tuple([(text, node.mem_id) for text, node in found]) for found in items]), locators[0].read
            if (output := self._outputs.get(given)) is None:
                output = self._outputs[given] = Output(items, locators[0].read, [])
            for number, (locator, selector) in enumerate(zip(locators, selectors, strict=True)):
                rival = self._wordings.get((output, wording, number))
                if rival is None or frailty(selector) < frailty(rival.selector):
                    self._wordings[output, wording, number] = Candidate(locator, selector, output)


def _place(selector: Selector, scripts: str | None) -> dict[str, str]:
    return {"css": scripts, "path": as_path(selector)} if scripts else {"css": as_css(selector)}


def _frailty(candidate: Candidate) -> int:
    is_counted = candidate.locator.nth not in (0, 1)
    return frailty(candidate.selector) + 4 * StepNaming.INDEX * is_counted


def _readings(origin: ValueOrigin, profile: FieldProfile) -> Iterator[tuple[Element, str]]:
    """The piece's element, and those around it that may hold the whole value where it holds only a part."""
    element, read = origin.piece.element, origin.piece.read
    yield element, read
    if read == "own" and any(child.tag == "br" for child in element.children):
        yield element, "line"
    if read[0] != "@" and not element.scripts:
        lineage = list(islice(element.lineage(), 1 + WRAPPERS_TRIED))
        wrappers = [above for above in lineage[1:] if above.text == element.text and above.depth > 1]
        inside = [above for above in wrappers if not origin.row.start or above.depth >= origin.row.start.depth]
        if inside and read == "text":
            yield inside[-1], "text"
        item = next((above for above in lineage if above.tag == "li"), None)
        if profile.field.many and item and (item not in (element, *inside[-1:]) or read != "text"):
            yield item, "text"


def _bases(origin: ValueOrigin, profile: FieldProfile) -> list[str | None]:
    """A relative link is made whole, unless the seeds are relative too."""
    if profile.field.type != "url" or (origin.piece.read[0] != "@" and not origin.piece.element.scripts):
        return [None]
    wanted = origin.row.pair.seed.values.get(profile.name, ()) if origin.row.pair else ()
    if is_absolute(origin.piece.text) or not wanted:
        return ["" if not profile.values or any(map(is_absolute, profile.values[:LINKS_TESTED])) else None]
    return ["/".join(wanted[0].split("/")[:3]) + "/" if is_absolute(wanted[0]) else None]  # its scheme and host


def with_more_separators(locator: Locator, profile: FieldProfile, texts: Sequence[str]) -> Locator:
    """A list in one text may use separators that its examples did not."""
    shown, known = "".join(texts), "".join(profile.values)
    unused = (mark for mark in PLAIN_SEPARATORS if mark not in locator.split and mark not in known)
    more = [mark for mark in unused if mark in shown or (mark == "、" and not shown.isascii())]
    return locator.model_copy(update={"split": (*locator.split, *more)}) if more else locator
