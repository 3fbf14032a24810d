"""What a run shows when it has ended."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import duckdb

from untemplate.cli.output import DEFAULT_PROJECT, command, count, say, show_table, suggest
from untemplate.cli.progress import showing_progress
from untemplate.cli.site_summary import by_need, show_sites
from untemplate.cli.teacher import show_usage
from untemplate.engine.tables.sql import identifier
from untemplate.schemas.runs import Accept, Difference, FieldChange, RunSummary
from untemplate.warehouse import Workspace, load_wrapper

__all__ = ["next_steps", "show_coverage", "show_sites", "show_summary", "showing_progress", "sql_name"]

ALERTS_SHOWN = 5
NOTES_SHOWN = 4
SUGGESTIONS_SHOWN = 8
CHANGES_SHOWN = 20
LONGEST_EXAMPLE = 40
# The lines on the sites have told of these.
_SITE_ALERTS = ("stale", "empty")


def show_coverage(summary: RunSummary) -> None:
    row = summary.coverage
    if row.get("estimated") is None:
        is_bounded = (row.get("lower") or 0) > row.get("observed", 0)
        say("Coverage: no estimate" + (f"; the total is at least {row['lower']:,}" if is_bounded else ""), "bold")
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
    published = (
        "A dry run: nothing was published. It took"
        if summary.dry_run
        else f"Published to {_near(summary.warehouse)} in"
    )
    say(f"{published} {summary.seconds:.1f} s.", indent=2)
    if summary.dry_run or (summary.run_id > 1 and not summary.sample):
        changes = ", ".join(f"{what}: {number:,}" for what, number in summary.changes.items())
        say(f"{'Against' if summary.dry_run else 'Since'} the last run: {changes or 'no change'}.", indent=2)
    show_usage([site.teacher for site in summary.sites if site.teacher])
    for note in summary.notes[:NOTES_SHOWN]:
        say(note, "yellow", indent=2)
    if len(summary.notes) > NOTES_SHOWN:
        say(f"and {count(len(summary.notes) - NOTES_SHOWN, 'more note')}, which --json lists.", "yellow", indent=2)
    _show_suggestions(summary)
    show_coverage(summary)
    for row in summary.quality:
        if row["site"] is None and row["field"] is None and row["error_rate"] is not None:
            say(f"Error rate: {row['error_rate']:.1%} (95% interval {row['lower']:.1%} to {row['upper']:.1%})", "bold")
    if summary.preview:
        _show_preview(summary.preview)
    if summary.differences:
        _show_differences(summary.differences)
    if summary.alerts:
        _show_alerts(summary)


def _show_alerts(summary: RunSummary) -> None:
    alerts = [alert for alert in summary.alerts if alert.kind not in _SITE_ALERTS]
    heading = count(len(summary.alerts), "new alert")
    if summary.dry_run:
        heading += " would be raised"
    if told := len(summary.alerts) - len(alerts):
        heading += f" ({told:,} on the sites above)"
    say(f"\n{heading}", "bold red")
    for alert in alerts[:ALERTS_SHOWN]:
        say(f"{alert.name}: {alert.message}", indent=2)
    if len(alerts) > ALERTS_SHOWN:
        say(f"and {len(alerts) - ALERTS_SHOWN:,} more", indent=2)


def _example(value: str | None) -> str:
    if value is None:
        return "(none)"
    return value[:LONGEST_EXAMPLE] + "…" if len(value) > LONGEST_EXAMPLE else value


def _show_differences(differences: Sequence[Difference]) -> None:
    def row(entity: Difference) -> list[object]:
        cells = [f"{cell.field}: {_example(cell.old)} -> {_example(cell.new)}" for cell in entity.cells]
        details = cells if entity.change == "changed" else map(_example, entity.others)
        return [_example(entity.name), entity.change, "; ".join(details)]

    say()
    show_table(["entity", "change", "how, or with which"], map(row, differences[:CHANGES_SHOWN]))
    if len(differences) > CHANGES_SHOWN:
        say("and more, of which --json lists the first few hundred.")


def _show_preview(changes: Sequence[FieldChange]) -> None:
    def row(change: FieldChange) -> list[object]:
        [example, *_] = change.examples
        counts = change.added, change.changed, change.removed
        return [change.site, change.field, *counts, f"{_example(example.old)} -> {_example(example.new)}"]

    gravest = sorted(changes, key=lambda change: (-change.changed - change.removed, -change.added))
    say()
    show_table(["site", "field", "added", "changed", "removed", "for example"], map(row, gravest[:CHANGES_SHOWN]))
    if len(changes) > CHANGES_SHOWN:
        say(f"and {len(changes) - CHANGES_SHOWN:,} more, which --json lists.")


def _show_suggestions(summary: RunSummary) -> None:
    specs = (load_wrapper(Workspace(summary.out), site.name) for site in summary.sites)
    if names := list(dict.fromkeys(field.name for spec in specs if spec for field in spec.suggestions)):
        listed = ", ".join(names[:SUGGESTIONS_SHOWN]) + (", ..." if len(names) > SUGGESTIONS_SHOWN else "")
        say(f"More fields that you can add to [fields]: {listed}. `explain` has examples.", indent=2)


def _near(location: str) -> str:
    """A path under the current folder, without that folder."""
    return location.removeprefix(f"{Path.cwd()}{os.sep}")


def sql_name(name: str) -> str:
    """A table's name as a person would type it: in quotes only where it needs them."""
    is_keyword = duckdb.tokenize(name)[:1] != [(0, duckdb.token_type.identifier)]
    return name if re.fullmatch(r"\w+", name) and not is_keyword else identifier(name)


def _accept_flags(accept: Accept) -> list[str]:
    if isinstance(accept, bool):
        return ["--accept"] if accept else []
    sites = [accept] if isinstance(accept, str) else accept
    return [word for site in sites for word in ("--accept-site", site)]


def next_steps(summary: RunSummary, project: Path, out: str, accept: Accept = False) -> None:
    run = ["run", *([] if project == DEFAULT_PROJECT else [str(project)])]
    is_held = any(site.held for site in summary.sites)
    preview = [command(*run, "--dry-run", "--accept", out=out)] if is_held else []
    if summary.dry_run:
        suggest([*preview, command(*run, *_accept_flags(accept), out=out)])
        return
    published = _near(summary.out) if summary.sample else out
    steps = preview
    if summary.alerts:
        steps.append(command("sql", f"FROM alerts WHERE run_id = {summary.run_id}", out=published))
    if summary.entities:
        steps.append(command("sql", f"FROM {sql_name(summary.entity)} LIMIT 10", out=published))
    neediest = next((site for site in by_need(summary.sites) if site.kind == "pages"), None)
    if neediest:
        steps.append(command("explain", neediest.name, out=published))
    if summary.sample:
        steps.append(command(*run, out=out))
    elif summary.entities:
        steps += [command("review", out=out), command("export", re.sub(r"\W+", "_", summary.entity) + ".xlsx", out=out)]
    suggest(steps)
