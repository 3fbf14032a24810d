"""Cutting a value out of a text."""

import re

from untemplate.engine.page.text import tidy
from untemplate.engine.values import find_value
from untemplate.engine.values.brackets import whole_brackets
from untemplate.schemas.wrapper import Locator, Mark


def between(text: str, after: Mark | None, before: Mark | None, is_plain: bool = False) -> str:
    """The part between two marks. Without the first there is no value; without the second it runs to the end.

    A cut leaves no half of a bracket, unless it is that of a template from before wrapper format 3.
    """
    start, end = 0, len(text)
    if after is not None:
        if (at := _find(text, after)) < 0:
            return ""
        start = len(text) - len(text[at + (0 if after.kept else len(after.text)) :].lstrip(" :："))
    if before is not None and (at := _find(text[start:], before)) >= 0:
        end = start + at
    if not is_plain:
        start, end = whole_brackets(text, start, end)
    return tidy(text[start:end])


def _find(text: str, mark: Mark) -> int:
    at = -1 if mark.nth > 0 else len(text)
    for _ in range(abs(mark.nth)):
        at = text.find(mark.text, at + 1) if mark.nth > 0 else text.rfind(mark.text, 0, at)
        if at < 0:
            break
    return at


def has_cut(locator: Locator) -> bool:
    return bool(locator.after or locator.before or locator.find or locator.regex)


def cut(text: str, locator: Locator, is_plain: bool = False) -> str:
    if locator.after is not None or locator.before is not None:
        text = between(text, locator.after, locator.before, is_plain)
    if locator.find is not None:
        text = find_value(text, locator.find)
    if locator.regex is not None:
        found = re.search(locator.regex, text)
        text = tidy(found[min(1, found.re.groups)] or "") if found else ""
    return text
