import random

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from untemplate.engine.estimate.coverage import estimate_coverage
from untemplate.schemas.arrow.coverage import TABLES
from untemplate.schemas.arrow.merge import VALUES
from untemplate.schemas.arrow.shared import MEMBERS


def covered(sites, value=lambda site, entity: str(entity), near=(), probability=None):
    rows = [
        {
            "entity_id": str(entity),
            "site": site,
            "field": "name",
            "normalized": value(site, entity),
            "probability": probability,
        }
        for site, entities in sites.items()
        for entity in entities
    ]
    pairs = pa.Table.from_pylist(
        [{"left_entity_id": str(left), "right_entity_id": str(right), "probability": p} for left, right, p in near]
    )
    tables = estimate_coverage(
        pa.Table.from_pylist(rows, MEMBERS), pa.Table.from_pylist(rows, VALUES), pairs, list(sites)
    )
    assert {name: table.schema for name, table in tables.items()} == TABLES
    tables = {name: table.to_pylist() for name, table in tables.items()}
    [row] = tables.pop("coverage")
    return row | tables


def samples(**sizes):
    return {site: random.Random(site).sample(range(1000), size) for site, size in sizes.items()}


def test_two_sites_give_petersens_estimate_and_its_assumptions():
    found = covered({"a": range(200), "b": range(150, 400)})
    assert found["estimated"] == pytest.approx(200 * 250 / 50, rel=0.02)
    assert (found["observed"], found["method"], found["warning"]) == (400, "petersen", None)
    assert "independently" in found["note"]
    assert "more popular" in found["note"]


def test_coverage_is_not_complete_while_a_site_gives_nothing():
    sites = {"a": range(200), "b": range(2, 202)}
    assert covered(sites, value=lambda site, entity: site)["coverage"] > 0.99
    found = covered(sites | {"blocked": []}, value=lambda site, entity: site)
    assert (found["coverage"], found["estimated"]) == (None, None)
    assert '"blocked" gave no records' in found["warning"]
    assert [row["entities"] for row in found["site_coverage"]] == [200, 200, 0]
    assert covered({"a": range(200), "b": range(150, 400), "blocked": []})["coverage"] < 0.5


def test_each_site_has_its_coverage_and_contribution():
    found = covered({"a": [*range(40), 0, 0], "b": range(20, 80), "c": range(70, 100)})
    assert [(row["site"], row["entities"], row["only_here"]) for row in found["site_coverage"]] == [
        ("a", 40, 20),
        ("b", 60, 30),
        ("c", 30, 20),
    ]
    assert found["site_coverage"][1]["coverage"] == 60 / found["estimated"]
    assert {"site": "a", "other_site": "b", "shared": 20, "share": 0.5} in found["site_overlap"]
    assert [(row["site"], row["entities"]) for row in found["coverage_curve"]] == [("b", 60), ("a", 80), ("c", 100)]


def test_one_more_site_adds_what_was_expected():
    before, after = (covered(samples(a=300, b=400, c=200, **more)) for more in ({}, {"d": 300}))
    assert before["next_site_adds"] == pytest.approx(after["observed"] - before["observed"], rel=0.2)


@pytest.mark.parametrize(
    ("sites", "reason"),
    [
        ({}, "No site"),
        ({"a": [*range(100), *range(50)]}, "One site"),
        ({"a": range(100), "b": range(97, 200)}, "3 of 200"),
        ({"a": range(2000), "b": range(1990, 4000)}, "10 of 4,000"),
    ],
)
def test_without_overlap_there_is_no_number_but_a_lower_bound_and_a_reason(sites, reason):
    found = covered(sites)
    assert [found[name] for name in ("estimated", "upper", "coverage", "next_site_adds")] == [None] * 4
    assert (found["lower"] or 0) >= found["observed"]
    assert found["method"] == "none"
    assert reason in found["note"]


def test_little_overlap_shows_that_the_total_is_large():
    found = covered({"a": range(100), "b": range(97, 200)})
    assert 1000 < found["lower"] < 100 * 103 / 3
    assert "bound the total" in found["note"]


def test_possible_duplicates_do_not_pass_for_rare_entities():
    sites = samples(a=400, b=400, c=400)
    missed = [entity for entity in sites["c"] if entity in sites["a"] and entity % 2]
    sites["c"] = [entity + 1000 if entity in missed else entity for entity in sites["c"]]
    assert covered(sites)["estimated"] > 1200
    found = covered(sites, near=[(entity, entity + 1000, 0.7) for entity in missed])
    assert found["estimated"] == pytest.approx(1000, rel=0.12)
    assert found["lower"] < 1000 < found["upper"]


def test_entities_that_one_site_tells_apart_are_no_duplicates():
    sites = samples(a=400, b=400, c=400)
    assert covered(sites, near=[(*sites["a"][at : at + 2], 0.7) for at in range(100)]) == covered(sites)


def test_doubtful_merges_raise_the_upper_end():
    sites = samples(a=400, b=400, c=400)
    assert covered(sites, probability=0.8)["upper"] > 1.2 * covered(sites, probability=1)["upper"]


def test_sites_of_two_kinds_widen_the_interval():
    def of_kind(site, half):
        draw = random.Random(site)
        return [entity for entity in range(2000) if draw.random() < (0.45 if entity % 2 == half else 0.15)]

    unlike = covered({site: of_kind(site, at % 2) for at, site in enumerate("abcd")})
    assert unlike["lower"] < 2000 < unlike["upper"]
    alike = covered({site: random.Random(site).sample(range(2000), 600) for site in "abcd"})
    assert unlike["upper"] / unlike["lower"] > 1.2 * alike["upper"] / alike["lower"]


@pytest.mark.parametrize("copied", [400, 100])
def test_a_copy_is_named_and_leaves_the_estimate_alone(copied):
    sites = samples(a=400, b=300, c=300)
    honest, found = covered(sites), covered(sites | {"mirror": sites["a"][:copied]})
    assert honest["warning"] is None
    assert '"mirror" looks like a copy of "a"' in found["warning"]
    assert [row["copy_of"] for row in found["site_coverage"]] == [None, None, None, "a"]
    assert found["estimated"] == honest["estimated"]


def test_a_site_and_its_copy_give_no_number():
    found = covered({"a": range(100), "b": range(99)})
    assert found["estimated"] is None
    assert "copy" in found["warning"]


def test_a_complete_site_is_not_copied_by_all_the_others():
    found = covered(samples(a=1000, b=300, c=200))
    assert found["warning"] is None
    assert found["estimated"] == pytest.approx(1000, abs=5)


def test_complete_sites_with_values_of_their_own_are_no_copies():
    found = covered({"a": range(100), "b": range(100)}, lambda site, entity: site if entity < 20 else "same")
    assert (found["warning"], found["estimated"]) == (None, 100)


@pytest.mark.slow
@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 300)), max_size=6))
def test_any_overlap_gives_an_ordered_interval_whatever_the_order_of_sites(spans):
    sites = {f"site{n}": range(start, start + size) for n, (start, size) in enumerate(spans)}
    found = covered(sites)
    assert found == covered(dict(reversed(sites.items())))
    assert sum(row["added"] for row in found["coverage_curve"]) == found["observed"]
    if found["estimated"] is not None:
        assert found["observed"] <= found["lower"] <= found["estimated"] <= found["upper"]
        assert 0 <= found["next_site_adds"] <= found["estimated"] - found["observed"] + 1
