import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from merge.merge_records import FIELDS, facts_of, ids, merged, page_facts, shop, shops, slipped

from untemplate.engine.identity import carry_ids
from untemplate.engine.merge import Earlier, Facts, Store, merge, merge_reading, read_facts
from untemplate.schemas.arrow.shared import FACTS, LINKS
from untemplate.schemas.fields import Field

numbers = st.lists(st.integers(0, 20), unique=True, min_size=1, max_size=12)


@pytest.mark.slow
@settings(max_examples=12, derandomize=True, deadline=None)
@given(numbers, numbers, numbers)
def test_ids_stay_as_records_and_sites_are_added(first, added, other):
    before = merged({"m": shops(first)})
    grown = sorted({*first, *added})
    after = ids(merged({"a": [slipped(number) for number in other], "m": shops(grown)}, previous=before))
    assert [after["m", grown.index(number)] for number in first] == [ids(before)["m", n] for n in range(len(first))]


def test_an_id_survives_a_changed_value_and_is_not_passed_to_a_stranger():
    before = merged({"a": shops(range(3))})
    after = ids(merged({"a": [shop(9), shop(0, phone="555 010 0100"), shop(2)]}, previous=before))
    assert (after["a", 1], after["a", 2]) == (ids(before)["a", 0], ids(before)["a", 2])
    assert after["a", 0] not in ids(before).values()


def test_the_larger_part_of_a_split_entity_keeps_its_id():
    sites = {site: shops(range(5)) for site in "abc"}
    before = merged(sites)
    after = ids(merged(sites, previous=before, different=[(("a", 0), ("b", 0)), (("a", 0), ("c", 0))]))
    assert after["b", 0] == after["c", 0] == ids(before)["a", 0]
    assert after["a", 0] not in ids(before).values()


def test_joined_entities_keep_the_id_of_the_larger():
    sites = {"a": [shop(9)], "b": [shop(0)], "c": [shop(0)]}
    before = merged(sites)
    after = merged(sites, previous=before, same=[(("a", 0), ("b", 0))])
    assert set(ids(after).values()) == {ids(before)["b", 0]}


def keeps_id(was, now, fields=FIELDS):
    """Whether a page keeps its entity's id when its record changes."""
    others = {str(n): shop(n, tag="open") for n in range(1, 8)}
    facts = page_facts(others | {"0": was})
    before = merge(facts, FIELDS).members
    after = merge(page_facts(others | {"0": now}), fields, previous=(facts, before)).members
    return before["entity_id"][0] == after["entity_id"][0]


@pytest.mark.parametrize(
    ("was", "now"),
    [
        (shop(0, price="5"), shop(0, name="Under New Management", price="9")),
        ({"name": "Harbour Lights Cafe"}, {"name": "Harbor Lights Cafe & Bar"}),
        (shop(0, code="1"), shop(0, code="2")),
    ],
)
def test_a_page_whose_record_was_edited_keeps_its_id(was, now):
    assert keeps_id(was, now)


@pytest.mark.parametrize(
    ("was", "now"),
    [
        (shop(0, tag="open"), shop(50, tag="open")),
        ({"name": "Harbour Lights Cafe", "price": "5"}, {"name": "Old Mill", "price": "6"}),
        (shop(0, code="1"), shop(0, name="Old Mill", code="2")),
    ],
)
def test_a_page_that_shows_another_thing_gets_a_new_id(was, now):
    assert not keeps_id(was, now)


def test_rows_keep_their_ids_when_their_field_is_renamed_with_an_alias():
    before = merged({"a": [{"name": shop(n)["name"]} for n in range(5)]})
    renamed = {"a": [{"title": shop(n)["name"]} for n in range(5)]}
    assert ids(merged(renamed, {"title": Field(aliases=("name",))}, previous=before)) == ids(before)


class Merges:
    """One merge after another, each knowing what the last one left for it."""

    def __init__(self):
        self.facts, self.earlier = FACTS.empty_table(), None

    def ids(self, sites, same=(), different=()):
        self.facts = facts = carry_ids(self.facts, facts_of(sites), FIELDS)
        verdicts = [(a, "table", 0, b, "table", 0, (a, b) in same) for a, b in (*same, *different)]
        links = pa.Table.from_pylist([dict(zip(LINKS.names, row, strict=True)) for row in verdicts], LINKS)
        store = self.earlier[0] if self.earlier else Store({})
        reading = read_facts(store, Facts.of(facts), FIELDS, links)
        earlier = self.earlier and self.earlier[1]._replace(record_ids_now=[facts])
        tables = merge_reading(store, reading, FIELDS, earlier=earlier, links=links)
        members = tables.members.whole()
        self.earlier = store, Earlier(reading, [members], [facts], [], tables.former_ids)
        return dict(zip(members["site"].to_pylist(), members["entity_id"].to_pylist(), strict=True))


@pytest.mark.parametrize("first", range(3))
def test_undoing_joins_in_any_order_gives_each_entity_its_old_id(first):
    sites, merges = {site: [shop(first + 10 * n)] for n, site in enumerate("abc")}, Merges()
    apart = merges.ids(sites)
    sites["b"] = [shop(first + 10, price="5")]  # so that no id can be made again from the values
    joined = merges.ids(sites, same=[("a", "b")])
    assert len(set(merges.ids(sites, same=[("a", "b"), ("b", "c")]).values())) == 1
    assert merges.ids(sites, same=[("a", "b")]) == joined
    assert merges.ids(sites) == apart


def test_undoing_a_split_or_a_removal_gives_the_old_id_back():
    sites, merges = {"a": [shop(1, code="81-7")], "b": [shop(1, code="81-7")], "c": [shop(2)]}, Merges()
    whole = merges.ids(sites, same=[("a", "b")])
    assert len(set(merges.ids(sites, different=[("a", "b")]).values())) == 3
    assert merges.ids(sites, same=[("a", "b")]) == whole
    merges.ids({"a": sites["a"], "b": sites["b"]}, same=[("a", "b")])
    assert merges.ids(sites | {"c": [shop(2, price="5")]}, same=[("a", "b")]) == whole


def test_entities_keep_their_ids_when_their_site_is_renamed():
    merges = Merges()
    assert merges.ids({"old": [shop(1)]})["old"] == merges.ids({"new": [shop(1)]})["new"]
