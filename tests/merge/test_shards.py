import pickle
from collections import Counter

import pyarrow as pa
import pytest
from merge.merge_records import FIELDS, page_facts, shop, slipped

from untemplate.engine.identity import carry_ids, with_ids
from untemplate.engine.merge import Earlier, Facts, Store, merge, merge_reading, read_facts
from untemplate.engine.merge.fuse.output import plain
from untemplate.engine.merge.match import matching, profiles
from untemplate.engine.merge.prepare import reading, values
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field

NESTED = FIELDS | {"staff": Field(type="records", fields={"name": Field()})}
TABLES = ("members", "entities", "values", "site_agreement", "doubtful")


def generated(prices=None):
    def full(record, n):
        return record | {"price": (prices or {}).get(n, str(n + 1)), "staff": [{"name": shop(n + 500)["name"]}]}

    a = {f"{n}": full(shop(n), n) for n in range(120)}
    a["list"] = [{"name": shop(n)["name"], "tag": "listed", "link": f"{n}"} for n in range(40)]
    b = {f"{n}": full(slipped(n), n) for n in range(80, 200)}
    return pa.concat_tables([page_facts(a, "a"), page_facts(b, "b")])


class Run:
    """A merge that notes its steps, and sends each through pickle as Dask does."""

    def __init__(self, facts, last=None):
        self.facts = facts = carry_ids(last.facts, facts, NESTED) if last else with_ids(facts, NESTED)
        self.files, self.steps = {name: last.files[name] for name in last.kept} if last else {}, Counter()
        store = Store(self.files, parallel_map=self.each)
        pieces = Facts(
            lambda columns: [facts[n : n + 300].select(columns) for n in range(0, len(facts), 300)], len(facts), 0
        )
        self.reading = read_facts(store, pieces, NESTED, known=last and last.reading)
        store.remember(self.reading.parts(store), "reading")
        earlier = last and Earlier(last.reading, [last.members], [last.facts], [facts])
        tables = merge_reading(store, self.reading, NESTED, earlier=earlier)
        whole = {name: getattr(tables, name).whole() for name in TABLES}
        self.members, self.kept = whole["members"], store.kept
        self.rows = {name: sorted(map(str, table.to_pylist())) for name, table in whole.items()}

    def each(self, function, calls):
        pickle.dumps((function, calls))
        self.steps[function.args[1].__name__] += len(calls)
        return map(function, calls)


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(reading, "SHARD_FACTS", 200)


def test_shards_give_what_one_piece_gives(monkeypatch):
    whole = Run(generated())
    monkeypatch.setattr(reading, "SHARD_FACTS", 200)
    monkeypatch.setattr(profiles, "SHARD_PAIRS", 5000)
    sharded = Run(generated())
    assert (whole.steps["read_values"], sharded.steps["read_values"]) == (1, 8)
    assert len(whole.rows["entities"]) == 200
    assert sharded.rows == whole.rows


def test_a_model_fitted_on_a_sample_of_the_candidates_finds_the_same_entities(monkeypatch):
    whole = Run(generated())
    monkeypatch.setattr(matching, "SAMPLED_CANDIDATES", 300)
    assert Run(generated()).rows["entities"] == whole.rows["entities"]


@pytest.mark.slow
def test_a_new_price_is_merged_only_where_it_matters_and_as_a_cold_run_would(small_shards, monkeypatch):
    first, changed = Run(generated()), generated({7: "999"})
    cold = Run(changed)
    normalised, forms = [], values._forms
    monkeypatch.setattr(values, "_forms", lambda text, *style: normalised.append(text) or forms(text, *style))
    again = Run(changed, first)
    assert normalised == ["999"]
    assert (again.steps["read_values"], again.steps["fuse_shard"], again.steps["find_partners"]) == (1, 1, 0)
    [old_id], [new_id] = (
        set(first.members["entity_id"].to_pylist()) - set(other.members["entity_id"].to_pylist())
        for first, other in ((again, cold), (cold, again))
    )
    assert old_id in first.members["entity_id"].to_pylist()
    assert {name: sorted(row.replace(old_id, new_id) for row in rows) for name, rows in again.rows.items()} == cold.rows


def test_repeated_long_names_come_out_in_pieces_that_a_string_column_holds():
    names = pa.DictionaryArray.from_arrays([0] * 150, pa.array(["x" * 1_000_000], pa.large_string()))
    sizes = [
        (len(piece), piece.nbytes) for piece in plain(pa.table({"page": names}), pa.schema([("page", pa.string())]))
    ]
    assert sum(rows for rows, _ in sizes) == 150
    assert max(size for _, size in sizes) < 70_000_000


def test_more_records_than_can_be_numbered_are_refused(monkeypatch):
    monkeypatch.setattr(matching, "MOST_RECORDS", 100)
    with pytest.raises(InputError, match="240 records"):
        Run(generated())


def test_no_fields_give_empty_tables():
    assert merge(generated(), {}).entities.to_pydict() == {"entity_id": []}
