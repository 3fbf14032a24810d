import pytest

from untemplate.cli import main
from untemplate.schemas.project import load_project
from untemplate.tasks.inputs import load_inputs

TOP = 'entity = "book"\nseeds = "seeds.csv"\n'
SITE = '[[sites]]\nname = "shop"\nsource = "pages"\n'
CHECK = TOP + SITE + '[[checks]]\nname = "c"\n'


@pytest.fixture
def project(tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "seeds.csv").write_text("title,author,price\nSalt,Ada|Luis,$3\n")

    def write(text):
        (tmp_path / "project.toml").write_text(text, encoding="utf-8-sig")
        return tmp_path / "project.toml"

    return write


def test_paths_are_relative_to_the_file_and_fields_come_from_the_seeds(project, tmp_path):
    loaded = load_project(project(TOP + SITE).parent)
    assert loaded.sites[0].source == (str(tmp_path / "pages"),)
    fields, seeds = load_inputs(loaded)
    assert [(name, field.type, field.many) for name, field in fields.items()] == [
        ("title", "text", False),
        ("author", "text", True),
        ("price", "money", False),
    ]
    assert seeds[0].values["author"] == ("Ada", "Luis")


def test_without_seeds_fields_come_from_table_sources_or_are_left_to_discovery(project):
    assert load_inputs(load_project(project('entity = "书"\n' + SITE))) == ({}, [])
    fields, seeds = load_inputs(load_project(project('entity = "书"\n' + SITE.replace("pages", "seeds.csv"))))
    assert (list(fields), seeds) == (["title", "author", "price"], [])


MISTAKES = [
    (TOP.replace("seeds =", "seed =") + SITE, 'unknown key "seed". Did you mean "seeds"?'),
    (TOP + SITE.replace("source", "sorce"), 'unknown key "sorce" in [[sites]] number 1. Did you mean "source"?'),
    (TOP + "[fields]\ntitle = { mani = true }\n" + SITE, 'in [fields] title. Did you mean "many"?'),
    (SITE + TOP, "Move it to the top of the file"),
    (TOP + '[fields]\ntitle = { type = "string" }\n' + SITE, "title.type is \"string\". Input should be 'text'"),
    (TOP + '[fields]\ntitle = "text"\n' + SITE, 'Write it as title = { type = "text" }'),
    (TOP + SITE.replace("[[sites]]", "[sites]"), "in double brackets"),
    (TOP, 'the key "sites" is missing'),
    (TOP + "sites = []", "there is no site"),
    (TOP + SITE + "rate = 0", "[[sites]] number 1, rate is 0"),
    (TOP + SITE.replace('"pages"', "[]"), "source is empty"),
    (TOP + SITE.replace('"pages"', "3"), "source is 3. Make it text in quotes"),
    (TOP.replace("book", "Facts") + SITE, "another table in the warehouse"),
    (TOP + SITE + SITE.replace("shop", "Shop"), '"Shop" is used twice'),
    (TOP + "[fields]\nentity_id = {}\n" + SITE, "entity_id is the merged table's own column"),
    (TOP + SITE.replace("pages", "page"), 'page does not exist. Did you mean "pages"?'),
    (TOP + SITE.replace("pages", "www.example.org"), "Start a web address with https://"),
    (TOP + SITE.replace("pages", "ftp://example.org"), "is not an http(s) address"),
    (TOP.replace("seeds.csv", "gone.xlsx") + SITE, "gone.xlsx does not exist"),
    (TOP + SITE.replace("pages", "C:\\pages"), "'single quotes'"),
    (TOP.replace('"book"', "“book”") + SITE, "plain ASCII"),
    (TOP + SITE + 'pin.titel = "h1"', 'Did you mean "title"?'),
    (TOP + SITE + 'pin.title = "//h1[@id]"', "is not a CSS selector"),
    (CHECK, "needs exactly one of the keys"),
    (CHECK + 'where = "true"\nfalls = 0.5', "falls, which does not go with where"),
    (CHECK + 'change = "price"\nfalls = 50', "less than or equal to 1"),
    (CHECK + 'change = "title"\nfalls = 0.5', "need a single number"),
    (CHECK + 'disagree = "prize"', 'Did you mean "price"?'),
    (CHECK + 'banned = "!!"', "has no words"),
    (CHECK + 'where = "prize < 0"', '"prize" not found'),
    (CHECK + 'where = "price <"', "syntax error"),
    (CHECK + 'sql = "DELETE FROM facts"', "one SELECT statement"),
    (CHECK + 'sql = "FROM fact"', "fact does not exist"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_a_mistake_exits_2_with_the_file_and_the_mend_and_changes_nothing(project, tmp_path, capsys, text, message):
    assert main(["run", str(project(text)), "--out", str(tmp_path / "out")]) == 2
    error = capsys.readouterr().err
    assert "project.toml" in error
    assert message in error
    assert "starting Prefect" not in error
    assert not (tmp_path / "out").exists()


def test_a_bad_taxonomy_is_refused_before_the_run(project, tmp_path, capsys):
    assert main(["run", str(project(TOP + 'taxonomy = "seeds.csv"\n' + SITE)), "--out", str(tmp_path / "out")]) == 2
    assert "seeds.csv" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
