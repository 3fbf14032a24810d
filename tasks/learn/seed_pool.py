"""The records that sites have to teach one another: one pool a round, from which each site is offered a few.

The pool is indexed once, and a site looks its own words up in it, so a site costs the same among 200 as among 5.
"""

import html
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import pyarrow.compute as pc

from untemplate.engine.page.document import decode
from untemplate.engine.second_pass import MOST_GUIDES
from untemplate.engine.values.folding import words
from untemplate.schemas.fields import identifying_fields
from untemplate.schemas.records import Seed
from untemplate.schemas.runs import Offer, SiteResult
from untemplate.tasks.job import Job
from untemplate.tasks.learn.attempts import Attempt, donors_among, gain_keys, is_untried, lacking_fields
from untemplate.tasks.learn.seeds import MOST_SEEDS, as_seeds, trusted_facts
from untemplate.tasks.seed_files import mixed_seeds_json, read_mixed_seeds_json
from untemplate.warehouse.pages import PageStore, sample_rank
from untemplate.warehouse.verdicts import apply_verdicts
from untemplate.warehouse.workspace import Workspace

# Far more than a rule needs, as some only seem to be on the site.
MOST_OFFERED = 200
# Where few are on the site, others make up this number. They show what each field is like.
FEWEST_OFFERED = 50
# Enough to find a few dozen records where 1 page in 100 has one.
PAGES_SEARCHED, BYTES_SEARCHED = 4000, 100 << 20
# A value that more of one site's records have does not tell which record a page is about.
MOST_HOLDERS = 3
# Sites add and drop words, such as a subtitle or an edition.
SHARE_OF_WORDS = 0.6
LONGEST_NAME = 200


class Pool(NamedTuple):
    seeds: str  # a file
    fields: frozenset[str]
    donors: dict[str, tuple[int, str]]  # site -> its round and its wrapper


