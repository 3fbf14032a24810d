"""Verdicts in words."""

from untemplate.schemas.review import Entry, Record, Texts, Verdict

# Enough to know a value by.
LONGEST_QUOTED = 60


def _quoted(texts: Texts) -> str:
    text = " | ".join(texts)
    return f"“{text if len(text) <= LONGEST_QUOTED else text[: LONGEST_QUOTED - 1] + '…'}”"


def _name(record: Record) -> str:
    names = [record.values[field] for field in (*record.core, *record.values) if field in record.values]
    return f"{_quoted(names[0]) if names else record.page} on {record.site}"


def verdict_in_words(verdict: Verdict) -> str:
    item = verdict.item
    if item.other:
        return f"{_name(item.record)} and {_name(item.other)} marked {verdict.answer}"
    if verdict.answer == "junk":
        child = item.record.children_of(item.field or "").get(item.child or 0, {})
        part = f"{item.field} {_quoted(next(iter(child.values()), ()))} of " if item.field else ""
        return f"{part}{_name(item.record)} marked junk"
    if item.value is None:
        return f"{item.field} of {_name(item.record)} filled with {_quoted(verdict.correction)}"
    outcome = f"corrected to {_quoted(verdict.correction)}" if verdict.correction else f"marked {verdict.answer}"
    return f"{item.field} {_quoted((item.value,))} on {item.record.site} {outcome}"


def entry_in_words(entry: Entry) -> str:
    if teaching := entry.teaching:
        cells = [(field, texts) for example in teaching.examples for field, _, texts in example.pointed.cells()]
        pointed = ", ".join(f"{field} {_quoted(texts)}" for field, texts in cells[:2]) or "nothing"
        more = f" and {len(cells) - 2:,} more" if cells[2:] else ""
        return f"pointed at {pointed}{more} in {teaching.page} on {teaching.site}"
    first, *others = entry.verdicts
    return verdict_in_words(first) + (f", and {len(others):,} more" if others else "")
