"""Each kind of check, as hits with their evidence."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import duckdb

from untemplate.engine.tables.sql import identifier
from untemplate.engine.tables.writing import cell_text
from untemplate.schemas.checks import Check, CheckHit
from untemplate.schemas.project import Project
from untemplate.tasks.publish.checks.claims import BannedClaim, plain, sentences
from untemplate.warehouse.workspace import digest

# Characters of a value or sentence that a message quotes. The evidence holds all of it.
QUOTED = 160
# So that a price that halves exactly has fallen by 0.5, whatever binary fractions make of it.
ROUNDING = 1e-9

NUMERIC_TYPES = ("number", "money", "integer", "duration")

Row = dict[str, Any]


class CheckFinding(NamedTuple):
    identity: object  # what makes it the same finding in a later run
    message: str
    evidence: Row


def statement(check: Check, entity: str) -> str:
    return check.sql or f"SELECT * FROM {identifier(entity)} WHERE (\n{check.where}\n) ORDER BY entity_id"


def is_one_query(db: duckdb.DuckDBPyConnection, sql: str) -> bool:
    return [each.type for each in db.extract_statements(sql)] == [duckdb.StatementType.SELECT]


def run_checks(db: duckdb.DuckDBPyConnection, project: Project, run_id: int) -> list[CheckHit]:
    """The hits of every check. One that cannot run is itself a hit, in each run, and does not stop the publish."""
    checker = _Checker(db, project.entity, run_id)
    hits = {}
    for check in project.checks:
        try:
            findings: list[CheckFinding] = list(getattr(checker, check.kind)(check))
        except duckdb.Error as error:
            reason = str(error).partition("\n")[0]
            findings = [CheckFinding(("broken", run_id), f"The check could not run: {reason}", {"error": str(error)})]
        for identity, message, evidence in findings:
            key = digest(check.name, _json(identity))
            place = {name: evidence.get(name) for name in ("entity_id", "site", "page", "field")}
            texts = {name: value for name, value in place.items() if isinstance(value, str)}
            hits[key] = CheckHit(key, check.name, check.kind, message, _json(evidence), **texts)
    return list(hits.values())


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _short(value: object) -> str:
    text = cell_text(value)
    return text if len(text) <= QUOTED else text[: QUOTED - 1] + "…"


class _Checker:
    """A method for each kind of check."""

    def __init__(self, db: duckdb.DuckDBPyConnection, entity: str, run_id: int) -> None:
        self.db, self.entity, self.run_id = db, entity, run_id

    def rows(self, sql: str, *values: object) -> Iterator[Row]:
        for batch in self.db.sql(sql, params=values).to_arrow_table().to_batches(10_000):
            yield from batch.to_pylist()

    def field(self, name: str | None) -> Row:
        if row := next(self.rows("FROM fields WHERE field = ?", name), None):
            return row
        raise duckdb.BinderException(f'there is no field "{name}"')

    def names(self) -> dict[str, str]:
        """What to call each entity in a message."""
        if not (core := next(self.rows("SELECT field FROM fields WHERE core AND parent IS NULL"), None)):
            return {}
        rows = self.rows(f"SELECT entity_id, {identifier(core['field'])} AS name FROM {identifier(self.entity)}")
        return {row["entity_id"]: _short(row["name"]) or row["entity_id"] for row in rows}

    def selected(self, check: Check) -> Iterator[Row]:
        if not is_one_query(self.db, sql := statement(check, self.entity)):
            raise duckdb.ParserException("it must be one SELECT statement")
        return self.rows(sql)

    def where(self, check: Check) -> Iterator[CheckFinding]:
        names = self.names()
        for row in self.selected(check):
            yield CheckFinding(row["entity_id"], f"{names.get(row['entity_id'])}: {_short(check.where)}", row)

    def sql(self, check: Check) -> Iterator[CheckFinding]:
        for row in self.selected(check):
            yield CheckFinding(row, ", ".join(f"{name} = {_short(value)}" for name, value in row.items()), row)

    def change(self, check: Check) -> Iterator[CheckFinding]:
        self.field(check.change)
        names = self.names()
        # The value before is the last one published, even if the field was empty in between.
        sql = """
            SELECT entity_id, field, new_value AS new,
                last_value(old_value IGNORE NULLS) OVER (PARTITION BY entity_id ORDER BY run_id) AS old
            FROM changes WHERE field = ? QUALIFY run_id = ? AND old <> new ORDER BY entity_id"""
        for row in self.rows(sql, check.change, self.run_id):
            if (check.falls or check.rises) and not _moved_enough(check, row["old"], row["new"]):
                continue
            move = f"from {_short(row['old'])} to {_short(row['new'])}"
            message = f"{names.get(row['entity_id'])}: {check.change} went {move}"
            yield CheckFinding((row["entity_id"], self.run_id), message, row)

    def disagree(self, check: Check) -> Iterator[CheckFinding]:
        is_numeric = self.field(check.disagree)["type"] in NUMERIC_TYPES
        names = self.names()
        sql = """
            SELECT entity_id, field, list_sort(list(DISTINCT normalized)) AS versions,
                list({'site': site, 'page': page, 'value': value} ORDER BY site, page, record, value) AS "values"
            FROM entity_values WHERE field = $1 AND normalized IS NOT NULL
            GROUP BY entity_id, field
            HAVING count(DISTINCT site) > 1 AND NOT bool_and(chosen) ORDER BY entity_id"""
        for row in self.rows(sql, check.disagree):
            versions = row.pop("versions")
            if is_numeric and check.tolerance:
                low, high = min(map(float, versions)), max(map(float, versions))
                if high - low <= (check.tolerance + ROUNDING) * max(abs(low), abs(high)):
                    continue
            sides = "; ".join(f"{_short(each['value'])} on {each['site']}" for each in row["values"][:6])
            yield CheckFinding(
                (row["entity_id"], versions), f"{names.get(row['entity_id'])}: {check.disagree} is {sides}", row
            )

    def banned(self, check: Check) -> Iterator[CheckFinding]:
        claims = [BannedClaim(text) for text in check.banned]
        names = self.names()
        seen = set()
        for row in self.texts(check):
            folded = plain(text := row.pop("value"))
            for claim in (claim for claim in claims if claim.may_be_in(folded)):
                sentence = next((each for each in sentences(text) if claim.is_made_in(plain(each))), None)
                place = (row["site"], row["page"], claim.text)
                # A page's main text repeats its fields.
                if sentence and (row["entity_id"] or place not in seen):
                    seen.add(place)
                    subject = names.get(row["entity_id"], row["page"])
                    message = f'{subject} on {row["site"]} claims "{claim.text}": {_short(sentence)}'
                    yield CheckFinding(
                        (*place, row["entity_id"]), message, row | {"claim": claim.text, "text": sentence}
                    )

    def texts(self, check: Check) -> Iterator[Row]:
        named = [self.field(name)["field"] for name in check.fields]
        fields = [
            field
            for field in self.rows("FROM fields")
            if field["field"] in named or (field["type"] == "text" and (not named or field["parent"] in named))
        ]
        sql = """
            SELECT entity_id, site, page, field, value FROM entity_values
            WHERE list_contains(?::VARCHAR[], field) ORDER BY site, page, record, field, value"""
        yield from self.rows(sql, [field["field"] for field in fields])
        if not check.fields and any(self.rows("SELECT 1 FROM duckdb_tables() WHERE table_name = 'documents'")):
            columns = "NULL AS entity_id, site, page, concat_ws(chr(10), title, text) AS value"
            yield from self.rows(f"SELECT {columns} FROM documents ORDER BY ALL")


def _moved_enough(check: Check, old: str, new: str) -> bool:
    try:
        before, after = (float(text.removesuffix(" seconds")) for text in (old, new))
    except ValueError:  # the field was of another type in the earlier run
        return False
    share = check.falls if after < before else check.rises
    return share is not None and before != after and abs(after - before) >= (share - ROUNDING) * abs(before)
