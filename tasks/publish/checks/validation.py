"""Mistakes in checks and computed columns that show without any data."""

import duckdb
import pyarrow as pa

from untemplate.engine.values.folding import key
from untemplate.schemas.arrow import coverage, merge, runs, shared
from untemplate.schemas.arrow.pages import DOCUMENTS, PAGES
from untemplate.schemas.checks import Check
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields, leaf_fields
from untemplate.schemas.messages import choose_from
from untemplate.schemas.project import WAREHOUSE_TABLES, Project
from untemplate.tasks.publish.checks.running import NUMERIC_TYPES, is_one_query, statement
from untemplate.warehouse.computed import check_computed, merged_schema
from untemplate.warehouse.database import scratch

_SCHEMAS: dict[str, pa.Schema] = coverage.TABLES | {
    "pages": PAGES,
    "rules": shared.RULES,
    "facts": shared.FACTS,
    "members": merge.HASHED_MEMBERS,
    "entity_values": merge.VALUES,
    "site_agreement": merge.SITE_AGREEMENT,
    "doubtful": merge.DOUBTFUL,
    "sites": runs.SITES,
    "fields": runs.FIELDS,
    "chain": runs.CHAIN,
    "suggested_fields": runs.SUGGESTED_FIELDS,
    "runs": runs.RUNS,
    "changes": runs.CHANGES,
    "alerts": runs.ALERTS,
}


def validate_checks(project: Project, fields: Fields) -> None:
    """Raises InputError. Where fields are yet to be discovered, their names are taken on trust."""
    check_computed(project.computed, fields, project.file)
    for check in project.checks:
        if problem := _in_sql(check, project, fields) if check.where or check.sql else _in_keys(check, fields):
            raise InputError(f'{project.file}: check "{check.name}": {problem}')


def _in_keys(check: Check, fields: Fields) -> str | None:
    if wordless := [claim for claim in check.banned if not key(claim)]:
        return f'the claim "{wordless[0]}" has no words. Write it as a page might.'
    if not fields:  # they are yet to be discovered
        return None
    leaves = leaf_fields(fields)
    # `changes` has the merged table's columns, and the sites' values are those of the leaves.
    for names, known in [([check.change], fields), ([check.disagree], leaves), (check.fields, {**fields, **leaves})]:
        for name in filter(None, names):
            if name not in known:
                return f'there is no field "{name}".{choose_from(name, list(known))}'
            needs_number = check.falls or check.rises or check.tolerance
            if needs_number and (known[name].type not in NUMERIC_TYPES or known[name].many):
                return f'falls, rises and tolerance need a single number. Give "{name}" the type number or money.'
    return None


def _in_sql(check: Check, project: Project, fields: Fields) -> str | None:
    entity = project.entity
    schemas = _SCHEMAS | ({entity: merged_schema(project.computed, fields)} if fields else {})
    children = {f"{entity}_{name}" for name, field in fields.items() if field.fields}
    schemas |= {"documents": DOCUMENTS} if project.documents else {}
    # A table whose columns are not known yet can only be checked in the run.
    unknown = (WAREHOUSE_TABLES | {entity} | children) - {*schemas, "documents"}
    sql = statement(check, entity)
    with scratch() as db:
        for name, schema in schemas.items():
            db.register(name, schema.empty_table())
        try:
            if not is_one_query(db, sql):
                return "it must be one SELECT statement." if check.sql else "it must be one condition."
            db.execute(sql)
        except duckdb.Error as error:
            reason = str(error).partition("\n\nLINE")[0]
            if not any(f"table with name {name.lower()} does" in reason.lower() for name in unknown):
                return f"{reason}\nMend its {check.kind}. In SQL, text goes in 'single quotes'."
    return None
