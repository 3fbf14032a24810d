"""Decide which seed each page is about, by choosing positions for all fields jointly.

An item is a field at a position. Frequent items of a core field are the anchors. Each grows, one field at a time,
by the item that most often matches the same seed on the same page, and the set with the most evidence wins.
"""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from os.path import commonprefix

from untemplate.engine.induce.seeded.sheet import Hit, Sheet
from untemplate.engine.induce.seeded.similarity import EXACT, MERELY_CLOSE, Comparer, bag, key_of
from untemplate.engine.page.text import EMPHASIS
from untemplate.engine.page.tree import lineage
from untemplate.schemas.records import Seed

Place = tuple[str, str]  # a field and a position

ANCHORS_TRIED = 24
# Enough examples to tell rules apart; more only take time.
MOST_EXAMPLES = 40
# The best few pairs show what a true one is like. One with less than this share of their evidence is a namesake.
LEADERS, TYPICAL_SHARE = 5, 0.5
# Of two positions with about equal support, the one that shares more of the anchor's path is in its record.
NEARNESS = 0.1
# The least evidence from other fields that confirms a loose name. A common year or genre has less.
BEARS_OUT = 0.25
# The similarity that one text reaches by luck, and what each e-fold more of them adds: 0.66 for the best of twenty.
LUCK, LUCK_OF_NUMBERS = 0.3, 0.12
# An anchor is the page's subject when the title or main heading has this share of its words.
HEADED = 0.6


@dataclass(eq=False)
class Pair:
    """A seed on a page, with where each of its values stands."""

    sheet: Sheet
    seed: Seed
    hits: dict[str, list[Hit]]
    weights: dict[Place, float]
    at: dict[Place, list[Hit]]


def pair(sheet: Sheet, seed: Seed, comparers: Mapping[str, Comparer], core: Collection[str]) -> Pair | None:
    if seed.page is None and not any(sheet.hits(comparers[n], seed.values[n]) for n in core if n in seed.values):
        return None
    hits = {name: sheet.hits(comparers[name], values) for name, values in seed.values.items()}
    weights: dict[Place, float] = {}
    at = defaultdict(list)
    for name, found in hits.items():
        rarity = max(map(comparers[name].rarity, seed.values[name]))
        for hit in found:
            place = name, sheet.position(hit.slot)
            weights.setdefault(place, hit.score * rarity)
            at[place].append(hit)
    return Pair(sheet, seed, hits, weights, dict(at))


@dataclass
class Alignment:
    anchor: Place
    places: list[Place]  # the anchor first
    pairs: list[Pair]  # best first
    variants: list[Pair]  # other seeds, which may stand in a variant of the same row
    evidence: float  # about one for each rare value found
    score: float
    headed: bool


def needed_evidence(seeds: int) -> float:
    """More seeds bring more coincidences: one good value for a lone seed, five among two thousand seeds."""
    return 0.3 + 0.62 * math.log(max(seeds, 1))


def align(pairs: Sequence[Pair], core: Collection[str]) -> list[Alignment]:
    """The alignments worth trying, best first. A page's subject goes before the records that it merely mentions."""
    by_anchor = defaultdict(list)
    for found in pairs:
        for place in found.weights:
            if place[0] in core:
                by_anchor[place].append(found)

    def frequency(place: Place) -> tuple[float, Place]:
        best = {
            id(found.seed): sum(_best_by_field(found).values()) * found.weights[place] for found in by_anchor[place]
        }
        return -sum(best.values()), place

    grown = [_grow(anchor, by_anchor[anchor]) for anchor in sorted(by_anchor, key=frequency)[:ANCHORS_TRIED]]
    for alignment in grown:
        others = (found for found in pairs if _is_variant(found, alignment))
        alignment.variants = list(islice(others, MOST_EXAMPLES))
    widest = max((len(alignment.places) for alignment in grown), default=0)

    def is_subject(one: Alignment) -> bool:
        # A heading that goes with the fields of a list's rows is the query that found them.
        lists = (other for other in grown if not other.headed and other.score > one.score)
        borrowed = any(
            2 * len(set(one.places[1:]) & set(other.places)) > len(one.places) and _crowded(other) for other in lists
        )
        return one.headed and 2 * len(one.places) > widest and not borrowed

    return sorted(grown, key=lambda one: (not is_subject(one), -one.score, one.anchor))


