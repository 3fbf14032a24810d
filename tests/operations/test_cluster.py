"""Dask and S3, against a local run."""

import threading
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest
from operations.processes import PATIENCE, Program, die_before_naming, free_port
from pipeline.shops import eventually

from untemplate.cli import main
from untemplate.flows import cluster, stopping
from untemplate.schemas.errors import InputError
from untemplate.schemas.project import Project, load_project
from untemplate.warehouse import Workspace, locking
from untemplate.warehouse.database import building
from untemplate.warehouse.pages import SHARD_PAGES, PageStore

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def scheduler(s3_server, prefect_server):
    """A client of a scheduler, and a function that starts a worker."""
    from distributed import Client

    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(Program("dask", "scheduler", "--port", port, *LOOPBACK)).until_listening(port)
        client = stack.enter_context(Client(address, timeout=PATIENCE, set_as_default=False))
        worker = ("dask", "worker", address, "--nthreads", 1, "--no-nanny", *LOOPBACK)
        yield client, lambda: stack.enter_context(Program(*worker, cwd="/"))


@pytest.fixture
def dask(scheduler):
    """A client of a cluster with two worker processes."""
    client, start_worker = scheduler
    for _ in range(2 - len(client.nthreads())):
        start_worker()
    client.wait_for_workers(2, timeout=PATIENCE)
    return client


def upload(nights, bucket):
    workspace = Workspace(bucket)
    for path in nights.out.rglob("*"):
        if path.is_file() and path.name != locking.LOCK_FILE:
            workspace.write_bytes(path.relative_to(nights.out).as_posix(), path.read_bytes())


def tasks_done(dask):
    return dask.run(lambda dask_worker: dask_worker.state.executed_count)


def test_dask_on_a_shared_folder_gives_a_local_runs_result(nights, dask, monkeypatch):
    monkeypatch.chdir(nights.folder)  # which is not the workers' own
    before = tasks_done(dask)
    assert main(["run", "--dask", dask.scheduler.address]) == 3
    nights.assert_second_night_is_published()
    assert [count > before[worker] for worker, count in tasks_done(dask).items()] == [True, True]


def test_dask_and_s3_from_scratch_give_a_local_runs_result(nights, dask, bucket):
    nights.settings = "documents = true\n"
    summary = nights.run(bucket, dask=dask.scheduler.address)
    assert summary.warehouse == f"{bucket}/warehouse.duckdb"
    nights.run(local := nights.folder / "local")
    tables = [f"FROM {name} ORDER BY ALL" for name in ("facts", "rules", "product", "members", "chain", "documents")]
    assert nights.answers(tables, bucket) == nights.answers(tables, local)


def test_workers_share_the_storing_of_a_large_site(nights, dask):
    dask.run(lambda: setattr(import_module("untemplate.tasks.fetch.parts"), "SHARD_PAGES", 5))
    try:
        nights.run(dask=dask.scheduler.address)
    finally:
        dask.run(lambda: setattr(import_module("untemplate.tasks.fetch.parts"), "SHARD_PAGES", SHARD_PAGES))
    assert len(set(PageStore(Workspace(nights.out), "b").index()["shard"].to_pylist())) == 4
    nights.assert_second_night_is_published()


def test_a_killed_dask_worker_loses_nothing(nights, dask):
    marker, tests = nights.folder / "killed", str(Path(__file__).parents[1])
    dask.run(lambda: __import__("sys").path.append(tests))
    dask.run(die_before_naming, f"{nights.out}/cache/*.parquet", once=marker)
    nights.run(dask=dask.scheduler.address)
    assert (marker.exists(), len(dask.nthreads())) == (True, 1)
    nights.assert_second_night_is_published()


def test_a_worker_with_other_code_is_refused(nights, dask, monkeypatch):
    monkeypatch.setattr(cluster, "code_version", lambda: "another")
    with pytest.raises(InputError, match="another version of untemplate"):
        nights.run(dask=dask.scheduler.address)
    assert nights.everything() == nights.first


def test_a_worker_that_cannot_see_the_pages_is_refused(nights, dask, monkeypatch):
    monkeypatch.chdir(nights.folder)
    project = Project(entity="product", sites=[{"name": "a", "source": "site0"}])
    with pytest.raises(InputError, match="cannot see site0"):
        cluster.check_dask(dask.scheduler.address, project, nights.out)


def test_a_worker_that_lacks_a_secret_is_named(nights, dask, monkeypatch):
    monkeypatch.setenv("ONLY_HERE", "hush")
    site = {"name": "a", "source": "http://127.0.0.1:1/", "headers": {"X-Key": "${ONLY_HERE}"}}
    with pytest.raises(InputError, match=r"Dask worker at tcp://.* variable ONLY_HERE"):
        cluster.check_dask(dask.scheduler.address, Project(entity="product", sites=[site]), nights.out)


