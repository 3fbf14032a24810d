"""The demo command."""

import json
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from untemplate.cli.output import command, say, show_table, suggest
from untemplate.cli.query import opened, rows
from untemplate.cli.run import Switch
from untemplate.schemas.errors import InputError

if TYPE_CHECKING:
    from untemplate.demo import Topic

DEMO_FORMAT = 1
PORTS_FILE = "demo.json"
ROWS_SHOWN = 5


def demo(folder: Path = Path("untemplate-demo"), /, *, serve: Switch = False) -> int:
    """Generate restaurant and bibliography sites, serve them on this machine, and run the whole flow on them.

    Parameters
    ----------
    folder
        Where to keep the two projects and their workspaces. A second demo there continues from the first.
    serve
        Only serve the sites, until stopped, to browse them or to run the projects yourself.
    """
    from untemplate.demo import generate, serving, write_project

    topics = generate()
    homes = [folder / f"{topic.entity}s" for topic in topics]
    with serving([site for topic in topics for site in topic.sites], _earlier_ports(folder)) as addresses:
        _keep_ports(folder, addresses)
        for topic, home in zip(topics, homes, strict=True):
            if not (home / "project.toml").exists():
                write_project(topic, home, addresses)
        if serve:
            show_table(["site", "address"], addresses.items())
            suggest(command("run", str(home), out=str(home / "out")) for home in homes)
            say("\nServing until you press Ctrl-C.")
            with suppress(KeyboardInterrupt):
                Event().wait()
            return 0
        status = max(_run_topic(topic, home) for topic, home in zip(topics, homes, strict=True))
    out = str(homes[0] / "out")
    suggest(
        [
            command("sql", "SELECT city, count(*), avg(price) FROM restaurant GROUP BY 1", out=out),
            command("explain", "haochi", out=out),
            command("evaluate", str(homes[0] / "truth.csv"), out=out),
            command("review", out=out),
        ]
    )
    return status


def _earlier_ports(folder: Path) -> dict[str, int]:
    """Pages are known by their addresses, so a second demo serves them where the first did."""
    try:
        if (folder / PORTS_FILE).exists() or (folder.exists() and any(folder.iterdir())):
            return {site: int(port) for site, port in json.loads((folder / PORTS_FILE).read_bytes())["ports"].items()}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} holds something other than a demo. Name a new or empty folder.") from None
    return {}


def _keep_ports(folder: Path, addresses: dict[str, str]) -> None:
    ports = {site: urlsplit(address).port for site, address in addresses.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / PORTS_FILE).write_text(json.dumps({"format": DEMO_FORMAT, "ports": ports}) + "\n")
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}. Name another folder.") from None


def _run_topic(topic: "Topic", home: Path) -> int:
    from untemplate import flows
    from untemplate.cli.summary import show_summary, showing_progress, sql_name

    say(
        f"\n{home.name.capitalize()}: {len(topic.sites)} generated sites and {len(topic.seeds)} known records\n",
        "bold green",
    )
    with showing_progress() as report:
        summary = flows.run(home / "project.toml", home / "out", progress=report)
    show_summary(summary)
    truth = f"True size of the generated population: {len(topic.population)}, of which the sites list {topic.listed}"
    say(f"{truth}\n", "bold green")
    with opened(summary.out) as db:
        shown = rows(
            db, f"SELECT * EXCLUDE (entity_id) FROM {sql_name(summary.entity)} ORDER BY entity_id LIMIT ?", ROWS_SHOWN
        )
    if shown:
        show_table(list(shown[0]), (list(row.values()) for row in shown))
    return summary.exit_status
