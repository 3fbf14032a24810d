"""Find the pages that may hold seeds, without comparing every seed with every page."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, filterfalse, tee
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.arrays import Array
from untemplate.engine.learn.seeds.similarity import Similarity
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.embedded import data_text
from untemplate.engine.template.cluster import signature
from untemplate.engine.values.folding import HAN, fold, has_han
from untemplate.schemas.records import Page, ParallelMap, Seed

# These first pages stand for the whole site; one template in a hundred is still likely to be among them.
FIRST_PAGES = 256
# The search ends once this many seeds are found. After PATIENCE pages a third of them will do.
ENOUGH_SEEDS, PATIENCE = 36, 2_000
# A site that has shown too few seeds by now has too few. It bounds the cost of an off-topic site.
MOST_PAGES = 100_000
# Pages held for a closer look, and the seeds tried on each: bounds on memory and time.
KEPT_PAGES, SEEDS_A_PAGE = 200, 16
# A seed with less than this share of the best one's evidence shares only some words with the page.
RIVAL_SHARE = 0.3
# A page is worth a look when it has this share of a core value's words.
CORE_COVER = 0.45
# A seed counts as found when the page's heading has this share of its name, or the page this share of it all.
HEADLINE_COVER, WHOLE_COVER = 0.6, 0.8
# Seeds found outside a heading may be mere recommendations, so it takes more of them to stop the search.
UNHEADED_WORTH = 0.25

# Of a many-valued field, these first values say enough.
VALUES_SEARCHED = 8

_GRAMS = re.compile(rf"\d+|[^\W\d_{HAN}]+")
# With these, `translate` finds the same grams in ASCII many times sooner.
_ONLY_LETTERS = bytes(ord(chr(code).lower() if chr(code) in string.ascii_letters else " ") for code in range(256))
_ONLY_DIGITS = bytes(ord(chr(code) if chr(code) in string.digits else " ") for code in range(256))
_HAN_PAIRS = re.compile(rf"(?=([{HAN}]{{2}}))|(?<![{HAN}])([{HAN}])")
_GROUPED_DIGITS = re.compile(r"\d[\d\-. ()/]{5,24}\d")


def _long_numbers(folded: str) -> set[str]:
    # Ids and phone numbers end alike however their digits are grouped.
    return {"#" + "".join(filter(str.isdigit, number))[-7:] for number in _GROUPED_DIGITS.findall(folded)}


def _han_pairs(folded: str) -> set[str]:
    # Pairs of characters, unlike words, do not depend on the sentence around them.
    return {pair or alone for pair, alone in _HAN_PAIRS.findall(folded)} if has_han(folded) else set()


def _page_grams(text: str) -> set[str]:
    # Folding is slow on a long text, and most of a page is repeated or plain.
    lines = set(text.split("\n"))
    words = set(" ".join(filterfalse(str.isascii, lines)).split())
    plain = " ".join(filter(str.isascii, chain(lines, words))).encode()
    other = fold(" ".join(filterfalse(str.isascii, words)))
    grams = (plain.translate(_ONLY_LETTERS) + b" " + plain.translate(_ONLY_DIGITS)).decode().split()
    return {*grams, *_GRAMS.findall(other), *_han_pairs(other), *_long_numbers("\n".join(lines))}


def _value_grams(value: str, similarity: Similarity) -> list[set[str]]:
    """A value's grams, apart for each script: a page may give just one half of a bilingual name."""
    folded = fold(value)
    if similarity.field.type in ("id", "phone") and (numbers := _long_numbers(folded)):
        return [numbers]
    pairs = _han_pairs(folded)
    halves = {pair for pair in pairs if len(pair) > 1} or pairs, set(_GRAMS.findall(folded))
    return [half for half in halves if half]


def headline(tree: LexborHTMLParser) -> str:
    return "\n".join(node.text(separator=" ") for node in tree.css("head > title, h1")[:3])


def _page_text(tree: LexborHTMLParser) -> str:
    """All that a rule could read. This uses up the tree."""
    pieces = [data_text(tree)]
    for name in ("content", "title", "alt"):
        pieces += [node.attrs.sget(name) for node in tree.css(f"[{name}]")]
    tree.strip_tags(["script", "style"], recursive=True)
    return "\n".join([*pieces, tree.root.text(separator="\n") if tree.root else ""])


class SeedSighting(NamedTuple):
    score: float
    seed: int
    worth: float  # towards ending the search


@dataclass(eq=False)
class Scanned:
    page: Page
    sightings: list[SeedSighting]
    order: int
    signature: str = ""

    @property
    def first(self) -> bool:
        """Among the first pages read, and so part of a fair sample."""
        return self.order <= FIRST_PAGES


