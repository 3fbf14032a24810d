"""The scanned pages of a site, clustered, and studied as they are needed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from untemplate.engine.learn.seeds.alignment import usual_best
from untemplate.engine.learn.seeds.search import Scanned
from untemplate.engine.learn.seeds.studied import StudiedPage
from untemplate.engine.page.document import parse
from untemplate.engine.page.view import PageView
from untemplate.engine.template.cluster import cluster, template_id
from untemplate.engine.template.outline import affordable_pages
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.records import Seed
from untemplate.schemas.wrapper import Template

# Pages studied at a time: the most promising ones, and a fair sample to see rules on.
MATCHED_PAGES, FAIR_PAGES, REVIEWED_PAGES = 28, 20, 80
# Pages with less than this share of the best ones' evidence wait for a later template.
PROMISING = 0.35
# A site this small is taken as one template, since its clusters would be of one page each.
FEW_PAGES = 4
# Templates without records that a wrapper remembers; rarer ones are named after extraction.
BARREN_TEMPLATES = 20
# So many pages show how much memory one of the site's takes.
PAGES_SIZED = 3


class Sample:
    def __init__(self, scanned: Sequence[Scanned]) -> None:
        self.scanned = scanned
        self.leaders = dict(zip(scanned, cluster([page.signature for page in scanned]), strict=True))
        self._studied: dict[Scanned, StudiedPage] = {}
        trees = (parse(own.page.body, own.page.content_type) for own in scanned[:PAGES_SIZED])
        self._most = affordable_pages(trees) if len(scanned) > FEW_PAGES else FEW_PAGES  # that memory allows

    def study(self, pages: Iterable[Scanned]) -> list[StudiedPage]:
        pages = list(dict.fromkeys(pages))
        for own in pages:
            if own not in self._studied:
                self._studied[own] = StudiedPage(own.page, self.leaders[own])
        return [self._studied[own] for own in pages]

    def clusters(self, pages: Iterable[Scanned]) -> list[list[Scanned]]:
        found = defaultdict(list)
        for page in pages:
            found[self.leaders[page]].append(page)
        return list(found.values())

    def _spread(self, pages: Iterable[Scanned], limit: int) -> list[Scanned]:
        """The first pages, taken from each cluster in turn so that a small one is not crowded out."""
        in_turn = chain.from_iterable(zip_longest(*self.clusters(pages)))
        return [page for page in in_turn if page][: min(limit, self._most)]

    def fair(self, pages: Iterable[Scanned]) -> list[Scanned]:
        return self._spread(sorted((page for page in pages if page.first), key=lambda page: page.order), FAIR_PAGES)

    def promising(self, pages: Sequence[Scanned], seeds: Sequence[Seed]) -> list[Scanned]:
        """Those that were reviewed, and those most likely to hold seeds."""
        reviewed = [page for page in pages if page.sightings and seeds[page.sightings[0].seed].page is not None]
        scores = {page: page.sightings[0].score for page in pages if page.sightings and page not in reviewed}
        least = PROMISING * usual_best(scores.values())
        likely = [page for page, score in scores.items() if score >= least]
        return reviewed[:REVIEWED_PAGES] + self._spread(likely, MATCHED_PAGES)

    def kinds(self, pages: Sequence[Scanned]) -> list[list[Scanned]]:
        """A fair sample of each cluster, the largest first."""
        first = sorted((page for page in pages if page.first), key=lambda page: page.order)
        groups = [first] if 0 < len(first) <= FEW_PAGES else sorted(self.clusters(first), key=len, reverse=True)
        return [group[: min(FAIR_PAGES, self._most)] for group in groups]

    def unexplained(self, pages: Sequence[Scanned], extractor: Extractor) -> list[Scanned]:
        def view(own: Scanned) -> PageView:
            studied = self._studied.get(own)
            return studied.view if studied else PageView(parse(own.page.body, own.page.content_type), own.page.name)

        return [page for page in pages if extractor.fit(view(page)) is None]

    def barren(self, pages: Sequence[Scanned], reason: str) -> list[Template]:
        sizes = Counter(self.leaders[page] for page in pages)
        return [
            Template(id=template_id(leader), pages=size, signature=leader, reason=reason)
            for leader, size in sizes.most_common(BARREN_TEMPLATES)
        ]
