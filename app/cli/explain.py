"""The explain command."""

from typing import TYPE_CHECKING, Any

from untemplate.cli.explain_merge import explain_merge
from untemplate.cli.output import DEFAULT_OUT, brief, command, count, say, show_table, suggest, type_in_words
from untemplate.cli.query import Switch, opened, rows
from untemplate.schemas.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from untemplate.schemas.wrapper import Rule, Template, WrapperSpec

REASONS_SHOWN = 10
_BASES = {
    "pinned": "pinned by you",
    "meaning": "matched by meaning: no known record confirms it",
    "discovered": "discovered",
    "taught": "taught by the language model",
}


def explain(site: str, page: str | None = None, /, *, merge: Switch = False, out: str = DEFAULT_OUT) -> None:
    """Show the rules learned for a site, or why there are none. With a page, show what they read on it.

    Parameters
    ----------
    site
        The site's name in the project file.
    page
        A page's path or URL, or the end of it.
    merge
        Show why records were joined or kept apart. In place of a site and a page, give one or two records: each by a
        name, an id, an entity_id, or SITE:PAGE#RECORD.
    out
        The workspace of a finished run.
    """
    from untemplate.schemas.messages import choose_from
    from untemplate.warehouse import Workspace, load_wrapper

    if merge:
        explain_merge(site, page, out)
        return
    with opened(out) as db:
        sites = {row["site"]: row for row in rows(db, "FROM sites")}
        if site not in sites:
            raise InputError(f'The last run in {out} has no site "{site}".{choose_from(site, list(sites))}')
        row, spec = sites[site], load_wrapper(Workspace(out), site)
        if row["kind"] == "table":
            say(f"{site} is a table of {count(row['records'], 'ready record')}, so it needs no rules.")
        elif page is not None:
            _explain_page(db, site, _find_page(db, site, page), spec)
        else:
            say(f"{site}: {count(row['records'], 'record')} from {count(row['pages'], 'page')}", "bold")
            if reason := row["reason"] or (spec and spec.reason):
                say(reason, "yellow", indent=2)
            if spec:
                _explain_wrapper(db, site, spec)
                _explain_suggestions(spec)
            _explain_rest(db, site, out)


def _explain_wrapper(db: "DuckDBPyConnection", site: str, spec: "WrapperSpec") -> None:
    from untemplate.engine.wrapper.pin_text import toml_key
    from untemplate.schemas.fields import leaf_fields
    from untemplate.schemas.records import DISCOVERY, MEANING, REVIEWS, TEACHER, USER_SEEDS

    many = {name for name, field in leaf_fields(spec.fields).items() if field.many}
    if known := {origin: n for origin, n in spec.learned_from.items() if origin not in (DISCOVERY, MEANING)}:
        names = {USER_SEEDS: "your seeds", REVIEWS: "your verdicts", TEACHER: "the teacher's answers"}
        origins = ", ".join(f"{names.get(origin, origin)} ({n:,})" for origin, n in known.items())
        say(f"Learned from known records in: {origins}", indent=2)
    query = "SELECT template_id, count(*) AS pages, min(page) AS example FROM pages WHERE site = ? GROUP BY 1"
    usage = {row["template_id"]: row for row in rows(db, query, site)}
    for template in sorted(spec.templates, key=lambda template: not template.rules):
        used = usage.get(template.id)
        where = f": {count(used['pages'], 'page')}, such as {used['example']}" if used else ""
        say(f"\nTemplate {template.id}{where}", "bold")
        _explain_template(template, many)
    if spec.missing and spec.rules:
        say("\nFields without a rule", "bold")
        for field, why in spec.missing.items():
            say(f"{field}: {why}", indent=2)
    if spec.missing:
        pin = f'pin.{toml_key(next(iter(spec.missing)))} = "CSS selector"'
        say(f"\nIf the pages do show a missing field, add to this site in the project file: {pin}")


def _explain_template(template: "Template", many: set[str]) -> None:
    from untemplate.engine.wrapper.describe import describe_rows
    from untemplate.engine.wrapper.pin_text import as_pin, toml_key

    if template.only:
        say(f"For the pages that match `{template.only}`.", indent=2)
    if template.rows:
        say(f"A list: {describe_rows(template.rows)} is a record.", indent=2)
        say(f"rows = {as_pin(template.rows)}", "dim", indent=6)
    if not template.rules:
        say(f"No rules: {template.reason or 'no known record was found on its pages'}", indent=2)
    for name, children in template.children.items():
        say(f"{name}: {describe_rows(children)} is a child.", "cyan", indent=2)
        say(f"children.{toml_key(name)} = {as_pin(children)}", "dim", indent=6)
    for name in dict.fromkeys(rule.field for rule in template.rules):
        own = [rule for rule in template.rules if rule.field == name]
        for rule in own:
            _explain_rule(rule, is_fallback=rule is not own[0])
        if pins := [as_pin(rule.locator, name in many) for rule in own if rule.prose is None]:
            written = pins[0] if len(pins) == 1 else f"[{', '.join(pins)}]"
            say(f"pin.{toml_key(name)} = {written}", "dim", indent=6)


