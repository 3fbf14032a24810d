"""Records with parts."""

import json
import random

import pytest
from catalogue import books, page, word

import untemplate
from untemplate.engine.learn import learn_wrapper
from untemplate.engine.tables import to_seeds
from untemplate.schemas.fields import Field
from untemplate.schemas.records import REVIEWS, Page, Seed

FIELDS = {"title": {}, "cast": {"type": "records", "fields": {"name": {}, "role": {}}}}


def film(n):
    rng = random.Random(n)
    cast = [{"name": f"{word(rng)} {word(rng)}", "role": word(rng)} for _ in range([4, 3, 5, 2, 0, 1, 3, 4][n])]
    if n == 6:
        del cast[1]["role"]
    return {"title": books(8)[n]["title"]} | ({"cast": cast} if cast else {})


def each(form, cast):
    return "".join(form.format(name=child["name"], role=child.get("role", "")) for child in cast)


STRANGERS = [{"name": "Ola Vren", "role": "Grip"}, {"name": "Pim Dask", "role": "Sound"}]
LAYOUTS = {
    "elements": lambda cast: "<ul class=cast>" + each("<li><b>{name}</b> <i>{role}</i></li>", cast) + "</ul>",
    "table rows": lambda cast: "<table><tr><th>Actor<th>Part" + each("<tr><td>{name}<td>{role}", cast) + "</table>",
    "JSON objects": lambda cast: f"<p>Hi</p><script type=application/ld+json>{json.dumps({'actor': cast})}</script>",
    "headings": lambda cast: "<div class=cast>" + each("<h3>{name}</h3><p>{role}</p>", cast) + "</div>",
    "beside a twin list": lambda cast: "".join(
        f"<h2>{heading}</h2><ul>" + each("<li><b>{name}</b> <i>{role}</i></li>", some) + "</ul>"
        for heading, some in (("Cast", cast), ("Crew", STRANGERS))
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_children_are_learned_from_a_few_of_them(layout):
    films = list(map(film, range(8)))
    pages = [page(f["title"], f"<h1>{f['title']}</h1>{LAYOUTS[layout](f.get('cast', []))}") for f in films]
    wrapper = untemplate.learn(pages[:4], [f | {"cast": f["cast"][:2]} for f in films[:2]], FIELDS)
    assert [wrapper.extract(html) for html in pages] == [[f] for f in films]


def test_a_heading_and_the_list_after_it_are_one_child():
    def dish(n):
        rng = random.Random(n)
        groups = [
            {"part": f"For the {word(rng)}", "items": [f"{k + 1} cups {word(rng)}" for k in range(3)]}
            for _ in range(2 + n)
        ]
        return {"title": books(3)[n]["title"], "groups": groups}

    def render(d):
        groups = "".join(f"<h3>{g['part']}</h3><ul><li>{'<li>'.join(g['items'])}</ul>" for g in d["groups"])
        return page(d["title"], f"<h1>{d['title']}</h1><h2>Needed</h2>{groups}<h2>Steps</h2><ol><li>Mix.<li>Bake.</ol>")

    fields = {"title": {}, "groups": {"type": "records", "fields": {"part": {}, "items": {"many": True}}}}
    assert untemplate.learn([render(dish(0))], [dish(0)], fields).extract(render(dish(2))) == [dish(2)]


def test_a_repeat_within_a_page_is_discovered_as_one_field():
    films = [f for f in map(film, range(8)) if len(f.get("cast", ())) > 1]
    pages = [page(f["title"], f"<h1>{f['title']}</h1><h2>Cast</h2>{LAYOUTS['table rows'](f['cast'])}") for f in films]
    cast = [{"actor": child["name"], "part": child["role"]} for child in films[0]["cast"]]
    assert untemplate.learn(pages).extract(pages[0]) == [{"title": films[0]["title"], "cast": cast}]


def test_corrections_of_children_that_the_page_does_not_show_move_no_rule():
    fields = {"title": Field(), "cast": Field(type="records", fields={"name": Field(), "age": Field(type="number")})}
    films = [film(n) for n in range(4)]
    for number, child in enumerate(child for each in films for child in each["cast"]):
        child["age"] = str(30 + number)
        del child["role"]

    def render(shown):
        rows = (f"<li><b>{c['name']}</b> <i>{c['age']}</i> <u>{int(c['age']) - 2}</u></li>" for c in shown["cast"])
        return page(shown["title"], f"<h1>{shown['title']}</h1><ul>{''.join(rows)}</ul>")

    def corrected(number):
        child = films[number]["cast"][0]
        right = {"name": (child["name"],), "age": (f"{int(child['age']) - 2}.5",)}
        title = {"title": (films[number]["title"],)}
        return Seed(title, REVIEWS, str(number), {"cast.age": (child["age"],)}, children={"cast": (right,)})

    pages = [Page(str(number), render(shown)) for number, shown in enumerate(films)]
    seeds = [*to_seeds(films[:1], fields), *map(corrected, (1, 2, 3))]
    wrapper = untemplate.Wrapper(learn_wrapper(pages, seeds, fields))
    assert [wrapper.extract(render(shown)) for shown in films] == [[shown] for shown in films]


def test_children_are_the_list_that_has_all_their_values_and_not_only_their_names():
    films = [f for f in map(film, range(8)) if len(f.get("cast", ())) > 1 and all("role" in c for c in f["cast"])]

    def render(shown):
        notes = each("<li><b>{name}</b> <span>spoke about the filming at some length.</span></li>", shown["cast"])
        cast = each("<div><h4>{name}</h4><i>{role}</i></div>", shown["cast"])
        return page(shown["title"], f"<h1>{shown['title']}</h1><ol class=notes>{notes}</ol><section>{cast}</section>")

    wrapper = untemplate.learn(map(render, films[:2]), films[:1], FIELDS)
    assert [wrapper.extract(render(shown)) for shown in films] == [[shown] for shown in films]
