"""What of a page goes to the teacher."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from teacher.stand_in import document, plant, plant_page

from untemplate.engine.learn.teacher.request import records_in
from untemplate.engine.learn.teacher.sample import SiteSample
from untemplate.schemas.fields import Field
from untemplate.schemas.records import Page

TEXTS = {"title": Field(), "breeder": Field()}
WITH_LINK = TEXTS | {"photo": Field(type="url")}


def digest(*bodies, fields=TEXTS, room=20_000):
    sample = SiteSample(
        Page(f"https://plants.example/{number}?sid=s3cret0", body) for number, body in enumerate(bodies)
    )
    return sample.digest(sample.pages[0], fields).text(room)


def test_the_template_goes_but_labels_and_constants_stay():
    def page(one):
        return document(f"<h1>{one['title']}</h1><dl><dt>Bred by<dd>{one['breeder']}<dt>Seller<dd>Fern Hill</dl>")

    text = digest(*(page(plant(number)) for number in range(4)))
    assert all(part in text for part in (plant(0)["title"], plant(0)["breeder"], "Bred by", "Fern Hill"))
    assert "Everything we grow" not in text and "hard frost" not in text


def test_a_copy_of_the_page_is_not_taken_for_the_template():
    assert plant(0)["breeder"] in digest(plant_page(plant(0)), plant_page(plant(0)))


def test_meta_tags_scripts_and_attributes_are_shown_and_addresses_where_a_field_wants_one():
    head = '<meta name=author content="Ada Reed"><script>window.state = {plant: {soil: "chalk"}}</script>'
    page = document('<h1>Fern</h1><time datetime="2021-05-13">today</time><img src="/fern.jpg">', head)
    assert all(part in digest(page) for part in ("author: Ada Reed", "plant.soil: chalk", "2021-05-13"))
    assert "fern.jpg" not in digest(page)
    assert "https://plants.example/fern.jpg" in digest(page, fields=WITH_LINK)


def test_secrets_in_a_page_stay_out():
    state = {
        "user": {"accessToken": "s3cret1"},
        "auth": {"id": "s3cret2"},
        "x": "eyJ" + "s3cret3." * 4,
        "author": "Ada",
    }
    head = f'<meta name="csrf-token" content="s3cret4"><script type="application/json">{json.dumps(state)}</script>'
    main = (
        '<h1>Fern</h1><input type=hidden name=t value=s3cret5><!-- s3cret6 --><a href="">Here</a>'
        '<a href="/buy?id=7&session_id=s3cret7">Buy</a><a href="https://me:s3cret8@plants.example/">Mine</a>'
    )
    text = digest(document(main, head), fields=WITH_LINK)
    assert "s3cret" not in text
    assert "author: Ada" in text and "/buy?id=7" in text


def test_a_huge_page_fits_its_room_and_keeps_what_is_named_like_a_field():
    filler = "".join(f"<p>Note {number}: {'leaf and stem ' * 60}</p>" for number in range(300))
    text = digest(document(f"<h1>Fern</h1>{filler}<p>Breeder: Ada Reed</p>"), room=4_000)
    assert len(text.encode()) < 4_100
    assert "# Fern" in text and "Breeder: Ada Reed" in text


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    st.lists(st.dictionaries(st.text(max_size=4), st.text(max_size=8), min_size=1), min_size=1, max_size=3), st.data()
)
def test_a_reply_cut_anywhere_gives_only_whole_values(records, data):
    reply = json.dumps({"records": records})
    assert records_in(reply) == records
    partial = records_in(reply[: data.draw(st.integers(0, len(reply)))]) or []
    assert all(part.items() <= whole.items() for part, whole in zip(partial, records, strict=False))
