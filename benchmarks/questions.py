"""How many of the questions in questions.txt `untemplate ask` answers, and how many it rightly declines.

    python benchmarks/questions.py CASES WORK [development|held-out] [-v]

CASES is the folder of the benchmark's cases. Each case's true records are run as table sources, so that the figure
is not about extraction. The warehouses are kept in WORK, and used again. A seeded half of the questions is held out.
"""

import json
import random
import re
import sys
import tomllib
from collections import Counter, defaultdict
from csv import DictReader
from pathlib import Path

import opencc

import untemplate
from untemplate.engine.questions import Answer, Answerer
from untemplate.engine.questions.sql import literal
from untemplate.warehouse import Workspace, connect

PLACEHOLDER = re.compile(r"\{([\w.]+)(?::([\w-]+))?\}")


def true_records(case: Path) -> tuple[str, dict, list[tuple[str, dict]]]:
    """The entity, its fields, and each record with its site."""
    if (case / "examples.json").exists():
        site = json.loads((case / "examples.json").read_text())["sites"][0]
        return "film", site["fields"], [(site["site"], records[0]) for records in site["truth"].values()]
    project, records = tomllib.loads((case / "project.toml").read_text()), defaultdict(dict)
    with (case / "truth.csv").open(newline="") as file:
        for row in DictReader(file):
            if row["value"]:
                records[row["site"], row["page"]].setdefault(row["field"], []).append(row["value"])
    fields = project["fields"]
    flat = [
        (site, {name: values if fields[name].get("many") else values[0] for name, values in record.items()})
        for (site, _), record in records.items()
    ]
    return project["entity"], fields, flat


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value)


def build(folder: Path, entity: str, fields: dict, records: list[tuple[str, dict]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f'entity = "{entity}"', f"fields = {as_toml(fields)}"]
    for site in dict.fromkeys(site for site, _ in records):
        (folder / f"{site}.jsonl").write_text("".join(json.dumps(row) + "\n" for own, row in records if own == site))
        lines.append(f'[[sites]]\nname = "{site}"\nsource = "{site}.jsonl"')
    (folder / "project.toml").write_text("\n".join(lines))
    untemplate.run(folder, folder / "out")


def value_at(records: list[tuple[str, dict]], placeholder: re.Match[str]) -> str:
    number, *path = placeholder[1].split(".")
    value = records[int(number)][1]
    for step in path:
        value = value[int(step) if step.isdigit() else step]
    text = value[0] if isinstance(value, list) else value
    match placeholder[2]:
        case None:
            return text
        case "lower":
            return text.lower()
        case "typo":
            return text[:-3] + text[-2] + text[-3] + text[-1]
        case "traditional":
            return opencc.OpenCC("s2t").convert(text)
        case words:
            first, last = map(int, words.split("-"))
            return " ".join(text.split()[first : last + 1])


def read_questions(half: str | None) -> dict[str, list[tuple[str, str]]]:
    cases = {}
    for section in Path(__file__).with_suffix(".txt").read_text().split("\n[")[1:]:
        name, *lines = filter(None, section.splitlines())
        chosen = cases[name.rstrip("]")] = []
        for is_answerable in (True, False):
            alike = [line.partition(" => ")[::2] for line in lines if (" => " in line) == is_answerable]
            random.Random(name).shuffle(alike)
            chosen += {"development": alike[::2], "held-out": alike[1::2], None: alike}[half]
    return cases


def column_values(table) -> list[set]:
    def flat(cell):
        return [
            round(value, 6) if isinstance(value, float) else value
            for value in (cell if isinstance(cell, list) else [cell])
        ]

    return [{value for cell in column.to_pylist() for value in flat(cell)} - {None} for column in table.columns]


def main(cases: Path, work: Path, half: str | None, is_verbose: bool) -> None:
    """An answer is right if each column of the right answer is among its columns, with the same set of values."""
    outcomes = Counter()
    for name, questions in read_questions(half).items():
        entity, fields, records = true_records(cases / name)
        if not (work / name / "out/warehouse.duckdb").exists():
            build(work / name, entity, fields, records)
        with connect(Workspace(work / name / "out")) as db:
            answerer = Answerer(db)
            for template, right_sql in questions:
                question = PLACEHOLDER.sub(lambda found, records=records: value_at(records, found), template)
                answer = answerer.ask(question)
                if not isinstance(answer, Answer):
                    outcome = "declined" if right_sql else "rightly declined"
                elif right_sql:
                    sql = PLACEHOLDER.sub(lambda found, records=records: literal(value_at(records, found)), right_sql)
                    given = column_values(answer.rows)
                    is_right = all(column in given for column in column_values(db.sql(sql).to_arrow_table()))
                    outcome = "right" if is_right else "wrong"
                else:
                    outcome = "wrongly answered"
                outcomes[outcome] += 1
                if is_verbose or not outcome.startswith("right"):
                    print(
                        f"{outcome}: {question}\n    {answer.reading if isinstance(answer, Answer) else answer.reason}"
                    )
    print("Answerable:", ", ".join(f"{outcomes[kind]} {kind}" for kind in ("right", "declined", "wrong")))
    print("Unanswerable:", ", ".join(f"{outcomes[kind]} {kind}" for kind in ("rightly declined", "wrongly answered")))


if __name__ == "__main__":
    cases, work, *rest = (argument for argument in sys.argv[1:] if argument != "-v")
    main(Path(cases), Path(work), rest[0] if rest else None, "-v" in sys.argv)
