"""Where a wrapper's readings of a site's shards are kept, and which are still to be made."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.schemas.arrow.pages import PAGE_INDEX
from untemplate.tasks.job import Job
from untemplate.warehouse.cache import step_file
from untemplate.warehouse.pages import PageStore
from untemplate.warehouse.state import read_wrapper
from untemplate.warehouse.workspace import Workspace, digest

# What a wrapper says about how it was learned. More of it is no reason to parse pages again.
_RULE_EVIDENCE = {"support", "confidence", "fill", "examples", "runner_up", "runner_up_support", "evidence", "doubts"}
_TEMPLATE_EVIDENCE = {"pages": True, "seeds_matched": True, "reason": True, "rules": {"__all__": _RULE_EVIDENCE}}
EVIDENCE: Any = {"learned_from": True, "missing": True, "reason": True, "templates": {"__all__": _TEMPLATE_EVIDENCE}}


class ShardReader(NamedTuple):
    """A wrapper set to read one site's records, or its boilerplate to read its documents."""

    location: str
    site: str
    wrapper: str
    key: str  # of all that decides what is read
    base: str | None = None  # the key of a reader that this one extends; pages that gave it records are not parsed

    @classmethod
    def of(cls, job: Job, site: str, wrapper: str, base: str | None = None) -> "ShardReader":
        rules = read_wrapper(job.workspace, wrapper).model_dump_json(exclude=EVIDENCE)
        return cls(job.location, site, wrapper, digest(job.code, site, rules), base)

    def output(self, shard: str) -> str:
        return step_file("parquet", self.key, shard)

    def _index(self) -> pa.Table:
        return PageStore(Workspace(self.location), self.site).index()

    def unread_shards(self) -> dict[str, int]:
        """The shards without readings, and the size of their pages."""
        workspace = Workspace(self.location)
        sizes = {shard: pc.sum(rows["size"]).as_py() for shard, rows in _rows_by_shard(self._index())}
        return {shard: size for shard, size in sizes.items() if not workspace.exists(self.output(shard))}

    def readings(self, wanted: Iterable[pa.Field], index_columns: Sequence[str] = PAGE_INDEX.names) -> pa.Table:
        """The index, by page, with what was read from each page; nulls for a page without a stored copy."""
        workspace, index, read_schema = Workspace(self.location), self._index(), pa.schema(wanted)
        schema = pa.schema([*map(PAGE_INDEX.field, index_columns), *read_schema])
        parts = [schema.empty_table(), index.filter(pc.is_null(index["shard"])).select(index_columns)]
        for shard, rows in _rows_by_shard(index):
            read = workspace.read_table(self.output(shard), read_schema.names).take(rows["row"])
            parts.append(pa.table([*rows.select(index_columns).columns, *read.columns], names=schema.names))
        return pa.concat_tables(parts, promote_options="default").sort_by("page")

    def files(self) -> list[str]:
        return [self.wrapper, *map(self.output, pc.unique(self._index()["shard"]).drop_null().to_pylist())]


def _rows_by_shard(index: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    stored = index.filter(pc.is_valid(index["shard"])).sort_by("shard")
    start = 0
    for run in pc.value_counts(stored["shard"]).to_pylist():
        yield run["values"], stored.slice(start, run["counts"])
        start += run["counts"]
