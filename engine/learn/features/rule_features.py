"""Describe a candidate rule for a field. A feature's name starts with the kind of evidence that it is.

No feature names a field or a subject. One that cannot be known, such as agreement with seeds on a site that has none,
is left out, and the model has learned what that means.
"""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from os.path import commonprefix

import numpy as np

from untemplate.engine.learn.features.likeness import fits_type
from untemplate.engine.learn.features.names import NameReader
from untemplate.engine.learn.features.path_features import wording
from untemplate.engine.learn.features.seed_features import SeedEvidence
from untemplate.engine.learn.features.setting_features import Sighted, amounts_beside, has_currency, setting
from untemplate.engine.learn.model.trees import Features, mean
from untemplate.engine.learn.propose.candidates import Candidate, Origin, Output
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.knowledge import Knowledge, KnownField, shape, shape_distance, terms
from untemplate.engine.learn.seeds.similarity import bag, halves, letters, number_of
from untemplate.engine.learn.studied import StudiedPage
from untemplate.engine.page.text import has_word
from untemplate.engine.template.roles import Role, roles
from untemplate.engine.template.slots import Slots, inline_label

# Rows and values looked at closely. More would not change a mean by much.
CLOSE_ROWS, CLOSE_VALUES, OTHER_FIELDS = 2, 3, 8
# Each of these is also given as its distance from the best among the field's candidates.
COMPARED = (
    *("seeds: weak", "seeds: strong", "seeds: same", "name: best", "name: agreeing place", "likeness: familiar"),
    *("likeness: shape", "agreement: places", "template: fill", "template: values", "setting: near heading"),
    *("likeness: log length", "nearness: fields named 1 up", "nearness: fields named 4 up", "setting: picture width"),
    *("name: family", "name: in its family", "likeness: has a currency", "seeds: above chance"),
    *("name: agreeing places", "agreement: within texts"),
)
_TYPES = {"text": 0, "id": 1, "url": 2, "phone": 3, "date": 4, "datetime": 4, "money": 6}
# One picture is served in several sizes and formats, under one name.
_FILE_NAME = re.compile(r"([^/?]+?)(?:-\d+x\d+|-scaled)?(?:\.\w{3,4})?/?(?:\?|$)").search


