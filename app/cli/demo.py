"""The demo command."""

import json
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from untemplate.cli.output import command, say, show_table, suggest
from untemplate.cli.query import Switch, opened, rows
from untemplate.schemas.errors import InputError

if TYPE_CHECKING:
    from untemplate.demo import Topic

DEMO_FORMAT = 1
PORTS_FILE = "demo.json"
ROWS_SHOWN = 5


def demo(folder: Path = Path("untemplate-demo"), /, *, serve: Switch = False, save: Switch = False) -> int:
    """Generate restaurant and bibliography sites, serve them on this machine, and run the whole flow on them.

    Parameters
    ----------
    folder
        Where to keep the two projects and their workspaces. A second demo there continues from the first.
    serve
        Only serve the sites, until stopped, to browse them or to run the projects yourself.
    save
        Only write the restaurant sites to the folder as saved pages, with seeds, to follow the tutorial.
    """
    from untemplate.demo import generate, serving, write_project
    from untemplate.engine.crawl.http.proxies import bypass_proxy

    topics = generate()
    if save and serve:
        raise InputError("Give either --save or --serve.")
    if save:
        _save(topics[0], folder)
        return 0
    homes = [folder / f"{topic.entity}s" for topic in topics]
    with serving([site for topic in topics for site in topic.sites], _earlier_ports(folder)) as addresses:
        _keep_ports(folder, addresses)
        for address in addresses.values():
            bypass_proxy(address)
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
            command("ask", "Which Sichuan restaurants cost under 60?", out=out),
            command("explain", "haochi", out=out),
            command("evaluate", str(homes[0] / "truth.csv"), out=out),
            command("review", out=out),
        ]
    )
    return status


def _save(topic: "Topic", folder: Path) -> None:
    from untemplate.demo import write_project

    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new or empty folder.")
    write_project(topic, folder).unlink()  # the tutorial has `init` write the project file
    say(f"Wrote {', '.join(site.name for site in topic.sites)}, seeds.csv and truth.csv to {folder}.")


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
        flat = [sql_name(row["field"]) for row in rows(db, "FROM fields WHERE type <> 'records' AND parent IS NULL")]
        select = f"SELECT {', '.join(flat)} FROM {sql_name(summary.entity)} ORDER BY entity_id LIMIT ?"
        shown = rows(db, select, ROWS_SHOWN)
    if shown:
        show_table(list(shown[0]), (list(row.values()) for row in shown))
    return summary.exit_status
