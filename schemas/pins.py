"""The keys of a site that set its rules by hand."""

import math
import re
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ValidationError, model_validator

from untemplate.schemas.checks import OneOrMore
from untemplate.schemas.fields import Strict
from untemplate.schemas.messages import choose_from
from untemplate.schemas.wrapper import PARTS, Locator, Rows, is_sign, number_as_text

_ATTRIBUTE = re.compile(r"(.*?)::attr\(\s*([^()\s]+)\s*\)\s*", re.DOTALL).fullmatch
_PATH = re.compile(r"(?:\.\.)?[^.\[\]]+(?:\[(?:\d+|\*)\])?(?:\.\.?[^.\[\]]+(?:\[(?:\d+|\*)\])?)*").fullmatch
_READ = re.compile(r"text|own|line|@\S+").fullmatch


def _check_regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression ({error}). Write .* for any text") from None
    return pattern


def _check_css(css: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(css)
    except (SelectolaxError, ValueError):
        raise ValueError(
            f'{css!r} is not a CSS selector. Write one such as "h1.title", or "a.site::attr(href)" for an attribute'
        ) from None


def _spelt_out(model: type[Locator | Rows], given: Any) -> Any:
    """A pin as the keys of a rule. A bare text is a CSS selector, and `json` is a path that may start anywhere."""
    if isinstance(given, model):
        return given
    if not isinstance(given, str | dict):
        raise ValueError('should be a CSS selector in quotes, or a table such as { json = "offers.price" }')
    keys = {"css": given} if isinstance(given, str) else dict(given)
    if isinstance(css := keys.get("css"), str) and (found := _ATTRIBUTE(css)):
        keys |= {"css": found[1], "read": f"@{found[2]}"}
    if isinstance(path := keys.pop("json", None), str):
        keys = {"css": "script"} | keys
        keys["path"] = (
            path[2:].replace(".", "..", path.startswith("$..")) if path.startswith("$.") else ".." + path.lstrip(".")
        )
    if isinstance(keys.get("split"), str):
        keys["split"] = [keys["split"]]
    keys |= {side: {"text": keys[side]} for side in ("after", "before") if isinstance(keys.get(side), str)}
    if model is Locator:
        keys |= _composition_spelt_out(keys)
    if "css" not in keys and "value" not in keys:
        raise ValueError(
            'names no place. Give it css = "h1" or json = "offers.price". Put quotes around a name like "cast.name"'
        )
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        problem = error.errors()[0]
        key, known = ".".join(map(str, problem["loc"])), ["json", *model.model_fields]
        unknown = f'has the unknown key "{key}".{choose_from(key, known)}'
        raise ValueError(
            unknown if problem["type"] == "extra_forbidden" else f"has a bad {key}: {problem['msg']}"
        ) from None


def _as_text(given: Any) -> Any:
    """TOML has numbers, booleans and dates of its own, and a rule gives text."""
    if isinstance(given, bool):
        return str(given).lower()
    if isinstance(given, int | float):
        return number_as_text(Decimal(str(given)))
    return given.isoformat() if isinstance(given, date) else given


def _composition_spelt_out(keys: dict[str, Any]) -> dict[str, Any]:
    spelt: dict[str, Any] = {name: _part(name, keys[name]) for name in PARTS if name in keys}
    if "append" in keys:
        given = keys["append"] if isinstance(keys["append"], list | tuple) else [keys["append"]]
        spelt["append"] = [_part("append", part) for part in given]
    if "value" in keys:
        spelt["value"] = _as_text(keys["value"])
    if isinstance(keys.get("map"), dict):
        spelt["map"] = {word: _as_text(value) for word, value in keys["map"].items()}
    return spelt


def _part(name: str, given: Any) -> Any:
    """A number is no selector, so `year = 2031` is a constant."""
    try:
        return _checked(_spelt_out(Locator, {"value": given} if type(given) is int else given))
    except ValueError as error:
        raise ValueError(f"has a bad {name}: {error}") from None


def _check_constant(pin: Locator) -> None:
    if not (pin.value or "").strip():
        raise ValueError("has an empty value. Give it some text, or leave the field out with ignore")
    if others := sorted(pin.model_dump(exclude_defaults=True).keys() - {"value", "split", "nth"}):
        raise ValueError(
            f"has both a value and {others[0]}. For pages that lack the field, write a list: "
            '["h2", { value = "none" }]'
        )


def _check_composition(pin: Locator) -> None:
    if pin.scale is not None and not (math.isfinite(pin.scale) and pin.scale):
        raise ValueError(f"has the scale {pin.scale}. Write a factor, such as 0.01 for a price in cents")
    if pin.half is not None and pin.count is None:
        raise ValueError('has half without count. Add the icons that count as one, such as count = "i.full"')
    if pin.count is not None and pin.path is not None:
        raise ValueError("counts icons in JSON, which has none. Give it css in place of json")
    for icons in (pin.count, pin.half):
        if icons is not None and not is_sign(icons):
            _check_css(icons)


def _checked(place: Locator | Rows) -> Any:
    if isinstance(place, Locator) and place.value is not None:
        _check_constant(place)
        return place
    for css in (place.css, place.under.css if place.under else "*", getattr(place, "until", None) or "*"):
        _check_css(css)
    if place.path is not None and not _PATH(place.path):
        raise ValueError(
            f"{place.path.lstrip('.')!r} is not a JSON path. Write one such as offers.price or items[0].name"
        )
    if isinstance(place, Locator):
        _check_regex(place.regex or "")
        _check_composition(place)
        if not _READ(place.read):
            raise ValueError(f'cannot read "{place.read}". Write text, own, line, or an attribute such as @href')
        if "" in place.split or any(mark and not (mark.text and mark.nth) for mark in (place.after, place.before)):
            raise ValueError("has an empty separator or mark. Give it some text")
    return place


Pattern = Annotated[str, AfterValidator(_check_regex)]
Pin = Annotated[Locator, BeforeValidator(partial(_spelt_out, Locator)), AfterValidator(_checked)]
RowsPin = Annotated[Rows, BeforeValidator(partial(_spelt_out, Rows)), AfterValidator(_checked)]


class Pins(Strict):
    pin: dict[str, OneOrMore[Pin]] = {}  # by field; the later ones are for pages where the first finds nothing
    rows: RowsPin | None = None
    children: dict[str, RowsPin] = {}  # by records field

    def over(self, general: "Pins") -> "Pins":
        return Pins.model_construct(
            pin=general.pin | self.pin, rows=self.rows or general.rows, children=general.children | self.children
        )


class PartPins(Pins):
    """Pins for some of a site's pages."""

    pages: Pattern | None = None
    template: str | None = None

    @model_validator(mode="after")
    def _names_its_pages(self) -> "PartPins":
        if (self.pages is None) == (self.template is None):
            raise ValueError('needs one of pages = "a regular expression" and template = "an id that explain shows"')
        return self


class PinOptions(Pins):
    parts: tuple[PartPins, ...] = ()
    ignore: OneOrMore[str] = ()  # fields that this site is not to give
    ignore_pages: OneOrMore[Pattern] = ()
