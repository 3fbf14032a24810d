import pytest

from untemplate.cli import main
from untemplate.cli.field_list import named_fields


@pytest.mark.parametrize(("script", "is_told"), [('<SCRIPT src="app.js"></SCRIPT>', True), ("", False)])
def test_an_empty_shell_points_to_rendering(tmp_path, capsys, script, is_told):
    page = tmp_path / "shell.html"
    page.write_text(f"<html><body><div id=app></div>{script}</body></html>")
    assert main(["try", str(page)]) == 3
    assert ("render = true" in capsys.readouterr().out) == is_told


def test_a_field_with_a_type_is_one_value_although_its_name_is_plural():
    fields = named_fields("title,authors,comments:integer,scores:number:many", {})
    assert [name for name, field in fields.items() if field.many] == ["authors", "scores"]
