"""Verdicts in words: what was clicked, and on which entity."""

from collections.abc import Iterable

from untemplate.schemas.review import Entry, FieldEdit, Point, Record, Texts, Verdict

# Enough to know a value by.
LONGEST_QUOTED = 60
MOST_LISTED = 3


def _quoted(texts: Texts) -> str:
    text = " | ".join(texts)
    return f"“{text if len(text) <= LONGEST_QUOTED else text[: LONGEST_QUOTED - 1] + '…'}”"


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - MOST_LISTED:,} more" if distinct[MOST_LISTED:] else ""
    return ", ".join(distinct[:MOST_LISTED]) + more


def _name(record: Record) -> str:
    names = [record.values[field] for field in (*record.core, *record.values) if field in record.values]
    return _quoted(names[0]) if names else record.page


def verdict_in_words(verdict: Verdict, name: str = "", sites: str = "") -> str:
    """`name` and `sites` stand in for those of its own record."""
    item = verdict.item
    name, sites = name or _name(item.record), sites or item.record.site
    if item.other:
        return f"{name} on {sites} and {_name(item.other)} on {item.other.site} marked {verdict.answer}"
    if verdict.answer == "junk":
        child = item.record.children_of(item.field or "").get(item.child or 0, {})
        part = f": {item.field} {_quoted(tuple(texts[0] for texts in child.values()))}" if item.field else ""
        return f"{name}{part} on {sites} marked junk"
    if item.value is None or (verdict.correction and verdict.answer == "right"):
        added = _quoted(tuple(text for text in verdict.correction if text != item.value))
        has_some = item.record.texts(item.field or "", item.child)
        return f"{name}: {item.field} on {sites} {'extended' if has_some else 'filled'} with {added}"
    outcome = f"marked {verdict.answer}"
    if verdict.correction:
        outcome = f"corrected to {_quoted(verdict.correction)}"
    elif item.queue == "table" and verdict.answer == "wrong":
        outcome = "removed"
    return f"{name}: {item.field} {_quoted((item.value,))} on {sites} {outcome}"


def _points_in_words(points: Iterable[Point]) -> str:
    added = [point for point in points if point.does != "remove"]
    first, *others = added or points
    more = f" and {len(others):,} more" if others else ""
    verb = "pointed at" if added else "took away the pointed"
    return f"{verb} {first.field} {_quoted((first.text,))}{more} in {first.page} on {first.site}"


def _edit_in_words(edit: FieldEdit) -> str:
    changes = {
        "removed": edit.removed,
        f"renamed to {edit.name}": edit.name,
        f"given the type {edit.type}": edit.type,
        "given several values" if edit.many else "given one value": edit.many is not None,
        "made core" if edit.core else "made optional": edit.core is not None,
        "moved": edit.order,
    }
    return f"field {edit.field} {' and '.join(words for words, is_made in changes.items() if is_made)}"


def entry_in_words(entry: Entry) -> str:
    if entry.points:
        return _points_in_words(entry.points) + (f"; {_edit_in_words(entry.field_edit)}" if entry.field_edit else "")
    if entry.field_edit:
        return _edit_in_words(entry.field_edit)
    if kept := entry.restriction or entry.teaching:
        return f"{kept.site} keeps {'only the pointed fields' if kept.only else 'its discovered fields too'}"
    first, *others = entry.verdicts
    if entry.action is None:
        words = verdict_in_words(first) + (f", and {len(others):,} more" if others else "")
        return f"imported a sheet: {words}" if entry.sheet else words
    names = [_quoted((name,)) for name in entry.entities]
    if entry.action == "join":
        return " joined with ".join(names)
    sites = _listed(verdict.item.record.site for verdict in entry.verdicts)
    return f"{names[0]} on {sites} split off" if entry.action == "split" else verdict_in_words(first, names[0], sites)
