"""Records fields in declarations, seeds, table sources, exports and labels."""

import datetime
import json

import duckdb
import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError

from untemplate.engine.tables import infer_fields, table_facts, to_seeds, write_rows
from untemplate.evaluate import evaluate
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Field, core_fields
from untemplate.tasks.inputs import infer_table_fields, read_seeds

FIELDS = {"title": Field(), "cast": Field(type="records", fields={"name": Field(), "roles": Field(many=True)})}
FILMS = [
    {"title": "Salt", "cast": [{"name": "周明", "roles": ["Cook", "Twin | Double"]}, {"name": "Ada Ash"}]},
    {"title": "Maps", "cast": []},
]
CAST = ({"name": ("周明",), "roles": ("Cook", "Twin | Double")}, {"name": ("Ada Ash",)})


@pytest.fixture
def db():
    with duckdb.connect() as db:
        db.execute("""
            CREATE TABLE film AS FROM (VALUES
                ('e1', 'Salt',
                    [{'name': '周明', 'roles': ['Cook', 'Twin | Double']}, {'name': 'Ada Ash', 'roles': NULL}]),
                ('e2', 'Maps', NULL)) t(entity_id, title, "cast");
            CREATE TABLE fields AS FROM (VALUES ('title', 'text', true, false), ('cast', 'records', false, false),
                ('cast.name', 'text', true, false), ('cast.roles', 'text', false, true)) t(field, type, core, many);
            CREATE TABLE facts AS SELECT 'a' AS site, '1.html' AS page, 0 AS record, * FROM (VALUES
                (NULL, 'title', 'Salt'), (0, 'cast.name', '周明'), (0, 'cast.roles', 'Cook'),
                (0, 'cast.roles', 'Twin | Double'), (1, 'cast.name', 'Ada Ash')) t(child, field, value);
            CREATE TABLE entity_values AS SELECT entity_id, 'title' AS field, title AS value FROM film;
            CREATE TABLE pages AS SELECT DISTINCT site, page FROM facts;
            CREATE TABLE sites AS SELECT 'a' AS site;
            CREATE TABLE runs AS SELECT 1 AS run_id, 'film' AS entity""")
        yield db


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"type": "records"}, "what a child holds"),
        ({"fields": {"name": {}}}, 'type = "records"'),
        ({"type": "records", "fields": {"roles": {"type": "records", "fields": {"name": {}}}}}, "one level deep"),
        ({"type": "records", "fields": {"position": {}}}, "its table needs that name"),
        ({"type": "records", "fields": {"name": {}}, "core": True}, "cannot be core"),
        ({"type": "records", "fields": {"name": {}}, "prose": True}, "cannot be prose"),
    ],
)
def test_a_wrong_declaration_names_the_mend(declared, message):
    with pytest.raises(ValidationError, match=message):
        Field.model_validate(declared)


def test_a_records_field_is_never_core_by_default():
    assert core_fields(dict(reversed(FIELDS.items()))) == ["title"]


def test_lists_of_dicts_give_a_records_field_and_children():
    assert infer_fields(FILMS) == FIELDS
    assert [seed.children for seed in to_seeds(FILMS, FIELDS)] == [{"cast": CAST}, {}]


def test_an_inferred_child_field_makes_way_for_the_child_tables_column():
    rows = [{"club": "Ashmere", "squad": [{"name": "Ada Ash", "position": "Goal"}]}]
    assert to_seeds(rows, infer_fields(rows))[0].children["squad"][0]["squad_position"] == ("Goal",)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"])
