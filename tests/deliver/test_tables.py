"""What arrives in each kind of database, and what a refresh leaves alone."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta

import pytest
from database_servers import engine_for
from deliver.queries import cast, films, servers_only

from untemplate.tasks.deliver import tables
from untemplate.tasks.deliver.errors import DeliveryError

AWKWARD = ["霸王别姬 🎬", "", "NULL", "\\N", "\\.", 'a "b", {c}\\', "x\r\n\\.\ny\t", "'); DROP TABLE film; --", "%s ?"]


def decoded(value):
    return json.loads(value) if isinstance(value, str) else value


def test_each_type_arrives_as_the_databases_own(target):
    target.send("""
        SELECT 'a' AS entity_id, 0.1::DOUBLE + 0.2::DOUBLE AS price, 9007199254740993 AS votes, true AS seen,
            DATE '1893-01-02' AS day, TIMESTAMP '2040-01-02 03:04:05.5' AS moment, to_seconds(4000000) AS length,
            [1.5::DOUBLE, 2] AS sizes, [DATE '2020-02-29'] AS days, [INTERVAL 90 MINUTE] AS cuts,
            [{'名': '张国荣', 'roles': ['程蝶衣'], 'on screen': INTERVAL 1 HOUR, 'born': NULL::DATE}] AS people
        UNION ALL BY NAME SELECT 'b' AS entity_id""")
    full, empty = target.rows()
    assert set(empty.values()) == {"b", None}
    assert (full["price"], full["votes"], full["seen"]) == (0.1 + 0.2, 9007199254740993, True)
    times = full["day"], full["moment"]
    if target.kind == "sqlite":
        assert times == ("1893-01-02", "2040-01-02 03:04:05.5")
    else:
        assert times == (date(1893, 1, 2), datetime(2040, 1, 2, 3, 4, 5, 500_000))
    durations = full["length"], decoded(full["days"]), decoded(full["cuts"])
    if target.kind == "postgresql":
        assert durations == (timedelta(seconds=4_000_000), [date(2020, 2, 29)], [timedelta(minutes=90)])
    else:
        assert durations == (4_000_000, ["2020-02-29"], [5400])
    assert decoded(full["sizes"]) == [1.5, 2]
    assert decoded(full["people"]) == [{"名": "张国荣", "roles": ["程蝶衣"], "on screen": 3600, "born": None}]


def test_text_and_names_stay_as_they_are(target):
    entity, column = '电影 `"%s', "片名 '\"`%s :x ? /*"
    texts = ", ".join("'" + text.replace("'", "''") + "'" for text in AWKWARD)
    select = f"""
        SELECT 'e' || at_ AS entity_id, text AS "{column.replace('"', '""')}", [text, text] AS "select",
            []::VARCHAR[] AS none, [{{'t': text}}] AS nested
        FROM unnest([{texts}]) WITH ORDINALITY AS given(text, at_)"""
    for _ in range(2):
        target.send(select, entity)
    rows = target.rows(entity)
    assert [row[column] for row in rows] == AWKWARD
    assert [decoded(row["select"]) for row in rows] == [[text, text] for text in AWKWARD]
    assert [decoded(row["nested"]) for row in rows] == [[{"t": text}] for text in AWKWARD]
    assert decoded(rows[0]["none"]) == []


def test_a_long_text_is_whole_and_a_nul_is_replaced(target):
    target.send("SELECT 'a' AS entity_id, repeat('长', 70000) || chr(0) AS t, [chr(0)] AS l, [{'t': chr(0)}] AS s")
    [row] = target.rows()
    assert (row["t"], decoded(row["l"]), decoded(row["s"])) == ("长" * 70000 + "�", ["�"], [{"t": "�"}])


def test_changed_fields_are_followed(target):
    target.send(films("A", more=", 'x' AS gone, '1994' AS year"), cast=cast("Ann"), crew=cast("Bo"))
    for _ in range(2):
        target.send(
            films("B", more=", 1994::BIGINT AS year, 2.5::DOUBLE AS rating"), crew=cast("Cy"), extras=cast("Di")
        )
    assert target.tables() == ["film", "film_crew", "film_extras"]
    assert target.rows() == [{"entity_id": "e0", "title": "B", "year": 1994, "rating": 2.5}]
    assert target.rows("film_crew") == [{"entity_id": "e0", "position": 0, "name": "Cy"}]
    target.send(films("C", rows=0))
    assert (target.tables(), target.rows()) == (["film"], [])


def test_a_refresh_adds_changes_and_removes_rows_and_undoes_edits(target):
    def send(*rows):
        target.send(f"FROM (VALUES {', '.join(rows)}) AS given(entity_id, title, tags)")

    send("('a', 'same', ['x'])", "('b', 'case', NULL)", "('c', NULL, ['x'])", "('d', 'gone', [])", "('e', 'E', [])")
    target.sql("UPDATE film SET title = 'edited' WHERE entity_id = 'e'")
    send("('a', 'same', ['x'])", "('b', 'CASE', NULL)", "('c', NULL, [])", "('e', 'E', [])", "('f', NULL, NULL)")
    assert [(row["entity_id"], row["title"], decoded(row["tags"])) for row in target.rows()] == [
        ("a", "same", ["x"]),
        ("b", "CASE", None),
        ("c", None, []),
        ("e", "E", []),
        ("f", None, None),
    ]


def test_views_and_indexes_survive_even_when_their_field_goes(target):
    target.send(films("A", more=", 1 AS year, 'x' AS gone"), cast=cast("Ann"))
    target.sql("CREATE VIEW titles AS SELECT title, gone FROM film")
    target.sql("CREATE VIEW people AS SELECT name FROM film_cast")
    target.sql("CREATE INDEX by_year ON film (year)")
    target.send(films("B", more=", 1 AS year, 'y' AS gone"), cast=cast("Bo"))
    assert target.sql("SELECT * FROM titles, people") == [("B", "y", "Bo")]
    notes = target.send(films("B", more=", 1 AS year"))
    assert (target.sql("SELECT * FROM titles"), target.sql("SELECT * FROM people")) == ([("B", None)], [])
    assert '"gone"' in notes[1] and "titles" in notes[1] and "film_cast" in notes[2]
    target.send(films("C", more=", 1 AS year, 2 AS added"))
    assert target.sql("SELECT * FROM titles") == [("C", None)]
    target.sql("DROP INDEX by_year" + (" ON film" if target.kind == "mysql" else ""))
    target.sql("DROP VIEW titles")
    target.send(films("D"))
    assert target.rows() == [{"entity_id": "e0", "title": "D"}]


@servers_only
def test_grants_survive(target):
    target.send(films("A"))
    name = target.url.database[:20]
    secret = "IDENTIFIED BY" if target.kind == "mysql" else "PASSWORD"
    target.sql(f"CREATE USER {name} {secret} 'analyst'")
    target.sql(f"GRANT SELECT ON film TO {name}")
    for title, more in [("B", ""), ("C", ", 1 AS year"), ("D", ", 'x' AS year"), ("E", "")]:
        target.send(films(title, more=more))
        with engine_for(target.url.set(username=name, password="analyst")).connect() as analyst:
            assert analyst.exec_driver_sql("SELECT title FROM film").scalar() == title


@pytest.mark.parametrize("more", ["", ", 1 AS year"], ids=["same fields", "new field"])
def test_a_delivery_that_breaks_off_leaves_the_old_tables(target, monkeypatch, more):
    target.send(films("old", 2), cast=cast("old", 2))
    before = target.rows(), target.rows("film_cast"), target.tables()
    batches = tables.PublishedTable.batches

    def failing(table, encode):
        yield from batches(table, encode)
        if table.name == "film_cast":
            raise OSError("the line went dead")

    monkeypatch.setattr(tables.PublishedTable, "batches", failing)
    with pytest.raises(DeliveryError, match="the line went dead"):
        target.send(films("new", 3, more), cast=cast("new", 3))
    assert (target.rows(), target.rows("film_cast"), target.tables()) == before


def test_a_reader_sees_the_old_rows_until_all_new_ones_are_there(target, monkeypatch):
    target.send(films("old", 2), cast=cast("old", 2))
    joined = "SELECT title, name, count(*) FROM film JOIN film_cast USING (entity_id) GROUP BY 1, 2"
    batches, seen = tables.PublishedTable.batches, []

    def watched(table, encode):
        for batch in batches(table, encode):
            yield batch
            seen.extend(target.sql(joined))

    monkeypatch.setattr(tables, "BATCH_ROWS", 2)
    monkeypatch.setattr(tables.PublishedTable, "batches", watched)
    target.send(films("new", 5), cast=cast("new", 5))
    assert seen == [("old", "old", 2)] * 6
    assert target.sql(joined) == [("new", "new", 5)]


@servers_only
def test_a_long_report_neither_blocks_a_refresh_nor_sees_it(target):
    target.send(films("old"), cast=cast("old"))
    with engine_for(target.url, isolation_level="REPEATABLE READ").connect() as report:
        assert report.exec_driver_sql("SELECT title FROM film").scalar() == "old"
        target.send(films("new"), cast=cast("new"))
        assert report.exec_driver_sql("SELECT name FROM film_cast").scalar() == "old"


def test_deliveries_at_the_same_time_take_turns(target):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda title: target.send(films(title, 500), cast=cast(title, 500)), "ABC"))
    [(title, name, rows)] = target.sql(
        "SELECT title, name, count(*) FROM film JOIN film_cast USING (entity_id) GROUP BY 1, 2"
    )
    assert (title, rows) == (name, 500)


@pytest.mark.parametrize("name", ["film", "film_cast"])
def test_someone_elses_table_is_never_replaced(target, name):
    target.send(films("A"), cast=cast("Ann"))
    target.sql(f"DROP TABLE {name}")
    target.sql(f"CREATE TABLE {name} AS SELECT 'mine' AS entity_id, 'precious' AS title")
    before = target.rows(), target.rows("film_cast")
    with pytest.raises(DeliveryError, match=f'"{name}" exists there, and untemplate did not create it'):
        target.send(films("B"), cast=cast("Bo"))
    assert (target.rows(), target.rows("film_cast")) == before


def test_a_renamed_copy_and_another_entity_are_not_taken_for_child_tables(target):
    target.send(films("A"))
    target.sql("ALTER TABLE film RENAME TO film_backup")
    target.send(films("Festival"), entity="film_award")
    target.send(films("B"))
    assert target.tables() == ["film", "film_award", "film_backup"]
    with pytest.raises(DeliveryError, match="film_award"):
        target.send(films("C"), award=cast("Ann"))


@servers_only
def test_a_name_that_is_too_long_is_not_cut(target):
    with pytest.raises(DeliveryError, match="名名名"):
        target.send(films("A", more=f", 1 AS {'名' * 65}"))
    assert target.tables() == []


@pytest.mark.parametrize("target", ["postgresql"], indirect=True)
def test_the_search_path_chooses_the_schema(target):
    target.sql("CREATE TABLE film AS SELECT 'mine' AS title")
    target.address += "?options=-csearch_path=scraped,public"
    target.sql("CREATE SCHEMA scraped")
    target.send(films("A"))
    assert target.sql("SELECT a.title, b.title FROM public.film a, scraped.film b") == [("mine", "A")]
