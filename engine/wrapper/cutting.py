"""Cutting a value out of a text."""

import re

from untemplate.engine.page.text import tidy
from untemplate.engine.values import find_value
from untemplate.schemas.wrapper import Locator, Mark


def between(text: str, after: Mark | None, before: Mark | None) -> str:
    """The part between two marks. Without the first there is no value; without the second it runs to the end."""
    if after is not None:
        if (start := _find(text, after)) < 0:
            return ""
        text = text[start + (0 if after.kept else len(after.text)) :].lstrip(" :：")
    if before is not None and (end := _find(text, before)) >= 0:
        text = text[:end]
    return tidy(text)


def _find(text: str, mark: Mark) -> int:
    at = -1 if mark.nth > 0 else len(text)
    for _ in range(abs(mark.nth)):
        at = text.find(mark.text, at + 1) if mark.nth > 0 else text.rfind(mark.text, 0, at)
        if at < 0:
            break
    return at


def has_cut(locator: Locator) -> bool:
    return bool(locator.after or locator.before or locator.find or locator.regex)


def cut(text: str, locator: Locator) -> str:
    if locator.after is not None or locator.before is not None:
        text = between(text, locator.after, locator.before)
    if locator.find is not None:
        text = find_value(text, locator.find)
    if locator.regex is not None:
        found = re.search(locator.regex, text)
        text = tidy(found[min(1, found.re.groups)] or "") if found else ""
    return text