def test_exported_children_come_back_as_seeds_and_as_facts(db, tmp_path, suffix):
    write_rows(path := tmp_path / f"films{suffix}", db.sql("FROM film").to_arrow_table())
    assert infer_table_fields([path]) == FIELDS
    assert [seed.children for seed in read_seeds(path, FIELDS)] == [{"cast": CAST}, {}]
    facts = table_facts("a", path, FIELDS).select(["record", "child", "field", "position", "value"]).to_pylist()
    assert [tuple(fact.values()) for fact in facts[2:]] == [
        (0, 0, "cast.name", 0, "周明"),
        (0, 0, "cast.roles", 0, "Cook"),
        (0, 0, "cast.roles", 1, "Twin | Double"),
        (0, 1, "cast.name", 0, "Ada Ash"),
    ]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("Ada Ash|Luis Nor", "not valid JSON"),
        ("[{'name': 'Ada Ash'}]", "not valid JSON"),
        ('["Ada Ash"]', "not an object"),
        ('[{"actor": "Ada Ash"}]', "none is one of its fields"),
        ('[{"name": "Ada Ash", "roles": [{"name": "Cook"}]}]', "one level deep"),
        ("[" * 5000, "not valid JSON"),
    ],
    ids=range(6),
)
def test_a_malformed_cell_is_refused_with_its_file_and_row(tmp_path, cell, message):
    quoted = cell.replace('"', '""')
    (tmp_path / "films.csv").write_text(f'My films\n\ntitle,cast\nMaps,\nSalt,"{quoted}"\n')
    with pytest.raises(InputError, match=rf"films\.csv, row 5: .*{message}"):
        read_seeds(tmp_path / "films.csv", FIELDS)


def test_times_and_durations_are_exported_wherever_they_stand(db, tmp_path):
    query = "SELECT TIMESTAMP '2020-03-05 14:30' AS at, INTERVAL 26 HOUR AS took, [{'took': INTERVAL 80 MINUTE}] steps"
    fields = {"at": Field(type="datetime"), "took": Field(type="duration")}
    fields["steps"] = Field(type="records", fields={"took": Field(type="duration")})
    for suffix in (".csv", ".xlsx", ".jsonl", ".parquet"):
        write_rows(path := tmp_path / f"steps{suffix}", db.sql(query).to_arrow_table())
        assert table_facts("a", path, fields)["value"].to_pylist() == ["2020-03-05 14:30:00", "26:00:00", "1:20:00"]
    assert pq.read_table(path)["took"].to_pylist() == [datetime.timedelta(hours=26)]


TRUE_CAST = [{"name": "Ada Ash", "roles": ["Cook"]}, {"name": "周明", "roles": ["Twin | Double"]}, {"name": "Luis Nor"}]


@pytest.mark.parametrize(
    "labels",
    [[{"page": "1.html", "title": "Salt", "cast": TRUE_CAST}], [{"title": "Salt", "cast": TRUE_CAST}]],
    ids=["wide", "merged"],
)
def test_children_are_paired_before_their_values_are_compared(db, tmp_path, labels):
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    scores = {score.field: (score.wanted, score.found, score.right) for score in evaluate(db, tmp_path / "labels.json")}
    assert scores == {"title": (1, 1, 1), "cast.name": (3, 2, 2), "cast.roles": (2, 2, 1)}


def test_long_labels_number_their_children(db, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("page,child,field,value\n1.html,0,cast.name,Ada Ash\n1.html,1,cast.name,Luis Nor\n")
    assert [(score.wanted, score.found, score.right) for score in evaluate(db, labels)] == [(2, 2, 1)]
    labels.write_text("page,field,value\n1.html,cast.name,Ada Ash\n")
    with pytest.raises(InputError, match='column "child"'):
        evaluate(db, labels)


def test_labels_that_give_no_children_count_the_found_ones_as_wrong(db, tmp_path):
    (tmp_path / "labels.csv").write_text("page,title,cast\n1.html,Salt,\n")
    assert {score.field: score.precision for score in evaluate(db, tmp_path / "labels.csv")}["cast.name"] == 0


def test_no_locale_makes_thousands_of_a_number_in_a_list_or_a_child(tmp_path):
    fields = {
        "kg": Field(type="number", many=True),
        "parts": Field(type="records", fields={"kg": Field(type="number")}),
    }
    (path := tmp_path / "parts.jsonl").write_text('{"kg": [1.275], "parts": [{"kg": 1.275}, {"kg": "1.275"}]}')
    assert table_facts("a", path, fields)["value"].to_pylist() == ["1.2750", "1.2750", "1.275"]
