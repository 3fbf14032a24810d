"""What a run shows while it works, and afterwards."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from rich.progress import Progress as Display
from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

from untemplate.cli.output import DEFAULT_PROJECT, command, console, count, printable, say, show_table, suggest
from untemplate.engine.tables.sql import identifier
from untemplate.schemas.records import DISCOVERY, MEANING, REVIEWS, USER_SEEDS, WAREHOUSE
from untemplate.schemas.runs import Progress, RunSummary, SiteSummary
from untemplate.warehouse import Workspace, load_wrapper

ALERTS_SHOWN = 10
SUGGESTIONS_SHOWN = 8
_STAGES = {"start": "starting Prefect", "wait": "waiting for another run on this workspace"}


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    """One live line on a terminal; a line for each stage in a log."""
    screen = console(stderr=True)
    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Display(*columns, console=screen, transient=True, disable=not screen.is_terminal) as display:
        line, begun = display.add_task("checking the input"), set()

        def report(step: Progress) -> None:
            stage = _STAGES.get(step.stage, step.stage) + (f" {step.site}" if step.site else "")
            counted = f": {step.done:,} of {step.total:,}" if step.total > 1 else ""
            display.update(line, description=printable(stage + counted))
            if not screen.is_terminal and step.stage not in begun:
                begun.add(step.stage)
                screen.print(f"{_STAGES.get(step.stage, step.stage)} ...")

        yield report


def show_sites(summary: RunSummary) -> None:
    def row(site: SiteSummary) -> list[object]:
        learned = [site.pages, site.templates, site.seeds_matched] if site.kind == "pages" else ["table", None, None]
        return [site.name, *learned, site.records, ", ".join(site.fields) or "none"]

    show_table(["site", "pages", "templates", "seeds matched", "records", "fields learned"], map(row, summary.sites))
    for site in summary.sites:
        for note, style in _site_notes(site):
            say(f"{site.name}: {note}", style)


def _site_notes(site: SiteSummary) -> Iterator[tuple[str, str]]:
    # The crawler's notes come first, as they may name the cause of the rest: a wall, a script shell or a search form.
    for note in (*site.notes, *filter(None, [site.reason])):
        yield note, "yellow"
    if site.stale:
        yield f"values from an earlier run are kept for {count(site.stale, 'page')}.", "yellow"
    if site.healed:
        yield "the site changed, and was learned again from the records already known.", ""
    if site.skipped:
        yield f"{count(site.skipped, 'page')} skipped, failed or gone; `explain` gives the reasons.", ""
    if site.records and site.missing:
        yield f"no rule for {', '.join(site.missing)}.", "dim"
    if USER_SEEDS not in site.learned_from and (
        teachers := sorted(site.learned_from.keys() - {REVIEWS, DISCOVERY, MEANING, WAREHOUSE})
    ):
        yield f"learned through the records of {', '.join(teachers)}.", "dim"
    if MEANING in site.learned_from:
        yield "no known record is on it, so its fields were matched by meaning. Check them with `review`.", "yellow"
    if site.worth_full_run is not None:
        waiting = f" At least {count(site.waiting, 'more page')} to fetch." if site.waiting else ""
        yield ("worth a full run." if site.worth_full_run else "the sample gave no records.") + waiting, ""


def show_coverage(summary: RunSummary) -> None:
    row = summary.coverage
    if row.get("estimated") is None:
        say("Coverage: no estimate", "bold")
    else:
        interval = f" (95% interval {row['lower']:,} to {row['upper']:,})" if row["lower"] and row["upper"] else ""
        found = f"{row['observed']:,} of an estimated {row['estimated']:,}{interval}"
        say(f"Coverage: {found}, or {row['observed'] / row['estimated']:.0%}", "bold")
        if row.get("next_site_adds") is not None:
            say(f"One more site like these would add about {row['next_site_adds']:,.0f}.", indent=2)
    for key, style in {"note": "dim", "warning": "yellow"}.items():
        if row.get(key):
            say(row[key], style, indent=2)


def show_summary(summary: RunSummary) -> None:
    show_sites(summary)
    records = count(sum(site.records for site in summary.sites), "record")
    say(f'\n{records} merged into {count(summary.entities, "row")} of "{summary.entity}"', "bold")
    say(f"Published to {_near(summary.warehouse)} in {summary.seconds:.1f} s.", indent=2)
    if summary.run_id > 1 and not summary.sample:
        changes = ", ".join(f"{what}: {number:,}" for what, number in summary.changes.items())
        say(f"Since the last run: {changes or 'no change'}.", indent=2)
    for note in summary.notes:
        say(note, "yellow", indent=2)
    _show_suggestions(summary)
    show_coverage(summary)
    for row in summary.quality:
        if row["site"] is None and row["field"] is None and row["error_rate"] is not None:
            say(f"Error rate: {row['error_rate']:.1%} (95% interval {row['lower']:.1%} to {row['upper']:.1%})", "bold")
    if summary.alerts:
        say(f"\n{count(len(summary.alerts), 'new alert')}", "bold red")
        for alert in summary.alerts[:ALERTS_SHOWN]:
            say(f"{alert.name}: {alert.message}", indent=2)
        if len(summary.alerts) > ALERTS_SHOWN:
            say(f"and {len(summary.alerts) - ALERTS_SHOWN:,} more", indent=2)


def _show_suggestions(summary: RunSummary) -> None:
    specs = (load_wrapper(Workspace(summary.out), site.name) for site in summary.sites)
    if names := list(dict.fromkeys(one.name for spec in specs if spec for one in spec.suggestions)):
        listed = ", ".join(names[:SUGGESTIONS_SHOWN]) + ", ..." * (len(names) > SUGGESTIONS_SHOWN)
        say(f"More fields that you can add to [fields]: {listed}. `explain` has examples.", indent=2)


def _near(location: str) -> str:
    """A path under the current folder, without that folder."""
    return location.removeprefix(f"{Path.cwd()}{os.sep}")


def sql_name(name: str) -> str:
    """A table's name as a person would type it: in quotes only where it needs them."""
    is_keyword = duckdb.tokenize(name)[:1] != [(0, duckdb.token_type.identifier)]
    return name if re.fullmatch(r"\w+", name) and not is_keyword else identifier(name)


def next_steps(summary: RunSummary, project: Path, out: str) -> None:
    published = _near(summary.out) if summary.sample else out
    steps = []
    if summary.alerts:
        steps.append(command("sql", f"FROM alerts WHERE run_id = {summary.run_id}", out=published))
    if summary.entities:
        steps.append(command("sql", f"FROM {sql_name(summary.entity)} LIMIT 10", out=published))
    neediest = min(summary.sites, key=lambda site: (site.records > 0, site.kind == "table", -len(site.missing)))
    if neediest.kind == "pages":
        steps.append(command("explain", neediest.name, out=published))
    if summary.sample:
        steps.append(command("run", *([] if project == DEFAULT_PROJECT else [str(project)]), out=out))
    elif summary.entities:
        steps += [command("review", out=out), command("export", re.sub(r"\W+", "_", summary.entity) + ".xlsx", out=out)]
    suggest(steps)
