"""Splink on DuckDB beside untemplate's matcher, both without labels, on labelled tables or generated records.

Splink gets the same normalised values, its library's comparisons with term frequencies, and its usual training.
"""

import argparse
import csv
import logging
import time
from itertools import combinations
from pathlib import Path

import pyarrow as pa
import splink.comparison_library as cl
from merge_scaling import FIELDS, generate, pair_f1
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

from untemplate.engine.merge import merge
from untemplate.engine.tables import table_facts
from untemplate.engine.values import typed_key
from untemplate.engine.values.folding import words
from untemplate.schemas.fields import Fields
from untemplate.schemas.project import load_project

THRESHOLDS = (0.5, 0.8, 0.9, 0.99, 0.999, 0.9999)
# A field is a blocking key by itself when a record shares its value with fewer others than this.
SELECTIVE = 20
Truth = dict[tuple[str, str, int], str]


def labelled(folder: Path) -> tuple[pa.Table, Fields, Truth]:
    project = load_project(folder / "project.toml")
    facts = pa.concat_tables(table_facts(site.name, site.source[0], project.fields) for site in project.sites)
    pages = dict(zip(facts["site"].to_pylist(), facts["page"].to_pylist(), strict=True))
    with (folder / "matches.csv").open(encoding="utf-8") as file:
        truth = {(row["site"], pages[row["site"]], int(row["record"])): row["entity"] for row in csv.DictReader(file)}
    return facts, project.fields, truth


def places(table: pa.Table) -> list[tuple[str, str, int]]:
    return list(zip(*(table[name].to_pylist() for name in ("site", "page", "record")), strict=True))


def ten_records(facts: pa.Table, truth: Truth) -> tuple[pa.Table, Truth]:
    """The first three true pairs and the first four records that match nothing."""
    groups: dict[str, list[tuple[str, str, int]]] = {}
    for place, entity in truth.items():
        groups.setdefault(entity, []).append(place)
    pairs, singles = ([group for group in groups.values() if len(group) == size] for size in (2, 1))
    kept = {place: truth[place] for group in pairs[:3] + singles[:4] for place in group}
    return facts.filter([place in kept for place in places(facts)]), kept


def wide(facts: pa.Table, fields: Fields, truth: Truth) -> pa.Table:
    rows = {place: {"unique_id": n, "site": place[0], **dict.fromkeys(fields)} for n, place in enumerate(truth)}
    for place, name, text in zip(places(facts), facts["field"].to_pylist(), facts["value"].to_pylist(), strict=True):
        field, row = fields[name], rows[place]
        value = " ".join(words(text)) if field.type == "text" else typed_key(text, field.type)
        row[name] = " ".join(sorted(f"{row[name] or ''} {value}".split())) if field.many else value or None
    return pa.Table.from_pylist(list(rows.values()))


def comparison(name: str, type: str) -> object:
    if type == "text":
        return cl.JaroWinklerAtThresholds(name, [0.95, 0.88, 0.8, 0.7]).configure(term_frequency_adjustments=True)
    if type == "date":
        same = [f'left("{name}_l", {length}) = left("{name}_r", {length})' for length in (10, 7, 4)]
        levels = [{"sql_condition": f'"{name}_l" IS NULL OR "{name}_r" IS NULL', "is_null_level": True}]
        return cl.CustomComparison([*levels, *({"sql_condition": sql} for sql in [*same, "ELSE"])], name)
    return cl.ExactMatch(name).configure(term_frequency_adjustments=True)


def splink_scores(records: pa.Table, fields: Fields, truth: Truth) -> tuple[list[float], float]:
    """F1 at each of THRESHOLDS, and the CPU seconds up to the first."""
    start, core = time.process_time(), next(iter(fields))
    counts = {name: records[name].drop_null().value_counts().field("counts").to_numpy() for name in fields}
    keys = [name for name in fields if counts[name] @ counts[name] < SELECTIVE * len(records)]
    rules = [block_on(name) for name in keys] + [block_on(f'left("{core}", 12)')]
    rules += [block_on(f'left("{core}", 4)', name) for name in fields if name not in keys]
    settings = SettingsCreator(
        link_type="link_only",
        source_dataset_column_name="site",
        comparisons=[comparison(name, field.type) for name, field in fields.items()],
        blocking_rules_to_generate_predictions=rules,
    )
    linker = Linker(DuckDBAPI().register(records), settings, log_level=logging.ERROR)
    certain = [block_on(core, name) for name in fields if name != core]
    linker.training.estimate_probability_two_random_records_match(certain, recall=0.8)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for names in [[name] for name in keys[:3]] if len(keys) > 1 else combinations(list(fields)[:3], 2):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*names))
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLDS[0])
    sites, scores, seconds = sorted(set(records["site"].to_pylist())), [], 0.0
    for threshold in THRESHOLDS:
        found = linker.clustering.cluster_using_single_best_links(pairs, sites, threshold_match_probability=threshold)
        seconds = seconds or time.process_time() - start
        clusters = pa.table(found.as_duckdbpyrelation().arrow()).sort_by("unique_id")
        scores.append(pair_f1(pa.array(truth.values()), clusters["cluster_id"]))
    return scores, seconds


def report(name: str, facts: pa.Table, fields: Fields, truth: Truth) -> None:
    start = time.process_time()
    members = merge(facts, fields).members
    seconds = time.process_time() - start
    score = pair_f1(pa.array([truth[place] for place in places(members)]), members["entity_id"])
    print(f"{name}: untemplate F1 {score:.3f} in {seconds:.1f} CPU s; Splink", end=" ")
    try:
        scores, seconds = splink_scores(wide(facts, fields, truth), fields, truth)
    except Exception as error:  # a failure is a result of the trial
        print(f"fails: {type(error).__name__}: {str(error).strip()[:200]}", flush=True)
    else:
        print(f"in {seconds:.1f} CPU s,", *(f"{f1:.3f} at {at}" for f1, at in zip(scores, THRESHOLDS, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="each with project.toml and matches.csv")
    parser.add_argument("--generated", type=int, metavar="RECORDS")
    args = parser.parse_args()
    for folder in args.folders:
        facts, fields, truth = labelled(folder)
        report(folder.name, facts, fields, truth)
        few, their_truth = ten_records(facts, truth)
        report(f"{folder.name}, ten records", few, fields, their_truth)
    if args.generated:
        facts = generate(args.generated, 3)
        report("generated", facts, FIELDS, {place: place[1] for place in places(facts)})


if __name__ == "__main__":
    main()
