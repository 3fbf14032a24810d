"""What users attach to delivered tables survives, or the delivery is refused before it changes anything."""

import re

import pytest
from deliver.queries import cast, films, servers_only
from sqlalchemy import inspect

from untemplate.tasks.deliver import tables
from untemplate.tasks.deliver.errors import DeliveryError

# Each step adds, retypes or removes fields.
FIELD_CHANGES = [
    ", 1994 AS year",
    ", 1995 AS year, '2.5' AS rating",
    ", DATE '1996-01-02' AS year, 2.5::DOUBLE AS rating",
    ", 1997.5::DOUBLE AS year, [3] AS rating",
    ", 1998 AS year",
]


def add_trigger(target, event, column):
    target.sql("CREATE TABLE audit (seen TEXT)")
    insert = f"INSERT INTO audit VALUES (new.{column});"
    if target.kind == "postgresql":
        target.sql(f"CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {insert} RETURN new; END $$")
    action = "EXECUTE FUNCTION log()" if target.kind == "postgresql" else f"BEGIN {insert} END"
    target.sql(f"CREATE TRIGGER audited AFTER {event} ON film FOR EACH ROW {action}")


def state(target):
    inspector = inspect(target.engine)
    columns = [(column["name"], str(column["type"]), column.get("comment")) for column in inspector.get_columns("film")]
    return target.tables(), target.rows(), columns


def test_columns_indexes_triggers_and_views_survive_each_change_of_fields(target):
    target.send(films("first", 2, ", 1993 AS year"))
    target.sql("ALTER TABLE film ADD COLUMN ordered INTEGER NOT NULL DEFAULT 0")
    target.sql("ALTER TABLE film ADD COLUMN note TEXT")
    target.sql("UPDATE film SET ordered = 1, note = 'mine' WHERE entity_id = 'e1'")
    target.sql("CREATE INDEX by_year ON film (year)")
    target.sql("CREATE VIEW orders AS SELECT title, ordered, note FROM film")
    add_trigger(target, "INSERT", "title")
    for step, more in enumerate(FIELD_CHANGES):
        assert len(target.send(films(step, 3 + step, more))) == 1
        assert target.sql("SELECT * FROM orders WHERE ordered = 1") == [(str(step), 1, "mine")]
        assert {str(row["year"])[:4] for row in target.rows()} == {str(1994 + step)}
    assert sorted(target.sql("SELECT * FROM audit")) == [(str(step),) for step in range(len(FIELD_CHANGES))]
    assert [index["column_names"] for index in inspect(target.engine).get_indexes("film")] == [["year"]]
    assert list(target.rows()[0]) == ["entity_id", "title", "year", "ordered", "note"]
    assert target.tables() == ["audit", "film"]


def test_only_rows_that_changed_are_written(target):
    target.send(films("A", 3))
    add_trigger(target, "UPDATE", "entity_id")
    target.send(f"SELECT entity_id, if(entity_id = 'e1', 'A ', title) AS title FROM ({films('A', 3)})")
    assert target.sql("SELECT * FROM audit") == [("e1",)]


def test_a_new_field_does_not_take_over_a_users_column(target):
    target.send(films("A"))
    target.sql("ALTER TABLE film ADD COLUMN NOTE VARCHAR(9) DEFAULT 'mine'")
    before = state(target)
    with pytest.raises(DeliveryError, match=r'"note".*Rename the field'):
        target.send(films("B", more=", 1 AS year, 'theirs' AS note"))
    assert state(target) == before


@pytest.mark.parametrize("needs", ["index", "trigger", "formula"])
def test_a_removed_field_stays_empty_for_what_needs_it(target, needs):
    target.send(films("A", more=", 1994 AS made"))
    if needs == "index":
        target.sql("CREATE INDEX by_age ON film (made)")
    elif needs == "trigger":
        add_trigger(target, "INSERT", "made")
    else:
        kept = "VIRTUAL" if target.kind == "sqlite" else "STORED"
        target.sql(f"ALTER TABLE film ADD COLUMN age INTEGER GENERATED ALWAYS AS (2000 - made) {kept}")
    _, note = target.send(films("B", 2))
    assert '"made"' in note
    assert [(row["title"], row["made"]) for row in target.rows()] == [("B", None)] * 2


def test_a_removed_child_table_stays_for_a_users_column(target):
    target.send(films("A"), cast=cast("Ann"))
    target.sql("ALTER TABLE film_cast ADD COLUMN fee INTEGER DEFAULT 5")
    assert '"fee"' in target.send(films("B"))[1]
    assert target.sql("SELECT name, fee FROM film_cast") == [("Ann", 5)]


