import pyarrow as pa
from merge.merge_records import facts_of, page_facts, rows, shop

from untemplate.engine.merge import merge
from untemplate.schemas.arrow.shared import LINKS
from untemplate.schemas.fields import Field

FIELDS = {
    "name": Field(),
    "town": Field(),
    "licence": Field(),
    "staff": Field(type="records", fields={"name": Field()}),
}
BRANCHES = [
    {
        "name": ["Red Fox", "Blue Heron", "Old Mill"][n % 3],
        "town": f"{'BCDFGHJKL'[n % 9]}ury",
        "licence": f"L-{700 + n}",
    }
    for n in range(45)
]


def chain_site():
    listed = [
        {"name": branch["name"], "town": branch["town"], "link": f"{n}.html"} for n, branch in enumerate(BRANCHES)
    ]
    details = {f"{n}.html": {"name": branch["name"], "licence": branch["licence"]} for n, branch in enumerate(BRANCHES)}
    return page_facts(details | {f"list{page}": listed[page * 9 : page * 9 + 9] for page in range(5)})


def test_branches_that_share_their_names_are_each_one_whole_row():
    result = merge(chain_site(), FIELDS)
    assert rows(result.entities.drop_columns("staff")) == sorted(BRANCHES, key=str)
    assert set(result.members["probability"].to_pylist()) == {1}
    towns = result.values.filter(pa.compute.field("field") == "town")
    assert {page[:4] for page in towns["page"].to_pylist()} == {"list"}


def test_a_joined_record_meets_another_site_with_all_its_fields():
    result = merge(pa.concat_tables([chain_site(), facts_of({"register": BRANCHES[:20]})]), FIELDS)
    assert rows(result.entities.drop_columns("staff")) == sorted(BRANCHES, key=str)


def test_the_page_wins_over_its_rows_whatever_their_names():
    row = {"name": "Fox (see all…)", "town": "Upper Bury North", "staff": [{"name": "Ann"}, {"name": "more"}]}
    page = {"name": "The Red Fox", "town": "Bury", "staff": [{"name": "Ann"}]}
    lists = {name: [row | {"link": "fox"}, shop(1)] for name in ("new", "popular")}
    assert page | {"licence": None} in rows(merge(page_facts(lists | {"fox": page}), FIELDS).entities)


def test_a_link_to_no_single_record_joins_nothing():
    branches = [shop(n, link="chain") for n in range(3)]
    pages = {
        "list": [*branches, shop(3, link="gone"), shop(4, link="more")],
        "chain": shop(5),
        "more": [shop(6), shop(7)],
    }
    assert len(merge(page_facts(pages), FIELDS).entities) == 8


def test_a_reviewer_parts_a_row_from_its_page():
    facts = page_facts({"list": [shop(0, link="page"), shop(1)], "page": shop(2)})
    apart = pa.Table.from_pylist([dict(zip(LINKS.names, ("a", "list", 0, "a", "page", 0, False), strict=True))], LINKS)
    assert (len(merge(facts, FIELDS).entities), len(merge(facts, FIELDS, links=apart).entities)) == (2, 3)
