"""Facts in running text: F1 and calibration of the span model, beside Snowball-style patterns.

    python benchmarks/prose.py                      # generated Chinese pages
    python benchmarks/prose.py examples.json        # labelled pages, each with the record's name in its <h1>

The file has `pages`, the path of a tar archive, and `sites`, each with `fields`, `learn_from`, `seeds` and `truth`.
"""

import argparse
import json
import sys
import tarfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from untemplate.engine.page.document import parse
from untemplate.engine.prose.cases import ProseExample
from untemplate.engine.prose.features import describe_page
from untemplate.engine.prose.learning import learn_prose
from untemplate.engine.prose.reading import read_prose
from untemplate.engine.prose.spans import OUTLINED_TYPES, occurrences, outline_of, tokenised, value_key
from untemplate.engine.prose.text import passages
from untemplate.schemas.fields import Field

Pages = Sequence[ProseExample]
Relation = tuple[str, Field, Pages, Pages]  # its name, the known pages, and the scored pages with their true values
Found = list[tuple[str, float] | None]  # for each scored page, the value and its confidence
BANDS = ((0.5, 0.7), (0.7, 0.9), (0.9, 0.97), (0.97, 1.01))


def generated() -> Iterator[Relation]:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "prose"))
    from generated_prose import biographies, listings

    relations = [("birthplace", "text", biographies), ("school", "text", biographies), ("area", "number", listings)]
    for name, kind, make in relations:
        pages = [
            ProseExample(passages(parse(html)), [record[name]] if name in record else [], name=record["name"])
            for html, record in make(400, seed=1)
        ]
        yield name, Field(type=kind, prose=True), [page for page in pages[:150] if page.values], pages[150:]


def labelled(path: Path) -> Iterator[Relation]:
    spec = json.loads(path.read_text(encoding="utf-8"))
    with tarfile.open(path.parent / spec["pages"]) as tar:
        trees = {member.name: parse(tar.extractfile(member).read()) for member in tar if member.isfile()}
    pages = {at: ProseExample(passages(tree), name=tree.css_first("h1").text()) for at, tree in trees.items()}
    for site in spec["sites"]:
        name, field = next((name, Field(**field)) for name, field in site["fields"].items() if field.get("prose"))
        by_name = {pages[at].name: pages[at] for at in site["learn_from"] if at not in site["truth"]}
        known = [by_name[seed["name"]]._replace(values=[seed[name]]) for seed in site["seeds"]]
        yield name, field, known, [pages[at]._replace(values=records[0][name]) for at, records in site["truth"].items()]


def span_model(field: Field, known: Pages, unlabelled: Pages) -> Found:
    rule = learn_prose([*known, *unlabelled], field)
    mentions = [read_prose(rule, page.passages, page.name, field) if rule else [] for page in unlabelled]
    return [(found[0].value, found[0].confidence) if found else None for found in mentions]


def patterns(field: Field, known: Pages, unlabelled: Pages) -> Found:
    """A pattern is the words before a span with the kinds of token at its ends, scored on the known facts."""
    texts = [tokenised(page.passages) for page in (*known, *unlabelled)]
    facts = {at: value_key(page.values[0], field.type) for at, page in enumerate(known)}
    seen = ((s.tokens, *place) for at in facts for s in texts[at] for place in occurrences(s, [facts[at]]))
    outline = outline_of(seen) if field.type in OUTLINED_TYPES else None
    lefts, rights = ("before1=", "before2=", "before3=", "before-words2="), ("after1=", "after-border=")
    matches = []
    for text, example in zip(texts, (*known, *unlabelled), strict=True):
        page = describe_page(text, example.name, field.type, outline)
        parts = [[f for f in part if f.startswith((*lefts, *rights, "before-border="))] for part in page.parts]
        matches.append([])
        for sentence, _, span, (before, _, after) in page.candidates:
            border = next(f for f in parts[before] if f.startswith("before-border="))
            contexts = [(left, border, right) for left in parts[before] if left != border for right in parts[after]]
            matches[-1].append((span.key, text[sentence].text[span.start : span.end], contexts))
    for _ in range(3):
        tried, right = Counter(), Counter()
        for at, fact in facts.items():
            for key, _, contexts in matches[at]:
                tried.update(contexts)
                right.update(contexts if key == fact else ())
        best = [
            max(((right[c] / (tried[c] + 1), key, value) for key, value, cs in page for c in cs), default=(0, "", ""))
            for page in matches[len(known) :]
        ]
        facts |= {at: key for at, (score, key, _) in enumerate(best, len(known)) if score >= 0.7}
    return [(value, score) if score >= 0.4 else None for score, _, value in best]


def measure(method: Callable[[Field, Pages, Pages], Found], relation: Relation, known: int) -> list[tuple[float, bool]]:
    name, field, seeds, scored = relation
    start = time.process_time()
    found = method(field, seeds[:known], [page._replace(values=()) for page in scored])
    given = [
        (each[1], value_key(each[0], field.type) in {value_key(value, field.type) for value in page.values})
        for each, page in zip(found, scored, strict=True)
        if each
    ]
    right, wanted = sum(is_right for _, is_right in given), sum(bool(page.values) for page in scored)
    print(
        f"{name:15} {known:3} known  {method.__name__:10}  F1 {2 * right / (len(given) + wanted):.3f}"
        f"  precision {right / max(len(given), 1):.3f}  mean confidence {fmean([c for c, _ in given] or [0]):.3f}"
        f"  {time.process_time() - start:.1f} CPU s",
        flush=True,
    )
    return given


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("examples", type=Path, nargs="?")
    parser.add_argument("--known", type=int, nargs="+", default=[100, 15], help="how many facts are known")
    arguments = parser.parse_args()
    relations = list(labelled(arguments.examples) if arguments.examples else generated())
    for known in arguments.known:
        given = [each for relation in relations for each in measure(span_model, relation, known)]
        for relation in relations:
            measure(patterns, relation, known)
        for low, high in BANDS:
            if band := [(confidence, right) for confidence, right in given if low <= confidence < high]:
                stated, right = (fmean(column) for column in zip(*band, strict=True))
                print(f"  confidence from {low}: {len(band)} values, stated {stated:.2f}, right {right:.2f}")


if __name__ == "__main__":
    main()
