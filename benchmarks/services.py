"""Search by example: mean average precision with and without the concepts.

    python benchmarks/services.py relevant.json

The file has `files`, the path of a tar archive with a folder `offers`, and `relevant`: each request's right offers.
Every third request, from the second, was kept out of development.
"""

import argparse
import json
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import fmean

from untemplate.engine.services.files import read_operations
from untemplate.engine.services.ranking import Ranker


def average_precision(ranker: Ranker, request: Path, relevant: list[str], offers: int) -> float:
    hits = ranker.rank([ranker.query_like(operation) for operation in read_operations(request)], offers)
    ranked = dict.fromkeys(f"offers/{Path(hit.source).name}" for hit in hits)
    ranks = [rank for rank, name in enumerate(ranked, 1) if name in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("judgements", type=Path)
    parser.add_argument("--development", action="store_true", help="leave the held-out requests unseen")
    arguments = parser.parse_args()
    spec = json.loads(arguments.judgements.read_text(encoding="utf-8"))
    requests = list(spec["relevant"])
    groups = {"development": [name for name in requests if name not in requests[1::3]]}
    if not arguments.development:
        groups |= {"held out": requests[1::3], "all": requests}
    with tempfile.TemporaryDirectory() as folder, tarfile.open(arguments.judgements.parent / spec["files"]) as tar:
        tar.extractall(folder, filter="data")
        start = time.process_time()
        operations = [each for path in sorted(Path(folder).glob("offers/*")) for each in read_operations(path)]
        print(f"{len(operations):,} operations read in {time.process_time() - start:.1f} CPU s")
        for use_concepts in (False, True):
            start = time.process_time()
            ranker = Ranker(operations, use_concepts)
            print(f"{len(ranker.concepts)} concepts, indexed in {time.process_time() - start:.1f} CPU s")
            precisions = {
                name: average_precision(ranker, Path(folder, name), spec["relevant"][name], len(operations))
                for name in set().union(*groups.values())
            }
            for group, names in groups.items():
                print(f"  {group}, {len(names)} requests: {fmean(precisions[name] for name in names):.3f}")


if __name__ == "__main__":
    main()
