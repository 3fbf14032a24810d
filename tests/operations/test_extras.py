import tomllib
from pathlib import Path

import pytest

from untemplate.cli import main
from untemplate.schemas.extras import EXTRAS


def test_every_extra_has_a_gate():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    assert project["project"]["optional-dependencies"].keys() == EXTRAS.keys()


@pytest.mark.parametrize("command", ["run", "sql"])
def test_a_missing_extra_is_named(command, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("untemplate.schemas.extras.find_spec", lambda _: None)
    monkeypatch.chdir(tmp_path)
    Path("pages").mkdir()
    Path("project.toml").write_text('entity = "book"\nsites = [{ name = "shop", source = "pages" }]')
    assert main([command, "--out", "s3://bucket/out"]) == 2
    assert 'pip install ".[s3]"' in " ".join(capsys.readouterr().err.split())