class RuleDescriber:
    """Features of one field's candidates on a sample of rows."""

    def __init__(
        self,
        rows: Sequence[SampledRow],
        known: KnownField,
        knowledge: Knowledge,
        names: NameReader,
        slots: Slots,
        origins: Mapping[str, Sequence[Origin]],
        context: Features,
    ) -> None:
        self.rows, self.known, self.names, self.slots = rows, known, names, slots
        self.at = knowledge.place_of[known.name]
        self.others = [other for other in knowledge.fields.values() if other is not known][:OTHER_FIELDS]
        self._wants_former = bool(roles(known.name) & Role.FORMER)
        self.seeds = SeedEvidence(rows, known)
        self._origins = [origins.get(other.name, ())[:4] for other in self.others]
        self._neighbours: dict[StudiedPage, list[list[int]]] = {}
        self._agreeing: dict[tuple[object, ...], Features] = {}
        self._context = context | dict(self._field()) | self.seeds.context()

    def describe(self, outputs: Sequence[Output]) -> tuple[list[Candidate], list[Features]]:
        outputs = self.seeds.contenders(outputs)
        described = [self._output(output) for output in outputs]
        for one in described if self.known.field.type == "money" else ():
            one["name: best"] *= 1 - one["setting: marked former"] / 2  # "List price" names another price
        for name in COMPARED:
            best = max((one[name] for one in described if not math.isnan(one.get(name, math.nan))), default=math.nan)
            for one in described:
                one[f"{name}, against the best"] = one.get(name, math.nan) - best
        rivals = sorted(one["setting: order"] for one in described if one["name: best, against the best"] > -0.2)
        for one in described:
            one["setting: earlier rivals"] = bisect_left(rivals, one["setting: order"]) / max(1, len(rivals))
        candidates = [candidate for output in outputs for candidate in output.candidates]
        shared = dict(zip(outputs, described, strict=True))
        return candidates, [
            self._context | shared[one.output] | wording(one, self.rows, self.known, self.slots, shared[one.output])
            for one in candidates
        ]

    def _field(self) -> Iterator[tuple[str, float]]:
        known = self.known
        yield "field: type", _TYPES.get(known.field.type, 5)
        yield "field: many", known.field.many
        yield "field: core", known.is_core
        yield "field: is asked for", bool(known.name)
        yield "field: of a child", known.is_child
        yield "field: known records", min(len(known.records), 20)
        yield "field: known length", known.shape[0]
        yield "field: known variety", known.variety
        yield "field: known unevenness", known.unevenness
        yield "field: known familiarity", known.familiarity
        yield "field: in rows", self.rows[0].start is not None
        yield "field: rows in the sample", min(len(self.rows), 20)

    def _output(self, output: Output) -> Features:
        filled = [(row, items) for row, items in zip(self.rows, output.items, strict=True) if items]
        close = [filled[at] for at in dict.fromkeys(n * len(filled) // CLOSE_ROWS for n in range(CLOSE_ROWS))]
        sighted = [Sighted(row, items, output.read) for row, items in close]
        return (
            self.seeds.describe(output)
            | dict(self._template(output, sighted))
            | dict(self._likeness([item.text for _, items in filled[:12] for item in items[:CLOSE_VALUES]], sighted))
            | _means(
                [
                    self._named(one) | self._agreement(one) | self._nearness(one) | setting(one, self._wants_former)
                    for one in sighted
                ]
            )
        )

    def _template(self, output: Output, sighted: Sequence[Sighted]) -> Iterator[tuple[str, float]]:
        filled = [(row, items) for row, items in zip(self.rows, output.items, strict=True) if items]
        firsts = [items[0].text for _, items in filled]
        distinct = list(dict.fromkeys(firsts))
        counts = [len(items) for _, items in filled]
        yield "template: fill", len(filled) / len(self.rows)
        yield "template: records lost", self.known.is_core * (1 - len(filled) / len(self.rows))
        yield (
            "template: fill without seeds",
            mean(bool(i) for r, i in zip(self.rows, output.items, strict=True) if not r.pair),
        )
        variety = (len({tuple(i.text for i in items) for _, items in filled}) - 1) / (len(filled) - 1 or math.nan)
        yield "template: variety", variety
        yield "template: variety against the known", variety - self.known.variety
        yield "template: on other pages", mean(self.slots.constancy(i.text) for one in sighted for i in one.items[:8])
        yield (
            "template: repeated on its page",
            mean(math.log1p(self.slots.times(one.outline, one.items[0].text)) for one in sighted),
        )
        yield "template: values", math.log(mean(counts))
        yield "template: unsteady count", (max(counts) - min(counts)) / max(counts)
        lengths = [math.log(len(text)) for text in firsts]
        yield "template: unsteady length", max(lengths) - min(lengths)
        kinds = Counter(shape(text)[1] > 0.6 for text in firsts)
        yield "template: unsteady kind", 1 - max(kinds.values()) / len(firsts)
        if len(distinct) > 1:
            yield "template: shared start", len(commonprefix(distinct)) if self.known.field.type != "url" else 0
            yield "template: shared end", len(commonprefix([text[::-1] for text in distinct]))
        yield "template: starts with a label", mean(bool(inline_label(text)) for text in distinct[:12])
        rests = [one.whole.replace(one.items[0].text, "") for one in sighted if one.whole != one.items[0].text]
        if len(rests) > 1 and len(sighted[0].items) == 1:
            yield "cut: leaves out the same text", rests[0] == rests[1]
        if not self.seeds.are_copied:  # another site's seeds do not say where this one's names end
            yield "cut: half of a bilingual name", mean(letters(o.items[0].text) in halves(o.whole) for o in sighted)
        places: Counter[object] = Counter()
        labels: Counter[str | None] = Counter()
        inline: set[str] = set()
        for row, items in filled:
            outline = row.page.outline
            element = outline.element_at(items[0].node)
            places[element.steps, element.name, element.parent and element.parent.name] += 1
            labels[self.slots.label(outline, outline.before(items[0].node))] += 1
            inline.add(inline_label(element.text) if items[0].text != element.text else "")
        yield "template: after other labels in its text", len(inline) > 1 and "" not in inline
        yield "template: same place", max(places.values()) / len(filled)
        yield "template: labelled", 1 - labels[None] / len(filled)
        yield (
            "template: under other labels",
            1 - (max(labels.values()) + (labels[None] if max(labels, key=labels.__getitem__) else 0)) / len(filled),
        )
        yield from _means([self._list(one) for one in sighted]).items()

    def _list(self, one: Sighted) -> Features:
        """Whether the values are all of one list, and nothing else."""
        outline = one.outline
        elements = [outline.element_at(item.node) for item in one.items[:40]]
        kinds = {(element.steps, element.name) for element in elements}
        twins = [piece for piece in self.slots.twins(outline, one.piece) if one.row.holds(piece)] if one.piece else []
        taken = {element.order for element in elements}
        siblings = elements[0].parent.children if elements[0].parent else []
        block = elements[0].meet(elements[-1])
        is_shown = block is not None and not block.scripts and one.read[0] != "@"
        gaps = [other.order - element.last for element, other in pairwise(elements)]
        return {
            "template: kinds of element": len(kinds),
            "template: share of its slot": min(2, len(one.items) / max(1, len(twins))),
            "template: share of its block": sum(len(item.text) for item in one.items) / max(1, block.length)
            if block and is_shown
            else math.nan,
            "template: slot size": math.log1p(len(twins)),
            "template: siblings left out": min(
                5,
                sum(
                    e.tag == one.element.tag and e.name == one.element.name and e.order not in taken
                    for e in siblings[:60]
                ),
            ),
            "template: longest gap": math.log1p(max(0, max(gaps, default=0))),
            "template: nested values": mean(gap < 0 for gap in gaps) if one.read == "text" and len(taken) > 1 else 0.0,
            "template: headings among values": mean(
                bool(item.text.endswith(":") or e.tag[0] == "h" or e.tag == "strong")
                for item, e in zip(one.items, elements, strict=False)
            ),
            "template: headings crossed": len({element.heading for element in elements}) - 1,
        }

    def _likeness(self, texts: Sequence[str], sighted: Sequence[Sighted]) -> Iterator[tuple[str, float]]:
        known = self.known
        own = np.array([shape(text) for text in texts]).mean(axis=0)
        yield "likeness: log length", own[0]
        yield "likeness: digits", own[1]
        yield "likeness: spaces", own[5]
        yield "likeness: ends a sentence", own[7]
        yield "likeness: is a link", own[9]
        yield "likeness: has a currency", own[11]
        yield "likeness: of the type", mean(fits_type(text, known) for text in texts[:12])
        yield "likeness: has words", mean(bool(has_word(text)) for text in texts)
        yield "likeness: clipped", mean(text.endswith(("...", "…", "…]")) for text in texts)
        yield (
            "likeness: separators",
            mean(min(3, sum(map(text.count, (" | ", " - ", " / ", "、", "; ")))) for text in texts),
        )
        if known.similarity.numeric:
            numbers = [number_of(text) for text in texts[:8] if len(text) < 40]
            yield "likeness: zero", mean(not number for number in numbers)
            yield "likeness: magnitude", mean(math.log1p(abs(n)) for n in numbers if n) - known.magnitude
            yield "likeness: fraction", mean(bool(n % 1) for n in numbers if n)
            yield "likeness: leading zero", mean(text[:1] == "0" and text[1:2].isdigit() for text in texts)
        if known.field.type in ("id", "money"):
            yield "likeness: a code or price that stays the same", len(texts) > 1 and len(set(texts)) == 1
        if known.field.type == "money":
            yield "likeness: has a currency", mean(map(has_currency, texts[:8]))
            yield from _means([amounts_beside(one) for one in sighted]).items()
        if not known.values:
            return
        if known.field.type == "url" and len(sighted[0].row.page.view.addresses) > 0:
            hosts = {_host(url) for one in sighted for url in one.row.page.view.addresses}
            yield "likeness: on the site's own host", mean(_host(text) in hosts for text in texts)
        apart = own - known.shape
        yield "likeness: longer", apart[0]
        yield "likeness: length in spreads", abs(apart[0]) / (0.2 + known.length_spread)
        distance = float(shape_distance(own, known.shape))
        yield "likeness: shape", -distance
        yield "likeness: shape, for how the known differ", -distance / (1 / 2 + np.nan_to_num(known.unevenness, nan=1))
        yield "likeness: shape of the nearest known", -float(shape_distance(known.shapes, own).min())
        for at, name in (
            (1, "digits"),
            (3, "punctuation"),
            (4, "capitals"),
            (6, "starts with a digit"),
            (7, "ends a sentence"),
            (10, "a picture"),
        ):
            yield f"likeness: more {name}", apart[at]
        lengths = [math.log1p(len(item.text)) - known.shape[0] for one in sighted for item in one.items[:40]]
        yield "likeness: odd lengths", mean(abs(length) > 1 / 2 + 2 * known.length_spread for length in lengths)
        yield "likeness: more values", math.log(mean(len(one.items) for one in sighted) / known.count)
        words = [terms(text) for text in texts[:15]]
        familiar = mean(map(known.familiar, words))
        yield "likeness: familiar", familiar
        yield "likeness: familiar against the known", familiar - known.familiarity
        every = frozenset().union(*words)
        yield (
            "likeness: more familiar to another field",
            max((o.familiar(every) for o in self.others), default=0) - known.familiar(every),
        )
        yield "likeness: a known value", mean(letters(text) in known.spellings for text in texts[:15])

    def _named(self, one: Sighted) -> Features:
        names = self.names.of(one.element, one.read, one.outline.before(one.items[0].node), one.whole)
        best, at = self.names.best(names), self.at
        found = {f"name: {part}": float(scores[0, at]) for part, scores in zip(names._fields, names, strict=True)}
        found |= {f"name: {part} purely": float(getattr(names, part)[1, at]) for part in ("declared", "own", "label")}
        header = (
            one.row.page.view.cell(one.items[0].node)
            if one.element.tag in ("td", "th") or "td" in one.element.steps
            else None
        )
        if header and header.headers[0][0] != "#":
            found["name: column"] = self.names.says(header.headers[0], at)
        found["name: own heading"] = found["name: heading"] * one.element.is_under_its_heading
        found["name: best"] = max(float(best[at]), found.get("name: column", 0.0))
        found["name: family"] = self.names.family(one.element, one.outline, at)
        found["name: in its family"] = found["name: family"] * found["name: best"]
        found["name: another field's"] = float(max(best[:at].max(initial=0), best[at + 1 :].max(initial=0)))
        found["name: another field's around"] = float(
            max(names.near[0, :at].max(initial=0), names.near[0, at + 1 :].max(initial=0))
        )
        return found

    def _agreement(self, one: Sighted) -> Features:
        """Other places on the page that give the same value."""
        items = one.items[:: len(one.items) // CLOSE_VALUES + 1]
        found = _means([self._agreeing_with(one, item.text) for item in items])
        if "agreement: list size" in found:
            found["agreement: list size"] -= math.log(len(one.items))
        title, text, heading = letters(one.outline.title), letters(one.items[0].text), one.outline.main_heading
        found["agreement: share of the title"] = len(text) / len(title) if text and text in title else 0.0
        found["agreement: in the page's address"] = len(text) > 3 and any(
            text in letters(url) for url in one.row.page.view.addresses
        )
        headed = letters(heading.text) if heading else ""
        found["agreement: share of the heading"] = len(text) / len(headed) if text and text in headed else 0.0
        if heading and (said := bag(heading.text[:200])):
            found["agreement: words of the heading"] = len(said & bag(one.items[0].text[:300])) / len(said)
        found["agreement: holds the heading"] = bool(headed) and headed != text and headed in text
        return found

    def _agreeing_with(self, one: Sighted, text: str) -> Features:
        page, element = one.row.page, one.element
        asked = page, text, element.steps, element.name, one.read
        if asked not in self._agreeing:
            own = element.steps, element.name
            same = page.spelling(text, self.known.similarity.numeric)[: 20 * (len(text) > 1)]  # any page has a 1
            others = [p for p in same if (p.element.steps, p.element.name) != own or p.read != one.read]
            others = [
                p
                for p in others
                if not (p.is_seen and one.read[0] != "@" and (p.element.holds(element) or element.holds(p.element)))
            ]
            named = [float(self.names.of_piece(piece)[self.at]) for piece in others]
            file = _FILE_NAME(text[-200:]) if self.known.field.type == "url" else None
            holding = islice(page.containing(letters(file[1] if file else text[:200])), 12)
            found: Features = {
                "agreement: places": math.log1p(len({piece.place for piece in others})),
                "agreement: seen": any(piece.is_seen and not piece.element.hidden for piece in others),
                "agreement: in JSON": any(piece.element.scripts for piece in others),
                "agreement: in a meta tag": any(piece.element.tag == "meta" for piece in others),
                "agreement: within texts": math.log1p(sum(1 for _ in holding)),
                "name: agreeing place": max(named, default=0.0),
                "name: agreeing places": sum(named),
            }
            if others and self.known.field.many:
                found["agreement: list size"] = math.log(
                    len(self.slots.twins(page.outline, others[named.index(max(named))]))
                )
            self._agreeing[asked] = found
        return self._agreeing[asked]

    def _nearness(self, one: Sighted) -> Features:
        """Whether the other fields' likeliest slots are in the same block."""
        page = one.row.page
        if page not in self._neighbours:
            slots = ([self.slots.slot(o.row.page.outline, o.piece) for o in some] for some in self._origins)
            filled = self.slots.of(page.outline)
            self._neighbours[page] = [
                sorted(p.order for slot in some for p in filled.get(slot, ())[:60]) for some in slots
            ]
        named = {
            f"nearness: fields named {up} up": self.names.company(one.element, page.outline, up) for up in (1, 2, 4)
        }
        fields = [orders for orders in self._neighbours[page] if orders]
        if not fields:
            return named
        shares = [
            mean(bisect_left(orders, above.order) < bisect_left(orders, above.last + 1) for orders in fields)
            for above in islice(one.element.lineage(), 7)
            if above.depth > (0 if above.scripts else 1)
        ] or [0.0]
        blocks = (above for above in one.element.lineage() if self.names.company(above, page.outline, 0) > 2 / 3)
        block = next(blocks, None) if not one.element.scripts else None
        return named | {
            "nearness: size of the record's block": block.length / max(1, page.outline.length) if block else 1.0,
            "nearness: other fields within": shares[0],
            "nearness: other fields beside": shares[min(1, len(shares) - 1)],
            "nearness: other fields near": shares[min(3, len(shares) - 1)],
            "nearness: other fields around": shares[-1],
        }


def _host(url: str) -> str:
    return url.partition("//")[2].partition("/")[0]


def _means(described: Iterable[Features]) -> Features:
    described = list(described)
    if len(described) == 1:
        return dict(described[0])
    totals: dict[str, float] = {}
    counts: dict[str, int] = {}
    for one in described:
        for name, value in one.items():
            totals[name] = totals.get(name, 0.0) + value
            counts[name] = counts.get(name, 0) + 1
    return {name: total / counts[name] for name, total in totals.items()}
