"""Moving rules between templates, field by field. A rule that the user's seeds, pins or verdicts gave never yields."""

from collections import Counter
from collections.abc import Iterable, Sequence

from untemplate.engine.learn.teacher.sample import SiteSample, read
from untemplate.schemas.fields import Fields, core_fields, leaf_fields
from untemplate.schemas.records import MEANING, TEACHER, Page
from untemplate.schemas.wrapper import Rule, Template, WrapperSpec

_NOT_TAUGHT = "Neither the teacher nor its name led to a rule. If the site has it, give a seed with it, or pin it."


def is_confirmed(rule: Rule) -> bool:
    return rule.basis not in ("meaning", "taught")


def has_confirmed_rule(template: Template | None) -> bool:
    return template is not None and any(map(is_confirmed, template.rules))


def rules_of(template: Template, name: str, fields: Fields) -> list[Rule]:
    """A field's rules, or those of its children."""
    leaves = leaf_fields({name: fields[name]})
    return [rule for rule in template.rules if rule.field in leaves]


def open_fields(template: Template, fields: Fields) -> list[str]:
    """The fields that a teacher may teach: those for which the template has a guess or nothing."""
    confirmed = {rule.field for rule in template.rules if is_confirmed(rule)}
    return [name for name, field in fields.items() if not confirmed.issuperset(leaf_fields({name: field}))]


def with_field(template: Template, name: str, fields: Fields, source: Template) -> Template:
    """The template with the source's rules for a field. Those that are confirmed stay."""
    old = rules_of(template, name, fields)
    confirmed = {rule.field for rule in old if is_confirmed(rule)}
    if confirmed and template.children.get(name) != source.children.get(name):
        return template
    rules = [rule for rule in template.rules if rule not in old or rule.field in confirmed]
    rules += [rule for rule in rules_of(source, name, fields) if rule.field not in confirmed]
    children = {other: rows for other, rows in template.children.items() if other != name}
    if name in source.children:
        children[name] = source.children[name]
    order = {field: at for at, field in enumerate(leaf_fields(fields))}
    rules.sort(key=lambda rule: order.get(rule.field, len(order)))
    return template.model_copy(update={"rules": tuple(rules), "children": children})


def with_templates(spec: WrapperSpec, templates: Sequence[Template], lessons: int, fields: Fields) -> WrapperSpec:
    """The wrapper with these templates in place of those that have rules, and all that it says of them made true."""
    if not templates:
        return spec
    bases = {rule.basis for template in templates for rule in template.rules}
    origins = Counter(spec.learned_from)
    if "taught" in bases:
        origins[TEACHER] = lessons
        del origins[MEANING]
    ruled = {rule.field for template in templates for rule in template.rules}
    missing = dict.fromkeys(leaf_fields(fields), _NOT_TAUGHT) | spec.missing
    return spec.model_copy(
        update={
            "templates": (*templates, *(template for template in spec.templates if not template.rules)),
            "learned_from": dict(sorted(origins.items())),
            "missing": {name: why for name, why in missing.items() if name not in ruled},
            "reason": None,
        }
    )


def with_earlier_lessons(spec: WrapperSpec, earlier: WrapperSpec, fields: Fields, pages: Iterable[Page]) -> WrapperSpec:
    """While the teacher is away, the rules that it taught before stay, for those of `fields` that are as they were."""
    unchanged = [name for name in fields if earlier.fields.get(name) == spec.fields[name]]
    sample = SiteSample(pages).pages
    now, then = read(spec, sample), read(earlier, sample)
    templates = {template.id: template for template in spec.templates if template.rules}
    kept: dict[str, Template] = {}
    for old in earlier.templates:
        taught = [name for name in unchanged if any(rule.basis == "taught" for rule in rules_of(old, name, fields))]
        readers = [now[page].template for page in sample if then[page].template == old]
        if not taught or not readers:
            continue
        new = next(filter(None, readers), None)
        if new and has_confirmed_rule(new):
            if new.rows == old.rows:
                for name in taught:
                    templates[new.id] = with_field(templates[new.id], name, spec.fields, old)
            continue
        own = old.model_copy(update={"rules": (), "children": {}})
        for name in spec.fields:
            rules = rules_of(old, name, spec.fields)
            if name in unchanged and rules and not any(map(is_confirmed, rules)):
                own = with_field(own, name, spec.fields, old)
            elif new and new.rows == old.rows:
                own = with_field(own, name, spec.fields, new)
        if not rules_of(own, core_fields(spec.fields)[0], spec.fields):
            continue
        kept[own.id] = own
        if new:
            templates.pop(new.id, None)
    return with_templates(spec, list((kept | templates).values()), earlier.learned_from.get(TEACHER, 0), fields)
