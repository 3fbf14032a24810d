"""The command that answers a question in words."""

import json as json_module
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from untemplate.cli.output import DEFAULT_OUT, brief, count, say, show_table
from untemplate.cli.query import Switch, opened, rows
from untemplate.schemas.errors import InputError

if TYPE_CHECKING:
    from untemplate.engine.questions import Answer, Declined
    from untemplate.engine.questions.evidence import CitedPage, Dispute

SHOWN_ROWS, SHOWN_PAGES, SHOWN_DISPUTES = 50, 5, 10


def ask(*question: str, out: str = DEFAULT_OUT, json: Switch = False) -> None:
    """Answer a question in English or Chinese from the warehouse.

    Parameters
    ----------
    question
        Such as 'Which Sichuan restaurants cost under 100?'
    out
        The workspace of a finished run.
    json
        Print the whole answer as JSON.
    """
    from untemplate.engine.questions import Answer, Answerer

    if not (text := " ".join(question).strip()):
        raise InputError("Give a question, such as: untemplate ask 'How many are there?'")
    with opened(out) as db:
        taxonomy = map(Path, rows(db, "FROM runs ORDER BY run_id DESC LIMIT 1")[0].get("taxonomy") or ())
        outcome = Answerer(db, [file for file in taxonomy if file.exists()]).ask(text)
    if json:
        print(json_module.dumps(_plain(outcome), indent=2))
    elif isinstance(outcome, Answer):
        _show(outcome)
    elif outcome.quotes:
        say("No field answers this. These sentences from the pages have its words, and may or may not answer it:")
        for quote in outcome.quotes:
            say(f'"{quote.sentence}" ({_pages([quote.page])})', indent=2)
    if not isinstance(outcome, Answer):
        raise InputError(
            f"The question was not understood. {outcome.reason} The fields are: {', '.join(outcome.fields)}."
        )


def _plain(outcome: "Answer | Declined") -> dict[str, object]:
    import io

    from untemplate.engine.questions import Answer
    from untemplate.engine.tables.writing import write_json_lines

    if not isinstance(outcome, Answer):
        quotes = [{"sentence": quote.sentence, **quote.page._asdict()} for quote in outcome.quotes]
        return {"answered": False, "reason": outcome.reason, "fields": outcome.fields, "sentences": quotes}
    write_json_lines(lines := io.StringIO(), outcome.rows)
    return {
        "answered": True,
        "rows": [json_module.loads(line) for line in lines.getvalue().split("\n") if line],
        "reading": outcome.reading,
        "sql": outcome.sql,
        "notes": outcome.notes,
        "pages": [page._asdict() for page in outcome.pages],
        "disputes": [
            dispute._asdict() | {"pages": [page._asdict() for page in dispute.pages]} for dispute in outcome.disputes
        ],
    }


def _show(answer: "Answer") -> None:
    from untemplate.engine.tables.writing import rows_of

    table = answer.rows
    if not len(table):
        say("Nothing matches.")
    else:
        show_table(table.column_names, ([_cell(value) for value in row] for row in rows_of(table.slice(0, SHOWN_ROWS))))
    if len(table) > 1:
        more = f", of which {SHOWN_ROWS} are shown; --json prints all" if len(table) > SHOWN_ROWS else ""
        say(count(len(table), "row") + more, "dim")
    _section("Read as", [answer.reading, *answer.notes])
    _section("SQL", answer.sql.split("\n"))
    _section("Pages", _first([_pages([page]) for page in answer.pages], SHOWN_PAGES))
    _section("Sites disagree", _first(_versions(answer.disputes), SHOWN_DISPUTES))


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return round(value, 4) if isinstance(value, float) and abs(value) >= 1 else value


def _section(heading: str, lines: Sequence[str]) -> None:
    if lines:
        say(f"\n{heading}", "bold")
        for line in lines:
            say(line, indent=2)


def _first(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most:,} more"]


def _pages(pages: Sequence["CitedPage"]) -> str:
    return ", ".join(_first([f"{page.site}: {page.page}" for page in pages], SHOWN_PAGES))


def _versions(disputes: Sequence["Dispute"]) -> list[str]:
    def in_words(version: "Dispute") -> str:
        chosen = " (chosen)" if version.is_chosen else ""
        return f'"{brief(version.value)}"{chosen} on {_pages(version.pages)}'

    return [
        f"{brief(entity)}, {field}: " + "; ".join(map(in_words, versions))
        for (entity, field), versions in groupby(disputes, key=lambda dispute: (dispute.entity, dispute.field))
    ]
