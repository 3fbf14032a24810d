"""After each fault the last warehouse is whole, and the next run gives what an undisturbed one does."""

import itertools
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from operations import children
from operations.processes import PATIENCE, analyst, is_alive
from pipeline.shops import Shops, eventually

from untemplate.cli import main
from untemplate.flows import workers
from untemplate.tasks.extract import shards
from untemplate.warehouse import Workspace
from untemplate.warehouse.locking import locked

pytestmark = pytest.mark.slow

# Forks of a process that has done the importing start in milliseconds.
forks = multiprocessing.get_context("forkserver")
PRELOADED = ("cli", "cli.summary", "flows.pipeline", "engine.learn", "tasks.merge.merging")
forks.set_forkserver_preload([*(f"untemplate.{name}" for name in PRELOADED), "pandas", "pyarrow.dataset"])

# The stage that has to have begun, and the file that it is about to finish.
KILL_POINTS = {
    "storing pages": ("start", "store/*/*.parquet"),
    "indexing pages": ("start", "store/*/index.parquet"),
    "extracting": ("start", "cache/*.parquet"),
    "relearning": ("start", "history/*.json"),
    "merging": ("merge", "history/*.parquet"),
    "assessing": ("assess", "history/*.parquet"),
    "swapping the warehouse": ("publish", "warehouse.duckdb"),
    "committing": ("publish", "workspace.json"),
}


@contextmanager
def forked(function, *arguments):
    process = forks.Process(target=function, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def exit_status(process):
    process.join(PATIENCE)
    return process.exitcode


@pytest.mark.parametrize("point", KILL_POINTS)
def test_kill_9(nights, point):
    with forked(children.run_until_killed, nights, *KILL_POINTS[point]) as process:
        assert exit_status(process) == -signal.SIGKILL
    assert nights.everything() == (nights.second if point == "committing" else nights.first)
    assert nights.run_directly().exit_status == 3
    nights.assert_second_night_is_published()


def test_kill_9_while_pruning(nights, capsys):
    nights.run()
    with forked(children.prune_until_killed, nights) as process:
        assert exit_status(process) == -signal.SIGKILL
    assert main(["prune", "--out", str(nights.out)]) == 0
    assert "Deleted" in capsys.readouterr().out
    nights.assert_second_night_is_published()


def test_a_killed_worker_of_the_local_pool_is_replaced(nights, monkeypatch):
    marker = nights.folder / "killed"
    monkeypatch.setattr(workers, "POOL_WORTHY_BYTES", 0)
    monkeypatch.setattr(workers, "CORES", 2)
    monkeypatch.setattr(shards, "read_shard", partial(children.read_shard_or_die, marker))
    nights.run()
    assert marker.exists()
    nights.assert_second_night_is_published()


def test_all_threads_share_one_pool_which_ends_with_its_use():
    with workers.POOL.in_use(), ThreadPoolExecutor(8) as threads:
        pids = set(threads.map(lambda _: workers.compute(True, os.getpid), range(16)))
    assert len(pids) <= workers.CORES
    assert not any(map(psutil.pid_exists, pids))


def test_the_pool_maps_in_order_and_stops_with_its_reader():
    numbers = itertools.count()
    with workers.POOL.in_use():
        assert list(itertools.islice(workers.POOL.map(str, numbers), 3000)) == list(map(str, range(3000)))
    assert next(numbers) <= 3000 + (workers.CORES + 2) * workers.MAP_BATCH


@pytest.mark.parametrize("sizes", [{"shop": 300}, {"shop": 12, "other": 10}], ids=["its seed search", "two sites"])
def test_learning_in_the_pool_learns_the_same(tmp_path, prefect_server, monkeypatch, sizes):
    shops = Shops(tmp_path)
    for site, size in sizes.items():
        shops.put(site, range(size))
    alone = shops.from_scratch()
    for name, value in {"POOL_WORTHY_BYTES": 0, "CORES": 2, "WHILE_WORKERS_LOAD": 10}.items():
        monkeypatch.setattr(workers, name, value)
    assert shops.from_scratch() == alone
    assert len({path.read_text() for path in tmp_path.glob("scratch*/wrappers/shop.json")}) == 1


def test_the_pool_ends_with_a_killed_run(tmp_path):
    started = tmp_path / "started"
    with forked(children.keep_the_pool_busy, started) as process:
        eventually(lambda: (started.exists() and started.read_text()) or not process.is_alive(), PATIENCE)
        pool = psutil.Process(process.pid).children()
    try:
        assert int(started.read_text()) in [worker.pid for worker in pool]
        eventually(lambda: not any(map(is_alive, pool)))
    finally:
        for worker in filter(is_alive, pool):
            worker.kill()


def test_a_full_disk(nights, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    mount = 'mount -t tmpfs -o size=64m tmpfs "$0"'
    (disk := tmp_path / "disk").mkdir()
    try:
        subprocess.run([*unshare, "sh", "-c", mount, disk], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("a small file system cannot be mounted here")
    tests = str(Path(__file__).parents[1])
    done = subprocess.run(
        [*unshare, "sh", "-c", f'{mount} && exec "$@"', disk, sys.executable, "-P", "-m", "operations.full_disk", disk],
        input=pickle.dumps(nights),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), tests]))},
        capture_output=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr.decode()


