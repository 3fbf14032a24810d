"""The sources command."""

import warnings
from pathlib import Path

from untemplate.cli.output import DEFAULT_OUT, complain, count, say, show_table
from untemplate.cli.query import Switch
from untemplate.schemas.errors import InputError

DEFAULT_HITS = 10


def sources(
    *paths: str,
    search: str = "",
    takes: str = "",
    returns: str = "",
    like: Path | None = None,
    limit: int | None = None,
    json: Switch = False,
) -> None:
    """Find the forms and web services that take and return what you need. With no question, list them all.

    Parameters
    ----------
    paths
        HTML, WSDL and OpenAPI files, folders of them, and workspaces. The default is the workspace `out`.
    search
        Words to find anywhere in an operation.
    takes
        Words to find in its inputs.
    returns
        Words to find in its outputs.
    like
        A file whose forms or operations are the example.
    limit
        How many to show. A search shows 10 unless told.
    json
        Print the hits as JSON.
    """
    from json import dumps

    from untemplate.services import ServiceIndex

    has_words = bool(search or takes or returns)
    if like and has_words:
        raise InputError("Search by words or by --like, not both.")
    if limit is not None and limit < 1:
        raise InputError("--limit should be 1 or more.")
    with warnings.catch_warnings(action="ignore"):
        index = ServiceIndex(paths or [DEFAULT_OUT])
    for path, reason in index.skipped.items():
        complain(f"{path}: {reason}", "Skipped", "bold yellow")
    if not index:
        raise InputError(
            f"No form, WSDL operation or OpenAPI operation was found in {', '.join(paths) or DEFAULT_OUT}."
        )
    if like:
        hits = index.like(like, limit or DEFAULT_HITS)
    elif has_words:
        hits = index.search(search, limit or DEFAULT_HITS, takes=takes, returns=returns)
    else:
        hits = list(index)[:limit]

    if json:
        print(dumps([hit._asdict() for hit in hits], indent=2))
    elif not hits:
        say(f"Nothing matches among {count(len(index), 'operation')}.")
    elif like or has_words:
        rows = ([f"{hit.score:.2f}", hit.source, hit.operation, hit.why] for hit in hits)
        show_table(["score", "source", "operation", "why"], rows)
    else:
        rows = ([hit.source, hit.operation, ", ".join(hit.inputs), ", ".join(hit.outputs)] for hit in hits)
        show_table(["source", "operation", "takes", "returns"], rows)