def _is_variant(found: Pair, alignment: Alignment) -> bool:
    """Its core value stands under the same tags with other class names, or all of it stands on an aligned page."""
    if alignment.anchor in found.at:
        return False
    first = alignment.pairs[0]
    is_whole = len(found.hits) > 1 and all(hits and hits[0].score >= EXACT for hits in found.hits.values())
    tags = _plain_path(first, first.at[alignment.anchor][0])
    return (is_whole and any(found.sheet is other.sheet for other in alignment.pairs)) or any(
        hit.score >= EXACT and (path.startswith(tags) or tags.startswith(path))
        for hit in found.hits.get(alignment.anchor[0], ())[:3]
        for path in [_plain_path(found, hit)]
    )


def _plain_path(found: Pair, hit: Hit) -> str:
    """A featured row has its name in bold."""
    return "/".join(tag for tag in found.sheet.paths(hit.slot.element)[0].split("/") if tag not in EMPHASIS)


def _crowded(alignment: Alignment) -> bool:
    return len(alignment.pairs) >= 2 * len({id(found.sheet) for found in alignment.pairs})


def _best_by_field(found: Pair) -> dict[str, float]:
    best: dict[str, float] = {}
    for (name, _), weight in found.weights.items():
        best.setdefault(name, weight)
    return best


def _winners(anchor: Place, totals: Mapping[Pair, float]) -> list[Pair]:
    """The best seed for each place on a page where the anchor matches."""
    taken: set[tuple[int, int]] = set()
    winners = []
    for found in sorted(totals, key=lambda found: -totals[found]):
        spots = ((id(found.sheet), hit.slot.item.node.mem_id) for hit in _best(found.at[anchor]))
        if spot := next((spot for spot in spots if spot not in taken), None):
            taken.add(spot)
            winners.append(found)
    return winners


def _grow(anchor: Place, pairs: Sequence[Pair]) -> Alignment:
    places = [anchor]
    totals = {found: found.weights[anchor] for found in pairs}
    # Until positions are chosen, a value anywhere on the page speaks for a seed.
    likely = _winners(anchor, {found: totals[found] + sum(_best_by_field(found).values()) for found in pairs})
    least_support = min(2, len(likely))
    while True:
        gains: dict[Place, float] = defaultdict(float)
        support = defaultdict(set)
        for found in likely:
            for place, weight in found.weights.items():
                if all(place[0] != name for name, _ in places):
                    gains[place] += weight * totals[found]
                    support[place].add(id(found.seed))
        frequent = [
            (gain * (1 + NEARNESS * len(commonprefix([place[1], anchor[1]])) / len(anchor[1])), place)
            for place, gain in gains.items()
            if len(support[place]) >= least_support
        ]
        if not frequent:
            break
        places.append(best := max(frequent)[1])
        totals = {found: total + found.weights.get(best, 0.0) for found, total in totals.items()}
    totals = _within_rows(totals, places)
    winners = _winners(anchor, totals)
    # On a single page, a heading that repeats a seed's words is as likely a search for them.
    subjects = sum(_is_headed(found, found.at[anchor][0]) for found in winners)
    headed = subjects > max(1, len(winners) / 2)
    # A seed that matches on page after page is part of the furniture, such as a list of bestsellers.
    recurs = Counter(id(found.seed) for found in winners)
    shares = {found: recurs[id(found.seed)] ** (-1 if headed else -1.5) for found in winners}
    typical = statistics.median_high(totals[found] for found in _once_each(winners)[:LEADERS])
    kept = [found for found in _once_each(winners) if totals[found] >= TYPICAL_SHARE * typical]
    sure = [found for found in kept if _is_sure(found, places) and _beyond_chance(found, anchor)]
    # One text that serves many seeds, such as the year in a footer, is evidence only once.
    uses = [
        (place, found.at[place][0].slot.item.text, found) for found in sure for place in places if place in found.at
    ]
    served = Counter(use[:2] for use in uses)
    evidence = sum(
        _beyond_chance(found, place) / served[place, text] * shares[found] * recurs[id(found.seed)]
        for place, text, found in uses
    )
    score = sum(totals[found] ** 2 * shares[found] for found in winners)
    return Alignment(anchor, places, kept[:MOST_EXAMPLES], [], evidence, score, headed)


