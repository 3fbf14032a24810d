"""What was taught by pointing: the fields that it names, and its values as verdicts."""

from collections.abc import Iterable, Iterator

from untemplate.schemas.fields import Field, Fields, leaf_fields
from untemplate.schemas.review import Example, Item, Teaching, Verdict, parent_of
from untemplate.warehouse.verdicts.current import Renamer
from untemplate.warehouse.verdicts.log import entries, teachings
from untemplate.warehouse.workspace import Workspace, digest


def with_fields(fields: Fields, named: Fields) -> dict[str, Field]:
    """The fields, and those of `named` that they lack. A name such as cast.name is a child's field."""
    grown = dict(fields)
    for name, field in named.items():
        renamer = Renamer(grown)
        if grown and renamer.name(name):
            continue
        outer, _, inner = name.partition(".")
        if not inner:
            grown[name] = field
            continue
        outer = renamer.name(outer) or outer
        parent = grown.get(outer, Field(type="records", fields={inner: field}))
        if parent.type == "records":
            grown[outer] = parent.model_copy(update={"fields": parent.fields | {inner: field}})
    return grown


def taught_fields(workspace: Workspace, fields: Fields, discovered: bool = False) -> dict[str, Field]:
    """A project's fields, with those that were named by pointing."""
    log = entries(workspace)
    taught = teachings(log)
    grown = with_fields(fields, {name: field for each in taught for name, field in each.named.items()})
    only = next((entry.teaching.only for entry in reversed(log) if entry.teaching), False)
    pointed = _pointed(taught, grown)
    return {name: grown[name] for name in pointed} if discovered and only and pointed else grown


def _pointed(taught: Iterable[Teaching], fields: Fields) -> list[str]:
    renamer = Renamer(fields)
    cells = (cell for each in taught for example in each.examples for cell in example.pointed.cells())
    names = (renamer.name(field if child is None else parent_of(field)) for field, child, _ in cells)
    return list(dict.fromkeys(name for name in names if name and name in fields))


def pointed_fields(workspace: Workspace, site: str, fields: Fields) -> set[str]:
    """The fields that were pointed at on a site. A records field stands for its children's."""
    return set(_pointed((each for each in teachings(entries(workspace)) if each.site == site), fields))


def pointed_verdicts(teaching: Teaching, fields: Fields) -> list[Verdict]:
    """A verdict for each pointed value. They only teach: a pointed value enters the table through a rule."""
    renamer = Renamer(fields)
    many = {name for name, field in leaf_fields(fields).items() if field.many}
    verdicts: list[Verdict] = []
    for example in teaching.examples:
        extracted = example.extracted and renamer.record(example.extracted)
        verdicts += _verdicts(Example(pointed=renamer.record(example.pointed), extracted=extracted), many)
    return verdicts


def _verdicts(example: Example, many: set[str]) -> Iterator[Verdict]:
    pointed, known = example.pointed, example.extracted or example.pointed
    record = known.model_copy(update={"values": pointed.values | known.values, "children": pointed.children})
    for field, child, texts in pointed.cells():
        misread = () if field in many else [text for text in record.texts(field, child) if text not in texts]
        for value in misread or texts:
            name = "p" + digest(record.site, record.page, pointed.record, field, child, value)[:16]
            fact = {"field": field, "child": child, "value": value, "rule_id": record.rules.get(field)}
            item = Item(id=name, queue="teach", record=record, **fact)
            yield (
                Verdict(item=item, answer="wrong", correction=texts) if misread else Verdict(item=item, answer="right")
            )
