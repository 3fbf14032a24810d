"""The commands that change a workspace."""

from contextlib import suppress
from pathlib import Path

from untemplate.cli.output import DEFAULT_OUT, DEFAULT_PROJECT, command, count, say
from untemplate.cli.query import Switch, workspace_at


def run(
    project: Path = DEFAULT_PROJECT,
    /,
    *,
    out: str = DEFAULT_OUT,
    sample: int | None = None,
    dry_run: Switch = False,
    accept: Switch = False,
    accept_site: list[str] | None = None,
    no_fetch: Switch = False,
    relearn: Switch = False,
    redraw: Switch = False,
    dask: str | None = None,
    json: Switch = False,
) -> int:
    """Fetch the sites, learn their templates, extract and merge the records, and publish the warehouse.

    Parameters
    ----------
    project
        The project file, or its folder.
    out
        The workspace: a folder, or an s3:// address.
    sample
        Try this many pages of each site, in OUT/sample, and say whether a full run is worthwhile.
    dry_run
        Show what would be added, changed and removed, and publish nothing.
    accept
        Publish the losses and changes that the last run, or a dry run since, reported as held.
    accept_site
        The same, for this site alone. Repeat it for more sites.
    no_fetch
        Use the stored pages, and read no source of pages.
    relearn
        Learn every site anew, and keep no stale values.
    redraw
        Draw a new review sample.
    dask
        The address of a Dask scheduler to spread the work over.
    json
        Print the summary as JSON.
    """
    from untemplate import flows
    from untemplate.cli.progress import showing_progress

    with showing_progress() as report:
        summary = flows.run(
            project,
            out,
            sample=sample,
            relearn=relearn,
            redraw=redraw,
            dask=dask,
            fetch=not no_fetch,
            accept=accept_site or accept,
            dry_run=dry_run,
            progress=report,
        )
    from untemplate.cli.summary import next_steps, show_summary  # only now, so that Prefect starts sooner

    if json:
        print(summary.model_dump_json(indent=2, ensure_ascii=True))
    else:
        show_summary(summary)
        next_steps(summary, project, out, accept_site or accept)
    return summary.exit_status


def rollback(run: int | None = None, /, *, out: str = DEFAULT_OUT) -> None:
    """Return the warehouse, the wrappers and the history to an earlier run. All verdicts are kept.

    Parameters
    ----------
    run
        A run_id from the `runs` table. The default is the run before the last.
    out
        The workspace.
    """
    from untemplate.tasks import publish

    done = publish.rollback(workspace_at(out), run)
    say(f'Back at run {done.run_id}, with {count(done.entities, "row")} of "{done.entity}".', "bold")
    say("The next run reads the sources again, applies all verdicts, and brings any targets up to date.")
    if done.left != done.run_id:
        say(f"Until then, `{command('rollback', str(done.left), out=out)}` undoes this.")


def schedule(
    project: Path = DEFAULT_PROJECT,
    /,
    *,
    cron: str,
    out: str = DEFAULT_OUT,
    review_cron: str | None = None,
    timezone: str | None = None,
    port: int = 4200,
    dask: str | None = None,
) -> None:
    """Run the project on a schedule until stopped. Starts a Prefect server if none is configured.

    Parameters
    ----------
    project
        The project file, or its folder.
    cron
        When to run, such as "0 3 * * *" for 03:00 each night.
    out
        The workspace: a folder, or an s3:// address.
    review_cron
        When to draw a new review sample.
    timezone
        The time zone of the schedules, such as Asia/Shanghai.
    port
        The port of the Prefect server, if one has to be started.
    dask
        The address of a Dask scheduler to spread the work over.
    """
    from untemplate.flows.schedule import schedule as serve

    with suppress(KeyboardInterrupt):
        serve(project, out, cron=cron, review_cron=review_cron, timezone=timezone, port=port, dask=dask, announce=say)


def prune(*, out: str = DEFAULT_OUT) -> None:
    """Delete the old versions of pages from a workspace.

    Parameters
    ----------
    out
        The workspace.
    """
    from rich.filesize import decimal

    from untemplate.tasks import fetch

    pruned = fetch.prune(workspace_at(out))
    say(f"Deleted {count(pruned.versions, 'old page version')} and freed {decimal(pruned.bytes)}.")
