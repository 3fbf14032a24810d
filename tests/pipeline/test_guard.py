"""The guard on made-up facts, so that each case is exact and no learner is involved."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pyarrow as pa
import pytest
from pipeline.shops import FIELDS, product, without

from untemplate.schemas.arrow.pages import PAGES
from untemplate.schemas.arrow.shared import FACTS, RULES
from untemplate.schemas.fields import Field
from untemplate.schemas.guard import Guard
from untemplate.schemas.pins import PinOptions
from untemplate.schemas.runs import SiteResult, SiteSummary
from untemplate.tasks.guard import guard_site
from untemplate.warehouse import Workspace
from untemplate.warehouse.workspace import digest

pytestmark = pytest.mark.slow

CAST = Field(type="records", fields={"name": Field(core=True), "fee": Field(type="money")})


class Site:
    """Pages are {name: records}. A page's template is the first letter of its name."""

    def __init__(self, folder):
        self.workspace, self.last, self.run_id = Workspace(folder), None, 0
        self.fields = {name: Field(type=kind) for name, kind in FIELDS.items()} | {"cast": CAST}

    def night(self, pages, moved=None, gone=(), same_bytes=False, accept=False, **settings):
        facts, rows, rules = [], [], {}
        for page, records in pages.items():
            status = "extracted" if records else "gone" if page in gone else "no records"
            row = {"page": page, "template_id": page[0], "status": status, "records": len(records)}
            rows.append(row | {"digest": digest(page, same_bytes or records)})
            for number, record in enumerate(records):
                cells = [(name, None, value) for name, value in record.items() if name not in ("cast", "link")]
                cells += [
                    (f"cast.{n}", at, v) for at, actor in enumerate(record.get("cast", ())) for n, v in actor.items()
                ]
                for name, child, value in cells:
                    rule = f"{page[0]} {name} {name == moved}"
                    rules[rule] = {"rule_id": rule, "template_id": page[0], "field": name, "description": rule}
                    fact = {
                        "site": "shop",
                        "page": page,
                        "record": number,
                        "field": name,
                        "value": value,
                        "rule_id": rule,
                    }
                    facts.append(fact | {"child": child, "position": 0, "stale": False, "link": record.get("link")})
        tables = {"facts": (facts, FACTS), "pages": (rows, PAGES), "rules": (list(rules.values()), RULES)}
        files = {name: self.workspace.keep(pa.Table.from_pylist(*table)) for name, table in tables.items()}
        summary = SiteSummary(name="shop", records=sum(map(len, pages.values())))
        self.run_id += 1
        job = SimpleNamespace(**vars(self), main_workspace=self.workspace, accepts=lambda _: accept)
        job.previous = SimpleNamespace(sites={"shop": self.last} if self.last else {}, fields=self.fields)
        job.project, job.last_result = SimpleNamespace(guard=Guard(**settings)), lambda _: self.last
        job.started_at, job.sites = datetime.now(UTC) + timedelta(days=self.run_id), {"shop": PinOptions()}
        self.last = guard_site(job, SiteResult(summary=summary, wrapper="", **files), healing=False)
        return [(symptom.kind, symptom.field) for symptom in self.last.summary.held]

    def values(self, field, stale=None):
        facts = self.workspace.read_table(self.last.facts).to_pylist()
        assert len({(f["page"], f["record"], f["field"], f["child"]) for f in facts}) == len(facts)
        return sorted(f["value"] for f in facts if f["field"] == field and stale in (None, f["stale"]))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def details(numbers, change=dict, template="d"):
    return {f"{template}{number}": [change(product(number))] for number in numbers}


def lists(numbers, change=dict):
    rows = [change(product(number)) for number in numbers]
    return {f"l{at}": rows[at : at + 10] for at in range(0, len(rows), 10)}


def other(field):
    return lambda record: record | {field: product(record["code"])[field]}


def of(field, numbers, change=dict):
    return sorted(change(product(number))[field] for number in numbers)


def test_a_quarter_may_leave_and_no_more(site):
    site.night(details(range(40)))
    assert site.night(details(range(10, 40))) == []
    assert site.values("title") == of("title", range(10, 40))
    assert site.night(details(range(18, 40))) == [("lost", None)]
    assert site.values("title", stale=True) == of("title", range(10, 18))
    assert site.night(details(range(18, 40)), accept=True) == []
    assert site.values("title") == of("title", range(18, 40))


def test_none_may_vanish_from_a_page_that_is_still_there_unless_the_server_says_it_is_gone(site):
    blank = details(range(1, 40)) | {"d0": []}
    site.night(details(range(40)))
    assert site.night(blank) == [("unread", None)]
    assert site.night(blank, gone=blank) == []


