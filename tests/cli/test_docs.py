import re
import tomllib
from pathlib import Path

import pytest

from untemplate.cli import COMMANDS, app
from untemplate.schemas.checks import Check
from untemplate.schemas.fields import Field
from untemplate.schemas.project import Project, Site
from untemplate.schemas.targets import Target

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def page(name):
    [path] = DOCS.rglob(name)
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [command.__name__.rstrip("_") for command in COMMANDS])
def test_each_command_and_flag_is_documented(name):
    section = page("cli.md").partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    assert f"untemplate {name}" in section
    for argument in app[name].assemble_argument_collection():
        spellings = "|".join(map(re.escape, argument.names))
        assert re.search(rf"(?<![\w-])({spellings})(?![\w-])", section, re.IGNORECASE), spellings


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (Project, "project-file.md"),
        (Field, "project-file.md"),
        (Site, "project-file.md"),
        (Check, "checks.md"),
        (Target, "delivery.md"),
    ],
)
def test_each_project_key_is_documented(model, name):
    assert [key for key in model.model_fields if f"`{key}`" not in page(name)] == []


@pytest.mark.parametrize("name", ["tutorial.md", "project-file.md", "checks.md", "delivery.md", "questions.md"])
def test_each_example_is_valid(name):
    examples = re.findall(r"```toml\n(.*?)```", page(name), re.DOTALL)
    assert examples
    for example in examples:
        Project.model_validate({"entity": "x", "sites": [{"name": "a", "source": "a"}]} | tomllib.loads(example))


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", page("python.md"), re.DOTALL)[0], {})
    assert (tmp_path / "shop.json").exists()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_each_link_leads_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        target = path.parent / (name or path.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
