"""An episode is one attempt to learn a site, with the right answers. Labelled folders give several for each site."""

import csv
import json
import random
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz, process

from untemplate.engine.tables import infer_fields, to_seeds
from untemplate.engine.values.folding import fold
from untemplate.schemas.fields import Field, core_fields
from untemplate.schemas.project import load_project
from untemplate.schemas.records import Page, Seed
from untemplate.tasks.fetch.sources import list_files, read_file
from untemplate.tasks.inputs import load_inputs

JSON_LD = re.compile(rb"(?is)<script[^>]*ld\+json[^>]*>.*?</script>")
# Of 100. Generous, as a shared entity left in would make an unseen site a seen one.
SAME_NAME = 80
# Of a large site, a sample is enough to label a rule, and to draw episodes from.
LABELLED_PAGES = 400
PLENTY_OF_SITES = 40

TrueRecord = dict[str, list[Any]]
"""By field: its values or spellings, or its children. An empty list is no value; a missing field is not labelled."""


@dataclass
class Episode:
    subject: str
    site: str
    setting: str  # seeded, unseen, named, discovery or off-topic
    pages: list[Page]
    seeds: list[Seed]
    fields: dict[str, Field]
    truth: dict[str, list[TrueRecord]]  # by page
    unseen_pages: list[Page] = field(default_factory=list)  # labelled, but not learned from
    kinds: dict[str, str] = field(default_factory=dict)  # by page, its template
    above: str = ""  # a field that may stand outside a list's rows
    case: str = ""  # set when the episode is just what a labelled folder asks
    is_whole: bool = False  # every value that a person would want is labelled
    by_value: bool = False  # numbers and dates are labelled by their value, and not as the page spells them
    absent: frozenset[str] = frozenset()  # fields that an off-topic site is sure to lack


def _listed(record: dict[str, Any]) -> TrueRecord:
    return {
        name: [_listed(v) if isinstance(v, dict) else v for v in (value if isinstance(value, list) else [value]) if v]
        for name, value in record.items()
    }


def _as_seeds(records: list[TrueRecord], fields: dict[str, Field]) -> list[Seed]:
    rows = [
        {
            name: values if fields[name].many or fields[name].fields else values[0]
            for name, values in record.items()
            if values and name in fields
        }
        for record in records
    ]
    return to_seeds(rows, fields)


def from_examples(folder: Path) -> Iterator[Episode]:
    """A folder with examples.json: for each site, pages to learn from, seeds, and the truth on other pages."""
    spec = json.loads((folder / "examples.json").read_text(encoding="utf-8"))
    with tarfile.open(folder / spec["pages"]) as tar:
        html = {member.name: tar.extractfile(member).read() for member in tar if member.isfile()}
    if spec.get("without_json_ld"):
        html = {name: JSON_LD.sub(b"", page) for name, page in html.items()}
    seeds_of = {task["site"]: task["seeds"] for task in spec["sites"]}
    for task in spec["sites"]:
        rng = random.Random(folder.name + task["site"])
        rows = [seed for site in task.get("seeds_of", [task["site"]]) for seed in seeds_of[site]]
        declared = task.get("fields") or spec.get("fields")
        fields = {name: Field(**keys) for name, keys in declared.items()} if declared else infer_fields(rows)
        truth = {page: list(map(_listed, records)) for page, records in task["truth"].items()}
        core = core_fields(fields)[0]
        for record in (records[0] for records in truth.values() if records and core not in records[0]):
            # A seed that has the record's other values labels its name.
            own = (
                s
                for s in map(_listed, task["seeds"])
                if all(set(s.get(n, ())) & set(v) for n, v in record.items() if v)
            )
            record.update((core, seed[core]) for seed in list(own) if core in seed and any(record.values()))
        pages = [Page(name, html[name]) for name in task["learn_from"]]
        rest = [Page(name, html[name]) for name in truth if name not in task["learn_from"]]
        setting = "unseen" if "seeds_of" in task else "seeded"
        given = Episode(folder.name, task["site"], setting, pages, to_seeds(rows, fields), fields, truth, rest[:8])
        given = replace(given, case=folder.name, by_value=bool(spec.get("by_value")))
        yield given
        yield from _variations(replace(given, case=""), rng, seeds_of)


def _variations(given: Episode, rng: random.Random, seeds_of: dict[str, list[dict[str, Any]]]) -> Iterator[Episode]:
    """More episodes from one site. A folder of many sites needs few."""
    labelled = [page for page in (*given.pages, *given.unseen_pages) if page.name in given.truth]
    is_plentiful = len(seeds_of) >= PLENTY_OF_SITES
    if given.setting == "unseen":
        for _ in range(int(rng.random() < 0.1) if is_plentiful else 2):
            yield _with_less(given, labelled, rng, seeds_of)
    elif is_plentiful:
        if rng.random() < 0.15:
            yield replace(given, pages=given.pages[:1], unseen_pages=labelled)
        if rng.random() < 0.15:
            yield replace(given, setting="discovery", seeds=[])
    elif len(labelled) > 1 and not given.by_value:
        yield from drawn(given, labelled, rng)


