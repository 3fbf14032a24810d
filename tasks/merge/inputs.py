"""What a merge is given. It is kept with the run, so that the matching can be done again to explain it."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from untemplate.engine.merge import Facts, Store, read_facts
from untemplate.engine.merge.match.reasons import Explainer
from untemplate.schemas.arrow.pages import PAGES
from untemplate.schemas.arrow.shared import FACTS, LINKS
from untemplate.schemas.errors import InputError
from untemplate.schemas.merge_rule import MergeRule
from untemplate.schemas.runs import SiteResult
from untemplate.tasks.job import code_version
from untemplate.tasks.stage import MERGE_INPUTS, in_order
from untemplate.warehouse.cache import Cache
from untemplate.warehouse.state import load_state
from untemplate.warehouse.streams import measure, read_pieces
from untemplate.warehouse.workspace import Workspace


class MergeInputs(NamedTuple):
    by: MergeRule
    locales: Mapping[str, str | None]  # by site
    links: pa.Table  # a reviewer's LINKS
    units: Mapping[str, str]  # by leaf, as in the run before

    def as_table(self) -> pa.Table:
        return pa.table({"json": [json.dumps(self._asdict() | {"links": self.links.to_pylist()})]})

    @classmethod
    def of(cls, table: pa.Table) -> "MergeInputs":
        by, locales, links, units = json.loads(table["json"][0].as_py()).values()
        return cls(tuple(by) if isinstance(by, list) else by, locales, pa.Table.from_pylist(links, LINKS), units)

    def facts(self, workspace: Workspace, file: str, results: Iterable[SiteResult]) -> Facts:
        pages = [result.pages for result in results]
        return Facts(
            partial(read_pieces, workspace, [file], FACTS),
            *measure(workspace, file),
            locales=self.locales,
            units=self.units,
            languages=partial(read_pieces, workspace, pages, PAGES, ["site", "page", "language"]),
        )


def last_merge(workspace: Workspace) -> Explainer:
    """The last run's merge. It uses the run's cache, and writes nothing."""
    state = load_state(workspace)
    tables = state.tables.get("merge", {})
    if MERGE_INPUTS not in tables:
        raise InputError(
            "An earlier version made this merge, and kept too little to explain it. Run the project again."
        )
    inputs = MergeInputs.of(workspace.read_table(tables[MERGE_INPUTS]))
    store = Store(_ReadOnly(Cache(workspace.location)), code_version())
    facts = inputs.facts(workspace, tables["facts"], in_order(state.sites.values()))
    return Explainer(store, read_facts(store, facts, state.fields, inputs.links), state.fields, inputs.links, inputs.by)


class _ReadOnly(dict[str, bytes]):
    """A cache whose new files stay in memory."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or str(name) in self.cache

    def __missing__(self, name: str) -> bytes:
        return self.cache[name]