def gather_pool(job: Job, results: Sequence[SiteResult]) -> Pool:
    workspace, donors = job.workspace, donors_among(results)
    seeds: list[Seed] = []
    for done, donor in enumerate(sorted(donors, key=lambda donor: donor.summary.records)):
        facts = apply_verdicts(job.main_workspace, workspace.read_table(donor.facts), job.fields)
        facts = trusted_facts(facts, workspace.read_table(donor.rules), job.fields).filter(~pc.field("stale"))
        # What the small sites leave of their share goes to the large ones.
        seeds += as_seeds(facts, donor.summary.name, job.fields, (MOST_SEEDS - len(seeds)) // (len(donors) - done))
    if donors and not job.discovered:
        seeds = _unknown(seeds, job.seeds(donors[0].summary.name), identifying_fields(job.fields))
    fields = frozenset(name for donor in donors for name in donor.trusted)
    about = {donor.summary.name: (donor.round, donor.wrapper) for donor in donors}
    return Pool(workspace.keep(mixed_seeds_json(seeds)), fields, about)


def _unknown(seeds: Sequence[Seed], known: Sequence[Seed], core: Sequence[str]) -> list[Seed]:
    """Every site has been shown the user's seeds, so a record that says no more than one of them teaches nothing."""
    by_name = {tuple(map(seed.values.get, core)): seed for seed in known}
    twins = (by_name.get(tuple(map(seed.values.get, core))) for seed in seeds)
    return [
        seed
        for seed, twin in zip(seeds, twins, strict=True)
        if not twin or seed.children or not seed.values.items() <= twin.values.items()
    ]


class PoolIndex:
    """Finds the seeds whose names or ids a text has the words of."""

    def __init__(self, seeds: Sequence[Seed], naming: Sequence[str]) -> None:
        distinct = {repr((seed.values, seed.children)): seed for seed in reversed(seeds)}
        self.seeds = [distinct[text] for text in sorted(distinct, key=sample_rank)]
        holders: dict[frozenset[str], list[int]] = defaultdict(list)
        for number, seed in enumerate(self.seeds):
            for value in {
                value for name in naming for value in seed.values.get(name, ()) if len(value) <= LONGEST_NAME
            }:
                holders[frozenset(words(value))].append(number)
        self.holders = {
            name: numbers
            for name, numbers in holders.items()
            if name and max(Counter(self.seeds[number].origin for number in numbers).values()) <= MOST_HOLDERS
        }
        frequency = Counter(word for name in self.holders for word in name)
        self.names_by_word: dict[str, list[frozenset[str]]] = defaultdict(list)
        for name in self.holders:
            # A text that has enough of the name's words has one of its rarest.
            rarest = sorted(name, key=lambda word: (frequency[word], word))
            for word in rarest[: 1 + int(len(name) * (1 - SHARE_OF_WORDS))]:
                self.names_by_word[word].append(name)

    def find(self, text: str) -> Counter[int]:
        """For each seed that seems to be in the text, how many words say so."""
        present, found = set(words(text)), Counter[int]()
        for name in {name for word in present for name in self.names_by_word.get(word, ())}:
            if (shared := len(name & present)) >= SHARE_OF_WORDS * len(name):
                found.update(dict.fromkeys(self.holders[name], shared))
        return found


@lru_cache(1)
def _index(location: str, file: str, naming: tuple[str, ...]) -> PoolIndex:
    return PoolIndex(read_mixed_seeds_json(Workspace(location).read_bytes(file)), naming)


def make_offer(job: Job, attempt: Attempt, pool: Pool) -> tuple[Attempt, bool]:
    """The attempt with what the pool has for its site, and whether there is any news to learn from."""
    current = attempt.current
    assert current is not None
    lacking, is_sure = lacking_fields(job, current), bool(current.trusted) and not current.is_broken
    news: object = None
    if lacking & pool.fields:
        core = identifying_fields(job.fields)
        naming = tuple(n for n, field in job.fields.items() if n in core or field.type in ("text", "id", "phone"))
        index = _index(job.location, pool.seeds, naming)
        found, pages = _search(index, _values(job, current) if is_sure else _texts(job, attempt.site), attempt.site)
        counts = Counter(name for seed in found for name in (*seed.values, *seed.children))
        if lacking.intersection(counts) if is_sure else index.seeds:
            news = (
                sorted((name, n.bit_length()) for name, n in counts.items()),
                is_sure or len(index.seeds).bit_length(),
            )
            attempt = _offered(job, attempt, pool, index, found, pages)
    keys = gain_keys(job, attempt, news)
    return attempt._replace(keys=(*attempt.keys, *keys)), is_untried(keys, current)


def _search(index: PoolIndex, texts: Iterator[tuple[str, str]], site: str) -> tuple[list[Seed], list[str]]:
    """The other sites' seeds that seem to be on this one, and their pages, the likeliest first."""
    best: dict[int, tuple[int, str]] = {}
    for page, text in texts:
        for number, score in index.find(text).items():
            if index.seeds[number].origin != site and score > best.get(number, (0,))[0]:
                best[number] = score, page
    numbers = sorted(best, key=lambda number: (-best[number][0], number))[:MOST_OFFERED]
    return [index.seeds[number] for number in numbers], list(dict.fromkeys(best[number][1] for number in numbers))


def _offered(job: Job, attempt: Attempt, pool: Pool, index: PoolIndex, found: list[Seed], pages: list[str]) -> Attempt:
    taken = set(map(id, found))
    others = (seed for seed in index.seeds if seed.origin != attempt.site and id(seed) not in taken)
    seeds = [*found, *islice(others, max(FEWEST_OFFERED - len(found), 0))]
    origins = list(dict.fromkeys(seed.origin for seed in seeds))
    wrappers = tuple(sorted(pool.donors[origin][1] for origin in origins[:MOST_GUIDES]))
    offer = Offer(seeds=job.workspace.keep(mixed_seeds_json(seeds)), pages=tuple(pages), wrappers=wrappers)
    return attempt._replace(offer=offer, round=1 + max((pool.donors[s.origin][0] for s in found or seeds), default=0))


def _values(job: Job, result: SiteResult) -> Iterator[tuple[str, str]]:
    """A site that has sure rules need not be read again: what they gave says which records it has."""
    facts = job.workspace.read_table(result.facts, ["page", "value"])
    pages = sorted(pc.unique(facts["page"]).to_pylist(), key=sample_rank)[:PAGES_SEARCHED]
    grouped = (
        facts.filter(pc.field("page").isin(pages)).group_by("page", use_threads=False).aggregate([("value", "list")])
    )
    return zip(grouped["page"].to_pylist(), pc.binary_join(grouped["value_list"], "\n").to_pylist(), strict=True)


def _texts(job: Job, site: str) -> Iterator[tuple[str, str]]:
    store, size = PageStore(job.workspace, site), 0
    for page in islice(store.sample(store.index()), PAGES_SEARCHED):
        yield page.name, html.unescape(decode(page.body, page.content_type))
        if (size := size + len(page.body)) >= BYTES_SEARCHED:
            return