class SeedIndex:
    """A sparse matrix of values by grams. Summing a page's columns gives the share of each value that it has."""

    def __init__(self, seeds: Sequence[Seed], similarities: Mapping[str, Similarity], core: Sequence[str]) -> None:
        self.size = len(seeds)
        self._columns: dict[str, int] = {}
        rows: list[int] = []
        columns: list[int] = []
        owners: list[tuple[int, float, bool]] = []
        for number, seed in enumerate(seeds):
            for name, values in seed.values.items():
                if name not in similarities:
                    continue
                searched = values[:VALUES_SEARCHED]
                for value in searched:
                    halves = _value_grams(value, similarities[name])
                    for grams in halves:
                        rows += [len(owners)] * len(grams)
                        columns += [self._columns.setdefault(gram, len(self._columns)) for gram in sorted(grams)]
                        rarity = similarities[name].rarity(value) / len(searched) / len(halves)
                        owners.append((number, rarity, name in core))
        seed_of, self._rarity, is_core = np.array(owners, dtype=float).reshape(-1, 3).T.copy()
        self._seed, self._core_rows = seed_of.astype(int), np.flatnonzero(is_core)
        row_of, column_of = np.array(rows, dtype=int), np.array(columns, dtype=int)
        weights = np.log((self.size + 1) / np.bincount(column_of, minlength=1)[column_of] + 1)
        shares = weights / np.bincount(row_of, weights, minlength=1)[row_of]
        self._matrix = csc_array((shares, (row_of, column_of)), shape=(len(owners), len(self._columns)))
        self._attainable = np.bincount(self._seed, self._rarity, self.size)

    def _cover(self, text: str) -> Array:
        columns = np.array(sorted(map(self._columns.__getitem__, self._columns.keys() & _page_grams(text))), int)
        # SciPy's own slicing takes longer to check its arguments than to do this.
        starts = self._matrix.indptr[columns]
        counts = self._matrix.indptr[columns + 1] - starts
        cells = np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
        return np.bincount(self._matrix.indices[cells], self._matrix.data[cells], len(self._seed))

    def _best_core(self, cover: Array) -> Array:
        best, rows = np.zeros(self.size), self._core_rows[cover[self._core_rows] > 0]
        np.maximum.at(best, self._seed[rows], cover[rows])
        return best

    def sightings(self, tree: LexborHTMLParser) -> list[SeedSighting]:
        if not self._columns:
            return []
        headed = self._best_core(self._cover(headline(tree)))
        cover = self._cover(_page_text(tree))
        evidence = np.bincount(self._seed, self._rarity * cover**2, self.size)
        scores = (evidence * (1 + headed**2)).round(6) * (self._best_core(cover) >= CORE_COVER)
        possible = np.flatnonzero(scores > RIVAL_SHARE * scores.max())
        found: list[SeedSighting] = []
        for seed in possible[np.argsort(-scores[possible], kind="stable")[:SEEDS_A_PAGE]]:
            share = evidence[seed] / self._attainable[seed]
            subject = not found and headed[seed] >= HEADLINE_COVER and share >= WHOLE_COVER / 2
            worth = 1.0 if subject else UNHEADED_WORTH if share >= WHOLE_COVER else 0.0
            found.append(SeedSighting(float(scores[seed]), int(seed), worth))
        return found


def _look(index: SeedIndex, numbered: tuple[int, Page]) -> tuple[str, list[SeedSighting]] | None:
    number, page = numbered
    try:
        tree = parse(page.body, page.content_type)
    except BadPage:
        return None
    return signature(tree) if number < FIRST_PAGES else "", index.sightings(tree)


def _looks(
    pages: Iterable[Page], index: SeedIndex, spread: ParallelMap
) -> Iterator[tuple[Page, str, list[SeedSighting]]]:
    """Each page that can be read, with its sightings and, for the first ones, its signature."""
    ours, theirs = tee(pages)
    for page, look in zip(ours, spread(partial(_look, index), enumerate(theirs)), strict=True):
        if look is not None:
            yield page, look[0], look[1]


def scan(
    pages: Iterable[Page], seeds: Sequence[Seed], index: SeedIndex, spread: ParallelMap = map
) -> tuple[list[Scanned], int]:
    """A fair sample of the pages and those most likely to hold seeds, best first; and how many were read."""
    reviewed = defaultdict(list)
    for number, seed in enumerate(seeds):
        reviewed[seed.page].append(SeedSighting(np.inf, number, 0.0))
    kept: list[Scanned] = []
    worth: dict[int, float] = {}
    read = 0
    for read, (page, sketch, possible) in enumerate(_looks(pages, index, spread), 1):
        sightings = [found for found in possible if seeds[found.seed].page is None]
        kept.append(Scanned(page, reviewed.get(page.name, []) + sightings, read, sketch))
        for found in sightings:
            worth[found.seed] = max(found.worth, worth.get(found.seed, 0.0))
        if read % FIRST_PAGES == 0:
            kept = _most_promising(kept)
            enough = min(ENOUGH_SEEDS if read < PATIENCE else ENOUGH_SEEDS / 3, len(reviewed[None]))
            if sum(worth.values()) >= enough or read >= MOST_PAGES:
                break
    kept = _most_promising(kept)
    for scanned in kept:
        scanned.signature = scanned.signature or signature(parse(scanned.page.body, scanned.page.content_type))
    return kept, read


def _most_promising(pages: list[Scanned]) -> list[Scanned]:
    """Each seed's best page comes before its second best, so that a bestseller cannot fill the sample."""
    promise = [0.0] * len(pages)
    seen: dict[int, int] = defaultdict(int)
    for score, seed, at in sorted((-c.score, c.seed, at) for at, page in enumerate(pages) for c in page.sightings):
        seen[seed] += 1
        promise[at] = max(promise[at], -score / seen[seed])
    ranked = sorted(range(len(pages)), key=lambda at: -promise[at])
    return [pages[at] for rank, at in enumerate(ranked) if pages[at].first or (promise[at] and rank < KEPT_PAGES)]
