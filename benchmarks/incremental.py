"""The CPU time of `untemplate run` with nothing changed, as a share of a cold run's."""

import argparse
import statistics
import tempfile
from pathlib import Path

from measuring import EMPTY_FLOW, measure, prefect_server

# The fixed cost beyond Prefect's: loading untemplate, Arrow and DuckDB.
IMPORTS = f"import untemplate.cli, untemplate.cli.summary{EMPTY_FLOW}import untemplate.flows.pipeline"


def one_round(project: Path) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as out:
        run = ("-m", "untemplate", "run", project, "--out", out)
        return tuple(measure(*command).cpu for command in [("-c", EMPTY_FLOW), ("-c", IMPORTS), run, run])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a project file")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with prefect_server():
        rounds = [one_round(args.project) for _ in range(args.rounds)]
    prefect, imports, cold, unchanged = map(statistics.median, zip(*rounds, strict=True))
    print(f"CPU seconds, median of {args.rounds}: cold {cold:.2f}, unchanged {unchanged:.2f}")
    print("unchanged / cold (the target is under 10% without Prefect's start-up):")
    for name, fixed in {"nothing": 0, "Prefect's start-up": prefect, "that and untemplate's imports": imports}.items():
        print(f"  less {name:30} {fixed:5.2f} s {(unchanged - fixed) / (cold - fixed):7.1%}")


if __name__ == "__main__":
    main()
