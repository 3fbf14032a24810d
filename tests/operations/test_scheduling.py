"""Unattended runs, each under a real Prefect server with a scheduler."""

import json
import os
import shutil
import socket
from pathlib import Path

import httpx
import pytest
import yaml
from operations.processes import PATIENCE, Program, free_port, is_alive
from pipeline.shops import eventually

from untemplate.cli import main
from untemplate.flows.pipeline import refresh
from untemplate.tasks.assess.sample import DRAW_FILE

ROOT = Path(__file__).parents[2]
PREFECT_YAML = ROOT / "prefect.yaml"
EVERY_FEW_SECONDS = "* * * * * */3"


@pytest.fixture
def new_user(nights, tmp_path):
    """How to start a program in the project's folder, with no Prefect set-up but for prompt polling."""
    (tmp_path / "prefect").mkdir()
    if (migrated := Path(os.environ["PREFECT_HOME"], "empty.db")).exists():
        shutil.copy(migrated, tmp_path / "prefect" / "prefect.db")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    env |= {
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_WORKER_QUERY_SECONDS": "1",
        "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1",
        "PREFECT_SERVER_SERVICES_SCHEDULER_MAX_RUNS": "3",
    }
    return {"cwd": nights.folder, "env": env}


class Api:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/api"

    def post(self, path, **body):
        return httpx.post(f"{self.url}/{path}", json=body, timeout=PATIENCE, trust_env=False).raise_for_status().json()

    def find(self, kind, **criteria):
        return self.post(f"{kind}/filter", **criteria)

    def finished_runs(self):
        runs = self.find("flow_runs", flow_runs={"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}})
        return sorted(runs, key=lambda run: run["end_time"])


def test_prefect_yaml_fits_the_flow_and_names_no_machine():
    deployments = yaml.safe_load(PREFECT_YAML.read_text())["deployments"]
    assert [deployment["name"] for deployment in deployments] == ["refresh", "review-sample"]
    for deployment in deployments:
        assert deployment["parameters"].keys() <= refresh.parameters.properties.keys()
        assert deployment["concurrency_limit"]["limit"] == len(deployment["schedules"]) == 1
        assert "/" not in json.dumps([deployment[key] for key in deployment if key != "schedules"])


def test_a_worker_publishes_on_schedule_and_an_alert_sets_off_an_automation(nights, new_user):
    """The steps of docs/guides/operations.md. The automation runs the other deployment, so that both are tried."""
    api = Api(port := free_port())
    new_user["env"] |= {"PREFECT_API_URL": api.url, "PREFECT_SERVER_UI_ENABLED": "false"}
    new_user["env"]["PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE"] = "prefect.server.concurrency.lease_storage.filesystem"
    shutil.copy(PREFECT_YAML, nights.folder)
    with Program("prefect", "server", "start", "--host", "127.0.0.1", "--port", port, **new_user) as server:
        server.until_listening(port)
        with Program("prefect", "worker", "start", "--pool", "untemplate", "--type", "process", **new_user) as worker:
            worker.until(lambda: api.find("work_pools"))
            with Program("prefect", "--no-prompt", "deploy", "--all", **new_user) as deploy:
                assert deploy.process.wait(PATIENCE) == 0
            deployed = {deployment["name"]: deployment for deployment in api.find("deployments")}
            assert [deployed[name]["schedules"][0]["schedule"]["cron"] for name in sorted(deployed)] == [
                "0 3 * * *",
                "0 6 * * 1",
            ]
            automation = documented_automation(deployed["review-sample"]["id"])
            api.post("automations/", **automation)
            make_due(api, deployed["refresh"])
            worker.until(lambda: len(api.finished_runs()) > 1 or any(map(has_failed, api.finished_runs())))
        scheduled, redraw = api.finished_runs()
        assert (scheduled["auto_scheduled"], scheduled["state_type"], redraw["state_type"]) == (
            True,
            *["COMPLETED"] * 2,
        )
        assert redraw["deployment_id"] == deployed["review-sample"]["id"]
        assert nights.result() == nights.second[: len(nights.result())]
        assert nights.sql("SELECT run_id, exit_status FROM runs") == [(1, 0), (2, 3), (3, 0)]
        assert json.loads((nights.out / DRAW_FILE).read_text())["draw"] == 1

        of_run = {"id": {"any_": [scheduled["id"]]}}
        artifacts = {a["key"].split("-")[1]: json.loads(a["data"]) for a in api.find("artifacts", flow_runs=of_run)}
        assert [site["records"] for site in artifacts["summary"]] == [21, 18]
        assert artifacts["coverage"][0]["observed"] == 31
        assert artifacts["quality"]
        [event] = eventually(
            lambda: api.find("events", filter={"event": {"name": automation["trigger"]["expect"]}})["events"]
        )
        assert json.loads(event["payload"]["evidence"])["new"] == "1"
        eventually(lambda: {"fetch a", "collect b"} <= {t["name"] for t in api.find("task_runs", flow_runs=of_run)})


def documented_automation(deployment_id):
    page = (ROOT / "docs/guides/operations.md").read_text(encoding="utf-8")
    return yaml.safe_load(page.partition("```yaml\n")[2].partition("```")[0].replace("DEPLOYMENT_ID", deployment_id))


def has_failed(run):
    return run["state_type"] != "COMPLETED"


def make_due(api, deployment):
    """Take the run that the scheduler made for 03:00, and bring its time forward."""
    ours = {"id": {"any_": [deployment["id"]]}}
    [run, *_] = eventually(lambda: api.find("flow_runs", deployments=ours), PATIENCE)
    state = {"type": "SCHEDULED", "state_details": {"scheduled_time": run["created"]}}
    api.post(f"flow_runs/{run['id']}/set_state", state=state, force=True)


def test_the_schedule_command_publishes_and_carries_on_after_a_power_cut(nights, new_user):
    api = Api(port := free_port())
    command = ("untemplate", "schedule", "--cron", EVERY_FEW_SECONDS, "--review-cron", "0 6 * * 1", "--port", port)
    in_flight = {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
    with Program(*command, **new_user) as first:  # killed with its server, while a run holds the only slot
        first.until(lambda: "Ctrl-C" in first.said())
        first.until(lambda: api.find("flow_runs", flow_runs=in_flight))
    with Program(*command, **new_user) as second:
        second.until(lambda: "Ctrl-C" in second.said())
        assert f"http://127.0.0.1:{port}" in second.said()
        [run, *_] = second.until(api.finished_runs)
        assert (run["state_type"], run["auto_scheduled"], len(api.find("deployments"))) == ("COMPLETED", True, 2)
        assert nights.result() == nights.second[: len(nights.result())]
        assert "31 entities" in second.said()
        family = second.family()
        assert second.interrupt() == 0
        eventually(lambda: not any(map(is_alive, family)))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--cron", "nightly"], "is not a cron schedule"),
        (["--cron", "0 3 * * *", "--review-cron", "0 25 * * *"], "is not a cron schedule"),
        (["--cron", "0 3 * * *", "--timezone", "Beijing"], "is not a time zone"),
    ],
)
def test_a_bad_schedule_is_refused(nights, capsys, arguments, complaint):
    assert main(["schedule", str(nights.project), "--out", str(nights.out), *arguments]) == 2
    assert complaint in " ".join(capsys.readouterr().err.split())


def test_a_port_in_use_is_refused(nights, capsys):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with socket.create_server(("127.0.0.1", 0)) as taken, temporary_settings({PREFECT_API_URL: None}):
        port = str(taken.getsockname()[1])
        assert (
            main(["schedule", str(nights.project), "--out", str(nights.out), "--cron", "0 3 * * *", "--port", port])
            == 2
        )
    assert "--port" in capsys.readouterr().err
