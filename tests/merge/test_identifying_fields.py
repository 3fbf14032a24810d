import pytest

from untemplate.schemas.fields import Field, identifying_fields

ID = Field(type="id")


@pytest.mark.parametrize(
    ("names", "others"),
    [
        (["title_zh", "title", "originalTitle", "French title"], ["director_name", "job_title", "year"]),
        (["片名", "英文名", "原名", "title"], ["导演", "导演姓名"]),
        (["product_de", "product_en"], ["product_type", "maker"]),
        (["name", "name_ja"], ["title", "file_name"]),
    ],
)
def test_any_name_or_id_identifies_a_record(names, others):
    fields = dict.fromkeys(names + others, Field()) | {"code": ID}
    assert identifying_fields(fields) == [*names, "code"]


def test_declared_core_fields_alone_identify_a_record():
    assert identifying_fields({"title": Field(), "title_zh": Field(core=True), "code": ID}) == ["title_zh"]
