import json

import pyarrow as pa
import pytest

from untemplate.schemas.arrow.merge import VALUES
from untemplate.schemas.arrow.runs import CHANGES, FIELDS
from untemplate.schemas.fields import Field
from untemplate.schemas.project import Project
from untemplate.tasks.publish.checks import run_checks, validate_checks
from untemplate.warehouse.database import scratch

ENTITY = '药"品'


def project(**check):
    return Project(entity=ENTITY, sites=[{"name": "a", "source": "a"}], checks=[{"name": "rule", **check}])


@pytest.fixture
def hits():
    values = [
        ("e1", "name", "Calm Tea", "calmtea", True, "a", "1.html", 0, "r"),
        ("e1", "name", "Calm Tea. It cures cancer! Buy now.", "x", False, "b", "9.html", 0, "r"),
        ("e1", "price", "$5", "5", True, "a", "1.html", 0, "r"),
        ("e1", "price", "$5.20", "5.2", False, "b", "9.html", 0, "r"),
        ("e2", "name", "Pill that does not cure cancer", "y", True, "a", "2.html", 0, "r"),
        ("e2", "price", "$90", "90", True, "a", "2.html", 0, "r"),
        ("e2", "price", "$30", "30", False, "b", "8.html", 0, "r"),
    ]
    changes = [
        (2, "e1", "price", "removed", "10", None),
        (2, "e2", "price", "changed", "200", "100"),
        (3, "e1", "price", "added", None, "5"),
        (3, "e2", "price", "changed", "100", "90"),
    ]

    def table(rows, schema):
        """A row may leave its last columns empty."""
        return pa.Table.from_pylist([dict(zip(schema.names[: len(row)], row, strict=True)) for row in rows], schema)

    tables = {
        ENTITY: pa.table({"entity_id": ["e1", "e2"], "name": ["Calm Tea", "Pill"], "price": [5.0, 90.0]}),
        "fields": table([("name", "text", True, False), ("price", "money", False, False)], FIELDS),
        "entity_values": table(values, VALUES),
        "changes": table(changes, CHANGES),
    }
    with scratch(**tables) as db:

        def run(run_id=3, **check):
            return run_checks(db, project(**check), run_id)

        run.db = db
        yield run


def test_a_condition_hits_each_row_that_meets_it_with_the_same_key_in_every_run(hits):
    [hit] = hits(where="price > 50 -- dear")
    assert (hit.entity_id, json.loads(hit.evidence)["price"]) == ("e2", 90)
    assert hit.message.startswith("Pill: ")
    assert hits(run_id=4, where="price > 50 -- dear")[0].key == hit.key


def test_each_row_of_a_query_is_a_hit(hits):
    found = hits(sql="SELECT site, count(*) AS n FROM entity_values GROUP BY 1 ORDER BY 1")
    assert [(hit.site, hit.message) for hit in found] == [("a", "site = a, n = 4"), ("b", "site = b, n = 3")]


def test_a_price_that_halves_is_seen_across_a_run_that_lacked_it(hits):
    assert [hit.message for hit in hits(change="price", falls=0.5)] == ["Calm Tea: price went from 10 to 5"]
    assert [hit.entity_id for hit in hits(change="price")] == ["e1", "e2"]
    assert hits(change="price", rises=0.01) == []
    assert hits(run_id=4, change="price") == []


def test_disagreement_beyond_the_tolerance_names_each_site(hits):
    assert len(hits(disagree="price")) == 2
    [hit] = hits(disagree="price", tolerance=0.1)
    assert hit.message == "Pill: price is $90 on a; $30 on b"


def test_a_banned_claim_is_quoted_with_its_page_even_if_its_value_lost_the_vote(hits):
    [hit] = hits(banned="cure for cancer")
    assert (hit.entity_id, hit.site, hit.page, hit.field) == ("e1", "b", "9.html", "name")
    assert json.loads(hit.evidence)["text"] == "It cures cancer!"
    assert hits(banned="cure for cancer", fields="price") == []


def test_main_texts_are_searched_too_without_repeating_a_hit(hits):
    hits.db.execute(
        "CREATE TABLE documents AS SELECT 'b' AS site, unnest(['9.html', 'ad.html']) AS page, "
        "NULL::TEXT AS title, 'It heals cancer.' AS text"
    )
    assert [hit.page for hit in hits(banned="cures cancer")] == ["9.html", "ad.html"]


def test_a_check_that_fails_on_the_data_is_a_hit_in_each_run(hits):
    [first], [second] = hits(where="name::INT > 0"), hits(run_id=4, where="name::INT > 0")
    assert "could not run" in first.message
    assert first.key != second.key


def test_validation_passes_what_only_the_run_can_know(hits):
    validate_checks(project(sql="FROM quality WHERE error_rate > 0.1"), {"name": Field()})
    validate_checks(project(where="price > 50"), {})
    assert len(hits(where="price > 50")) == 1
