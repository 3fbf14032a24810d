"""The evaluate command."""

from pathlib import Path

from untemplate.cli.output import DEFAULT_OUT, brief, count, say, show_table
from untemplate.cli.query import Switch, opened


def evaluate(truth: Path, /, *, out: str = DEFAULT_OUT, mistakes: int = 5, json: Switch = False) -> None:
    """Measure precision, recall and coverage for each site and field against your own labels.

    Parameters
    ----------
    truth
        A table with the columns site, page, record, field and value; or site, page and a column for each field.
        With only the fields' columns, it is compared with the merged table.
    out
        The workspace of a finished run.
    mistakes
        How many mistakes to show.
    json
        Print the scores as JSON.
    """
    from json import dumps
    from statistics import fmean

    from untemplate.evaluate import evaluate as score

    with opened(out) as db:
        scores = score(db, truth)
    measures = ["precision", "recall", "f1", "coverage"]
    columns = ["site", "field", "wanted", "found", "right", *measures]
    if json:
        print(dumps([{name: getattr(result, name) for name in columns} for result in scores], indent=2))
        return

    def cell(value: object) -> object:
        return f"{value:.3f}" if isinstance(value, float) else "-" if value is None else value

    show_table(columns, ([cell(getattr(result, name)) for name in columns] for result in scores))
    say(
        f"\nMean F1 over {count(len(scores), 'pair')} of site and field: {fmean(result.f1 for result in scores):.3f}",
        "bold",
    )
    # The first mistake of each field, then the second of each, so that a few show every kind.
    wrong = sorted(((at, result) for result in scores for at in range(len(result.mistakes))), key=lambda pair: pair[0])
    if shown := wrong[: max(mistakes, 0)]:
        say(f"\n{len(shown):,} of {count(len(wrong), 'mistake')}", "bold")
        for at, result in shown:
            page, wanted, found = result.mistakes[at]
            say(f"{result.site}, {page}, {result.field}", indent=2)
            say(f"wanted: {brief(wanted) or '(nothing)'}", indent=6)
            say(f"found:  {brief(found) or '(nothing)'}", indent=6)