def test_a_view_on_a_retyped_column_survives_or_refuses(target):
    target.send(films("A", more=", '1994' AS year"))
    target.sql("CREATE VIEW years AS SELECT year FROM film")
    if target.kind == "postgresql":
        before = state(target)
        with pytest.raises(DeliveryError, match="view years"):
            target.send(films("B", more=", 1995 AS year, 1 AS added"))
        assert state(target) == before
    else:
        target.send(films("B", more=", 1995 AS year"))
        assert target.sql("SELECT * FROM years") == [(1995,)]


@pytest.mark.parametrize("target", ["mysql"], indirect=True)
def test_mysql_refuses_a_type_that_an_index_cannot_take_before_it_changes_anything(target):
    target.send(films("A", more=", '1994' AS year"))
    target.sql("CREATE FULLTEXT INDEX words ON film (year)")
    before = state(target)
    with pytest.raises(DeliveryError, match="FULLTEXT"):
        target.send(films("B", more=", 1995 AS year, 1 AS added"))
    assert state(target) == before


def test_a_change_of_fields_that_breaks_off_is_undone(target, monkeypatch):
    target.send(films("A", more=", 0.1::DOUBLE + 0.2::DOUBLE AS rating, [1] AS sizes, 1 AS gone"))
    before, batches = state(target), tables.PublishedTable.batches

    def failing(table, encode):
        if table.name == "film_cast":  # the last to be written
            raise OSError("the line went dead")
        return batches(table, encode)

    monkeypatch.setattr(tables.PublishedTable, "batches", failing)
    with pytest.raises(DeliveryError, match="the line went dead"):
        target.send(films("B", 2, ", 'good' AS rating, true AS sizes, 1 AS added"), cast=cast("Ann"))
    assert state(target) == before


def test_a_users_value_follows_its_child_and_its_loss_is_told(target):
    def send(*people):
        rows = ", ".join(f"('e0', {position}, '{name}', '{role}')" for position, (name, role) in enumerate(people))
        return target.send(films("A"), cast=f"FROM (VALUES {rows}) AS given(entity_id, position, name, role)")

    send(("Ann", "lead"), ("Bo", "cook"), ("Bo", "spy"), ("Cy", "guard"))
    target.sql("ALTER TABLE film_cast ADD COLUMN fee INTEGER")
    target.sql("UPDATE film_cast SET fee = 10 + position")
    _, note = send(("Di", "lead"), ("Bo", "spy"), ("Cy", "king"), ("Bo", "cook"))
    fees = [(row["name"], row["role"], row["fee"]) for row in target.rows("film_cast")]
    assert fees == [("Di", "lead", None), ("Bo", "spy", 12), ("Cy", "king", 13), ("Bo", "cook", 11)]
    assert '1 of the values in your column "fee"' in note


def test_values_may_change_places_under_a_unique_index(target):
    target.send(films("A", 3, ", range AS place"))
    target.sql("CREATE UNIQUE INDEX by_place ON film (place)")
    target.send(films("A", 3, ", 2 - range AS place"))
    assert [row["place"] for row in target.rows()] == [2, 1, 0]


def test_a_foreign_key_works_until_a_delivery_would_cascade_into_its_table(target):
    target.send(films("A", 3), cast=cast("Ann", 3))
    column = "id VARCHAR(64)" + (" CHARACTER SET utf8mb4" if target.kind == "mysql" else "")
    target.sql(f"CREATE TABLE liked ({column}, FOREIGN KEY (id) REFERENCES film (entity_id) ON DELETE CASCADE)")
    if target.kind != "sqlite":
        target.sql("ALTER TABLE film_cast ADD FOREIGN KEY (entity_id) REFERENCES film (entity_id)")
    target.sql("INSERT INTO liked VALUES ('e1')")
    target.send(films("B", 2, ", 1 AS year"), cast=cast("Bo", 2))
    before = state(target), target.rows("film_cast")
    with pytest.raises(DeliveryError, match=r'foreign key of "liked".*e1'):
        target.send(films("C", 1, ", 1 AS year, 2 AS added"), cast=cast("Cy", 1))
    assert (state(target), target.rows("film_cast")) == before
    assert target.sql("SELECT * FROM liked") == [("e1",)]


def refer_to_cast(target, on_update="CASCADE"):
    column = "id VARCHAR(64)" + (" CHARACTER SET utf8mb4" if target.kind == "mysql" else "")
    key = f"FOREIGN KEY (id, place) REFERENCES film_cast (entity_id, position) ON DELETE CASCADE ON UPDATE {on_update}"
    target.sql(f"CREATE TABLE paid ({column}, place INTEGER, {key})")
    target.sql("INSERT INTO paid VALUES ('e0', 0)")
    return "SELECT name FROM paid JOIN film_cast ON id = entity_id AND place = position"


