"""A value is published only in a reading that something on its site bears out."""

from merge.merge_records import facts_of

from untemplate.engine.merge import merge
from untemplate.schemas.fields import Field

FIELDS = {"name": Field(core=True), "opened": Field(type="date"), "closed": Field(type="date")}


def test_the_other_dates_of_a_site_settle_the_order_and_those_of_another_site_do_not():
    sites = {
        "shown": [{"name": "Elm Hall", "opened": "03/04/2021", "closed": "27/01/2022"}],
        "open": [{"name": "Quay Rooms", "opened": "05/06/2021"}],
    }
    result = merge(facts_of(sites), FIELDS)
    opened = {row["name"]: row["opened"] and str(row["opened"]) for row in result.entities.to_pylist()}
    assert opened == {"Elm Hall": "2021-04-03", "Quay Rooms": None}
    [note] = [row for row in result.notes.to_pylist() if "locale" in row["note"]]
    assert note["site"] == "open"
    assert "05/06/2021 could be 2021-05-06 or 2021-06-05" in note["note"]
