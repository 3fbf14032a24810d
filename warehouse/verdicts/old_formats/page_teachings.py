"""Formats 1 and 2 stored all that was pointed at on a page in each entry. These become the steps between them."""

from collections.abc import Iterable, Iterator, Mapping

from untemplate.schemas.review import Declaration, Entry, PageTeaching, Point

FIRST_FORMAT_WITH_POINTS = 3

Value = tuple[int, str, int | None, str]  # a row, a field, a child and a text


def last_teachings(log: Iterable[Entry]) -> list[PageTeaching]:
    """The last of each page, in the order in which the pages were first taught."""
    return list({(each.site, each.page): each for entry in log if (each := entry.teaching)}.values())


def with_points(log: list[Entry]) -> list[Entry]:
    """The whole log, in which each such entry has the points that it added and removed."""
    undone = {entry.undoes for entry in log if entry.format < FIRST_FORMAT_WITH_POINTS}
    taught = [entry for entry in log if entry.teaching and entry.id not in undone]
    if not taught:
        return log
    final = {(each.site, each.page): each for each in last_teachings(taught)}
    named = {name: field for each in final.values() for name, field in each.named.items()}
    declared = {
        name: Declaration(type=field.type, many=field.many, rank=rank)
        for rank, (name, field) in enumerate(named.items())
    }
    before: dict[tuple[str, str], list[Value]] = {}
    steps = {}
    for entry in taught:
        assert entry.teaching
        page, values = (entry.teaching.site, entry.teaching.page), _values(entry.teaching)
        steps[entry.id] = tuple(_steps(before.get(page, []), values, final[page], declared))
        before[page] = values
    return [entry.model_copy(update={"points": steps[entry.id]}) if entry.id in steps else entry for entry in log]


def _values(teaching: PageTeaching) -> list[Value]:
    return [
        (example.pointed.record, field, child, text)
        for example in teaching.examples
        for field, child, texts in example.pointed.cells()
        for text in texts
    ]


def _steps(
    old: list[Value], new: list[Value], final: PageTeaching, declared: Mapping[str, Declaration]
) -> Iterator[Point]:
    extracted = {example.pointed.record: example.extracted for example in final.examples}
    for value in dict.fromkeys([*old, *new]):
        row, field, child, text = value
        point = Point(site=final.site, page=final.page, row=row, field=field, child=child, text=text)
        if value not in new:
            yield point.model_copy(update={"does": "remove"})
        elif value not in old:
            yield point.model_copy(update={"declares": declared.get(field), "extracted": extracted.get(row)})