def _within_rows(totals: Mapping[Pair, float], places: Sequence[Place]) -> dict[Pair, float]:
    """On a list page, an absent seed finds each of its values in some row or other. Those count against it."""
    anchor, ranked = places[0], sorted(totals, key=lambda found: -totals[found])
    lessened = dict(totals)
    for place in places[1:]:
        listed = [f for f in ranked if place in f.at and len(f.sheet.twins(f.at[anchor][0].slot)) > 1]
        leaders = listed[:LEADERS]
        if 2 * sum(_share_a_row(found, anchor, place) for found in leaders) > len(leaders):
            for found in listed:
                if not _share_a_row(found, anchor, place):
                    lessened[found] = max(0.0, lessened[found] - 2 * found.weights[place])
    return lessened


def _share_a_row(found: Pair, anchor: Place, place: Place) -> bool:
    """Whether a hit at the place is in the smallest box around the anchor that has any such slot."""
    ours = {node.mem_id for hit in _best(found.at[place]) for node in lineage(hit.slot.element)}
    for start in _best(found.at[anchor]):
        holding = found.sheet.boxes_of_twins(found.at[place][0].slot)
        own = found.sheet.position(start.slot) == place[1]  # as in cells of a table, it is a twin itself
        box = next((node.mem_id for node in lineage(start.slot.element) if holding[node.mem_id] > own), None)
        if box in ours or start.slot.element.mem_id in ours:
            return True
    return False


def _best(hits: Sequence[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.score == hits[0].score]


def _once_each(pairs: Iterable[Pair]) -> list[Pair]:
    first: dict[int, Pair] = {}
    for found in pairs:
        first.setdefault(id(found.seed), found)
    return list(first.values())


def _beyond_chance(found: Pair, place: Place) -> float:
    """A hit's weight, less what the best of so many like texts on the page would reach by luck."""
    hit = found.at[place][0]
    spelt = key_of(hit.slot.item.text[hit.span.start : hit.span.end]) if hit.span else None
    if hit.score >= EXACT or spelt in set(map(key_of, found.seed.values[place[0]])):
        return found.weights[place]
    luck = min(MERELY_CLOSE, LUCK + LUCK_OF_NUMBERS * math.log(len(found.sheet.twins(hit.slot))))
    return found.weights[place] * max(0.0, hit.score - luck) / (EXACT - luck)


def _is_sure(found: Pair, places: Sequence[Place]) -> bool:
    """A loose match needs a second field to bear it out, unless the seed has no other."""
    hit = found.at[places[0]][0]
    exact = hit.score >= EXACT or (hit.span is not None and len(found.seed.values) == 1)
    return exact or len(found.seed.values) == 1 or sum(found.weights.get(p, 0) for p in places[1:]) >= BEARS_OUT


def _is_headed(found: Pair, hit: Hit) -> bool:
    text = hit.slot.item.text
    own = bag(text[hit.span.start : hit.span.end] if hit.span else text)
    return len(own & found.sheet.headline) >= HEADED * len(own) > 0 and len(found.sheet.twins(hit.slot)) == 1
