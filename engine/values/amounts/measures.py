"""Numbers with units. A field has one unit, and its values are converted into it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from untemplate.engine.values.amounts import units
from untemplate.engine.values.amounts.numbers import Number, decimal_key, find_numbers, is_range, read_number
from untemplate.engine.values.locales import number_first
from untemplate.engine.values.notation import ALONE, Notation, Spans, plain
from untemplate.schemas.errors import InputError
from untemplate.schemas.fields import Fields, leaf_fields

_DIGIT = re.compile(r"\d")
_IS_YEAR = re.compile(r"[12]\d{3}").fullmatch
_JOINS = re.compile(r"\.?[ ,]{0,2}(?:and )?").fullmatch
_TIMES = re.compile(r" ?[x×*] ?\d").match
# The parts of one measure, as in 5 ft 10 in, are of one system. "1 kg, 2.2 lb" gives the same weight twice.
_NEXT_PART = {"ft": "in", "yd": "ft", "m": "cm", "km": "m", "stone": "lb", "lb": "oz", "kg": "g", "jin": "liang"}
_NEXT_PART |= {"year": "month", "week": "day", "day": "h", "h": "min", "min": "s"}
# The last part may go without its unit, as in 1m75 and 1 kg 500.
_DIGITS_OF_REST = {"cm": 2, "g": 3}
_ONE_WORD = re.compile(r" ?[^\W\d]+\.?").fullmatch
_HALF = re.compile(r"半(?!\w)").match
_WAN_OR_WATTS = (
    'a number such as 1.5w could be watts or 1.5万, so these are left out. Give the field unit = "W", or for a count '
    'type = "integer".'
)


class Measure(NamedTuple):
    start: int
    end: int
    parts: tuple[tuple[Decimal, str], ...]  # each number with its unit; none if it has no unit
    is_bare: bool = False  # no word follows the number

    @property
    def unit(self) -> str | None:
        return self.parts[0][1] if self.parts else None


def find_measure(text: str, notation: Notation = ALONE) -> Measure | None:
    """The first number in the text, with its unit."""
    text = number_first(plain(text), notation.locale)
    numbers = list(find_numbers(text, notation))
    if not numbers or (value := numbers[0].value) is None:
        return None
    first, *rest = numbers
    written = units.unit_after(text, first.end, notation.locale)
    if rest and is_range(text, first, rest[0]):  # 1-2 kg
        written = units.unit_after(text, rest[0].end, notation.locale)
        rest = []
    if written and written.unit == "year" and _IS_YEAR(text, first.start, first.end):
        written = None  # 2020年 is no length of time
    if not written and first.start and (unit := units.unit_before(text, first.start, notation.locale)):
        return Measure(first.start, first.end, ((value, unit),))
    if not written or not written.unit:
        return Measure(first.start, first.end, (), is_bare=not written and not _TIMES(text, first.end))
    if _HALF(text, written.end):
        return Measure(first.start, written.end + 1, ((value + Decimal("0.5"), written.unit),))
    return _with_parts(text, Measure(first.start, written.end, ((value, written.unit),)), rest, notation)


def _with_parts(text: str, measure: Measure, rest: list[Number], notation: Notation) -> Measure:
    for number in rest:
        written = units.unit_after(text, number.end, notation.locale)
        wanted = _NEXT_PART.get(measure.parts[-1][1])
        if written:
            is_next = written.unit == wanted or (written.unit, wanted) == ("m", "min")
        elif wanted == "cm" and text[number.start - 1] == "米" and number.end - number.start == 1 and number.value:
            is_next, number = True, number._replace(value=number.value * 10)  # 1米8 is 1.8 m
        else:
            digits = text[number.start : number.end]
            is_next = wanted in ("in", "min") or (digits.isdigit() and len(digits) == _DIGITS_OF_REST.get(wanted or ""))
        if not wanted or not is_next or number.value is None or not _JOINS(text, measure.end, number.start):
            break
        parts = (*measure.parts, (number.value.copy_sign(measure.parts[0][0]), wanted))
        measure = Measure(measure.start, written.end if written else number.end, parts)
    return measure


def read_measure(text: str, notation: Notation) -> Decimal | None:
    """The first number, in the notation's unit if it has one. None if it cannot be converted."""
    text = number_first(text, notation.locale)
    if not notation.unit:
        has_unit = not notation.takes_units and (measure := find_measure(text, notation)) and measure.unit
        return None if has_unit else read_number(text, notation)
    if not (measure := find_measure(units.spelt_out(text, notation.unit), notation)):
        return None
    if not measure.parts:
        return read_number(text, notation) if measure.is_bare and notation.takes_bare else None
    values = [units.converted(value, unit, notation.unit) for value, unit in measure.parts]
    return sum(filter(None, values), Decimal(0)) if None not in values and notation.takes_units else None


@lru_cache(maxsize=1 << 16)
def unit_of(text: str, declared: str | None = None) -> str | None:
    """The unit of the text's first number, or else the declared one."""
    measure = find_measure(text)
    return measure.unit if measure and measure.unit else declared and units.unit_named(declared)


def is_same_measure(text: str, value: str, declared: str | None) -> bool:
    """Whether a text in another unit is a known value, which may be rounded: 3 lb is 1.36 kg."""
    if not (unit := unit_of(value, declared)) or unit_of(text) in (None, unit):
        return False
    found, wanted = (read_measure(written, Notation(unit=unit)) for written in (text, value))
    if found is None or not wanted:
        return False
    return found == wanted or (len(wanted.normalize().as_tuple().digits) > 1 and _rounded_like(found, wanted) == wanted)


