import csv
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from untemplate.cli import draft, main
from untemplate.schemas.fields import Field, core_fields
from untemplate.schemas.project import load_project
from untemplate.schemas.records import Seed


@pytest.fixture(autouse=True)
def in_a_folder_of_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a/1.html", "a/2.html", "a/logo.png", "b/1.html", "b/2.html", "b/notes.md", "x.html", "y.html"]
    for path in map(Path, [*names, *(f"c/{n}/index.html" for n in range(3))]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"<h1>{path}</h1>")
    Path("seeds.csv").write_text("title\nLow Tide\n")


@pytest.mark.parametrize(
    ("sources", "sites"),
    [
        ("a/1.html a/2.html", {"a": ["a"]}),
        ("a/*.html b/*.html", {"a": ["a"], "b": ["b/1.html", "b/2.html"]}),
        ("c/*/index.html", {"c": ["c"]}),
        ("a/1.html b/1.html", {"1": ["a/1.html"], "1-2": ["b/1.html"]}),
        ("a b http://127.0.0.1/", {"a": ["a"], "b": ["b"], "127.0.0.1": ["http://127.0.0.1/"]}),
    ],
)
def test_pages_named_one_by_one_make_a_site_for_each_folder(tmp_path, capsys, sources, sites):
    assert main(["init", "--seeds", "seeds.csv", *sources.split()]) == 0
    written = {
        site.name: [source.removeprefix(f"{tmp_path}/") for source in site.source] for site in load_project(".").sites
    }
    assert written == sites
    assert f"with {len(sites)} site" in capsys.readouterr().out


def test_the_projects_own_folder_is_no_source(tmp_path):
    assert main(["init", "seeds.csv", "x.html", "y.html"]) == 0
    [site] = load_project(".").sites
    assert site.source == (f"{tmp_path}/x.html", f"{tmp_path}/y.html")


def test_records_and_types_of_the_seeds_are_written():
    cast = json.dumps([{"name": "Ada Obi", "角色": ["Nurse", "Pilot"]}])
    with Path("seeds.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["cast", "title", "price"], [cast, "Low Tide", "$9.20"]])
    assert main(["init", "seeds.csv", "a"]) == 0
    fields = load_project(".").fields
    assert [(name, field.type) for name, field in fields.items()] == [
        ("cast", "records"),
        ("title", "text"),
        ("price", "money"),
    ]
    assert core_fields(fields) == ["title"]
    assert {name: child.many for name, child in fields["cast"].fields.items()} == {"name": False, "角色": True}


def test_discovered_fields_are_written_as_they_are(monkeypatch):
    parts = Field(type="records", aliases=("crew",), fields={"role": Field(many=True), "name": Field(core=True)})
    fields = {"title": Field(core=True), "cast": parts, "born in": Field(prose=True), "sold": Field(type="boolean")}
    seeds = [Seed({"title": ("Low Tide",)}, children={"cast": ({"name": ("Ada Obi",)},)})]

    def found(sites, declared, taxonomy):
        assert {name: len(pages) for name, pages in sites.items()} == {"b": 2}
        return SimpleNamespace(fields=fields, seeds={"b": seeds})

    monkeypatch.setattr(draft, "discover_fields", found)
    assert main(["init", "b/1.html", "b/2.html"]) == 0
    assert load_project(".").fields == fields
    assert "Ada Obi" in Path("project.toml").read_text()
