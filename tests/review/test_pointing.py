"""Teaching by pointing, in Chromium, through to the published table."""

import itertools
import json

import pytest
from playwright.sync_api import expect
from review.review_sites import HOSTELS, LIST, ROW, generate_inns, run_directly

from untemplate.review.desk import Desk
from untemplate.review.teach.pointing import Pointing, Tutor
from untemplate.schemas.errors import InputError
from untemplate.warehouse import Workspace, connect
from untemplate.warehouse.verdicts.log import entries

FILM = """<!doctype html><html><body><p class="top">Pictures</p><h1>{title}</h1>
<ul class="people">{cast}</ul><p class="end">All rights reserved</p></body></html>"""
ACTOR = '<li><b class="who">{name}</b> as <i class="what">{role}</i></li>'


def point(page, value, field, new=False):
    """Click a value on the saved page, and name its field."""
    page.frame_locator("#teach iframe").get_by_text(value).first.click()
    expect(page.locator("#picked")).to_have_value(value)
    name_field(page, value, field, new)


def name_field(page, value, field, new):
    if new:
        page.get_by_label("New field").fill(field)
        page.keyboard.press("Enter")
    else:
        page.locator("#field-buttons").get_by_role("button", name=field, exact=True).click()
    expect(page.get_by_label(f"Remove {field} {value}")).to_be_visible()


def open_page(page, address):
    page.goto(address)
    expect(page.locator("#teach figure")).to_have_attribute("aria-busy", "false")


def table(desk, query):
    with connect(desk.workspace) as db:
        return db.sql(query).fetchall()


def test_a_site_that_gave_nothing_is_mended_and_gains_a_field(page, desk, project):
    open_page(page, "/#teach?site=hostels")
    for is_first in (True, False):
        hostel = HOSTELS[int(page.locator("#teach-page").input_value().removesuffix(".html"))]
        point(page, hostel["name"], "name")
        point(page, hostel["street"], "street")
        page.frame_locator("#teach iframe").locator(".e").dblclick(position={"x": 5, "y": 10})  # selects one word
        expect(page.locator("#picked")).to_have_value(hostel["beds"])
        name_field(page, hostel["beds"], "beds", new=is_first)
        expect(page.locator("#trial")).to_have_attribute("aria-busy", "false")
        if is_first:
            least_sure = page.locator("#trial tbody button").first.inner_text()
            page.get_by_text("Open the least sure page").click()
            expect(page.locator("#teach figcaption")).to_contain_text(least_sure)
            expect(page.locator("#teach figure")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#trial h2")).to_contain_text("records on 7 of 7 other pages")

    run_directly(project, desk.workspace.location)
    rows = table(desk, "SELECT name, street, beds::INT FROM inn JOIN members USING (entity_id) WHERE site = 'hostels'")
    assert sorted(rows) == sorted((hostel["name"], hostel["street"], int(hostel["beds"])) for hostel in HOSTELS)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": "Not here"}, "not a value on this page"),
        ({"field": "fax"}, "no field"),
        ({"naming": {"many": True}}, "one value"),
        ({"field": "Name", "naming": {}}, 'field "name" already'),
        ({"field": "name.first", "naming": {}}, "is taken"),
        ({"field": "a.b.c", "naming": {}}, "not a usable name"),
        ({"field": "entity_id", "naming": {}}, "column of its own"),
        ({"page": "../0.html"}, "no saved page"),
        ({"site": "register"}, "not a site with saved pages"),
    ],
)
def test_bad_pointing_stores_nothing(desk, change, message):
    with pytest.raises(InputError, match=message):
        Tutor(desk).point(Pointing(**{"site": "hostels", "page": "0.html", "field": "name", "text": "Beds"} | change))
    assert not entries(desk.workspace)


