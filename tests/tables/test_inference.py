import subprocess
import sys

import pytest

from untemplate.engine.tables import infer_fields, to_seeds
from untemplate.schemas.fields import Field, core_fields


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", ["$1,200.50", "12 €", "30元"], "money"),
        ("listPrice", [12.5, 8], "money"),
        ("x", [1999, "4.5", "-3"], "number"),
        ("x", ["June 2010", "2020-11-02", "27/01/2010", "2010年3月5日", "3rd May 2008"], "date"),
        ("publication_date", ["2008", "May 2008"], "date"),
        ("x", ["https://a.example/b", "www.example.org"], "url"),
        ("联系电话", ["010-12345678", "13800138000"], "phone"),
        ("x", ["+39 0523 875193", "(505) 555-0150"], "phone"),
        ("x", ["628.555.0166", "628-555-0110"], "phone"),
        ("x", ["1.234.5", "1,234,56"], "text"),
        ("x", ["1.234,5", "1,234.5", "1 234"], "number"),
        ("x", ["62美元"], "money"),
        ("ISBN-13", ["978-0-306-40615-7"], "id"),
        ("postal_code", [29028, "00184"], "id"),
        ("x", ["0012", "13"], "text"),
        ("title", ["1984", "Emma"], "text"),
        ("x", ["May", "March"], "text"),
        ("x", ["1.2.3", "10.4.1"], "text"),
        ("hotel", ["1234567"], "number"),
        ("x", ["12 kg", "750 g"], "number"),
        ("x", ["100 m", "1.5 km"], "number"),
        ("network", ["4G", "5G"], "text"),
        ("address", ["12 Elm", "14 Elm"], "text"),
        ("reviews", ["1,204 reviews", "1 review"], "integer"),
        ("热度", ["1.2万人评价", "87人评价"], "integer"),
        ("x", ["4 stars", "5 stars"], "number"),
        ("rating", [4, 5, 3], "number"),
        ("votes", ["1.204", "87.0"], "integer"),
        ("vote_count", [4, 5, 3], "integer"),
        ("x", list(range(60)), "integer"),
        ("x", ["Yes", "no", True, "否"], "boolean"),
        ("is_open", [0, 1], "boolean"),
        ("x", [0, 1], "number"),
        ("x", ["F", "F"], "text"),
        ("x", ["2026-03-04 19:30", "March 5, 2026 at 7 PM", "2026-03-06"], "datetime"),
        ("x", ["5. März 2020", "5 marca 2020"], "date"),
        ("posted", ["3 days ago", "yesterday", "March 3, 2026"], "date"),
        ("x", ["1 h 20 min", "45 min", "2小时"], "duration"),
        ("length", ["3:45", "12:05"], "duration"),
        ("starts", ["19:30", "20:00"], "text"),
        ("x", ["$12", "n/a", "$8.50", "$3"], "money"),
        ("x", ["$12", "Call for price", "$3"], "money"),
        ("x", ["CAD $21.50", "12 zł"], "money"),
        ("x", ["n/a", "-"], "text"),
        ("价格", ["12.5", "暂无报价", "14"], "money"),
        ("x", ["2024-03-05", "Coming soon", "2024-03-07"], "date"),
        ("x", ["2 kg", "unbekannt", "750 g"], "number"),
        ("title", ["1984", "Emma", "2666"], "text"),
        ("x", ["1.204 Bewertungen", "1 Bewertung"], "integer"),
        ("x", ["120 отзывов", "3 отзыва"], "integer"),
        ("x", ["2 baths", "3 baths"], "number"),
        ("price", ["1.2345E+03", "18.99"], "money"),
        ("isbn", ["9 780 306 406 157"], "id"),
        ("x", ["Sí", "No"], "boolean"),
        ("released", [45123, 44000], "date"),
        ("salary", [45123, 44000], "number"),
        ("price", ["$10 to $20"], "text"),
    ],
)
def test_a_type_needs_the_values_to_agree(name, values, expected):
    assert infer_fields([{name: value} for value in values])[name].type == expected


def test_rows_from_python_may_be_empty_or_uneven():
    rows = [{}, {"name": "A | B", "tags": ["x", None, 2], "none": None}, {"name": 7.0, "size": float("nan")}]
    fields = infer_fields(rows)
    assert fields == {"name": Field(), "tags": Field(many=True)}
    assert [seed.values for seed in to_seeds(rows, fields)] == [
        {"name": ("A | B",), "tags": ("x", "2")},
        {"name": ("7",)},
    ]


def test_a_bar_divides_a_field_that_is_declared_many():
    [seed] = to_seeds([{"Tags": "x | y", "other": "z"}], {"tags": Field(many=True)})
    assert seed.values == {"tags": ("x", "y")}


def test_row_numbers_and_columns_with_gaps_are_not_core():
    rows = [{"entity_id": "e1", "ID": 1, "note": "x", "name": "A"}, {"entity_id": "e2", "ID": 2, "name": "B"}]
    assert core_fields(infer_fields(rows)) == ["name"]


def test_inference_does_not_import_arrow():
    code = "import sys; from untemplate.engine.tables import infer_fields; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_header_gives_the_unit_and_a_day_number_is_a_date():
    rows = [{"name": "Salt", "Weight (kg)": 2, "date": 45123}]
    fields = infer_fields(rows)
    assert fields["Weight (kg)"] == Field(type="number", unit="kg")
    assert to_seeds(rows, fields)[0].values["date"] == ("2023-07-16",)


def test_a_second_name_is_not_marked_core():
    fields = infer_fields([{"title_zh": "盐", "title": "Salt"}, {"title": "Maps"}])
    assert not any(field.core for field in fields.values())
