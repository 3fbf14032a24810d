"""A wrong rule on 500 pages, mended by ten verdicts, through whole runs."""

import csv
import random
from types import SimpleNamespace

import pytest
from review.review_facts import assessed, facts_of, items_of, judge
from review.review_sites import run_directly

from untemplate.review.desk import Desk
from untemplate.review.learner import learn
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page, Seed
from untemplate.warehouse import Workspace, connect
from untemplate.warehouse.verdicts import verdict_seeds

pytestmark = pytest.mark.slow

PAGES = 500
SEEDS = 12
VERDICTS = 10
# The seeds plant the wrong rule: they give each inn's fax number as its phone. On each site, the first so many
# seeded inns have one number for both, which leaves the right rule as a runner-up.
SHARED_LINES = {"corrected": 0, "rejected": 9, "dropped": 0}

PAGE = """<!doctype html><html><head><title>{name}</title></head><body><nav><a href="/">Home</a></nav>
<h1>{name}</h1><p class="street">{street}</p>
<dl><dt>Phone</dt><dd class="voice">{phone}</dd><dt>Fax</dt><dd class="facsimile">{fax}</dd></dl></body></html>"""


def generate_inns(site):
    chance = random.Random(site)

    def word():
        return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(4)).title()

    def number():
        return f"({chance.randint(200, 999)}) {chance.randint(200, 999)}-{chance.randint(1000, 9999)}"

    inns = [
        {"name": f"{word()} {word()}", "street": f"{n + 1} {word()} Road", "phone": number(), "fax": number()}
        for n in range(PAGES)
    ]
    for inn in inns[: SHARED_LINES[site]]:
        inn["fax"] = inn["phone"]
    return {f"{n}.html": inn for n, inn in enumerate(inns)}


def write_project(folder, sites):
    project = 'entity = "inn"\nseeds = "seeds.csv"\n[fields]\nname = {}\nstreet = {}\nphone = { type = "phone" }\n'
    seeds = [("name", "street", "phone")]
    for site, inns in sites.items():
        project += f'[[sites]]\nname = "{site}"\nsource = "{site}"\n'
        seeds += [(inn["name"], inn["street"], inn["fax"]) for inn in list(inns.values())[:SEEDS]]
        (folder / site).mkdir()
        for page, inn in inns.items():
            (folder / site / page).write_text(PAGE.format(**inn))
    with (folder / "seeds.csv").open("w", newline="") as file:
        csv.writer(file).writerows(seeds)
    (folder / "project.toml").write_text(project)
    return folder / "project.toml"


def published(workspace, site):
    with connect(workspace) as db:

        def rows(query):
            return db.execute(f"{query} WHERE site = ? AND field = 'phone'", [site]).fetchall()

        return SimpleNamespace(
            phones=dict(rows("SELECT page, value FROM facts")),
            sample=dict(rows("SELECT item_id, page FROM review_sample")),
            reviews=dict(rows("SELECT item_id, page FROM reviews")),
            quality=rows("SELECT reviewed, error_rate FROM quality"),
        )


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """What each site published in three runs. Verdicts follow the first and the second."""
    folder = tmp_path_factory.mktemp("feedback")
    sites = {site: generate_inns(site) for site in SHARED_LINES}
    project, workspace = write_project(folder, sites), Workspace(folder / "out")
    desk, runs = Desk(workspace), []
    for last in (False, False, True):
        # The guard holds a change to a whole column, even one that verdicts caused, until it is accepted.
        if len(runs) == 1:
            run_directly(project, workspace.location, dry_run=True)
        run_directly(project, workspace.location, relearn=last, accept=len(runs) == 1)
        runs.append({site: published(workspace, site) for site in sites})
        items = desk.published().queues.items.values()
        for site, inns in sites.items():
            asked = [item for item in items if (item.queue, item.record.site, item.field) == ("sample", site, "phone")]
            for item in asked[:VERDICTS]:
                phone = inns[item.record.page]["phone"]
                correction = phone if site == "corrected" and item.value != phone else ""
                desk.judge(item.id, "right" if item.value == phone else "wrong", correction)
    return {site: (inns, *(by_site[site] for by_site in runs)) for site, inns in sites.items()}


def count_equal(phones, inns, field):
    return sum(value == inns[page][field] for page, value in phones.items())


@pytest.mark.parametrize("site", ["corrected", "rejected"])
def test_ten_verdicts_mend_the_unreviewed_pages_for_good(story, site):
    inns, planted, mended, relearned = story[site]
    assert count_equal(planted.phones, inns, "fax") == PAGES
    assert len(mended.reviews) == VERDICTS
    assert count_equal(mended.phones, inns, "phone") >= 0.95 * PAGES
    assert relearned.phones == mended.phones
    assert mended.reviews.items() <= relearned.reviews.items()


def test_a_rejected_rule_with_no_rival_is_dropped(story):
    inns, planted, mended, relearned = story["dropped"]
    assert count_equal(planted.phones, inns, "fax") == PAGES
    assert mended.phones == relearned.phones == {}
    assert len(relearned.reviews) == VERDICTS


@pytest.mark.parametrize("site", ["corrected", "rejected"])
def test_the_later_error_rate_comes_from_a_fresh_sample(story, site):
    _, planted, mended, relearned = story[site]
    assert not mended.sample.keys() & planted.sample.keys()
    assert not set(mended.sample.values()) & set(mended.reviews.values())
    assert mended.quality == [(0, None)]
    assert relearned.sample == mended.sample
    assert relearned.quality == [(VERDICTS, 0.0)]


def test_rejected_outliers_do_not_retire_a_good_rule(tmp_path):
    workspace, fields = Workspace(tmp_path), {"name": Field(), "phone": Field(type="phone")}
    inns = dict(list(generate_inns("corrected").items())[:60])
    for n in range(50, 55):
        inns[f"{n}.html"]["phone"] = f"ext. {n}"
    records = {page: [{name: inn[name] for name in fields}] for page, inn in inns.items()}
    suspects = items_of(assessed(workspace, facts_of(records), fields=fields)["suspects"])
    assert len(suspects) == 5
    for item in suspects:
        judge(workspace, item, "wrong")
    seeds = [Seed({name: (inn[name],) for name in fields}) for inn in list(inns.values())[:SEEDS]]
    pages = [Page(page, PAGE.format(**inn)) for page, inn in reversed(inns.items())]
    wrapper = learn(pages, seeds + verdict_seeds(workspace, "shop", fields), fields)
    assert {rule.field for _, rule in wrapper.rules} == {"name", "phone"}