class TestWithNeitherSeedsNorFields:
    @pytest.fixture
    def desk(self, tmp_path, pages):
        (tmp_path / "pages").mkdir()
        for n, body in enumerate(pages):
            (tmp_path / "pages" / f"{n}.html").write_bytes(body)
        (tmp_path / "project.toml").write_text('entity = "thing"\nsites = [{ name = "site", source = "pages" }]\n')
        run_directly(tmp_path / "project.toml", tmp_path / "out")
        return Desk(Workspace(tmp_path / "out"))

    INNS = generate_inns()[:24]
    LISTS = [
        LIST.format(rows="".join(ROW.format(**inn) for inn in inns)).encode("gbk")
        for inns in (INNS[:8], INNS[8:16], INNS[16:])
    ]

    @pytest.mark.parametrize("pages", [LISTS], ids=["lists"])
    def test_two_rows_of_a_list_give_the_whole_table(self, page, desk, tmp_path):
        open_page(page, "/#teach?site=site&page=0.html")
        for inn in self.INNS[1:3]:
            is_first = inn is self.INNS[1]
            point(page, inn["name"], "店名", new=is_first)
            point(page, inn["street"], "位置", new=is_first)
            page.get_by_text("Next row").click()
        expect(page.locator("#trial h2")).to_contain_text("8 records here")
        run_directly(tmp_path / "project.toml", tmp_path / "out")
        rows = table(desk, "SELECT 店名, 位置 FROM thing")
        assert sorted(rows) == sorted((inn["name"], inn["street"]) for inn in self.INNS)

    PEOPLE = [" ".join(pair) for pair in itertools.product(["Ada", "Bo", "Cyril", "Dee"], ["Ash", "Oak", "Yew", "Elm"])]
    FILMS = {
        hostel["name"]: [{"actor": name, "part": f"Guard {name[::-1].title()}"} for name in people]
        for hostel, people in zip(
            HOSTELS, [PEOPLE[:3], PEOPLE[3:7], PEOPLE[7:9], PEOPLE[9:14], PEOPLE[14:]], strict=False
        )
    }
    FILM_PAGES = [
        FILM.format(
            title=title, cast="".join(ACTOR.format(name=member["actor"], role=member["part"]) for member in cast)
        ).encode()
        for title, cast in FILMS.items()
    ]

    @pytest.mark.parametrize("pages", [FILM_PAGES], ids=["films"])
    def test_two_children_give_all_and_one_is_corrected_in_the_table(self, page, desk, tmp_path):
        title, cast = next(iter(self.FILMS.items()))
        open_page(page, "/#teach?site=site&page=0.html")
        page.get_by_label("Keep only the fields").check()
        point(page, title, "film", new=True)
        for member in cast[:2]:
            point(page, member["actor"], "troupe.actor", new=member is cast[0])
            point(page, member["part"], "troupe.part", new=member is cast[0])
        expect(page.locator("#trial")).to_contain_text(self.PEOPLE[-1])
        run_directly(tmp_path / "project.toml", tmp_path / "out")
        assert dict(table(desk, "SELECT film, troupe FROM thing")) == self.FILMS

        expect(page.locator("#project")).to_contain_text("run 2")
        page.goto(f"/#table?query={cast[2]['actor']}")
        page.get_by_role("link", name=title).click()
        page.get_by_role("button", name=cast[2]["part"]).click()
        expect(page.frame_locator("#sources iframe").locator("[data-untemplate=value]")).to_have_text(cast[2]["part"])
        page.get_by_role("button", name="Correct", exact=True).click()
        page.keyboard.type("The King\n")
        expect(page.locator("#status")).to_contain_text("corrected to")
        run_directly(tmp_path / "project.toml", tmp_path / "out")
        mended = self.FILMS | {title: [*cast[:2], cast[2] | {"part": "The King"}]}
        assert dict(table(desk, "SELECT film, troupe FROM thing")) == mended

    MENU = "<nav>" + "".join(f"<p><a href='/{n}'>Aisle {n}</a></p>" for n in range(80)) + "</nav>"
    SHOP_PAGES = [
        f"""<!doctype html><html><body>{menu}<main><h1>Lamps: {hostel["name"]} <span>({hostel["beds"]} W)</span></h1>
        <img src="/i/lamp%20{hostel["beds"]}.jpg?w=9"><p>Shop: {hostel["street"]}</p></main>
        <p style="height: 2000px">Lamps: all of them</p></body></html>""".replace("<h1>Lamps", f"<h1>{kind}").encode()
        for menu, hostel, kind in zip(itertools.repeat(MENU), HOSTELS, ["Lamps", *"ABCDEFGH"], strict=False)
    ]

    @pytest.mark.parametrize("pages", [SHOP_PAGES], ids=["shop"])
    def test_teach_opens_at_the_content_and_offers_whole_texts_and_pictures(self, page):
        open_page(page, "/#teach?site=site&page=0.html")
        frame, lamp = page.frame_locator("#teach iframe"), HOSTELS[0]
        expect(frame.locator("h1")).to_be_in_viewport()
        frame.locator("h1").click(position={"x": 20, "y": 15})
        expect(page.locator("#picked")).to_have_value(f"Lamps: {lamp['name']} ({lamp['beds']} W)")
        frame.get_by_alt_text(f"lamp {lamp['beds']}.jpg").click()
        expect(page.locator("#picked")).to_have_value(f"/i/lamp%20{lamp['beds']}.jpg?w=9")
        expect(page.locator("#field-buttons button")).to_have_count(0)
        page.get_by_text("Discovered fields").click()
        expect(page.locator("#discovered-buttons button").first).to_be_visible()

    REPLIES = [
        json.dumps(
            {"page": n, "results": [{"a": hostel["name"], "b": {"c": hostel["street"]}, "d": "<b>"} for hostel in inns]}
        ).encode()
        for n, inns in enumerate((INNS[:8], INNS[8:16], INNS[16:]))
    ]

    @pytest.mark.parametrize("pages", [REPLIES], ids=["json"])
    def test_a_json_reply_is_pointed_at_and_shown_like_any_page(self, page, desk, tmp_path):
        open_page(page, "/#teach?site=site&page=0.html")
        page.get_by_label("Keep only the fields").check()
        for inn in self.INNS[1:3]:
            point(page, inn["name"], "店名", new=inn is self.INNS[1])
            point(page, inn["street"], "位置", new=inn is self.INNS[1])
            page.get_by_text("Next row").click()
        expect(page.locator("#trial h2")).to_contain_text("8 records here")
        run_directly(tmp_path / "project.toml", tmp_path / "out")
        assert sorted(table(desk, "SELECT 店名, 位置 FROM thing")) == sorted(
            (i["name"], i["street"]) for i in self.INNS
        )
        expect(page.locator("#project")).to_contain_text("run 2")
        page.get_by_role("link", name="Sample").click()
        frame = page.frame_locator("#pages iframe")
        expect(frame.locator("[data-untemplate=value]")).to_have_text(page.locator("#value").inner_text())
        expect(frame.locator("[data-untemplate=other]")).to_have_count(1)
        expect(frame.get_by_text("<b>")).to_have_count(8)
