"""A message about the project file never repeats a secret that was typed into it."""

import pytest

from untemplate.schemas.errors import InputError
from untemplate.schemas.project import load_project

SITE = '[[sites]]\nname = "a"\nsource = "https://a.example/"\n'
TEACHER = 'url = "http://localhost/v1"\nmodel = "m"\n'


@pytest.mark.parametrize(
    "mistake",
    [
        f'[teacher]\n{TEACHER}api_key = "sk-4821377"',
        f"[teacher]\n{TEACHER}api_key = sk-4821377",
        f"[teacher]\n{TEACHER}api_key = 4821377",
        f"[teacher]\n{TEACHER}api_key = “sk-4821377”",
        '[[teacher]]\napi_key = "sk-4821377"',
        'teacher = { api_key = "sk-4821377" }',
        "headers = { Authorization = Bearer sk-4821377 }",
        "cookies = { session = 4821377 }",
    ],
)
def test_a_mistyped_secret_is_not_quoted(tmp_path, mistake):
    (tmp_path / "project.toml").write_text(f'entity = "book"\n{SITE}{mistake}\n', encoding="utf-8")
    with pytest.raises(InputError) as raised:
        load_project(tmp_path)
    assert "4821377" not in str(raised.value).replace(str(tmp_path), "")
