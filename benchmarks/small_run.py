"""A small rerun with no Prefect server configured, in imports of Prefect. Two generated sites have 12 pages each."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import measure

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from pipeline.shops import Shops, classed, labelled

ROUNDS = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PREFECT_API_URL", None)
        os.environ["PREFECT_HOME"] = f"{folder}/prefect"
        shops = Shops(Path(folder))
        shops.put("a", range(12), labelled)
        shops.put("b", range(3, 15), classed)
        run = ("-m", "untemplate", "run", shops.write(), "--out", shops.out)
        print(f"the first run, which creates Prefect's database: {measure(*run)}")
        rounds = [(measure("-c", "from prefect import flow, task"), measure(*run)) for _ in range(ROUNDS)]
    for imported, rerun in rounds:
        print(f"importing Prefect: {imported}; a rerun: {rerun}")
    wall = statistics.median(rerun.wall / imported.wall for imported, rerun in rounds)
    cpu = statistics.median(rerun.cpu / imported.cpu for imported, rerun in rounds)
    print(f"a rerun takes as long as {wall:.1f} imports, and the CPU of {cpu:.1f} with its server's")


if __name__ == "__main__":
    main()
