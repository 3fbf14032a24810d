"""Workspaces that earlier versions wrote, one for each format. write_fixture.py makes them, from generated pages."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

import untemplate
from untemplate.cli import main
from untemplate.flows import run_directly
from untemplate.schemas.project import load_project
from untemplate.schemas.runs import WORKSPACE_FORMAT
from untemplate.tasks.fetch import prune
from untemplate.tasks.publish import rollback
from untemplate.warehouse import Workspace, connect
from untemplate.warehouse.pages import read_page
from untemplate.warehouse.state import load_state, wrapper_file
from untemplate.warehouse.verdicts.log import entries


@pytest.fixture(params=range(1, WORKSPACE_FORMAT + 1))
def folder(request, tmp_path):
    with tarfile.open(Path(__file__).parent / "workspaces" / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def assert_answers_as_saved(folder):
    with connect(Workspace(folder / "out")) as db:
        for sql, rows in json.loads((folder / "answers.json").read_text()).items():
            assert rows
            assert list(map(list, db.sql(sql).fetchall())) == rows, sql


def test_it_opens_whole(folder):
    workspace = Workspace(folder / "out")
    assert_answers_as_saved(folder)
    assert sum(len(entry.verdicts) for entry in entries(workspace)) == 4
    history = load_state(workspace).history
    assert history.keys() == {"runs", "changes", "alerts"}
    assert all(len(workspace.read_table(file)) for files in history.values() for file in files)
    for site in load_project(folder).sites[:2]:
        wrapper = untemplate.Wrapper.load(workspace.path(wrapper_file(site.name)))
        for page in Path(site.source[0]).glob("[0-9]*.html"):
            assert read_page(workspace, site.name, page.name).body == page.read_bytes()
            [record] = wrapper.extract(page.read_bytes())
            assert len(record) == 5
        assert main(["explain", site.name, "12.html", "--out", workspace.location]) == 0
    assert prune(workspace).versions == 1


@pytest.mark.slow
def test_a_run_carries_on_from_it(folder):
    shutil.rmtree(folder / "out" / "cache")
    summary = run_directly(folder, folder / "out")
    assert (summary.run_id, summary.exit_status, summary.changes) == (3, 0, {})
    assert_answers_as_saved(folder)
    assert rollback(Workspace(folder / "out")).run_id == 2
    assert_answers_as_saved(folder)
