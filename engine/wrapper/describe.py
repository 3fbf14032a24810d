"""A rule in words."""

from untemplate.schemas.wrapper import Locator, Mark

_READS = {"text": "the text of", "own": "the own text of", "line": "a line of"}


def describe(locator: Locator) -> str:
    read = locator.read
    if read.startswith("json:"):
        parts = [f"{read.removeprefix('json:')} in the embedded JSON-LD"]
    else:
        parts = [f"{_READS.get(read) or f'the {read[1:]} attribute of'} `{locator.css}`"]
    if locator.label is not None:
        parts.append(f'labelled "{locator.label}"')
    if locator.nth != 1:
        parts.append("every match" if locator.nth == 0 else f"{_ordinal(locator.nth)} match")
    if locator.after:
        parts.append(f"{'from' if locator.after.kept else 'after'} {_mark(locator.after)}")
    if locator.before:
        parts.append(f"up to {_mark(locator.before)}")
    if locator.split:
        parts.append("split at " + " or ".join(f'"{separator}"' for separator in locator.split))
    if locator.shared:
        parts.append("for all rows of the page")
    return ", ".join(parts)


def _mark(mark: Mark) -> str:
    text = "space" if mark.text == " " else f'"{mark.text}"'
    return f"{_ordinal(mark.nth)} {text}"


def _ordinal(nth: int) -> str:
    word = {1: "first", 2: "second", 3: "third"}.get(abs(nth), f"no. {abs(nth)}")
    return f"the {word}" if nth > 0 else "the last" if nth == -1 else f"the {word} from last"