def _with_less(
    given: Episode, labelled: list[Page], rng: random.Random, seeds_of: dict[str, list[dict[str, Any]]]
) -> Episode:
    """With fewer pages, seeds and fields, and often without JSON-LD."""
    core = core_fields(given.fields)
    fields = {name: field for name, field in given.fields.items() if name in core or rng.random() < 0.8}
    others = sorted(seeds_of.keys() - {given.site})
    rows = [
        seed for site in rng.sample(others, min(len(others), rng.choice([0, 1, 2, 3, 10]))) for seed in seeds_of[site]
    ]
    seeds = to_seeds([{name: row[name] for name in fields if name in row} for row in rows], fields)
    pages = rng.sample(labelled, rng.randint(1, min(3, len(labelled))))
    rest = [page for page in labelled if page not in pages]
    if rng.random() < 0.4:
        pages, rest = ([page._replace(body=JSON_LD.sub(b"", page.body)) for page in own] for own in (pages, rest))
    setting = "unseen" if seeds else "named"
    return replace(given, setting=setting, pages=pages, unseen_pages=rest, seeds=seeds, fields=fields)


def drawn(given: Episode, labelled: list[Page], rng: random.Random) -> Iterator[Episode]:
    """Episodes whose seeds are true records of the site: of the pages learned from, of other pages, or none."""
    for setting in ("seeded", "seeded", "unseen", "discovery"):
        size = min(rng.choice([1, 2, 3, 6] if setting != "discovery" else [3, 8]), len(labelled) - 1)
        pages = rng.sample(labelled, size)
        rest = rng.sample([page for page in labelled if page not in pages], min(6, len(labelled) - size))
        source = pages if setting == "seeded" else rest
        records = [record for page in source for record in given.truth[page.name]]
        seeds = _as_seeds(rng.sample(records, min(len(records), rng.choice([1, 3, 5]))), given.fields)
        rest = rest if setting != "unseen" else []
        yield replace(
            given, setting=setting, pages=pages, unseen_pages=rest, seeds=[] if setting == "discovery" else seeds
        )


def from_project(folder: Path) -> Iterator[Episode]:
    """A folder with project.toml, seeds, and truth.csv (site, page, record, field, value)."""
    project = load_project(folder)
    fields, seeds = load_inputs(project)
    core = core_fields(fields)[0]
    records: dict[tuple[str, str], dict[str, TrueRecord]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    with (folder / "truth.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            records[row["site"], row["page"]][row["record"]][row["field"]] += filter(None, [row["value"]])
    for site in project.sites:
        rng = random.Random(folder.name + site.name)
        truth = {page: list(map(dict, found.values())) for (name, page), found in records.items() if name == site.name}
        named = [(page, fold(r[core][0])) for page, found in truth.items() for r in found if r.get(core)]
        names = [fold(" ".join(seed.values.get(core, ()))) for seed in seeds]
        scorer = fuzz.token_set_ratio if fields[core].type == "text" else fuzz.ratio
        same = (
            process.cdist(
                names,
                [name for _, name in named],
                scorer=scorer,
                score_cutoff=SAME_NAME if fields[core].type == "text" else 100,
            )
            > 0
        )
        holding = sorted({page for (page, _), shared in zip(named, same.any(axis=0), strict=True) if shared})
        free = sorted(truth.keys() - set(holding))
        wanted = {
            *rng.sample(holding, min(len(holding), LABELLED_PAGES // 2)),
            *rng.sample(free, min(len(free), LABELLED_PAGES // 2)),
        }
        raw = (page for source in site.source for file in list_files(source, "out") for page in read_file(file))
        pages = {page.name: Page(page.name, page.body) for page in raw if page.name in wanted}
        seen, unseen = ([pages[name] for name in some if name in pages] for some in (holding, free))
        absent = [seed for seed, shared in zip(seeds, same.any(axis=1), strict=True) if not shared]
        given = Episode(folder.name, site.name, "seeded", [], seeds, fields, {name: truth[name] for name in pages})
        if seen:
            for size in (3, 12):
                some = rng.sample(seen, min(size, len(seen))) + rng.sample(unseen, min(len(unseen), size // 3))
                rest = [page for page in pages.values() if page not in some]
                yield replace(
                    given, pages=some, unseen_pages=rng.sample(rest, 8), case=folder.name if size == 12 else ""
                )
        for size in (1, 2, 4, 12):
            pool, known = (unseen, seeds) if len(unseen) > 30 else (seen, absent)
            some = rng.sample(pool, size + 6)
            few = rng.sample(known, min(len(known), rng.choice([3, 5, 30]) if size < 12 else 300))
            yield replace(given, setting="unseen", pages=some[:size], unseen_pages=some[size:], seeds=few)
        some = rng.sample(list(pages.values()), 10)
        yield replace(given, setting="named", pages=some[:4], unseen_pages=some[4:], seeds=[])
        yield from drawn(given, list(pages.values()), rng)
