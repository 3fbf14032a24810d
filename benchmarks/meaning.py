"""Sites that share no record with the seeds, read with all that is known of the fields and with less.

Each folder holds project.toml and truth.csv (site, page, record, field, value). Seeds that a site has are removed
first; if too few are left, the pages that have them are removed instead. The corpus is the other sites' wrappers.
Every site is also tried with the other folders' seeds, where any rule is a false alarm unless the entity is the same.
"""

import argparse
import csv
import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz, process

from untemplate import Wrapper
from untemplate.engine.learn.site import Options, learn_wrapper
from untemplate.engine.values.folding import fold, key
from untemplate.schemas.fields import Fields, core_fields
from untemplate.schemas.project import load_project
from untemplate.schemas.records import Page, Seed
from untemplate.schemas.wrapper import WrapperSpec
from untemplate.tasks.fetch.sources import list_files, read_file
from untemplate.tasks.inputs import load_inputs
from untemplate.warehouse.pages import sample_rank

# Of 100. Generous, as a shared entity left in would flatter the result.
SAME_NAME = 80
SCORED_PAGES = 300
FEWEST_SEEDS = 5

Truth = dict[tuple[str, str], dict[int, set[str]]]  # by page and field, each record's values


class Site(NamedTuple):
    case: str
    name: str
    fields: Fields
    seeds: list[Seed]
    pages: list[Page]
    truth: Truth
    learned: WrapperSpec  # with all the seeds


def read_sites(folder: Path) -> list[Site]:
    project = load_project(folder)
    fields, seeds = load_inputs(project)
    with (folder / "truth.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    sites, core = [], core_fields(fields)[0]
    for site in project.sites:
        raw = (page for source in site.source for file in list_files(source, "out") for page in read_file(file))
        pages = sorted((Page(page.name, page.body) for page in raw), key=lambda page: sample_rank(page.name))
        learned = learn_wrapper(pages, seeds, fields)
        truth: Truth = defaultdict(lambda: defaultdict(set))
        own = [row for row in rows if row["site"] == site.name]
        for row in own:
            truth[row["page"], row["field"]][int(row["record"])] |= {key(row["value"])} - {""}
        named = [row for row in own if row["field"] == core]
        names = [fold(" ".join(seed.values.get(core, ()))) for seed in seeds]
        same = process.cdist(names, [fold(row["value"]) for row in named], scorer=fuzz.token_set_ratio) >= SAME_NAME
        left = [seed for seed, shared in zip(seeds, same.any(axis=1), strict=True) if not shared]
        if len(left) < FEWEST_SEEDS:
            holding = {row["page"] for row, shared in zip(named, same.any(axis=0), strict=True) if shared}
            left, pages = seeds, [page for page in pages if page.name not in holding]
        sites.append(Site(folder.name, site.name, fields, left, pages, truth, learned))
    return sites


def f1(site: Site, spec: WrapperSpec) -> float:
    """The mean over fields. A field that the site lacks counts only if values were invented for it."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    wrapper = Wrapper(spec)
    for page in site.pages[:SCORED_PAGES]:
        records = wrapper.extract(page.body)
        for name, field in site.fields.items():
            if (page.name, name) in site.truth:
                cells = [record[name] for record in records if name in record]
                found = {key(value) for cell in cells for value in (cell if field.many else [cell])}
                counts[name]["all"] += len(found)
                for values in site.truth[page.name, name].values():
                    wanted = len(values) if field.many else min(1, len(values))
                    counts[name].update(right=min(wanted, len(values & found)), all=wanted)
    return statistics.fmean(min(1, 2 * count["right"] / count["all"]) for count in counts.values() if count["all"])


def guess(site: Site, known: Site, sites: list[Site], without: str = "") -> WrapperSpec:
    labels = defaultdict(list)
    for other in sites:
        if other.name != site.name and other.fields == known.fields and without != "no corpus":
            for name, label in other.learned.labels.items():
                labels[name].append(label)
    seeds = [] if without == "no values" else known.seeds
    return learn_wrapper(site.pages[:SCORED_PAGES], seeds, known.fields, Options(labels=labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--quick", action="store_true", help="only with all that is known, and no other folder's seeds")
    options = parser.parse_args()
    sites = [site for folder in options.folders for site in read_sites(folder)]
    trials = ["all"] if options.quick else ["all", "no values", "no corpus"]
    print(f"{'':30}", *(f"{name:>10}" for name in trials), "  also gets rules from the seeds of")
    scores = []
    for site in sites:
        scores.append([f1(site, guess(site, site, sites, without)) for without in trials])
        foreign = {other.case: other for other in sites if other.case != site.case and not options.quick}
        alarms = [case for case, other in foreign.items() if guess(site, other, sites).rules]
        print(f"{site.case + ' ' + site.name:30}", *(f"{score:10.3f}" for score in scores[-1]), " ", *alarms)
    print(f"{'mean':30}", *(f"{statistics.fmean(column):10.3f}" for column in zip(*scores, strict=True)))


if __name__ == "__main__":
    main()