def _rounded_like(number: Decimal, model: Decimal) -> Decimal:
    return Decimal(f"{number:.{len(decimal_key(model).partition('.')[2])}f}")


def measure_spans(text: str, spans: Spans) -> Spans:
    """The spans of some numbers, each with its unit, so that cutting one out does not lose that."""
    for start, end in spans:
        measure = find_measure(text[start:]) if end < len(text) else None
        yield start, start + measure.end if measure and measure.unit else end


def unit_end(text: str, at: int) -> int:
    """Where the unit ends that follows a number which ends at this place. Without one, that is the place itself."""
    written = units.unit_after(plain(text), at) if text[at - 1 : at].isdigit() else None
    return written.end if written and written.unit else at


def with_lost_unit(number: str, around: Iterable[str], declared: str) -> str:
    """A bare number with the unit that follows it on its page, if that is not the field's own.

    `around` gives the text that it was read from, and then ever wider ones.
    """
    unit = units.unit_named(declared)
    if not unit or not number[-1:].isdigit():
        return number
    for distance, text in enumerate(around):
        places = list(re.finditer(rf"(?<![\d.,]){re.escape(number)}(?![.,]?\d)", text))
        if len(places) != 1:
            break
        if rest := text[places[0].end() :]:
            measure = find_measure(number + rest)
            if measure and not measure.unit and not distance and _ONE_WORD(rest):
                return number + rest  # "3 boxes" is not 3 kg
            if not measure or not measure.unit or [own for _, own in measure.parts] == [unit]:
                break
            # In another element, only a unit of the same kind is surely this number's.
            is_own = not distance or units.kind_of(measure.unit) == units.kind_of(unit)
            return (number + rest)[: measure.end] if is_own else number
    return number


def check_units(fields: Fields, project_file: str) -> None:
    """Raises InputError for a declared unit that is not known."""
    for name, field in leaf_fields(fields).items():
        if field.unit is not None and not units.unit_named(field.unit):
            raise InputError(
                f'{project_file}: [fields] {name}: "{field.unit}" is not a unit that can be converted. Write one such '
                'as "kg", "m2", "km/h" or "GB". A count, such as pages, needs none.'
            )


class _Usage(NamedTuple):
    """How many of a column's values have each unit, no word, or another word."""

    units: Counter[str]
    bare: int
    other: int

    @property
    def is_mostly_bare(self) -> bool:
        return self.bare > self.units.total()

    @classmethod
    def of(cls, texts: Iterable[str], notation: Notation) -> "_Usage":
        shapes = [(_DIGIT.sub("1", text), text) for text in texts]
        counts = Counter(shape for shape, _ in shapes)
        capitals = {shape[-1] for shape in counts if shape[-2:-1] == "1"}
        are_bytes = "G" in capitals and bool(capitals & {"M", "T"})  # 4G and 5G are not
        found: Counter[str] = Counter()
        bare = other = 0
        for shape, text in dict(sorted(shapes)).items():
            if not (measure := find_measure(units.spelt_out(text, "GB") if are_bytes else text, notation)):
                continue
            if measure.unit:
                found[measure.unit] += counts[shape]
            elif measure.is_bare:
                bare += counts[shape]
            else:
                other += counts[shape]
        return cls(found, bare, other)


def with_one_unit(
    columns: Sequence[tuple[Collection[str], Notation]], declared: str | None, earlier: str | None = None
) -> list[tuple[Notation, list[str]]]:
    """For each column of one field, its notation with the field's unit, and what stays in doubt.

    Without a declared unit the field keeps its `earlier` one, so that a run does not change all of its values.
    """
    if declared:
        unit = units.unit_named(declared)
        is_power = bool(unit and units.kind_of(unit) == "power")
        return [
            (notation._replace(unit=unit, w_is_wan=notation.w_is_wan is not False and not is_power), [])
            for _, notation in columns
        ]
    usages = [_Usage.of(texts, notation) for texts, notation in columns]
    unit = _commonest([usage for usage in usages if not usage.is_mostly_bare], earlier)
    mend = 'Give the field the unit of the bare numbers, such as unit = "kg".'
    decided = []
    for usage, (_, notation) in zip(usages, columns, strict=True):
        doubts = []
        if notation.w_is_wan is None:
            notation = notation._replace(w_is_wan=False, takes_units=False)
            doubts.append(_WAN_OR_WATTS)
        # A rule may have cut the usual unit off, so a bare number need not be in the unit of the others beside it.
        elif usage.bare and usage.units.total() > usage.other:
            notation = notation._replace(takes_bare=usage.is_mostly_bare, takes_units=not usage.is_mostly_bare)
            doubts.append(f"some numbers have a unit and some have none, so the fewer are left out. {mend}")
        elif unit and usage.bare:
            doubts.append(f"numbers without a unit are taken to be in {unit}. {mend}")
        # Among counts, "500 g" is not 500.
        decided.append((notation._replace(unit=unit, takes_units=notation.takes_units and bool(unit)), doubts))
    return decided


def _commonest(usages: Sequence[_Usage], earlier: str | None) -> str | None:
    """None for a field that mostly counts things, as in "4 servings"."""
    counts = sum((usage.units for usage in usages), Counter[str]())
    if counts.total() <= sum(usage.other for usage in usages):
        return None
    kinds: Counter[str] = Counter()
    for unit, count in sorted(counts.items()):
        kinds[units.kind_of(unit)] += count
    kind = kinds.most_common(1)[0][0]
    if earlier and (earlier := units.unit_named(earlier)) and units.kind_of(earlier) == kind:
        return earlier
    return max(sorted(unit for unit in counts if units.kind_of(unit) == kind), key=counts.__getitem__)