def test_rows_may_shift_between_pages_while_every_price_changes(site):
    site.night(lists(range(40)))
    assert site.night(lists([*range(50, 55), *range(39, 3, -1)], other("price"))) == []
    assert site.last.symptoms == ()


def test_rows_lost_from_cut_pages_follow_those_that_are_left_night_after_night(site):
    site.night(lists(range(40)))
    cut = {page: rows[5:] for page, rows in lists(range(40)).items()}
    for _ in range(2):
        assert site.night(cut) == [("lost", None)]
        assert site.values("title") == of("title", range(40))
        assert (site.last.summary.records, site.last.stale_since) == (40, 2)
    assert site.night(lists(range(40))) == []
    assert site.values("title", stale=False) == of("title", range(40))


def test_arrivals_are_published_during_a_hold_and_do_not_end_it(site):
    site.night(details(range(40)))
    for _ in range(2):
        assert site.night(details(range(12, 80))) == [("lost", None)]
        assert site.values("title", stale=False) == of("title", range(12, 80))


def test_a_small_template_is_guarded_by_itself(site):
    site.night(details(range(100)) | details(range(100, 112), template="e"))
    assert site.night(details(range(100))) == [("lost", None)]
    assert site.last.symptoms[0].template == "e"


def test_a_list_of_the_latest_may_turn_over_while_its_records_stay(site):
    def latest(numbers):
        return {"l": [{"title": product(number)["title"], "link": f"d{number}"} for number in numbers]}

    site.night(details(range(100)) | latest(range(15)))
    assert site.night(details(range(100)) | latest(range(15, 30))) == []


def test_only_the_field_and_the_records_that_changed_are_held(site):
    site.night(details(range(40)))
    assert site.night(details(range(40)) | details([*range(15), 50], other("maker"))) == [("changed", "maker")]
    assert site.values("maker") == of("maker", range(40))
    assert site.values("maker", stale=True) == of("maker", range(15))
    assert site.values("title", stale=False) == of("title", [*range(40), 50])


def test_losses_and_changes_add_up(site):
    site.night(details(range(40)))
    assert site.night(details(range(8, 40)) | details(range(8, 16), other("maker"))) == [("changed", "maker")]


@pytest.mark.parametrize("cause", [{"moved": "price"}, {"same_bytes": True}])
def test_prices_are_held_if_it_is_the_reading_that_changed(site, cause):
    site.night(details(range(20)), same_bytes="same_bytes" in cause)
    for _ in range(2):
        assert site.night(details(range(20), other("price")), **cause) == [("changed", "price")]
        assert site.values("price") == of("price", range(20))


@pytest.mark.parametrize(
    ("field", "spoil"),
    [
        ("price", lambda text: "$0.00"),
        ("price", lambda text: "$9,999.00"),
        ("price", lambda text: f"{float(text) * 100:.2f}"),
        ("weight", lambda text: f"{text}00"),
        ("weight", lambda text: "1500"),
    ],
)
def test_a_column_that_all_jumps_or_turns_the_same_is_held(site, field, spoil):
    site.night(details(range(20)))
    for _ in range(2):  # on the second night, the last record is no longer new
        assert site.night(details(range(21), lambda r: r | {field: spoil(r[field])})) == [("implausible", field)]
        assert site.values(field) == of(field, range(20))


def test_one_price_in_cents_is_held_but_its_mending_is_not(site):
    site.night(details(range(20)))
    in_cents = details([0], lambda record: record | {"price": f"{float(record['price']) * 100:.2f}"})
    assert site.night(details(range(20)) | in_cents) == [("changed", "price")]
    assert site.night(details(range(20)) | in_cents, accept=True) == site.night(details(range(20))) == []


@pytest.mark.parametrize(
    ("pages", "shown"),
    [(["d0"], {"title": "Hmm", "maker": "N/A", "code": "暂无", "price": "$0.00"}), (["d0", "d1"], product(99))],
)
def test_placeholders_or_one_record_on_several_pages_replace_nothing(site, pages, shown):
    site.night(details(range(20)))
    assert site.night(details(range(20)) | {page: [shown] for page in pages}) == [("unread", None)]
    assert site.values("title") == of("title", range(20))


def test_two_names_that_turn_the_same_are_held_also_when_one_of_them_has_left(site):
    site.night(details(range(40)))
    spoilt = details(range(2), lambda record: other("maker")(record) | {"title": "Members only"})
    assert site.night(details(range(40)) | spoilt) == [("implausible", "title")]
    assert site.night(details(range(1, 40)) | {"d1": spoilt["d1"]}) == [("implausible", "title")]
    assert site.values("title") == of("title", range(1, 40))


