"""Values in text: one module a type, to find, compare and convert them however a site spells them."""

from decimal import Decimal

from untemplate.engine.values.amounts.money import currency_of, read_money
from untemplate.engine.values.amounts.numbers import read_number
from untemplate.engine.values.notation import ALONE, Notation
from untemplate.engine.values.times.dates import Date, read_date
from untemplate.engine.values.types import (
    column_notation,
    find_spans,
    find_value,
    is_converted,
    possible_keys,
    typed_key,
    value_of,
)

__all__ = [
    "Date",
    "Notation",
    "column_notation",
    "currency_of",
    "find_spans",
    "find_value",
    "is_converted",
    "parse_date",
    "parse_number",
    "possible_keys",
    "typed_key",
    "value_of",
]

_DAY_FIRST = Notation(date_order="DMY")


def parse_number(text: str, is_money: bool = False) -> Decimal | None:
    """The number or the amount in a text that stands alone."""
    if not is_money:
        return read_number(text)
    return found.amount if (found := read_money(text)) else None


def parse_date(text: str, day_first: bool = False) -> Date | None:
    """The date in a text that stands alone."""
    return read_date(text, _DAY_FIRST if day_first else ALONE)