def _explain_suggestions(spec: "WrapperSpec") -> None:
    if spec.suggestions:
        say("\nMore fields on these pages. To get one, add its name to [fields].", "bold")
        cells = (
            [
                field.name,
                type_in_words(field.type, field.many),
                f"{field.fill:.0%}",
                list(field.examples),
            ]
            for field in spec.suggestions
        )
        show_table(["field", "type", "fill", "examples"], cells)


def _explain_rule(rule: "Rule", is_fallback: bool) -> None:
    from untemplate.engine.wrapper.describe import describe, describe_rule, reasons

    say(f"{rule.field}{' (otherwise)' if is_fallback else ''}: {describe_rule(rule)}", "cyan", indent=2)
    # Other rules were not learned from known records, so nothing supports them but their own values.
    support = f"support {rule.support:,}" if rule.basis in ("seeds", "pinned", "taught") else None
    facts = [_BASES.get(rule.basis), support, f"confidence {rule.confidence:.2f}"]
    say(", ".join(filter(None, [*facts, None if rule.prose else f"fills {rule.fill:.0%} of records"])), indent=6)
    for start, some in zip(("chosen because", "in doubt because"), reasons(rule), strict=True):
        if some:
            say(f"{start} {'; '.join(some)}", indent=6)
    if rule.examples:
        say("examples: " + "; ".join(map(brief, rule.examples)), indent=6)
    if rule.runner_up:
        rival = f" (support {rule.runner_up_support:,})" if support else ""
        say(f"runner-up{rival}: {describe(rule.runner_up)}", "dim", indent=6)


def _explain_rest(db: "DuckDBPyConnection", site: str, out: str) -> None:
    query = """
        SELECT count(*) AS pages, status, reason, min(page) AS example FROM pages
        WHERE site = ? AND status <> 'extracted' GROUP BY ALL ORDER BY pages DESC, example"""
    if others := rows(db, query, site):
        say("\nPages without fresh records", "bold")
        show_table(list(others[0]), (list(row.values()) for row in others[:REASONS_SHOWN]))
        if len(others) > REASONS_SHOWN:
            say(f"and {count(len(others) - REASONS_SHOWN, 'more reason')}, in the table `pages`")
    if example := rows(db, "SELECT page FROM pages WHERE site = ? AND records > 0 ORDER BY page LIMIT 1", site):
        suggest([command("explain", site, example[0]["page"], out=out)])


def _find_page(db: "DuckDBPyConnection", site: str, page: str) -> str:
    query = """
        SELECT page, page = $2 OR ends_with(page, '/' || ltrim($2, '/')) OR ends_with($2, '/' || page) AS fits
        FROM pages WHERE site = $1
        ORDER BY page = $2 DESC, fits DESC, jaro_similarity(reverse(page), reverse($2)) DESC, page LIMIT 2"""
    nearest = rows(db, query, site, page)
    fitting = [str(row["page"]) for row in nearest if row["fits"]]
    if len(fitting) == 1 or page in fitting:
        return fitting[0]
    problem = "several pages that end in" if fitting else "no page"
    examples = " and ".join(row["page"] for row in nearest)
    raise InputError(f'{site} has {problem} "{page}".' + (f" The nearest: {examples}" if nearest else ""))


def _explain_page(db: "DuckDBPyConnection", site: str, page: str, spec: "WrapperSpec | None") -> None:
    from untemplate.engine.wrapper.describe import describe_rule

    [row] = rows(db, "FROM pages WHERE site = ? AND page = ?", site, page)
    say(f"{page}: {row['status']}" + (f", template {row['template_id']}" if row["template_id"] else ""), "bold")
    template = next((known for known in spec.templates if known.id == row["template_id"]), None) if spec else None
    for reason in dict.fromkeys(filter(None, [row["reason"], template.reason if template else None])):
        say(reason, "yellow", indent=2)
    query = """
        SELECT record, child, facts.field, list(value ORDER BY position) AS value,
            coalesce(max(sentence), any_value(description), rule_id) AS "rule or sentence"
        FROM (FROM facts UNION ALL BY NAME SELECT NULL AS child, NULL AS sentence WHERE false) AS facts
        LEFT JOIN rules USING (rule_id)
        WHERE facts.site = ? AND page = ? GROUP BY record, child, facts.field, rule_id"""
    order = {name: at for at, name in enumerate(spec.fields if spec else ())}

    def place(fact: dict[str, Any]) -> tuple[int, int, int, str]:
        name = fact["field"] if fact["child"] is None else fact["field"].partition(".")[0]
        return fact["record"], order.get(name, 0), fact["child"] or 0, fact["field"]

    if facts := sorted(rows(db, query, site, page), key=place):
        columns = [name for name in facts[0] if any(fact[name] is not None for fact in facts)]
        show_table(columns, ([fact[name] for name in columns] for fact in facts))
    filled = {fact["field"] for fact in facts}
    if template:
        for rule in template.rules:
            if rule.field not in filled:
                say(f"{rule.field}: no value from {describe_rule(rule)}", "dim")
