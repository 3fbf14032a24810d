"""The CPU time that a site adds to a cold run, among few generated sites and among many. It should be about the same.

Each has three pages. Most share a record with the seeds, every other one lacks a field, and every tenth is off topic.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measuring import measure, prefect_server

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from pipeline.shops import Shops, classed, labelled, off_topic, without


def write_project(folder: Path, sites: int) -> Path:
    shops = Shops(folder, seeds=range(5))
    for site in range(sites):
        own = [1000 + 2 * site, 1001 + 2 * site]
        if site % 10 == 9:
            shops.put(f"site{site}", [*own, -site], off_topic)
        else:
            layout = labelled if site % 3 else classed
            shops.put(f"site{site}", [site % 5, *own], layout, without("maker") if site % 2 else dict)
    return Path(shops.write())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, nargs="+", default=[2, 20, 200])
    args = parser.parse_args()
    last, added = None, []
    with prefect_server():
        for sites in args.sites:
            with tempfile.TemporaryDirectory() as folder:
                project = write_project(Path(folder), sites)
                cpu = measure("-m", "untemplate", "run", project, "--out", Path(folder, "out")).cpu
            if last:
                added.append((cpu - last[1]) / (sites - last[0]))
            each = f", {added[-1]:.3f} s for each further site" if last else ""
            print(f"{sites:4} sites: {cpu:6.1f} CPU s{each}", flush=True)
            last = sites, cpu
    if len(added) > 1:
        print(f"a site adds {added[-1] / added[0]:.2f} times as much among many as among few")


if __name__ == "__main__":
    main()