def test_two_variants_may_drop_the_words_that_told_them_apart(site):
    site.night(details(range(9)) | details(range(2), lambda record: record | {"title": f"Mug {record['title']}"}))
    assert site.night(details(range(9)) | details(range(2), lambda record: record | {"title": "Mug"})) == []


@pytest.mark.parametrize(("field", "text"), [("maker", "N/A"), ("maker", "暂无"), ("price", "$0.00")])
def test_a_placeholder_replaces_a_value_only_on_a_site_that_has_shown_one(site, field, text):
    def night(count, **options):
        return site.night(details(range(20)) | details(range(count), lambda r: r | {field: text}), **options)

    assert [night(0), night(1), night(1, accept=True), night(2)] == [[], [("changed", field)], [], []]


def test_a_low_price_in_cents_is_held_though_it_is_then_nearer_to_the_others(site):
    site.night(details(range(20)) | details([0], lambda record: record | {"price": "12.50"}))
    assert site.night(details(range(20)) | details([0], lambda record: record | {"price": "1250"}))


def test_a_price_that_also_fell_is_held_with_a_column_that_jumps(site):
    site.night(details(range(20)))
    in_cents = details(range(20), lambda record: record | {"price": f"{float(record['price']) * 100:.2f}"})
    site.night(in_cents | details([0], lambda record: record | {"price": f"{float(record['price']) * 4:.2f}"}))
    assert site.values("price") == of("price", range(20))


def test_one_lost_name_is_held_while_most_of_the_site_is_hidden(site):
    site.night(details(range(20)))
    renamed = details([0], lambda record: record | {"title": "Members only"})
    site.night(details(range(8)) | renamed | {f"d{number}": [] for number in range(8, 20)})
    assert site.values("title") == of("title", range(20))
    assert site.night(details(range(20)) | renamed, accept=True) == []


def test_one_lost_name_waits_while_a_site_shrinks(site):
    site.night(details(range(24)))
    assert site.night(details(range(20))) == []
    renamed = details([0], lambda record: record | {"title": "Members only"})
    assert site.night(details(range(16)) | renamed) == [("lost", None)]
    assert site.values("title") == of("title", range(20))


def test_a_number_whose_rule_has_slid_on_to_the_price_is_held(site):
    priced = details(range(20), lambda record: record | {"price": f"${record['price']}"})
    site.night(priced)
    slid = details([0], lambda record: record | {"price": "$16.00", "weight": "Now $16.00"})
    slid |= details([20], lambda record: without("price")(record) | {"weight": "$17.00"})
    assert site.night(priced | slid) == [("misshapen", "weight")]
    assert site.values("weight") == of("weight", range(20))


def test_what_a_site_loses_without_a_reason_waits_while_much_of_it_is_hidden(site):
    site.night(details(range(20)))
    changed = details([0], lambda record: record | {"maker": "Home"})
    changed |= details([1], lambda record: record | {"price": "99999.00"})
    changed |= details([2], without("weight"))
    walls = {f"d{number}": [] for number in range(10, 20)}
    assert site.night(details(range(9)) | changed | walls) == [("unread", None)]
    for name in ("maker", "price", "weight"):
        assert site.values(name) == of(name, range(20))
    assert site.night(details([*range(9), *range(10, 20)]) | changed) == []
    assert "Home" in site.values("maker")
    assert len(site.values("title")) == 19


def test_a_new_record_is_left_without_a_value_that_is_refused_in_an_old_one(site):
    site.night(details(range(20)))
    blanked = details([0, 20], lambda record: record | {"maker": "N/A"})
    for _ in range(2):
        assert site.night(details(range(20)) | blanked) == [("changed", "maker")]
        assert site.values("maker") == of("maker", range(20))


def test_a_name_that_another_field_now_holds_is_held_though_that_field_had_no_value(site):
    site.night(details(range(20)) | details([0], without("maker")))
    swapped = details([0], lambda record: record | {"title": record["maker"], "maker": record["title"]})
    assert site.night(details(range(20)) | swapped) == [("moved", "title")]
    assert site.values("title") == of("title", range(20))


def test_records_behind_a_wall_do_not_dilute_a_fault_in_the_others(site):
    site.night(details(range(40)))
    walls = {f"d{number}": [] for number in range(6, 40)}
    assert site.night(details(range(6), other("maker")) | walls) == [("unread", None), ("changed", "maker")]


