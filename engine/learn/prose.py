"""Rules for the fields whose values stand in running text. The template's own rules say which record a page is."""

from collections.abc import Iterable, Sequence

from untemplate.engine.learn.seeds.forms import letters
from untemplate.engine.learn.seeds.profiles import FieldProfiles
from untemplate.engine.learn.writing import EXAMPLES_SHOWN
from untemplate.engine.page.document import BadPage, parse
from untemplate.engine.page.view import PageView
from untemplate.engine.wrapper import Extractor
from untemplate.engine.wrapper.prose import passages_of
from untemplate.schemas.fields import Fields
from untemplate.schemas.records import Page, Seed
from untemplate.schemas.wrapper import Locator, Rule, Template, WrapperSpec

# More change nothing but the time.
MOST_EXAMPLES, MOST_UNLABELLED = 300, 300


def with_prose(
    templates: Sequence[Template], pages: Iterable[Page], fields: Fields, profiles: FieldProfiles
) -> list[Template]:
    from untemplate.engine.prose.cases import ProseExample
    from untemplate.engine.prose.learning import learn_prose  # slow to import

    core = profiles.core[0]
    by_name: dict[tuple[str | None, str], Seed] = {
        (seed.page, letters(seed.values[core][0])): seed for seed in profiles.seeds if core in seed.values
    }
    extractor = Extractor(WrapperSpec(fields=dict(fields), templates=tuple(templates)))
    known: list[tuple[list[str], str, Seed]] = []
    unknown: list[ProseExample] = []
    for page in pages:
        try:
            fit = extractor.fit(PageView(parse(page.body, page.content_type), page.name))
        except BadPage:
            continue
        if fit:
            for row, record in fit.rows.items():
                name = record[core][0].text if core in record else ""
                if seed := by_name.get((page.name, letters(name))) or by_name.get((None, letters(name))):
                    known.append((passages_of(fit.page_rows, row), name, seed))
                elif len(unknown) < MOST_UNLABELLED:
                    unknown.append(ProseExample(passages_of(fit.page_rows, row), name=name))
        if len(known) >= min(MOST_EXAMPLES, len(by_name)) and len(unknown) >= MOST_UNLABELLED:
            break
    rules = []
    for name, field in profiles.prose.items():
        examples = [
            ProseExample(text, seed.values.get(name, ()), seed.rejected.get(name, ()), own) for text, own, seed in known
        ]
        if rule := learn_prose([*examples[:MOST_EXAMPLES], *unknown], field):
            shown = tuple(dict.fromkeys(example.values[0] for example in examples if example.values))[:EXAMPLES_SHOWN]
            rules.append(
                Rule(
                    field=name,
                    locator=Locator(css="body"),
                    prose=rule,
                    support=rule.support,
                    confidence=rule.confidence,
                    examples=shown,
                )
            )
    return [_with_rules(template, rules) for template in templates]


def _with_rules(template: Template, rules: Sequence[Rule]) -> Template:
    """For the fields that it has none for."""
    ruled = {rule.field for rule in template.rules}
    return template.model_copy(
        update={"rules": (*template.rules, *(rule for rule in rules if rule.field not in ruled))}
    )
