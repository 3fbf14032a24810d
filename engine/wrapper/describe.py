"""A rule in words."""

from untemplate.schemas.wrapper import PARTS, Locator, Mark, Rows, Rule

_READS = {"text": "the text of", "own": "the own text of", "line": "a line of"}
# For each kind of evidence, what it means when it speaks for a rule and when against it.
_EVIDENCE = {
    "seeds": ("it gives the values of known records", "it gives the known records' values only in part"),
    "name": ("its label or markup names the field", "nothing around it names the field"),
    "likeness": ("its values look like the field's", "its values look unlike the field's"),
    "agreement": ("other places on the page give the same value", "no other place on the page gives the same value"),
    "template": ("it reads the same slot on every page", "its slot is often empty, constant or unsteady"),
    "setting": ("it stands where a page's own values do", "it stands where other things than the record do"),
    "nearness": ("it stands with the record's other fields", "it stands apart from the record's other fields"),
    "topic": ("the site's other fields are like the seeds' too", "the site's other fields are unlike the seeds'"),
    "path": ("its selector is likely to hold on other pages", "its selector may not hold on other pages"),
    "cut": ("its text needs little cutting", "it has to be cut out of a longer text"),
    "composition": ("its parts fit together as the field's values do", "it has to be put together, or lacks a part"),
}


def describe_rule(rule: Rule) -> str:
    if rule.prose is None:
        return describe(rule.locator)
    from untemplate.engine.prose.reading import describe_prose

    return describe_prose(rule.prose)


def describe(locator: Locator) -> str:
    if locator.value is not None:
        return f'always "{locator.value}"'
    sentences = [", ".join([*_where(locator), *_cuts(locator), *_changes(locator)])]
    sentences += [f"{name} from {describe(part)}" for name in PARTS if (part := getattr(locator, name))]
    sentences += [f"followed by {describe(part)}" for part in locator.append]
    return "; ".join(sentences)


def _where(locator: Locator) -> list[str]:
    path, read = locator.reading
    if locator.count:
        parts = [f"the number of `{locator.count}` in `{locator.css}`"]
    elif path is not None:
        value = _in_json(locator.css, path)
        parts = [f"a line of {value}" if read == "line" else value]
    else:
        parts = [f"{_READS.get(read) or f'the {read[1:]} attribute of'} `{locator.css}`"]
    if locator.label is not None:
        parts.append(f'labelled "{locator.label}"')
    if locator.under:
        parts.append(f'under the heading "{locator.under.text}"')
    if locator.column is not None:
        parts.append(
            f"in column {locator.column[1:]}" if locator.column[:1] == "#" else f'in the column "{locator.column}"'
        )
    if locator.nth != 1:
        parts.append("every match" if locator.nth == 0 else f"{_ordinal(locator.nth)} match")
    return parts


def _cuts(locator: Locator) -> list[str]:
    parts = []
    if locator.after:
        parts.append(f"{'from' if locator.after.kept else 'after'} {_mark(locator.after)}")
    if locator.before:
        parts.append(f"up to {_mark(locator.before)}")
    if locator.find:
        parts.append(f"the first value of type {locator.find} in it")
    if locator.regex is not None:
        parts.append(f"what `{locator.regex}` matches")
    return parts


def _changes(locator: Locator) -> list[str]:
    """What becomes of the text that was cut out."""
    parts = []
    if locator.format is not None:
        parts.append(f"as a date written `{locator.format}`")
    if locator.half:
        parts.append(f"with a half for each `{locator.half}`")
    if locator.map:
        parts.append("where " + ", ".join(f'"{word}" is {value}' for word, value in locator.map))
    if locator.scale:
        parts.append(f"times {locator.scale:g}")
    if locator.split:
        parts.append("split at " + " or ".join(f'"{separator}"' for separator in locator.split))
    if locator.shared or locator.above:
        parts.append("for all rows of the page" if locator.shared else "the last one above the row")
    return parts


def describe_rows(rows: Rows) -> str:
    own = f"`{rows.css}`" if rows.path is None else _in_json(rows.css, rows.path)
    heading = f' under the heading "{rows.under.text}"' if rows.under else ""
    siblings = " with the siblings that follow it" if rows.siblings else ""
    return f"each {own}{siblings}{heading}"


def reasons(rule: Rule) -> tuple[list[str], list[str]]:
    """What spoke for a rule and what against it, the weightiest first."""
    return (
        [_EVIDENCE[kind][0] for kind in rule.evidence if kind in _EVIDENCE],
        [_EVIDENCE[kind][1] for kind in rule.doubts if kind in _EVIDENCE],
    )


def _in_json(scripts: str, path: str) -> str:
    is_linked_data = "ld+json" in scripts and ":not" not in scripts
    holder = "its scripts" if scripts.startswith("script") else f"`{scripts}`"
    return f"{path.lstrip('.')} in the {'embedded JSON-LD' if is_linked_data else f'JSON of {holder}'}"


def _mark(mark: Mark) -> str:
    text = "space" if mark.text == " " else f'"{mark.text}"'
    return f"{_ordinal(mark.nth)} {text}"


def _ordinal(nth: int) -> str:
    word = {1: "first", 2: "second", 3: "third"}.get(abs(nth), f"no. {abs(nth)}")
    return f"the {word}" if nth > 0 else "the last" if nth == -1 else f"the {word} from last"
