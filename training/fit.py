"""Fit the learner's model on the manifest's labelled folders and on generated sites. docs/method.md has the steps.

The models of the cross-validation, which each lack some subjects, are written to the work folder and nowhere else.
"""

import argparse
import gc
import json
import multiprocessing
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from training import report, trees
from training.corpus import read_episodes, without_known_values
from training.derived import Scored, calibration, topic_decisions
from training.episodes import Episode
from training.manifest import MANIFEST, Manifest, changed_folders, read_manifest
from training.recording import Decision, Recorder, SlotRecorder
from untemplate.engine.learn.model.scorer import MODEL_FILE
from untemplate.engine.learn.model.trees import Forest

WORK = Path("build/fit")
# Slots are thousands a page, so a part of the episodes gives enough of them.
SLOT_EPISODES_EVERY = 4
ALL = None  # in place of a fold: nothing is held out

Parts = dict[int | None, dict[str, Any]]
"""By the fold that was held out, the numbers of each part of the model."""

_inherited: list[Callable[[Any], Any]] = []  # forked workers have it, so its data need not be sent


def _call_inherited(job: Any) -> Any:
    return _inherited[0](job)


def in_parallel(work: Callable[[Any], Any], jobs: Iterable[Any], what: str, processes: int | None) -> list[Any]:
    _inherited[:], jobs, results = [work], list(jobs), []
    gc.freeze()
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        for result in pool.imap(_call_inherited, jobs):
            results.append(result)
            print(f"\r{len(results):,} of {len(jobs):,} {what}", end="", file=sys.stderr)
    print(file=sys.stderr)
    return results


def record(
    episodes: Sequence[Episode], recorder: Callable[[Episode, int], Recorder], processes: int | None
) -> list[Decision]:
    found = in_parallel(lambda at: recorder(episodes[at], at).run(), range(len(episodes)), "episodes", processes)
    return [decision for decisions in found for decision in decisions]


def fit_parts(decisions: Sequence[Decision], manifest: Manifest, into: Parts, processes: int | None) -> list[Scored]:
    """Fit on all the decisions, and without each fold. Each decision is scored by the fit that lacks its fold."""
    folds = [manifest.fold_of(decision.subject) for decision in decisions]

    def fit_without(job: tuple[str, int | None]) -> dict[str, Any]:
        part, fold = job
        return trees.fit([own for own, its in zip(decisions, folds, strict=True) if its != fold], part)

    jobs = [(part, fold) for part in sorted({decision.part for decision in decisions}) for fold in into]
    forests = {}
    for (part, fold), numbers in zip(jobs, in_parallel(fit_without, jobs, "fits", processes), strict=True):
        into[fold][part], forests[part, fold] = numbers, Forest(numbers)
    return [
        Scored(own, forests[own.part, fold].predict(own.features)) for own, fold in zip(decisions, folds, strict=True)
    ]


def write_model(path: Path, parts: dict[str, Any], **rest: Any) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**rest, "parts": dict(sorted(parts.items()))}, separators=(",", ":")) + "\n")
    return path


def fold_file(work: Path, fold: int) -> Path:
    return work / f"without-fold-{fold}.json"


def write_models(parts: Parts, scored: Sequence[Scored], manifest: Manifest, work: Path, shipped: Path) -> None:
    for fold, own in parts.items():
        held_out = [] if fold is ALL else manifest.folds[fold]
        provenance = {
            "manifest": manifest.digest,
            "folders": len(manifest.folders),
            "generated_sites": manifest.generated_sites,
            "held_out": held_out,
        }
        curves = calibration([other for other in scored if manifest.fold_of(other.decision.subject) != fold])
        write_model(shipped if fold is ALL else fold_file(work, fold), own, provenance=provenance, calibration=curves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, help="the folder that the manifest's paths are relative to")
    parser.add_argument("--manifest", type=Path, default=MANIFEST, help="with another, the model goes to --work")
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    manifest, processes = read_manifest(options.manifest), options.processes
    if changed := changed_folders(manifest, options.cases):
        sys.exit("\n".join(f"{path} has the hash {own}, and the manifest another." for path, own in changed.items()))
    episodes = read_episodes(manifest, options.cases)
    parts: Parts = {fold: {} for fold in (ALL, *range(len(manifest.folds)))}

    unseeded = [episode for episode in episodes if episode.setting in ("unseen", "named")]
    slots = record(unseeded[::SLOT_EPISODES_EVERY], SlotRecorder, processes)
    scored = fit_parts(slots, manifest, parts, processes)
    slot_model = write_model(options.work / "slots.json", parts[ALL])

    decisions = record(episodes, partial(Recorder, model_file=slot_model), processes)
    scored += fit_parts([*decisions, *without_known_values(decisions)], manifest, parts, processes)
    scored += fit_parts(list(topic_decisions(scored)), manifest, parts, processes)

    is_shipped = options.manifest.resolve() == MANIFEST.resolve()
    write_models(parts, scored, manifest, options.work, MODEL_FILE if is_shipped else options.work / "model.json")
    report.show(scored)


if __name__ == "__main__":
    main()
