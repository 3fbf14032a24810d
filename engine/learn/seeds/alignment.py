"""Where seeds stand on a template's pages, judged jointly over their fields.

An item is a field in a slot. Sets of items grow, Apriori style, while the same seeds match in all their slots.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from untemplate.engine.learn.seeds.profiles import FieldProfile, FieldProfiles
from untemplate.engine.learn.seeds.studied import Hit, StudiedPage
from untemplate.engine.template.elements import Element, Piece, within
from untemplate.engine.template.slots import Slot, Slots
from untemplate.schemas.records import Seed

# Bounds on the work: the slots tried as a record's name, the values of a list, and the rivals for one value.
MOST_ALIGNMENTS, VALUES_SOUGHT, RIVALS_TRIED = 5, 8, 12
# An item joins a set that this share of its seeds support.
LEAST_SUPPORT = 0.3
# A seed whose name is less like any text than this is not on the page.
LEAST_NAME = 0.45
# Shares of a match's weight: of the same seed's best match, and of the best few seeds' matches.
SECOND_PLACE, FAR_WORSE = 0.8, 0.25
# A share of the best few matches' agreement.
LESS_AGREEMENT = 0.72
# One or two scores may stand out by chance, but hardly so many.
BEST_FEW = 3
# Among equals, a slot comes first if a reader sees it, and for each level that it shares with the anchor.
SEEN_BONUS, DEPTH_BONUS = 0.1, 0.01

FieldSlot = tuple[str, Slot]


@dataclass(eq=False)
class Pair:
    """A seed that may be on a page, and where each of its values is."""

    page: StudiedPage
    seed: Seed
    hits: dict[str, list[Hit]]
    weights: dict[Hit, float]  # how much each hit says about which record this is


@dataclass(eq=False)
class Match:
    """A seed at one place on a page."""

    pair: Pair
    anchor: Piece
    hits: dict[FieldSlot, Hit] = field(default_factory=dict)

    def weight(self) -> float:
        best: dict[str, float] = defaultdict(float)
        for (name, _), hit in self.hits.items():
            best[name] = max(best[name], self.pair.weights[hit])
        return sum(best.values())

    def agreement(self, fields: Collection[str]) -> float:
        """The mean similarity over those of the fields that the seed has."""
        return sum(hit.score for hit in self.hits.values()) / max(
            len(self.hits), sum(name in self.pair.seed.values for name in fields)
        )


@dataclass(eq=False)
class Alignment:
    items: list[FieldSlot]  # the first is the anchor
    matches: list[Match]  # the weightiest first

    @property
    def pages(self) -> list[StudiedPage]:
        return list(dict.fromkeys(match.pair.page for match in self.matches))

    @property
    def evidence(self) -> float:
        """A seed counts once, however many pages have it."""
        best: dict[int, float] = defaultdict(float)
        for match in self.matches:
            best[id(match.pair.seed)] = max(best[id(match.pair.seed)], match.weight())
        return sum(best.values())


def usual_best(scores: Iterable[float]) -> float:
    """The least of the best few."""
    return min(heapq.nlargest(BEST_FEW, scores), default=0.0)


def pair(page: StudiedPage, seed: Seed, profiles: FieldProfiles, part: tuple[int, int] | None = None) -> Pair | None:
    """`part` limits the search to a range of the page's elements. What a reviewer rejected helps to find the record."""
    found = Pair(page, seed, {}, {})
    naming = [name for name in profiles.identifying if name in seed.values or name in seed.rejected]
    for name in naming:
        _add_hits(found, profiles.fields[name], part)
    is_named = any(hit.score >= LEAST_NAME for hits in found.hits.values() for hit in hits)
    if naming and not is_named and seed.page is None:
        return None
    for name, profile in profiles.fields.items():
        if name not in naming:
            _add_hits(found, profile, part)
    for hits in found.hits.values():
        hits.sort(key=lambda hit: -hit.score)
    return found if found.hits else None


def _add_hits(found: Pair, profile: FieldProfile, part: tuple[int, int] | None) -> None:
    name, seed = profile.name, found.seed
    for value in (*seed.values.get(name, ()), *seed.rejected.get(name, ()))[:VALUES_SOUGHT]:
        rarity = profile.similarity.rarity(value)
        for hit in found.page.hits(profile.similarity, value):
            if part is None or part[0] <= hit.piece.order <= part[1]:
                found.hits.setdefault(name, []).append(hit)
                found.weights[hit] = rarity * hit.score**2


