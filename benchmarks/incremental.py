"""The CPU time of `untemplate run` with nothing changed, as a share of a cold run's."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from untemplate.flows.server import Server

# What any flow costs before it does a thing: the interpreter, importing Prefect, and one flow run with one task.
EMPTY_FLOW = """
from untemplate.flows.server import importing, quieten
quieten()
with importing():
    from prefect import flow, task
flow(lambda: task(lambda: None, name="nothing")(), name="empty")()
"""
# The rest of the fixed cost: loading untemplate, Arrow and DuckDB.
IMPORTS = f"import untemplate.cli, untemplate.cli.summary{EMPTY_FLOW}import untemplate.flows.pipeline"


def cpu_seconds(*arguments: object) -> float:
    """Of a Python process and its workers. The server is not among them."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, "-P", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def one_round(project: Path) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as out:
        run = ("-m", "untemplate", "run", project, "--out", out)
        return cpu_seconds("-c", EMPTY_FLOW), cpu_seconds("-c", IMPORTS), cpu_seconds(*run), cpu_seconds(*run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a project file")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["PREFECT_HOME"] = home
        server = None if os.environ.get("PREFECT_API_URL") else Server()
        if server:
            os.environ["PREFECT_API_URL"] = server.url()
        rounds = [one_round(args.project) for _ in range(args.rounds)]
        if server:
            server.stop()
    prefect, imports, cold, unchanged = map(statistics.median, zip(*rounds, strict=True))
    print(f"CPU seconds, median of {args.rounds}: cold {cold:.2f}, unchanged {unchanged:.2f}")
    print("unchanged / cold (the target is under 10% without Prefect's start-up):")
    for name, fixed in {"nothing": 0, "Prefect's start-up": prefect, "that and untemplate's imports": imports}.items():
        print(f"  less {name:30} {fixed:5.2f} s {(unchanged - fixed) / (cold - fixed):7.1%}")


if __name__ == "__main__":
    main()