def test_a_limit_on_the_size_of_files(nights, tmp_path):
    with forked(children.run_within_quota, nights, 100_000, tmp_path / "log") as process:
        assert exit_status(process) == 1
    said = (tmp_path / "log").read_text()
    assert "File too large" in said
    assert "Traceback" not in said
    assert nights.everything() == nights.first
    nights.run()
    nights.assert_second_night_is_published()


def test_two_runs_at_once_take_turns(nights, tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    with ExitStack() as stack:
        with locked(Workspace(nights.out)):
            first, second = (stack.enter_context(forked(children.run_and_tell, nights, tell)) for tell in (one, other))
            eventually(lambda: (one.exists() and other.exists()) or first.exitcode or second.exitcode, PATIENCE)
        assert {exit_status(first), exit_status(second)} == {0, 3}
    assert nights.sql("SELECT run_id, changes > 0, alerts FROM runs") == [(1, True, 0), (2, True, 1), (3, False, 0)]
    assert nights.result() == nights.second[: len(nights.result())]


@pytest.mark.parametrize("read_only", [True, False])
def test_an_analyst_holds_the_warehouse_open(nights, read_only):
    count = "SELECT count(*) FROM product"
    with analyst(nights.out / "warehouse.duckdb", read_only) as ask:
        assert ask(count) == "[(30,)]"
        assert nights.everything() == nights.first
        nights.run()
        assert ask(count) == "[(30,)]"
        if not read_only:
            assert ask("DELETE FROM facts")
        nights.assert_second_night_is_published()
    nights.assert_second_night_is_published()


def test_a_damaged_warehouse_is_named_and_the_next_run_replaces_it(nights, capsys):
    (nights.out / "warehouse.duckdb").write_bytes(b"not a database" * 1000)
    assert main(["sql", "FROM product", "--out", str(nights.out)]) == 2
    assert "untemplate run" in " ".join(capsys.readouterr().err.split())
    nights.run()
    nights.assert_second_night_is_published()


def test_every_command_refuses_a_newer_workspace_and_changes_nothing(nights, capsys):
    state = nights.out / "workspace.json"
    state.write_text(json.dumps({"format": json.loads(state.read_text())["format"] + 1, "sites": "unheard of"}))

    def files():
        return {path: path.read_bytes() for path in nights.out.rglob("*") if path.is_file()}

    before, project, export = files(), str(nights.project), str(nights.folder / "export.csv")
    for arguments in (
        ["run", project],
        ["schedule", project, "--cron", "0 3 * * *"],
        ["sql"],
        ["export", export],
        ["explain", "a"],
        ["review", "--export", export],
        ["prune"],
    ):
        assert main([*arguments, "--out", str(nights.out)]) == 2
        assert "Upgrade untemplate" in " ".join(capsys.readouterr().err.split())
    assert files() == before