def test_a_removed_child_table_stays_for_a_foreign_key(target):
    target.send(films("A"), cast=cast("Ann"))
    paid = refer_to_cast(target)
    assert 'foreign key of "paid"' in target.send(films("B"))[1]
    assert target.sql(paid) == [("Ann",)]


def test_a_foreign_key_follows_its_child(target):
    target.send(films("A"), cast=cast("Ann"))
    paid = refer_to_cast(target)
    target.send(films("A"), cast=f"{cast('Bo')} UNION ALL SELECT 'e0', 1, 'Ann'")
    assert target.sql(paid) == [("Ann",)]


def test_a_foreign_key_that_does_not_follow_its_child_refuses_the_move(target):
    target.send(films("A"), cast=cast("Ann"))
    paid = refer_to_cast(target, on_update="NO ACTION")
    with pytest.raises(DeliveryError, match="paid"):
        target.send(films("A"), cast=f"{cast('Bo')} UNION ALL SELECT 'e0', 1, 'Ann'")
    assert target.sql(paid) == [("Ann",)]


def test_a_users_value_follows_its_child_though_the_field_is_renamed(target):
    rows = "FROM (VALUES ('e0', 0, '{}'), ('e0', 1, '{}')) AS given(entity_id, position, {})"
    target.send(films("A"), cast=rows.format("Ann", "Bo", "name"))
    target.sql("ALTER TABLE film_cast ADD COLUMN fee INTEGER")
    target.sql("UPDATE film_cast SET fee = 10 + position")
    target.send(films("A"), cast=rows.format("Bo", "Ann", "actor"))
    assert [(row["actor"], row["fee"]) for row in target.rows("film_cast")] == [("Bo", 11), ("Ann", 10)]


@pytest.mark.parametrize("target", ["mysql"], indirect=True)
def test_mysql_refuses_a_new_type_that_would_drop_a_users_default(target):
    target.send(films("A", more=", 1994 AS year"))
    target.sql("ALTER TABLE film ALTER COLUMN year SET DEFAULT 2000")
    before = state(target)
    with pytest.raises(DeliveryError, match="DEFAULT"):
        target.send(films("B", more=", '1995' AS year"))
    assert state(target) == before


def test_a_removed_field_stays_for_a_view_of_a_view(target):
    target.send(films("A", more=", 1994 AS made"))
    target.sql("CREATE VIEW everything AS SELECT * FROM film")
    target.sql("CREATE VIEW years AS SELECT made FROM everything")
    target.send(films("B"))
    assert target.sql("SELECT * FROM years") == [(None,)]


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_sqlite_refuses_a_new_field_that_would_break_a_view(target):
    target.send(films("A"))
    target.sql("CREATE VIEW with_ours AS SELECT * FROM film UNION SELECT 'own', 'B'")
    with pytest.raises(DeliveryError, match="view with_ours"):
        target.send(films("C", more=", 1 AS year"))
    assert target.sql("SELECT * FROM with_ours") == [("e0", "A"), ("own", "B")]


@servers_only
def test_the_refusal_gives_the_mark_that_a_column_lost(target):
    comment = {
        "postgresql": "COMMENT ON COLUMN film.title IS '{}'",
        "mysql": "ALTER TABLE film MODIFY title VARCHAR(99) COMMENT '{}'",
    }[target.kind]
    target.send(films("A"))
    target.sql(comment.format("As on the poster."))
    with pytest.raises(DeliveryError, match="lost its mark") as refusal:
        target.send(films("B"))
    target.sql(comment.format(re.search(r'put "(.*?)"', str(refusal.value))[1]))
    target.send(films("B"))
    assert target.sql("SELECT title FROM film") == [("B",)]


@pytest.mark.parametrize("target", ["postgresql"], indirect=True)
def test_a_users_words_in_a_comment_stay(target):
    target.send(films("A", more=", '1' AS year"))
    mark = state(target)[2][2][2]
    target.sql(f"COMMENT ON COLUMN film.year IS 'Bo''s 100%% \\ sure. {mark}'")
    target.send(films("A", more=", 1 AS year"))
    assert state(target)[2][2][2].startswith("Bo's 100% \\ sure. Filled by untemplate")


@pytest.mark.parametrize("target", ["mysql"], indirect=True)
def test_mysql_works_in_ansi_mode(target):
    target.address += "&sql_mode=ANSI"  # the driver starts the session in it, as a server would
    for title, more in zip("ABC", FIELD_CHANGES, strict=False):
        target.send(films(title, more=more), cast=cast(title))
    assert target.sql("SELECT title, rating, name FROM film JOIN film_cast USING (entity_id)") == [("C", 2.5, "C")]
