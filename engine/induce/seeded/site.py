"""Learn a site, one template after another, until its seeds are explained."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from untemplate.engine.induce.seeded.align import Alignment, Pair, Place, align, needed_evidence, pair
from untemplate.engine.induce.seeded.screen import Scanned, SeedIndex, scan
from untemplate.engine.induce.seeded.sheet import Sheet
from untemplate.engine.induce.seeded.similarity import Comparer
from untemplate.engine.induce.seeded.template import Abstain, Lesson, build, from_alignment
from untemplate.engine.page.document import parse
from untemplate.engine.template.cluster import cluster, template_id
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.records import Page, Seed, Spread
from untemplate.schemas.wrapper import Locator, Template, WrapperSpec

# Pages studied at a time: the most promising ones, and a fair sample to validate on.
MATCHED_PAGES, SAMPLE_PAGES = 40, 48
# Pages with less than this share of the best ones' evidence wait for a later template.
PROMISING = 0.35
# Sites have a handful of record templates. Each attempt may try a few alignments before it gives up.
MOST_TEMPLATES, ALIGNMENTS_TRIED = 8, 3
# A class name belongs to the template when this share of a cluster's pages has it.
TEMPLATE_CLASS_SHARE = 0.6
# Templates without records that a wrapper remembers; rarer ones are named after extraction.
BARREN_TEMPLATES = 20


class Sample:
    """The scanned pages of a site, clustered, and parsed as they are needed."""

    def __init__(self, scanned: Sequence[Scanned]) -> None:
        self.scanned = scanned
        self.leaders = dict(zip(map(id, scanned), cluster([page.signature for page in scanned]), strict=True))
        self._sheets: dict[int, Sheet] = {}

    def spread(self, pages: Iterable[Scanned], limit: int) -> list[Scanned]:
        """The first pages, taken from each cluster in turn so that a small one is not crowded out."""
        clusters = defaultdict(list)
        for page in pages:
            clusters[self.leaders[id(page)]].append(page)
        return [page for page in chain.from_iterable(zip_longest(*clusters.values())) if page][:limit]

    def fair(self, pages: Iterable[Scanned]) -> list[Scanned]:
        return self.spread(sorted((page for page in pages if page.first), key=lambda page: page.order), SAMPLE_PAGES)

    def sheets(self, pages: Sequence[Scanned]) -> list[Sheet]:
        fresh = [page for page in pages if id(page) not in self._sheets]
        self._sheets |= {id(page): Sheet(page.page, self.leaders[id(page)]) for page in fresh}
        sizes = Counter(sheet.cluster for sheet in self._sheets.values())
        counts = Counter((sheet.cluster, name) for sheet in self._sheets.values() for name in sheet.classes)
        for page in fresh:
            sheet = self._sheets[id(page)]
            least = TEMPLATE_CLASS_SHARE * sizes[sheet.cluster]
            sheet.template_classes = {name for name in sheet.classes if counts[sheet.cluster, name] >= least}
        return [self._sheets[id(page)] for page in pages]

    @property
    def studied(self) -> list[Sheet]:
        return list(self._sheets.values())

    def unexplained(self, pages: Sequence[Scanned], fields: Fields, template: Template) -> list[Scanned]:
        extractor = Extractor(WrapperSpec(fields=dict(fields), templates=(template,)))
        return [page for page in pages if not extractor.fits(parse(page.page.body, page.page.content_type))]

    def barren(self, pages: Sequence[Scanned], reason: str) -> list[Template]:
        sizes = Counter(self.leaders[id(page)] for page in pages)
        return [
            Template(id=template_id(leader), pages=size, signature=leader, reason=reason)
            for leader, size in sizes.most_common(BARREN_TEMPLATES)
        ]


class Study(NamedTuple):
    spec: WrapperSpec
    sample: Sample | None
    matched: Mapping[str, Sequence[Seed]]  # by template id, the seeds found on its pages


def learn_wrapper(
    pages: Iterable[Page], seeds: Sequence[Seed], fields: Fields, *, pins: Mapping[str, str] | None = None
) -> WrapperSpec:
    """Learn from as many of the pages as it takes. They should come in random order, reviewed ones first."""
    return study(pages, seeds, fields, pins).spec


def study(
    pages: Iterable[Page], seeds: Sequence[Seed], fields: Fields, pins: Mapping[str, str] | None, spread: Spread = map
) -> Study:
    seeds = _canonical(seeds, fields)
    known = {name: [value for seed in seeds for value in seed.values.get(name, ())] for name in fields}
    comparers = {name: Comparer(field, known[name]) for name, field in fields.items()}
    lesson = Lesson(fields, comparers, {name: _pinned(css, fields[name].many) for name, css in (pins or {}).items()})
    scanned, read = scan(pages, seeds, SeedIndex(seeds, comparers, core_fields(fields)), spread)
    if not scanned:
        return Study(WrapperSpec(fields=dict(fields), reason="No page could be read. Check the source."), None, {})
    sample = Sample(scanned)
    templates: list[Template] = []
    matched: dict[str, list[Seed]] = {}
    waiting = list(scanned)
    searched = "the one page" if read == 1 else f"the {read:,} pages"
    why = f"no seed was found on {searched} read" if seeds else "there are no seeds"
    while waiting and len(templates) < MOST_TEMPLATES:
        try:
            template, used = _next_template(lesson, seeds, sample, waiting, first=not templates)
        except Abstain as refusal:
            why = str(refusal) or why
            break
        left = sample.unexplained(waiting, fields, template)
        if len(left) == len(waiting):
            break
        templates.append(template.model_copy(update={"pages": len(waiting) - len(left)}))
        matched[template.id] = used
        waiting = left
    learned = {rule.field for template in templates for rule in template.rules}
    origins = Counter(seed.origin for used in matched.values() for seed in used)
    spec = WrapperSpec(
        fields=dict(fields),
        templates=(*templates, *sample.barren(waiting, "no seed stands in these pages" if templates else why)),
        learned_from=dict(sorted(origins.items())),
        missing={name: _why_missing(name, known) for name in fields if templates and name not in learned},
        reason=None if templates else f"{why[0].upper()}{why[1:]}. {_ADVICE}",
    )
    return Study(spec, sample, matched)


_ADVICE = "Add three or more seeds that are on this site, with several fields each, or pin its fields with CSS."


def _why_missing(name: str, known: Mapping[str, Sequence[str]]) -> str:
    if not known[name]:
        return "No seed has a value for it. Fill it in for a few records of this site, or pin it."
    return "No place on the pages agrees with the seeds and verdicts. If the site has it, copy a few values from it."


def _canonical(seeds: Sequence[Seed], fields: Fields) -> list[Seed]:
    """The seeds in one fixed order, without repeats, so that their given order cannot matter."""
    distinct: dict[Any, Seed] = {}
    for seed in sorted(seeds, key=lambda seed: seed.origin):
        values = {name: tuple(found) for name in fields if (found := seed.values.get(name))}
        identity = seed.page or "", tuple(values.items()), tuple(sorted(seed.rejected.items()))
        if values or seed.rejected:
            distinct.setdefault(identity, replace(seed, values=values))
    return [distinct[identity] for identity in sorted(distinct)]


def _pinned(pin: str, many: bool) -> Locator:
    css, _, attribute = pin.strip().partition("::attr(")
    return Locator(css=css, read=f"@{attribute.rstrip(')').strip()}" if attribute else "text", nth=0 if many else 1)


def _next_template(
    lesson: Lesson, seeds: Sequence[Seed], sample: Sample, waiting: Sequence[Scanned], first: bool
) -> tuple[Template, list[Seed]]:
    reviewed = [page for page in waiting if page.candidates and seeds[page.candidates[0].seed].page is not None]
    scores = {page: page.candidates[0].score for page in waiting if page.candidates and page not in reviewed}
    # Measured against the third best, as one or two pages may stand out by chance.
    least = PROMISING * min(heapq.nlargest(3, scores.values()), default=0.0)
    promising = sample.spread((page for page, score in scores.items() if score >= least), MATCHED_PAGES)
    matched = [*reviewed[: 2 * MATCHED_PAGES], *promising]
    sheets = sample.sheets(list(dict.fromkeys([*matched, *sample.fair(waiting)])))
    core = core_fields(lesson.fields)
    pairs = [
        found
        for page, sheet in zip(matched, sheets, strict=False)
        for candidate in page.candidates
        if (found := pair(sheet, seeds[candidate.seed], lesson.comparers, core))
    ]
    explained = sample.sheets(sample.fair(page for page in sample.scanned if page not in waiting)[:8])
    why = ""
    for alignment in _worth_trying(pairs, core, len(seeds), explained, first):
        try:
            template, examples = from_alignment(lesson, alignment, [p for p in pairs if p.seed.page], sheets)
        except Abstain as refusal:
            why = why or str(refusal)
        else:
            if len({rule.field for rule in template.rules}) > 1 or lesson.pins or _stands_alone(alignment):
                return template, [example.seed for example in examples]
    if first and any(name in lesson.pins for name in core):
        return build(lesson, None, [], sheets, sheets), []
    thin = "a few values of the seeds occur, but too few in one place to rule out chance"
    raise Abstain(why or (thin if pairs else ""))


def _worth_trying(
    pairs: Sequence[Pair], core: Sequence[str], seeds: int, explained: Sequence[Sheet], first: bool
) -> list[Alignment]:
    # A block that also stands on pages already explained is a sidebar there, and so it is here.
    aside: set[Place] = {
        place
        for found in pairs
        for place in found.at
        if any(place[1].rsplit(" ", 1)[0] in sheet.all_paths for sheet in explained)
    }
    # Once a site is known to hold the seeds, a coincidence is less likely.
    needed = needed_evidence(seeds) / (1 if first else 2)
    return [
        alignment
        for alignment in align(pairs, core)
        if alignment.evidence >= needed and (len(alignment.places) > 1 or _stands_alone(alignment))
        if not (alignment.anchor in aside and not alignment.headed)
    ][:ALIGNMENTS_TRIED]


def _stands_alone(alignment: Alignment) -> bool:
    """One field is proof enough in a page's heading, or when the seeds have no other."""
    return alignment.headed or all(len(found.seed.values) == 1 for found in alignment.pairs)
