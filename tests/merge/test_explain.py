import tomllib

import pytest
from merge.merge_records import shop, shops, slipped
from pipeline.shops import write_table

from untemplate.cli.draft import draft_project
from untemplate.cli.explain_merge import explain_merge
from untemplate.flows.runner import DirectRunner
from untemplate.flows.stages import run_stages
from untemplate.schemas.errors import InputError
from untemplate.tasks.job import Job
from untemplate.tasks.preflight import check_inputs

PROJECT = """
entity = "shop"
merge = {rule}
[fields]
name = {{}}
street = {{}}
phone = {{ type = "phone" }}
code = {{ type = "id" }}
[[sites]]
name = "a"
source = "a.csv"
[[sites]]
name = "b"
source = "b.csv"
"""


def run(folder, rule='"auto"'):
    a = [shop(0, code="LX-720401"), *(record | {"code": ""} for record in shops(range(1, 8)))]
    b = [shop(20, name="盐园小馆", code="lx720401"), *(slipped(n) | {"code": ""} for n in (1, 2, 3, 30))]
    write_table(folder / "a.csv", a)
    write_table(folder / "b.csv", b)
    (folder / "project.toml").write_text(PROJECT.format(rule=rule))
    out = str(folder / "out")
    return run_stages(Job(check_inputs(folder / "project.toml", out), out), DirectRunner()).entities


@pytest.mark.slow
def test_explain_follows_the_merge_setting_as_it_changes(tmp_path, capsys):
    def said(first, second=None):
        capsys.readouterr()
        explain_merge(first, second, str(tmp_path / "out"))
        return " ".join(capsys.readouterr().out.split())

    assert run(tmp_path) == 9
    assert "They share an id." in said("盐园小馆")
    joined = said(shop(1)["name"])
    assert "a:a.csv#1 and b:b.csv#1: joined" in joined
    assert "respelled" in joined
    assert "x for" in joined
    apart = said("a:a.csv#5", "b:b.csv#4")
    assert "kept apart They agree too little." in apart
    assert "x against" in apart
    with pytest.raises(InputError, match="No record has the name or id"):
        said("Nowhere")

    assert run(tmp_path, '["code"]') == 12
    assert "merges by code, and code is missing" in said("a:a.csv#1", "b:b.csv#1")


@pytest.mark.parametrize(
    ("rule", "message"), [('["cod"]', 'Did you mean "code"'), ('"code"', r'such as \["code"\]'), ("[]", "must be")]
)
def test_a_mistaken_merge_setting_is_refused_before_the_run(tmp_path, rule, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, rule)


def test_init_proposes_a_key_and_leaves_core_undeclared(tmp_path):
    for site, numbers in {"a": range(6), "b": range(4, 9)}.items():
        write_table(tmp_path / f"{site}.csv", [shop(n, isbn=str(9780306406157 + 7919 * n)) for n in numbers])
    text = draft_project(tmp_path / "project.toml", [str(tmp_path / f"{site}.csv") for site in "ab"], [], None).text
    project = tomllib.loads(text.replace("# merge =", "merge ="))
    assert project["merge"] == ["isbn"]
    assert not any(field.get("core") for field in project["fields"].values())
