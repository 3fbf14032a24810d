"""The forms on a workspace's saved pages."""

from contextlib import suppress
from pathlib import Path

import duckdb

from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.services.forms import form_operations
from untemplate.engine.services.operations import BadDescription, Operation, Parameter
from untemplate.warehouse import Workspace, connect
from untemplate.warehouse.pages import PageStore, entries_of

# Pages of one template have the same forms. Short addresses come first, as home and search pages have them.
PAGES_A_TEMPLATE = 100
_PAGES = """
    SELECT site, list(page ORDER BY length(page), page) FROM (
        FROM pages QUALIFY row_number() OVER (PARTITION BY site, template_id ORDER BY length(page), page) <= ?)
    GROUP BY site ORDER BY site"""
_FIELDS = "SELECT site, list(DISTINCT field ORDER BY field) FROM facts GROUP BY site"


def saved_forms(folder: Path) -> list[Operation]:
    """Each site's forms, once each. What a form returns is taken to be the fields extracted from its site."""
    workspace = Workspace(folder)
    try:
        with connect(workspace) as db:
            pages = db.execute(_PAGES, [PAGES_A_TEMPLATE]).fetchall()
            fields = dict(db.execute(_FIELDS).fetchall())
    except duckdb.Error as error:
        raise BadDescription(f"its warehouse cannot be read: {error}") from None
    found: dict[tuple[str, ...], Operation] = {}
    for site, names in pages:
        store, outputs = PageStore(workspace, site), tuple(map(Parameter, fields.get(site, ())))
        entries = {entry.page: entry for entry in entries_of(store.index())}
        for page in store.read(entries[name] for name in names if name in entries):
            with suppress(BadPage):  # the run has reported it, in the table `pages`
                for form in form_operations(parse(page.body, page.content_type), f"{site}: {page.name}"):
                    identity = (site, *(each.name for each in form.inputs))
                    found.setdefault(identity, form._replace(outputs=outputs or form.outputs))
    return list(found.values())
