"""Find a template's repeated records with no seed to point at one: runs of alike siblings that hold its content."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from untemplate.engine.induce.seeded.row_choice import Kin
from untemplate.engine.induce.seeded.rows import Row, row_selectors
from untemplate.engine.induce.seeded.sheet import Sheet
from untemplate.engine.induce.seeded.vocabulary import Vocabulary, looks_like_label
from untemplate.engine.page.tree import lineage
from untemplate.schemas.wrapper import Rows

# Two alike boxes are a layout; three are a list.
FEWEST_ROWS = 3
# A list page's rows hold at least this share of its own important text.
LISTED_SHARE = 0.3
# Rows of one list share this much of their inner structure.
ALIKE = 0.5
PAGES_EXAMINED = 12


def find_rows(sheets: Sequence[Sheet], vocabulary: Vocabulary) -> Rows | None:
    sheets = sheets[:PAGES_EXAMINED]
    shares: dict[str, float] = defaultdict(float)
    rows: dict[str, list[Row]] = defaultdict(list)
    for sheet in sheets:
        for path, (share, starts) in _runs(sheet, vocabulary).items():
            shares[path] += share / len(sheets)
            rows[path] += [Row(sheet, start, []) for start in (starts[0], starts[len(starts) // 2], starts[-1])]
    enough = [path for path, share in shares.items() if share >= LISTED_SHARE]
    if not enough:
        return None
    # Of a grid's lines and the cards within them, the cards are the records.
    best = max(enough, key=lambda path: (shares[path] >= 0.8 * max(shares.values()), path.count("/"), path))
    kin, choices = Kin(rows[best]), dict(row_selectors(rows[best]))
    return max(choices, key=lambda choice: kin.share(choice, sheets) - choices[choice], default=None)


def _runs(sheet: Sheet, vocabulary: Vocabulary) -> dict[str, tuple[float, list[LexborNode]]]:
    """By path, the page's runs of alike siblings, and their share of its text."""
    texts = vocabulary.weighted_texts(sheet)
    total = sum(weight for _, weight in texts) or 1
    held: dict[int, list[tuple[LexborNode, float]]] = defaultdict(list)
    families: dict[tuple[int, str], list[LexborNode]] = defaultdict(list)
    for text in texts:
        for node in lineage(text[0]):
            if node.is_element_node and node.parent is not None:
                if node.mem_id not in held:
                    families[node.parent.mem_id, sheet.paths(node)[0]].append(node)
                held[node.mem_id].append(text)
    runs: dict[str, list[LexborNode]] = defaultdict(list)
    for (_, path), family in families.items():
        # A record has several values, each in an element of its own.
        several = [node for node in family if len({t.parent.mem_id for t, _ in held[node.mem_id] if t.parent}) > 1]
        if len(several) < FEWEST_ROWS or path.endswith(("/p", "/td")):
            continue
        shapes = [
            {sheet.paths(text)[1].split("/", path.count("/") + 1)[-1] for text, _ in held[n.mem_id]} for n in several
        ]
        common = {p for p, n in Counter(p for shape in shapes for p in shape).items() if 2 * n > len(shapes)}
        alike = [
            node
            for node, shape in zip(several, shapes, strict=True)
            if len(shape & common) >= ALIKE * len(shape | common)
        ]
        if len(alike) >= FEWEST_ROWS and not _is_fact_sheet([held[node.mem_id][1][0] for node in alike], sheet):
            runs[path] += alike
    return {path: (sum(w for node in run for _, w in held[node.mem_id]) / total, run) for path, run in runs.items()}


def _is_fact_sheet(second_texts: Sequence[LexborNode], sheet: Sheet) -> bool:
    """Rows that each start with another label describe one thing."""
    labels = [sheet.reader.label(node) for node in second_texts]
    written = [
        looks_like_label(node) and len(label.split()) <= 3 for node, label in zip(second_texts, labels, strict=True)
    ]
    return statistics.fmean(written) > 0.8 and len(set(labels)) > len(labels) / 2
