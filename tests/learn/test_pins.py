"""Pins, and what reviewers' verdicts may do to a rule."""

import json
import tomllib

import pytest
from catalogue import books, detail, page, without

from untemplate.engine.learn import Options, learn_wrapper
from untemplate.engine.page.document import parse
from untemplate.engine.tables import to_seeds
from untemplate.engine.wrapper import Extractor
from untemplate.engine.wrapper.pin_text import as_pin
from untemplate.engine.wrapper.records import as_dict
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field
from untemplate.schemas.pins import PinOptions
from untemplate.schemas.project import load_project
from untemplate.schemas.records import REVIEWS, Page, Seed
from untemplate.tasks.inputs import load_inputs

BOOKS = books(24)
FIELDS = {"title": Field(), "author": Field(), "isbn": Field(type="id"), "publisher": Field()}


def listing(some):
    rows = "".join(f"<li><span class=t>{b['title']}</span> <i>{b['author']}</i> <u>{b['isbn']}</u></li>" for b in some)
    return page("All", f"<h1>All books</h1><ul class=found>{rows}</ul>")


DETAILS = [Page(f"book/{n}.html", detail(book)) for n, book in enumerate(BOOKS[:8])]
LISTS = [Page(f"list/{n}.html", listing(BOOKS[n : n + 6])) for n in (0, 6, 12)]


def learn(pages, pins="", seeds=BOOKS[:3], fields=FIELDS, judged=()):
    options = Options(PinOptions.model_validate(tomllib.loads(pins)))
    return learn_wrapper(pages, [*judged, *to_seeds(seeds, fields)], fields, options)


def read(spec, given):
    return [as_dict(record, spec.fields) for record in Extractor(spec).records(parse(given.body), given.name)]


def test_a_pin_for_one_template_leaves_the_other_its_learned_rule():
    spec = learn([*DETAILS, *LISTS], 'pin.title = "span.t"')
    assert read(spec, DETAILS[7]) == [BOOKS[7]]
    assert read(spec, LISTS[2]) == [without(book, "publisher") for book in BOOKS[12:18]]
    assert sorted(rule.basis for _, rule in spec.rules if rule.field == "title") == ["pinned", "seeds"]


@pytest.mark.slow
def test_pins_for_some_pages_and_for_one_template():
    pages = [*DETAILS, *LISTS]
    [listed] = [template.id for template in learn(pages).templates if template.rows]
    for which in ('pages = "^list/"', f'template = "{listed}"'):
        spec = learn(pages, f"[[parts]]\n{which}\npin.author = {{ css = \"i, p.byline\", regex = '(\\w+)$' }}")
        assert read(spec, LISTS[0])[0]["author"] == BOOKS[0]["author"].split()[1]
        assert read(spec, DETAILS[0]) == [BOOKS[0]]
    assert "t0000000" in learn(pages, '[[parts]]\ntemplate = "t0000000"\npin.title = "b"').notes[0]


def test_rows_children_a_json_path_and_a_separator_need_no_seeds():
    data = json.dumps({"@type": "Shelf", "offers": {"tags": "old; rare"}})
    given = Page("a", listing(BOOKS[:3]).replace("</main>", f"<script type=application/ld+json>{data}</script></main>"))
    fields = {"title": Field(), "tags": Field(many=True), "books": Field(type="records", fields={"by": Field()})}
    pins = 'pin.title = "h1"\npin.tags = { json = "offers.tags", split = ";" }\n'
    pins += 'children.books = "ul.found li"\npin."books.by" = "i"'
    children = [{"by": book["author"]} for book in BOOKS[:3]]
    assert read(learn([given], pins, [], fields), given) == [
        {"title": "All books", "tags": ["old", "rare"], "books": children}
    ]
    spec = learn([given], 'rows = "ul.found li"\npin.title = "u"', [], {"title": Field()})
    assert read(spec, given) == [{"title": book["isbn"]} for book in BOOKS[:3]]


def test_a_field_and_some_pages_can_be_ignored():
    spec = learn([*DETAILS, *LISTS], 'ignore = "isbn"\nignore_pages = ["^list/", "/7"]')
    assert [read(spec, given) for given in (DETAILS[6], DETAILS[7], LISTS[0])] == [[without(BOOKS[6], "isbn")], [], []]


@pytest.mark.parametrize("pages", [DETAILS, LISTS])
def test_a_learned_rule_pasted_as_a_pin_reads_the_same(pages):
    spec = learn(pages)
    [template] = [template for template in spec.templates if template.rules]
    lines = [f"rows = {as_pin(template.rows)}"] if template.rows else []
    lines += [f"pin.{rule.field} = {as_pin(rule.locator)}" for rule in template.rules]
    pinned = learn(pages, "\n".join(lines), [], {rule.field: FIELDS[rule.field] for rule in template.rules})
    assert {rule.basis for _, rule in pinned.rules} == {"pinned"}
    assert read(pinned, pages[-1]) == read(spec, pages[-1]) != []


@pytest.mark.parametrize(
    ("pin", "mend"),
    [
        ('pin.title = "h1["', "not a CSS selector"),
        ('pin.title = { css = "h1", regex = "(" }', "not a regular expression"),
        ('pin.title = { json = "a[b]" }', "not a JSON path"),
        ('pin.title = { css = "h1", labl = "x" }', 'Did you mean "label"'),
        ('pin.cast.name = "b"', "quotes around"),
        ('pin.cast = "li"', "children.cast"),
        ('children.title = "li"', "not a records field"),
        ('ignore = "title"', "core field"),
        ('[[sites.parts]]\npin.title = "h1"', "needs one of"),
    ],
)
def test_a_pin_that_cannot_be_used_names_the_file_and_the_mend(tmp_path, pin, mend):
    fields = 'title = {}\ncast = { type = "records", fields = { name = {} } }'
    (tmp_path / "project.toml").write_text(
        f'entity = "x"\n[fields]\n{fields}\n[[sites]]\nname = "a"\nsource = "."\n{pin}'
    )
    with pytest.raises(InputError, match=mend) as refusal:
        load_inputs(load_project(tmp_path))
    assert "project.toml" in str(refusal.value)


def corrected(n, name, value):
    values = {field: (text,) for field, text in (BOOKS[n] | {name: value}).items()}
    return Seed(values, REVIEWS, DETAILS[n].name, {name: (BOOKS[n][name],)})


def test_corrections_that_the_page_does_not_show_leave_the_rule_alone():
    judged = [corrected(n, "publisher", f"Other House {n}") for n in (4, 5, 6)]
    assert read(learn(DETAILS, judged=judged), DETAILS[7]) == [BOOKS[7]]


def test_corrections_that_another_rule_explains_change_the_rule_but_one_does_not():
    pages = [
        given._replace(body=detail(BOOKS[n] | {"editor": BOOKS[n + 8]["author"]})) for n, given in enumerate(DETAILS)
    ]
    judged = [corrected(n, "author", BOOKS[n + 8]["author"]) for n in (4, 5, 6)]
    assert read(learn(pages, judged=judged), pages[7])[0]["author"] == BOOKS[15]["author"]
    assert read(learn(pages, judged=judged[:1]), pages[7])[0]["author"] == BOOKS[7]["author"]