def align(pairs: Sequence[Pair], slots: Slots, profiles: FieldProfiles) -> list[Alignment]:
    """The best supported sets of items, best first."""
    at: dict[Pair, dict[FieldSlot, list[Hit]]] = {found: defaultdict(list) for found in pairs}
    support: dict[FieldSlot, dict[Piece, float]] = defaultdict(lambda: defaultdict(float))
    for found in pairs:
        for name, hits in found.hits.items():
            for hit in hits:
                item = name, slots.slot(found.page.outline, hit.piece)
                if not at[found][item]:
                    support[item][hit.piece] = max(support[item][hit.piece], found.weights[hit])
                at[found][item].append(hit)

    def promise(item: FieldSlot) -> float:
        seen = next(iter(support[item])).is_seen
        return -sum(support[item].values()) * (1 + SEEN_BONUS * seen)

    ranked = sorted(support, key=promise)
    # The record's own name anchors it where the site has that, and else whatever else identifies it.
    has_name = any(hit.score >= LEAST_NAME for found in pairs for n in profiles.core for hit in found.hits.get(n, ()))
    naming = profiles.core if has_name else profiles.identifying
    anchors = [item for item in ranked if item[0] in naming][:MOST_ALIGNMENTS]
    # Where names are short or common, another field may tell the records apart better.
    others = [item for item in ranked[:BEST_FEW] if item[0] not in naming and not profiles.fields[item[0]].field.many]
    anchors += others[:1] if anchors else ranked[:MOST_ALIGNMENTS]
    return sorted((_grow(anchor, at, slots) for anchor in anchors), key=lambda alignment: -alignment.evidence)


def _grow(anchor: FieldSlot, at: dict[Pair, dict[FieldSlot, list[Hit]]], slots: Slots) -> Alignment:
    rivals = [
        _match(found, hit, anchor, items, slots)
        for found, items in at.items()
        for hit in items.get(anchor, ())[:RIVALS_TRIED]
    ]
    matches = _one_to_one(rivals)
    support: dict[FieldSlot, float] = defaultdict(float)
    counts: dict[FieldSlot, int] = defaultdict(int)
    for match in matches:
        weight = match.weight()
        for item, hit in match.hits.items():
            # Among equals, the slot that stands nearest to the anchor is the record's own.
            shared = match.anchor.element.meet(hit.piece.element)
            support[item] += weight * hit.score * (1 + DEPTH_BONUS * (shared.depth if shared else 0))
            counts[item] += 1
    chosen = {anchor[0]: anchor}
    for item in sorted(support, key=lambda item: -support[item]):
        if counts[item] >= LEAST_SUPPORT * sum(item[0] in match.pair.seed.values for match in matches[:RIVALS_TRIED]):
            chosen.setdefault(item[0], item)
    for match in rivals:
        match.hits = {item: match.hits[item] for item in chosen.values() if item in match.hits}
    # Where some seeds agree in all their fields, those that agree in a few are other records with a like name.
    matches = _one_to_one(rivals)
    agreement = [match.agreement(chosen) for match in matches]
    least = LESS_AGREEMENT * usual_best(agreement)
    return Alignment(
        list(chosen.values()),
        [m for m, own in zip(matches, agreement, strict=True) if own >= least or m.pair.seed.page],
    )


def _one_to_one(rivals: Sequence[Match]) -> list[Match]:
    """A seed that fits much better elsewhere, or that fits far worse than seeds do here, is a chance match."""
    ranked = sorted(((match.weight(), match) for match in rivals), key=lambda weighed: -weighed[0])
    usual = usual_best(weight for weight, _ in ranked)
    best: dict[int, float] = {}
    taken: set[object] = set()
    matches = []
    for weight, match in ranked:
        is_close = weight >= max(SECOND_PLACE * best.setdefault(id(match.pair.seed), weight), FAR_WORSE * usual)
        if (is_close or match.pair.seed.page) and match.pair not in taken and match.anchor not in taken:
            taken.update((match.pair, match.anchor))
            matches.append(match)
    return matches


def _match(found: Pair, hit: Hit, anchor: FieldSlot, items: dict[FieldSlot, list[Hit]], slots: Slots) -> Match:
    """The seed with its name at this hit, and each of its other values that stands in the same record."""
    outline = found.page.outline
    match = Match(found, hit.piece, {anchor: hit})
    twins = slots.twins(outline, hit.piece)
    home = own_block(hit.piece, twins)
    for item, hits in items.items():
        if item[0] != anchor[0]:
            rivals = slots.of(outline)[item[1]]
            ours = (own for own in hits if len(twins) == 1 or _belongs(own.piece, rivals, hit.piece, home))
            if near := next(ours, None):
                match.hits[item] = near
    return match


def own_block(piece: Piece, twins: Sequence[Piece]) -> Element:
    """The largest element around a piece that holds none of its twins."""
    block = piece.element
    while block.parent is not None and len(within(twins, block.parent.order, block.parent.last)) <= 1:
        block = block.parent
    return block


def heads(piece: Piece, block: Element) -> bool:
    """Whether a piece is in the heading of the group that a block is in, and so is a value of the whole group."""
    heading = block.heading
    if heading is None or heading.parent is None or heading.tag == block.tag:
        return False
    return heading.holds(piece.element) and heading.parent.holds(block)


def _belongs(piece: Piece, twins: Sequence[Piece], anchor: Piece, home: Element) -> bool:
    """Whether a value is the anchor's own, rather than that of another row."""
    if home.holds(piece.element) or heads(piece, home):
        return True
    between = within(twins, *sorted((piece.order, anchor.order)))
    if piece.place == anchor.place:  # the record's fields are alike lines
        return len(between) <= RIVALS_TRIED / 2
    is_own_text = piece.element.holds(anchor.element)  # between siblings, where order cannot tell
    return is_own_text or (len(between) == 1 and not within(twins, home.order, home.last))
