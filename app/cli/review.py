"""The review command."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from untemplate.cli.output import printable
from untemplate.schemas.errors import InputError


def review(
    *,
    out: str = "out",
    port: int = 0,
    browser: bool = True,
    export: Path | None = None,
    import_: Annotated[Path | None, Parameter(name="--import")] = None,
) -> int:
    """Check values against their pages, search and mend the table, and teach a site by pointing.

    Parameters
    ----------
    out
        The workspace of a finished run.
    port
        The port on 127.0.0.1; 0 takes any free one.
    browser
        Open the page in a browser.
    export
        Write the queues and verdicts to this CSV or xlsx file, and serve nothing.
    import_
        Store the verdicts in a file from --export, and serve nothing.
    """
    from untemplate.review.desk import Desk
    from untemplate.warehouse import Workspace
    from untemplate.warehouse.verdicts.sheets.handout import export_sheet

    if export and import_:
        raise InputError("Give either --export or --import.")
    desk = Desk(Workspace(out))
    queues = desk.published().queues
    if export:
        rows = export_sheet(desk.workspace, queues, export)
        print(f"Wrote {rows:,} rows to {export}. Fill in `verdict` and `correction` from the top, then use --import.")
    elif import_:
        entry, sheet = desk.import_sheet(import_)
        print(f"Verdicts in {import_}: {len(sheet.verdicts):,} new, {sheet.unchanged:,} unchanged.")
        for conflict in sheet.conflicts:
            print(printable(conflict))
        if sheet.conflicts:
            print("To overrule a verdict, export a fresh sheet and change it there.")
        if entry:
            print("The next `untemplate run` applies them.")
    else:
        import threading
        import webbrowser

        from untemplate.review.server import create_server, listen

        desk.progress()  # a verdict file that cannot be read stops the command, not the page
        with listen(port) as listener, suppress(KeyboardInterrupt):
            server, address = create_server(desk, listener)
            print(f"Review at {address}\nEach verdict is saved at once. Press Ctrl-C to stop.", flush=True)
            if browser:  # a text browser would wait for a server that has not started
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            server.run([listener])
    return 0
