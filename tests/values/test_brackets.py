import pytest

from untemplate.engine.values.texts.brackets import whole_brackets


@pytest.mark.parametrize(
    ("text", "part", "expected"),
    [
        ("Tel (415) 555-1000", "415) 555-1000", "(415) 555-1000"),
        ("Salt (1999) by Ann", "Salt (1999", "Salt (1999)"),
        ("Salt (1999)", "1999)", "1999"),
        ("Ann Lee (editor, writer)", "Ann Lee (editor", "Ann Lee "),
        ("盐（精装，2019）", "（精装", "精装"),
        ("1) Salt", "1) Salt", "1) Salt"),
    ],
)
def test_a_cut_holds_both_brackets_or_neither(text, part, expected):
    start, end = whole_brackets(text, text.index(part), text.index(part) + len(part))
    assert text[start:end] == expected
