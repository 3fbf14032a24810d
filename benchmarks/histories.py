"""Drives a generated shop through random histories, and counts the nights on which the guard broke a promise.

The events are trade, sales, banners, sold-out and delisted items, redesigns, new templates, outages, walls, error
pages, slow losses, implausible values, new seeds, pins and fields, verdicts and rollbacks. The stages up to the guard
run directly.
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa

from untemplate.warehouse.database import scratch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from pipeline.histories import History

MOST_HELD, LEAST_RIGHT = 0.02, 0.99


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=500)
    parser.add_argument("--nights", type=int, default=8)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no history after this time")
    args = parser.parse_args()
    deadline = time.monotonic() + 60 * args.minutes
    # On tables of two dozen rows, threads only cost time.
    pa.set_cpu_count(1)
    with scratch() as db:
        db.execute("SET threads = 1")
    scores = []
    with tempfile.TemporaryDirectory() as first_nights:
        for seed in range(args.first_seed, args.first_seed + args.histories):
            with tempfile.TemporaryDirectory() as folder:
                scores.append(History(Path(folder), seed, Path(first_nights)).live(args.nights))
            for fault in scores[-1].faults:
                print(f"seed {seed}: {fault}", flush=True)
            if time.monotonic() > deadline:
                break
    harmed, right = sum(bool(score.harm) for score in scores), sum(not score.wrong_ending for score in scores)
    held, healthy = sum(len(score.false_holds) for score in scores), sum(score.healthy_nights for score in scores)
    print(f"{len(scores)} histories of {args.nights} nights, in {time.process_time():.0f} CPU s")
    print(f"{harmed} lost or replaced a right value without an alert")
    print(f"{sum(score.traceless for score in scores)} nights lost, within the shares, what vanished without a trace")
    print(f"{held} of {healthy} healthy nights were held")
    print(f"{sum(score.healthy_alerts for score in scores)} more had an alert")
    print(f"{right} ended with the right table")
    return int(harmed > 0 or held > MOST_HELD * healthy or right < LEAST_RIGHT * len(scores))


if __name__ == "__main__":
    sys.exit(main())
