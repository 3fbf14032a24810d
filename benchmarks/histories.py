"""Drives a generated shop through random histories, and counts those in which the guard kept its promises.

The events are edits, outages, emptied and cut pages, redesigns, new seeds, pins and fields, verdicts and rollbacks.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from pipeline.histories import History


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=100)
    parser.add_argument("--nights", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    survived = 0
    for seed in range(args.first_seed, args.first_seed + args.histories):
        with tempfile.TemporaryDirectory() as folder:
            try:
                History(Path(folder), seed).live(args.nights)
                survived += 1
            except AssertionError as error:
                print(f"seed {seed}: {error}", flush=True)
    print(
        f"{survived} of {args.histories} histories of {args.nights} nights survived, in {time.process_time():.0f} CPU s"
    )
    return int(survived < args.histories)


if __name__ == "__main__":
    sys.exit(main())
