from hypothesis import given, settings
from hypothesis import strategies as st
from merge.merge_records import ids, merged, shop, shops, slipped

numbers = st.lists(st.integers(0, 20), unique=True, min_size=1, max_size=12)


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
