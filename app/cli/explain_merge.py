"""`explain --merge`: why records were joined or kept apart."""

import re
from typing import TYPE_CHECKING, Any

from untemplate.cli.output import count, say, show_table
from untemplate.cli.query import opened, rows
from untemplate.schemas.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from untemplate.engine.merge.match.reasons import Explanation
    from untemplate.schemas.fields import Fields

PAIRS_SHOWN = 5
Member = dict[str, Any]

_FIND = """
    SELECT entity_id, site, page, record FROM members
    WHERE entity_id = $given
        OR starts_with($page, site || ':') AND record = coalesce($record, record)
            AND ends_with('/' || page, '/' || ltrim($page[length(site) + 2:], '/'))
        OR (site, page, record) IN (
            SELECT (site, page, record) FROM entity_values
            WHERE list_contains($names, field) AND (lower(value) = lower($given) OR list_contains($keys, normalized))
        )
    ORDER BY entity_id, site, page, record LIMIT 1000"""


def explain_merge(first: str, second: str | None, out: str) -> None:
    """Each text is a name, an id, an entity_id, or SITE:PAGE#RECORD."""
    import pyarrow as pa

    from untemplate.tasks.merge.inputs import last_merge
    from untemplate.warehouse import Workspace
    from untemplate.warehouse.state import load_state

    with opened(out) as db:
        fields = load_state(Workspace(out)).fields
        pairs = _pairs(db, fields, first, second)
        if not pairs:
            say(f'"{first}" is one record, and was merged with no other. Name a second to see why they stay apart.')
            return
        explainer = last_merge(Workspace(out))
        for pair in pairs[:PAIRS_SHOWN]:
            _show(db, fields, pair, explainer.explain(pa.Table.from_pylist(list(pair))))
    if len(pairs) > PAIRS_SHOWN:
        say(f"and {count(len(pairs) - PAIRS_SHOWN, 'more pair')}. To choose one, name records as SITE:PAGE#RECORD.")


def _pairs(db: "DuckDBPyConnection", fields: "Fields", first: str, second: str | None) -> list[tuple[Member, Member]]:
    """One record of the first text, with each of the second's, or else with its namesakes and its entity's others."""
    left, *others = _find(db, fields, first)
    if second is not None:
        others = _find(db, fields, second)
    else:
        query = "SELECT entity_id, site, page, record FROM members WHERE entity_id = ? ORDER BY ALL"
        others += [member for member in rows(db, query, left["entity_id"]) if member not in others]
    return [(left, right) for right in others if right != left]


def _find(db: "DuckDBPyConnection", fields: "Fields", given: str) -> list[Member]:
    from untemplate.engine.values import typed_key
    from untemplate.schemas.fields import identifying_fields

    names = identifying_fields(fields)
    names += [name for name, field in fields.items() if field.type == "id"]
    numbered = re.fullmatch(r"(.*)#(\d{1,15})", given)
    values = {
        "given": given.strip(),
        "page": numbered[1] if numbered else given,
        "record": int(numbered[2]) if numbered else None,
        "names": names,
        "keys": [typed_key(given, fields[name].type) for name in names],
    }
    if found := db.sql(_FIND, params=values).to_arrow_table().to_pylist():
        return list(found)
    raise InputError(
        f'No record has the name or id "{given}". Give one as a site shows it, an entity_id, or SITE:PAGE#RECORD '
        "as in the table `members`."
    )


def _show(db: "DuckDBPyConnection", fields: "Fields", pair: tuple[Member, Member], why: "Explanation") -> None:
    from untemplate.engine.merge.prepare.values import compared_field

    left, right = (f"{member['site']}:{member['page']}#{member['record']}" for member in pair)
    is_merged = pair[0]["entity_id"] == pair[1]["entity_id"]
    say(f"{left} and {right}: " + (f"joined, as {pair[0]['entity_id']}" if is_merged else "kept apart"), "bold")
    chance = "" if why.probability is None else f" The probability that they are one thing is {why.probability:.2f}."
    say(why.reason + chance, indent=2)
    query = """
        SELECT field, string_agg(value, ' | ' ORDER BY child, position) AS shown FROM facts
        WHERE site = ? AND page = ? AND record = ? GROUP BY field"""
    ours, theirs = (
        {row["field"]: row["shown"] for row in rows(db, query, member["site"], member["page"], member["record"])}
        for member in pair
    )
    cells = []
    for name, field in fields.items():
        leaf = compared_field(name, field)[0]
        if leaf in ours or leaf in theirs:
            outcome, factor = why.fields.get(name, ("", None))
            cells.append([name, ours.get(leaf, ""), theirs.get(leaf, ""), outcome, _weight(factor)])
    show_table(["field", "first", "second", "comparison", "weight"], cells)
    say("")


def _weight(factor: float | None) -> str:
    if factor is None:
        return ""
    times = max(factor, 1 / factor)
    return f"{times:,.{1 if times < 10 else 0}f}x {'for' if factor >= 1 else 'against'}"
