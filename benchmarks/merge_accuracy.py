"""False merges among distinct records that are dealt out to sites, and F1 on tables with labelled matches.

    python benchmarks/merge_accuracy.py FOLDERS...

training/merge_subjects.py describes the folders. Each subject is merged with priors that were fitted without it.
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
from merge_scaling import pair_f1

sys.path.insert(0, str(Path(__file__).parents[1]))

from training.merge_priors import LEAST_RECORDS, fit, observe
from training.merge_subjects import MergeSubject, Sites, facts_of, read_subjects
from untemplate.engine.merge import merge
from untemplate.engine.merge.match import matching

SITES, RECORDS = (2, 5, 20), (1, 5, 50)
FOLDS = 3


def deals(subject: MergeSubject) -> Iterator[tuple[tuple[int, int], Sites]]:
    """A subject with too few records gives as many as it has, but no shape twice."""
    records, shapes = subject.distinct_records(), set()
    for sites, size in product(SITES, RECORDS):
        count = min(sites, len(records))
        shape = count, min(size, len(records) // max(count, 1))
        if count > 1 and shape not in shapes:
            shapes.add(shape)
            drawn = random.Random(f"{subject.name} {sites} {size}").sample(records, shape[0] * shape[1])
            yield (sites, size), {f"site{number}": drawn[number::count] for number in range(count)}


def f1(subject: MergeSubject, names: tuple[str, ...]) -> float:
    members = merge(facts_of({name: subject.sites[name] for name in names}), subject.fields).members
    places = zip(members["site"].to_pylist(), members["record"].to_pylist(), strict=True)
    return pair_f1(pa.array([subject.entities[place] for place in places]), members["entity_id"])


def measure(subject: MergeSubject, dealt: Counter[tuple[int, int]], lost: Counter[tuple[int, int]]) -> None:
    before = dealt.total(), lost.total()
    for shape, sites in deals(subject):
        merged = merge(facts_of(sites), subject.fields)
        dealt[shape] += len(merged.members)
        lost[shape] += len(merged.members) - len(merged.entities)
    print(f"{subject.name}: {lost.total() - before[1]} of {dealt.total() - before[0]} merged falsely", flush=True)
    if subject.entities:
        for names in dict.fromkeys([tuple(subject.sites), *combinations(subject.sites, 2)]):
            print(f"  F1 {f1(subject, names):.3f}: {', '.join(names)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    # In this order the subjects with labelled matches fall into different folds.
    subjects = sorted(read_subjects(parser.parse_args().folders), key=lambda subject: not subject.entities)
    seen = [observe(subject) for subject in subjects if len(subject.distinct_records()) >= LEAST_RECORDS]
    dealt, lost = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
    for fold in (subjects[start::FOLDS] for start in range(FOLDS)):
        priors = fit([other for other in seen if other.name not in {subject.name for subject in fold}])
        with patch.object(matching, "fitted_priors", return_value=priors):
            for subject in fold:
                measure(subject, dealt, lost)
    for sites, size in sorted(dealt):
        print(f"{sites} sites of {size}: {lost[sites, size]} of {dealt[sites, size]:,}")
    print(f"{len(subjects)} subjects: {lost.total()} of {dealt.total():,} records merged falsely")


if __name__ == "__main__":
    main()
