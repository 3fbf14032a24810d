"""Records that a site splits: between a list and detail pages, into children, or into sentences."""

import json
import random

import pytest
from crawl.servers import Server
from pipeline.archives import SITE, folder, warc
from pipeline.shops import DirectShops, document, product, write_table

pytestmark = pytest.mark.slow

CHAINS = ["Golden Crust Bakery", "Blue Lantern Pharmacy", "Northway Opticians"]
FILMS = (
    'entity = "film"\nseeds = "seeds.json"\n[fields]\ntitle = { core = true }\nstudio = {}\n'
    'cast = { type = "records", fields = { name = {}, role = {} } }\n'
)
FORMS = {"a": "<li><b>{name}</b> <i>{role}</i></li>", "b": "<li><span>{role}</span><a href=/who>{name}</a></li>"}
CAST = "SELECT f.title, c.name, c.role FROM film f JOIN film_cast c USING (entity_id) ORDER BY ALL"


def branch(number):
    made = product(number)
    return {"name": CHAINS[number % 3], "town": made["maker"], "licence": made["code"], "owner": made["title"]}


def branch_pages():
    pages = {}
    for first in range(0, 45, 15):
        rows = "".join(
            f'<li class=branch><a href="branch/{n}.html">{branch(n)["name"]}</a> <span>{branch(n)["town"]}</span></li>'
            for n in range(first, first + 15)
        )
        onward = f'<footer><a href="list{first + 15}.html">Next</a></footer>' * (first < 30)
        pages[f"list{first}.html"] = document(f"<h1>All branches</h1><ul class=branches>{rows}</ul>{onward}")
    for n in range(45):
        facts = "<dt>Licence</dt><dd>{licence}</dd><dt>Owner</dt><dd>{owner}</dd>".format(**branch(n))
        pages[f"branch/{n}.html"] = document(f"<main><h1>{branch(n)['name']}</h1><dl>{facts}</dl></main>")
    return pages


class Project(DirectShops):
    def __init__(self, path, text):
        super().__init__(path)
        self.project.write_text(text, encoding="utf-8")

    def write(self):
        return self.project

    def save(self, pages):
        folder(self.folder / "site", {name: html.encode() for name, html in pages.items()})


@pytest.fixture
def served():
    server = Server({f"/{name}": html for name, html in branch_pages().items()})
    yield server
    server.stop()


@pytest.mark.parametrize("origin", ["site", "site.warc", "crawl"])
def test_a_row_and_the_page_it_links_to_are_one_record_whatever_their_names(tmp_path, served, origin):
    source = f'source = "{served.url}/list0.html"\nrate = inf' if origin == "crawl" else f'source = "{origin}"'
    project = Project(
        tmp_path,
        'entity = "branch"\nseeds = "seeds.csv"\n[fields]\nname = { core = true }\ntown = {}\n'
        f'licence = {{ type = "id" }}\nowner = {{}}\n[[sites]]\nname = "register"\n{source}\n',
    )
    write_table(tmp_path / "seeds.csv", [branch(n) for n in (0, 1, 5, 17, 33)])
    project.save(branch_pages())
    warc(tmp_path / "site.warc", {SITE + name: html.encode() for name, html in branch_pages().items()})
    project.run()
    rows, pages = project.answers(
        [
            "SELECT name, town, licence, owner FROM branch ORDER BY ALL",
            "SELECT field, count(DISTINCT page) FROM facts WHERE field IN ('town', 'licence') GROUP BY ALL",
        ]
    )
    assert rows == sorted(tuple(branch(n).values()) for n in range(45))
    assert dict(pages) == {"town": 3, "licence": 45}


def film(number):
    parts = [product(1000 + 10 * number + n) for n in range([3, 4, 2, 0, 5][number % 5])]
    cast = [{"name": part["title"], "role": part["maker"]} for part in parts]
    return {"title": product(number)["title"], "studio": product(number)["maker"], "cast": cast}


def film_page(record, form):
    cast = "".join(form.format(**actor) for actor in record["cast"])
    return document(f"<h1>{record['title']}</h1><p>Studio: <b>{record['studio']}</b></p><ul class=cast>{cast}</ul>")


def cast_rows(numbers):
    return sorted((film(n)["title"], *actor.values()) for n in numbers for actor in film(n)["cast"])


def test_children_from_two_sites_arrive_once_in_the_child_table(tmp_path):
    project = Project(tmp_path, FILMS + "".join(f'[[sites]]\nname = "{s}"\nsource = "site/{s}"\n' for s in FORMS))
    (tmp_path / "seeds.json").write_text(json.dumps([film(n) | {"cast": film(n)["cast"][:2]} for n in (0, 1, 2)]))
    project.save({f"{site}/{n}.html": film_page(film(n), form) for site, form in FORMS.items() for n in range(12)})
    project.run()
    assert project.sql(CAST) == cast_rows(range(12))


def test_children_are_relearned_from_the_warehouse_after_a_redesign(tmp_path):
    project = Project(tmp_path, FILMS + '[[sites]]\nname = "a"\nsource = "site"\n')
    (tmp_path / "seeds.json").write_text(json.dumps([film(n) for n in (0, 1, 2)]))
    project.save({f"{n}.html": film_page(film(n), FORMS["a"]) for n in range(30)})
    project.run()
    for seeded in range(3):
        (tmp_path / "site" / f"{seeded}.html").unlink()
    project.save({f"{n}.html": film_page(film(n), FORMS["b"]) for n in range(3, 35)})
    summary = project.run()
    assert project.sql(CAST) == cast_rows(range(3, 35))
    assert (summary.exit_status, summary.sites[0].healed) == (0, True)


def life(number):
    made, rng = product(number), random.Random(number)
    born = rng.choice(
        ["{name} was born in {town} to a family of weavers.", "Born in {town}, {name} trained as a judge."]
    )
    later = f"Later work took the family to {product(500 + number)['maker']} for some years."
    text = " ".join([born.format(name=made["title"], town=made["maker"])] * (number % 7 != 6) + [later])
    return document(f"<h1>{made['title']}</h1><p>Code: <b>{made['code']}</b></p><article><p>{text}</p></article>")


def test_prose_and_template_fields_fill_one_record(tmp_path):
    project = Project(
        tmp_path,
        'entity = "person"\nseeds = "seeds.csv"\n[fields]\nname = { core = true }\ncode = { type = "id" }\n'
        'birthplace = { prose = true }\n[[sites]]\nname = "lives"\nsource = "site"\n',
    )
    people = [
        {"name": made["title"], "code": made["code"], "birthplace": made["maker"] if n % 7 != 6 else None}
        for n in range(60)
        for made in [product(n)]
    ]
    write_table(tmp_path / "seeds.csv", people[:20])
    project.save({f"{n}.html": life(n) for n in range(60)})
    project.run()
    found = project.sql("SELECT name, code, birthplace FROM person ORDER BY name")
    assert found == sorted(tuple(person.values()) for person in people)
