import pytest

from untemplate.engine.values.typed import typed_key


@pytest.mark.parametrize(
    ("text", "type", "expected"),
    [
        ("$1.2M", "number", "1200000"),
        ("2.5 million", "number", "2500000"),
        ("15K", "money", "15000"),
        ("$130k - $154k", "money", "130000"),
        ("15-25K", "money", "15000"),
        ("8千", "money", "8000"),
        ("1.5-2萬", "money", "15000"),
        ("8000-1万", "money", "8000"),
        ("3千万元", "money", "30000000"),
        ("3000K", "number", "3000"),
        ("100 m", "number", "100"),
        ("5千克", "number", "5"),
        ("$12 monthly", "money", "12"),
    ],
)
def test_a_size_multiplies_a_number_and_a_unit_does_not(text, type, expected):
    assert typed_key(text, type) == expected


def test_signs_after_a_lone_letter_tell_values_apart():
    assert len({typed_key(text, "text") for text in ("C", "C++", "C#", "c#")}) == 3
    assert typed_key("Suite# 5, B+B", "text") == typed_key("Suite 5 B&B", "text")
