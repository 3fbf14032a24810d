"""Learn from the seeds, then look at what else the learned pages hold: suggest it, or adopt it if a field asks."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from untemplate.engine.induce.discover.columns import Column, find_columns
from untemplate.engine.induce.discover.descriptions import described_columns, described_fields
from untemplate.engine.induce.discover.survey import PAGES_A_TEMPLATE
from untemplate.engine.induce.meaning.matching import Matcher
from untemplate.engine.induce.seeded.proposals import Example
from untemplate.engine.induce.seeded.rules import Chooser
from untemplate.engine.induce.seeded.similarity import Comparer, key_of
from untemplate.engine.induce.seeded.site import study
from untemplate.engine.induce.seeded.vocabulary import Vocabulary
from untemplate.engine.values.folding import has_han, words
from untemplate.engine.values.taxonomy import Taxonomy
from untemplate.engine.wrapper import Extractor, read_row
from untemplate.schemas.fields import Field, Fields
from untemplate.schemas.records import DISCOVERY, Page, Seed, Spread
from untemplate.schemas.wrapper import Rule, Suggestion, Template, WrapperSpec

# More than a person would read through.
MOST_SUGGESTIONS = 30
# A column is a field's own when it has the field's value on this share of its records.
SAME_COLUMN = 0.7
# With no values to go by, only a label that is all but the field's name will do.
ADOPTED = 0.7
TOPIC_WORDS, TOPIC_SEEDS = 60, 2_000


def learn_and_suggest(
    pages: Iterable[Page],
    seeds: Sequence[Seed],
    fields: Fields,
    *,
    pins: Mapping[str, str] | None = None,
    taxonomy: Sequence[Path] = (),
    spread: Spread = map,
) -> WrapperSpec:
    spec, sample, matched = study(pages, seeds, fields, pins, spread)
    templates = []
    labels: dict[str, str] = {}
    suggestions: dict[str, Suggestion] = {}
    for template in spec.templates:
        if sample is not None and template.rules:
            extractor = Extractor(WrapperSpec(fields=spec.fields, templates=(template,)))
            sheets = [sheet for sheet in sample.studied if extractor.fits(sheet.reader.tree)][:PAGES_A_TEMPLATE]
            vocabulary = Vocabulary(sheets)
            columns = find_columns(sheets, template.rows, vocabulary)
            owners = {column: _owner(column, template) for column in columns}
            spare = [column for column in columns if owners[column] is None]
            # Where the seeds of these pages have a value and no place agrees with it, the site lacks the field.
            tried = {name for seed in matched[template.id] for name in (*seed.values, *seed.rejected)}
            untried = fields.keys() - tried - {rule.field for rule in template.rules}
            wanted = {name: field for name, field in fields.items() if name in untried}
            for name, column in adopt(wanted, spare, seeds, taxonomy).items():
                owners[column] = name
                rules = (*template.rules, *_rules(name, fields[name], column, vocabulary))
                template = template.model_copy(update={"rules": rules})
            labels |= {name: column.label for column, name in owners.items() if name and column.label}
            suggestions |= {c.name: c.suggestion() for c in spare if owners[c] is None and c.name not in suggestions}
        templates.append(template)
    learned = {rule.field for template in templates for rule in template.rules}
    return spec.model_copy(
        update={
            "templates": tuple(templates),
            "labels": labels,
            "topic": _topic(seeds, fields),
            "suggestions": tuple(s for s in suggestions.values() if s.name not in fields)[:MOST_SUGGESTIONS],
            "missing": {name: why for name, why in spec.missing.items() if name not in learned},
        }
    )


def _owner(column: Column, template: Template) -> str | None:
    """The learned field that a column repeats, if any."""
    agreeing: Counter[str] = Counter()
    for unit, values in column.values.items():
        for name, (_, items) in read_row(unit.records, template.rules, unit.row).items():
            agreeing[name] += key_of("".join(item.text for item in items)) == key_of("".join(values))
    return next((name for name, n in agreeing.most_common(1) if n >= SAME_COLUMN * len(column.cells)), None)


def adopt(
    wanted: Fields, columns: Sequence[Column], seeds: Sequence[Seed], taxonomy: Sequence[Path]
) -> dict[str, Column]:
    """For each field, the column that has its name or one of its aliases, or else one that means the same."""
    named = {key_of(name): column for column in reversed(columns) for name in (column.label or "", column.name)}
    adopted = {}
    for name, field in wanted.items():
        if column := next(filter(None, (named.get(key_of(one)) for one in (name, *field.aliases))), None):
            adopted[name] = column
    left = [column for column in columns if column not in adopted.values()]
    if rest := {name: one for name, one in described_fields(wanted, seeds).items() if name not in adopted}:
        matches = Matcher(Taxonomy(taxonomy)).match(rest, described_columns(left), {})
        adopted |= {name: left[match.column] for name, match in matches.items() if match.label >= ADOPTED}
    return adopted


def _rules(name: str, field: Field, column: Column, vocabulary: Vocabulary) -> list[Rule]:
    values = {unit: found if field.many else (column.whole(unit),) for unit, found in column.values.items()}
    comparer = Comparer(field, [value for found in values.values() for value in found])
    examples = [
        Example(u.sheet, u.records, u.row, Seed({name: found}, DISCOVERY), {name: u.sheet.hits(comparer, found)})
        for u, found in list(values.items())[:PAGES_A_TEMPLATE]
    ]
    return Chooser(name, comparer, examples, [], vocabulary, {}, is_core=False).rules()


def _topic(seeds: Sequence[Seed], fields: Fields) -> tuple[str, ...]:
    some = sorted(sorted(seed.values.items()) for seed in seeds)[:: len(seeds) // TOPIC_SEEDS + 1]
    counts = Counter(word for seed in some for word in {w for _, values in seed for v in values for w in words(v)})
    counts.update(
        {word: len(some) for name, field in fields.items() for word in words(" ".join((name, *field.aliases)))}
    )
    # Short words are in every text.
    telling = [word for word in counts if word.isalpha() and len(word) > (1 if has_han(word) else 4)]
    return tuple(sorted(telling, key=lambda word: (-counts[word], word))[:TOPIC_WORDS])