def test_a_task_on_a_worker_stops_when_its_run_is_gone(dask, tmp_path):
    def crawl():
        report = stopping.stoppable(lambda _: (tmp_path / "started").touch())
        try:
            for _ in range(PATIENCE * 20):
                report("waiting")
                time.sleep(0.05)
        except stopping.RunEnded:
            (tmp_path / "stopped").touch()

    future = dask.submit(crawl)
    eventually((tmp_path / "started").exists, PATIENCE)
    future.release()
    eventually((tmp_path / "stopped").exists, PATIENCE)


def test_a_worker_that_cannot_reach_prefect_is_refused(nights, dask):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    nowhere = temporary_settings({PREFECT_API_URL: f"http://127.0.0.1:{free_port()}/api"})
    with nowhere, pytest.raises(InputError, match="cannot reach Prefect"):
        cluster.check_dask(dask.scheduler.address, load_project(nights.project), nights.out)


def test_an_address_without_a_scheduler_is_bad_input(nights, monkeypatch):
    monkeypatch.setattr(cluster, "DASK_CONNECT_SECONDS", 0.2)
    for address in (f"tcp://127.0.0.1:{free_port()}", "nonsense://127.0.0.1:x"):
        with pytest.raises(InputError, match="No Dask scheduler"):
            nights.run(dask=address)


def test_a_workspace_moves_to_s3_and_the_commands_work_there(nights, bucket, capsys):
    upload(nights, bucket)
    assert main(["run", str(nights.project), "--out", bucket]) == 3
    capsys.readouterr()
    assert main(["prune", "--out", bucket]) == 0
    assert "Deleted 19 old page versions" in capsys.readouterr().out
    assert main(["sql", "SELECT count(*) AS n FROM product", "--out", bucket]) == 0
    assert capsys.readouterr().out.split() == ["n", "31"]
    assert main(["explain", "b", "12.html", "--out", bucket]) == 0
    nights.assert_second_night_is_published(bucket)
    assert not Workspace(bucket).exists(locking.LOCK_FILE)


def test_a_bucket_that_is_not_there_is_bad_input(nights, s3_server):
    with pytest.raises(InputError, match="cannot hold the output"):
        nights.run("s3://no-such-bucket/out")


def test_writers_on_s3_take_turns(bucket):
    workspace, events = Workspace(bucket), []

    def second():
        with locking.locked(workspace, on_wait=lambda: events.append("second waits")):
            events.append("second writes")

    with locking.locked(workspace):
        (thread := threading.Thread(target=second, daemon=True)).start()
        eventually(lambda: events)
        events.append("first is done")
    thread.join(PATIENCE)
    assert events == ["second waits", "first is done", "second writes"]


@pytest.mark.parametrize(("code", "status"), [("PreconditionFailed", 412), ("ConditionalRequestConflict", 409)])
def test_any_store_may_say_that_the_lock_is_taken(bucket, monkeypatch, code, status):
    from botocore.exceptions import ClientError
    from s3fs.errors import translate_boto_error

    def refuse(*_, **__):
        monkeypatch.undo()
        reply = {"Error": {"Code": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
        raise translate_boto_error(ClientError(reply, "PutObject"))

    workspace, waits = Workspace(bucket), []
    monkeypatch.setattr(workspace.fs, "pipe_file", refuse)
    with locking.locked(workspace, on_wait=lambda: waits.append(code)):
        assert waits == [code]


def test_a_lease_is_renewed(bucket, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 0.5)
    with locking.locked(workspace := Workspace(bucket)):
        token = workspace.read_bytes(locking.LOCK_FILE)
        eventually(lambda: workspace.read_bytes(locking.LOCK_FILE) != token)


def test_the_lease_of_a_killed_run_lapses(bucket, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 0.5)
    (workspace := Workspace(bucket)).write_bytes(locking.LOCK_FILE, b"of a run that was killed")
    with locking.locked(workspace):
        assert workspace.read_bytes(locking.LOCK_FILE) != b"of a run that was killed"


def test_a_run_that_slept_through_its_lease_publishes_nothing(bucket):
    workspace = Workspace(bucket)
    with pytest.raises(OSError, match="Another run took over"), locking.locked(workspace), building(workspace):
        workspace.write_bytes(locking.LOCK_FILE, b"of the run that took over")
    assert not workspace.exists("warehouse.duckdb")
    assert workspace.read_bytes(locking.LOCK_FILE) == b"of the run that took over"
