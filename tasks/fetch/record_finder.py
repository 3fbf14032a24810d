"""Finding records while the crawl runs, with a wrapper learned from the pages so far."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

from selectolax.lexbor import LexborHTMLParser

from untemplate.engine.crawl.outline import CrawlOutline, Record
from untemplate.engine.crawl.scoring import PageScorer
from untemplate.engine.values.folding import key
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.project import Site
from untemplate.schemas.records import Page, Seed
from untemplate.schemas.wrapper import WrapperSpec

# A shorter value, or one that several seeds have, turns up on pages by chance.
SHORTEST_TELLING = 4
LONGEST_TELLING = 200
# Learning is slow, so it is tried at the first page that shows a seed yet gave no record, the third, the ninth...
FIRST_SIGHTINGS = 1
# Seeds may be spelled so differently that only the learner can see them: it also gets a look at these page counts.
BLIND_ATTEMPTS = (100, 1_000, 10_000)
OTHER_PAGES = 100


class RecordFinder(PageScorer):
    def __init__(self, seeds: Sequence[Seed], fields: Fields, site: Site, wrapper: WrapperSpec | None) -> None:
        self._seeds, self._fields, self._pins = seeds, fields, site
        self._extractor: Extractor | None = None
        self._fields_learned = 1
        if wrapper:
            self._adopt(wrapper)
        counts = Counter(key(value) for seed in seeds for values in seed.values.values() for value in values)
        names = {key(value) for seed in seeds for name in core_fields(fields) for value in seed.values.get(name, ())}
        self._names = {name for name in names if counts[name] == 1 and len(name.encode()) >= SHORTEST_TELLING}
        self._telling = {value for value, count in counts.items() if count == 1 and len(value) >= 2 * SHORTEST_TELLING}
        self._pages: list[str] = []
        self._sightings: list[str] = []
        self._unexplained = 0
        self._next_attempt = FIRST_SIGHTINGS

    @property
    def has_wrapper(self) -> bool:
        return self._extractor is not None

    def _names_seed(self, text: str) -> bool:
        return bool(self._names) and key(text) in self._names

    def wants(self, anchor: str) -> bool:
        """Whether a link should go first because it names a seed, and there is no wrapper to be had without them."""
        return not self._extractor and self._names_seed(anchor)

    def score(self, outline: CrawlOutline) -> float:
        """From 0 to 1. A heading alone is little: an article in the same layout as the records has one too."""
        if self._names_seed(outline.headline):
            return 1.0
        return min(1.0, max(map(len, outline.records), default=0) / self._fields_learned) ** 2

    def read(self, tree: LexborHTMLParser) -> list[Record]:
        records = self._extractor.records(tree) if self._extractor else []
        return [{name: [value.text for value in values] for name, values in record.items()} for record in records]

    def learn(self, page: str, outline: CrawlOutline, runs: Sequence[str], read_page: Callable[[str], Page]) -> bool:
        self._look_for_seeds(page, set(runs).difference(link.anchor for link in outline.links), bool(outline.records))
        return self._learn_if_due(read_page)

    def _look_for_seeds(self, page: str, runs: set[str], has_records: bool) -> None:
        """A seed's name on a link says that the record is on the other side, not here."""
        self._pages.append(page)
        if has_records and len(self._sightings) >= OTHER_PAGES:
            return
        shown = (key(run) for run in runs if len(run) <= LONGEST_TELLING)
        if self._seeds and any(value in self._telling or value in self._names for value in shown):
            self._sightings.append(page)
            self._unexplained += not has_records

    def _learn_if_due(self, read_page: Callable[[str], Page]) -> bool:
        """Whether there is a new wrapper."""
        blind = not self._extractor and len(self._pages) in BLIND_ATTEMPTS
        if not (self._seeds or self._pins.pin) or not (blind or self._unexplained >= self._next_attempt):
            return False
        from untemplate.engine.learn import Options, learn_wrapper  # slow to import

        self._next_attempt = max(self._next_attempt, 3 * self._unexplained)
        others = self._pages if blind else self._pages[:: 1 + len(self._pages) // OTHER_PAGES]
        pages = map(read_page, dict.fromkeys(chain(self._sightings, others)))
        return self._adopt(learn_wrapper(pages, self._seeds, self._fields, Options(self._pins, by_meaning=False)))

    def _adopt(self, wrapper: WrapperSpec) -> bool:
        if wrapper.rules:
            self._extractor = Extractor(wrapper)
            self._fields_learned = len({rule.field for _, rule in wrapper.rules})
        return bool(wrapper.rules)