def test_a_field_that_has_lost_its_rule_is_held_even_if_one_record_had_it(site):
    site.night(details(range(20), without("weight")) | details([0]))
    assert site.night(details(range(20), lambda r: without("weight")(other("price")(r)))) == [("empty", "weight")]


def test_a_row_may_have_moved_to_an_unread_page_in_the_template_from_before_a_redesign(site):
    first, second = lists(range(20)).values()
    site.night({"l0": first, "l1": second})
    site.night({"m0": first, "l1": []})
    site.night({"m0": [product(50), *first[:-1]], "l1": []})
    assert site.values("title") == of("title", [*range(20), 50])


def test_small_losses_add_up_against_the_best_of_the_kept_runs_until_they_are_accepted(site):
    assert [site.night(details(range(size))) for size in (40, 32, 26)] == [[], [], [("lost", None)]]
    assert site.values("title", stale=True) == of("title", range(26, 32))
    assert site.night(details(range(26)), accept=True) == site.night(details(range(22))) == []


def test_one_page_that_keeps_only_its_heading_loses_nothing(site):
    site.night(details(range(40)))
    assert site.night(details(range(40)) | {"d0": [{"title": product(0)["title"]}]})
    assert site.values("maker") == of("maker", range(40))


def test_a_new_page_with_only_a_heading_in_a_template_that_gave_nothing_is_no_record(site):
    site.night(details(range(20)))
    site.night(details(range(20)) | {"w20": [{"title": "One moment, please"}]})
    assert (site.values("title"), site.last.summary.unread) == (of("title", range(20)), 1)


def test_a_steady_turnover_is_no_loss(site):
    assert not any(site.night(details(range(first, first + 40))) for first in range(0, 40, 8))


def test_a_field_that_drains_is_held(site):
    def night(drained):
        return site.night(details(range(40)) | details(range(drained), without("weight")))

    assert [night(drained) for drained in (0, 2, 4, 6, 8)] == [[], [], [], [("empty", "weight")], [("empty", "weight")]]
    assert site.values("weight", stale=True) == of("weight", range(4, 8))


def test_accepting_takes_only_the_records_that_were_reported(site):
    site.night(details(range(40)))
    site.night(details(range(2, 40)) | {"d0": [], "d1": []})
    assert site.night({f"d{number}": [] for number in range(40)}, accept=True) == [("unread", None)]
    assert site.values("title", stale=True) == of("title", range(2, 40))


def test_accepting_also_takes_an_ordinary_night_on_top_of_what_was_reported(site):
    site.night(details(range(40)))
    site.night(details(range(20)))
    assert site.night(details(range(19)), accept=True) == []


def test_a_hold_ends_by_itself_after_some_days(site):
    site.night(details(range(20)))
    held = [site.night(details(range(1, 20)) | {"d0": []}, stale_days=1.5) for _ in range(3)]
    assert held == [[("unread", None)], [("unread", None)], []]
    assert [symptom.ended for symptom in site.last.symptoms] == ["expired"]
    assert site.values("title") == of("title", range(1, 20))


@pytest.mark.parametrize("settings", [{"share": 1.0}, {"sites": {"shop": 1.0}}, {"fields": {"maker": 1.0}}])
def test_the_share_is_a_setting(site, settings):
    site.night(details(range(20)))
    assert site.night(details(range(20), other("maker")), **settings) == []
    assert site.night(details(range(20)) | details(range(17), other("maker")), share=0.1) == [("changed", "maker")]


def test_a_renamed_field_is_still_guarded(site):
    site.night(details(range(20)))
    site.fields["brand"] = site.fields.pop("maker").model_copy(update={"aliases": ("maker",)})
    blank = details(range(20), lambda record: {name: value for name, value in record.items() if name != "maker"})
    assert site.night(blank) == [("empty", "brand")]
    assert site.values("brand", stale=True) == of("maker", range(20))


def test_children_are_held_together_when_most_vanish_but_their_fees_may_change(site):
    def cast(count, fee):
        return lambda r: r | {"cast": [{"name": product(f"{r['code']}{n}")["maker"], "fee": fee} for n in range(count)]}

    site.night(details(range(12), cast(4, "$1")))
    assert site.night(details(range(12), cast(4, "$2"))) == []
    assert site.night(details(range(12), cast(1, "$2"))) == [("changed", "cast.name")]
    assert len(site.values("cast.name", stale=True)) == len(site.values("cast.fee", stale=True)) == 48
    assert site.values("title", stale=True) == []


def test_a_site_of_three_records_may_lose_one_but_not_two(site):
    site.night(details(range(3)))
    assert site.night(details([0])) == [("lost", None)]
    assert site.night(details([0, 1])) == []
