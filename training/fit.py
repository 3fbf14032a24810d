"""Fit the learner's model on labelled folders and generated sites, and cross-validate it.

A folder holds examples.json, or else project.toml, seeds and truth.csv. FOLDER=SUBJECT names its subject, so that
folders about the same things are weighed and held out together. docs/method.md describes the steps.
"""

import argparse
import gc
import json
import multiprocessing
import pickle
import random
import sys
import zlib
from pathlib import Path

from training import report, trees
from training.episodes import Episode, from_examples, from_project, in_another_language, off_topic
from training.generated.sites import CHANCE_SITES, generate
from training.recording import Teacher
from training.trees import Decision
from untemplate.engine.learn.model.trees import MODEL_FILE

HELD_OUT_EVERY = 4
OFF_TOPIC_SHARE, FOREIGN_SHARE = 0.12, 0.2

episodes: list[Episode] = []  # workers inherit it


def read_episodes(options: argparse.Namespace) -> tuple[list[Episode], dict[str, list[str]]]:
    """The episodes, and each folder's sites."""
    found, sites = [], {}
    for named in options.folders:
        path, _, subject = named.partition("=")
        read = from_examples if Path(path, "examples.json").exists() else from_project
        found += (own := list(read(Path(path), subject or Path(path).name)))
        sites[Path(path).name] = list(dict.fromkeys(episode.site for episode in own))
    made = list(map(generate, range(options.generated)))
    rng = random.Random(0)
    for some in (found, made):
        some += [in_another_language(one) for one in some if one.setting == "unseen" and rng.random() < FOREIGN_SHARE]
    # Generated subjects resemble some real ones, so each sort is off topic only among its own.
    strays = [
        one
        for some in (found, made[:CHANCE_SITES])
        for one in off_topic(some, round(OFF_TOPIC_SHARE * len(some)), random.Random(0))
    ]
    return [*found, *made, *strays], sites


def record(number: int) -> list[Decision]:
    episode = episodes[number]
    choices = Teacher(episode).run()
    return [
        Decision(number, episode.subject, episode.site, episode.setting, episode.case, choice) for choice in choices
    ]


def record_all(processes: int) -> list[Decision]:
    gc.freeze()
    gc.set_threshold(200_000)
    decisions = []
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        for done, found in enumerate(pool.imap(record, range(len(episodes)), chunksize=4), 1):
            decisions += found
            print(f"\r{done:,} of {len(episodes):,} episodes", end="", file=sys.stderr)
    print(file=sys.stderr)
    return decisions


def cross_validate(decisions: list[Decision], groups: list[int]) -> list:
    """Each decision's scores, from trees that saw nothing of its group."""
    scores = [None] * len(decisions)
    for group in sorted(set(groups)):
        forests = trees.fit_all([one for one, own in zip(decisions, groups, strict=True) if own != group])
        for at, one in enumerate(decisions):
            if groups[at] == group:
                scores[at] = forests[one.choice.what].predict(one.choice)
    return scores


def subject_folds(decisions: list[Decision], folds: int) -> list[int]:
    """A generated subject goes with the real one of its name."""
    subjects = sorted({one.subject.removeprefix("generated ") for one in decisions})
    return [subjects.index(one.subject.removeprefix("generated ")) % folds for one in decisions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", metavar="FOLDER[=SUBJECT]")
    parser.add_argument("--generated", type=int, default=2050, help="how many sites to generate")
    parser.add_argument(
        "--hold-out", nargs="+", default=[], metavar="NAME", help="folders whose every fourth site is left out"
    )
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--processes", type=int, default=None)
    parser.add_argument("--features", type=Path, help="a file to keep the recorded features in, and to take them from")
    parser.add_argument("--model", type=Path, default=MODEL_FILE)
    options = parser.parse_args()
    if options.features and options.features.exists():
        decisions, sites = pickle.loads(options.features.read_bytes())
    else:
        episodes[:], sites = read_episodes(options)
        decisions = record_all(options.processes)
        if options.features:
            options.features.write_bytes(pickle.dumps((decisions, sites)))
    spared = {site for name in options.hold_out for site in sites[name][::HELD_OUT_EVERY]}
    decisions = [one for one in decisions if one.site not in spared]
    by_site = cross_validate(decisions, [zlib.crc32(one.site.encode()) % options.folds for one in decisions])
    model = {what: forest.as_numbers() for what, forest in trees.fit_all(decisions).items()}
    model["calibration"] = report.calibration(decisions, by_site)
    options.model.write_text(json.dumps(model, separators=(",", ":")) + "\n")
    report.show(
        decisions,
        {
            "sites held out": by_site,
            "subjects held out": cross_validate(decisions, subject_folds(decisions, options.folds)),
        },
    )


if __name__ == "__main__":
    main()
