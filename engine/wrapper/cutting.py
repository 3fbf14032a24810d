"""Cutting a value out of a text. A cut leaves no half of a pair of brackets, except in a plain template."""

import re
from collections.abc import Sequence

from untemplate.engine.page.text import tidy
from untemplate.engine.values import find_value
from untemplate.engine.values.amounts.measures import unit_end
from untemplate.engine.values.texts.brackets import bracket_pairs, whole_brackets
from untemplate.engine.values.times.date_formats import formatted_date
from untemplate.schemas.wrapper import Locator, Mark


def _part(text: str, start: int, end: int, is_plain: bool) -> str:
    if not is_plain:
        start, end = whole_brackets(text, start, end)
    return tidy(text[start:end])


def between(text: str, after: Mark | None, before: Mark | None, is_plain: bool = False) -> str:
    """The part between two marks. Without the first there is no value; without the second it runs to the end."""
    rest = text
    if after is not None:
        if (at := _find(text, after)) < 0:
            return ""
        rest = text[at + (0 if after.kept else len(after.text)) :].lstrip(" :：")
    start, end = len(text) - len(rest), len(text)
    if before is not None and (at := _find(rest, before)) >= 0:
        end = start + at
        if before.text.isspace() and not is_plain:  # 750 g and 1.5 kg must not become 750 and 1.5
            end = unit_end(text, end)
    return _part(text, start, end, is_plain)


def _find(text: str, mark: Mark) -> int:
    at = -1 if mark.nth > 0 else len(text)
    for _ in range(abs(mark.nth)):
        at = text.find(mark.text, at + 1) if mark.nth > 0 else text.rfind(mark.text, 0, at)
        if at < 0:
            break
    return at


def has_cut(locator: Locator) -> bool:
    return bool(locator.after or locator.before or locator.find or locator.regex or locator.format)


def cut(text: str, locator: Locator, is_plain: bool = False) -> str:
    if locator.after is not None or locator.before is not None:
        text = between(text, locator.after, locator.before, is_plain)
    if locator.find is not None:
        value = find_value(text, locator.find)
        at = text.find(value)
        text = value if is_plain or not value else _part(text, at, at + len(value), is_plain)
    if locator.regex is not None:
        found = re.search(locator.regex, text)
        text = _part(text, *found.span(min(1, found.re.groups)), is_plain) if found else ""
    if locator.format is not None:
        text = formatted_date(text, locator.format) or text
    return text


def split(text: str, separators: Sequence[str], is_plain: bool = False) -> list[str]:
    """The values of a list. A separator within brackets, as in "Ann Lee (writer, director)", parts nothing."""
    separator = "|".join(map(re.escape, separators))
    if is_plain:
        return [tidy(part) for part in re.split(separator, text)]
    pairs = bracket_pairs(text)
    if (0, len(text) - 1) in pairs and text[0] != "《" and re.search(separator, text):
        return split(text[1:-1], separators)  # the whole list is in brackets
    is_bracketed = bytearray(len(text))
    for opener, closer in pairs:
        is_bracketed[opener + 1 : closer] = b"\1" * (closer - opener - 1)
    parts, start = [], 0
    for found in re.finditer(separator, text):
        if not is_bracketed[found.start()]:
            parts.append(text[start : found.start()])
            start = found.end()
    return [tidy(part) for part in (*parts, text[start:])]
