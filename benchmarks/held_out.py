"""Accuracy and confidence on a new subject: each site is learned with a model that was fitted without its subject.

Run `make fit` first, which leaves those models in its work folder. Each folder here holds examples.json, with one
record a page, and is named in training/manifest.toml; FOLDER-named is taken as FOLDER-unseen without its seeds.
"""

import argparse
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from training.episodes import Episode, from_examples
from training.fit import WORK, fold_file, in_parallel
from training.manifest import Manifest, read_manifest
from training.truth import right_values
from untemplate.engine.learn import Options, learn_wrapper
from untemplate.engine.learn.lessons import Lessons
from untemplate.engine.learn.model.scorer import Scorer
from untemplate.engine.page.document import parse
from untemplate.engine.second_pass import after_second_pass
from untemplate.engine.wrapper import Extractor
from untemplate.schemas.wrapper import WrapperSpec

BANDS = (0.5, 0.7, 0.9)


class Judged(NamedTuple):
    """One labelled field of one page."""

    field: str
    right: int
    found: int
    wanted: int
    confidence: float


def scorer_without(subject: str, manifest: Manifest, work: Path) -> Scorer:
    scorer = Scorer(fold_file(work, manifest.fold_of(subject)))
    if subject not in scorer.model.provenance["held_out"]:
        raise SystemExit(f"No model in {work} was fitted without {subject}. Run `make fit` again.")
    return scorer


def episodes(folder: Path, manifest: Manifest) -> list[Episode]:
    listed = folder.with_name(folder.name.replace("-named", "-unseen"))
    entry = next((own for own in manifest.folders if Path(own.path).name == listed.name), None)
    if entry is None:
        raise SystemExit(f"{folder} is not in the manifest, so its subject is unknown.")
    given = (replace(own, subject=entry.subject_of(own.site)) for own in from_examples(listed) if own.case)
    return [replace(own, seeds=own.seeds if listed == folder else [], case=folder.name) for own in given]


def judged(episode: Episode, wrapper: WrapperSpec) -> Iterator[Judged]:
    extractor = Extractor(wrapper)
    for page in (page for page in (*episode.pages, *episode.unseen_pages) if episode.truth.get(page.name)):
        record = next(iter(extractor.records(parse(page.body), page.name)), {})
        for name, labels in episode.truth[page.name][0].items():
            values = record.get(name, [])
            right, found, wanted = right_values(
                [v.text for v in values], labels, episode.fields[name], episode.by_value
            )
            yield Judged(name, round(right), found, wanted, values[0].rule.confidence if values else 0.0)


def f1s(site: list[Judged]) -> list[float]:
    """Of each of a site's fields."""
    right, total = Counter(), Counter()
    for own in site:
        right[own.field] += own.right
        total[own.field] += own.found + own.wanted
    return [2 * right[name] / count for name, count in total.items() if count]


def show_bands(sites: list[list[Judged]]) -> None:
    bands = defaultdict(list)
    for own in (own for site in sites for own in site if own.found):
        bands[bisect(BANDS, own.confidence)].append((own.confidence, own.right / own.found))
    for _, found in sorted(bands.items()):
        stated, right = map(fmean, zip(*found, strict=True))
        print(f"  {len(found):5} values with a mean confidence of {stated:.2f}: {right:.2f} are right")


def show(asked: list[Episode], wrappers: list[WrapperSpec]) -> None:
    by_ending = defaultdict(lambda: defaultdict(list))
    for episode, wrapper in zip(asked, wrappers, strict=True):
        by_ending[episode.case.partition("-")[2] or "seeded"][episode.case].append(list(judged(episode, wrapper)))
    for ending, cases in by_ending.items():
        scores = {case: fmean(f1 for site in sites for f1 in f1s(site)) for case, sites in cases.items()}
        sites = [site for own in cases.values() for site in own]
        silent = sum(not any(own.found for own in site) for site in sites)
        print(f"{ending}: F1 {fmean(scores.values()):.3f}; {silent} of {len(sites)} sites give nothing")
        print(*(f"  {case:28} {score:.3f}" for case, score in scores.items()), sep="\n")
        show_bands(sites)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--every", type=int, default=1, help="take every Nth site")
    parser.add_argument("--second-pass", action="store_true", help="then let each folder's sites help each other")
    parser.add_argument("--processes", type=int)
    options, manifest = parser.parse_args(), read_manifest()
    asked = [own for folder in options.folders for own in episodes(folder, manifest)[:: options.every]]

    def learn(episode: Episode, guides: Sequence[WrapperSpec] = ()) -> WrapperSpec:
        scorer, (labels, examples) = scorer_without(episode.subject, manifest, options.work), Lessons.of(guides)
        given = Options(labels=labels, examples=examples, scorer=scorer)
        return learn_wrapper(episode.pages, episode.seeds, episode.fields, given)

    def learn_again(at: int) -> WrapperSpec:
        same_case = {own.site: spec for own, spec in zip(asked, first, strict=True) if own.case == asked[at].case}
        return after_second_pass(asked[at].site, same_case, partial(learn, asked[at]))

    first = in_parallel(lambda at: learn(asked[at]), range(len(asked)), "sites", options.processes)
    show(asked, first)
    if options.second_pass:
        show(asked, in_parallel(learn_again, range(len(asked)), "sites", options.processes))


if __name__ == "__main__":
    main()
