"""The process behind Preview and Apply. It prints the run's summary, and starts no Prefect server."""

import os
import sys
from contextlib import redirect_stdout

from untemplate import flows
from untemplate.schemas.errors import InputError


def main(kind: str, project: str, out: str) -> None:
    # A server that the user has named hears of a published run, and of its alerts, as of any other.
    run = flows.run if kind != "preview" and os.environ.get("PREFECT_API_URL") else flows.run_directly
    try:
        with redirect_stdout(sys.stderr):
            summary = run(project, out, fetch=False, dry_run=kind == "preview", accept=kind == "accept")
    except (InputError, OSError) as error:
        sys.exit(str(error))
    print(summary.model_dump_json(ensure_ascii=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
