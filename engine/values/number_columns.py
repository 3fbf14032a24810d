"""How a column writes its numbers, judged by all of its values."""

import re
from collections import Counter
from collections.abc import Sequence

from untemplate.engine.values import locales
from untemplate.engine.values.notation import Notation, Setting, plain, proven
from untemplate.engine.values.numbers import (
    DENOMINATORS,
    LETTER_SIZES,
    MOST_DIGITS,
    NUMERAL,
    WORD_AFTER,
    decimal_key,
    find_numbers,
    is_proper,
    possible_marks,
    read_number,
)

# Longer words say what is counted, as in "4 servings" and "6 people", and seldom change the scale.
LONGEST_UNIT = 3
# Beside bare numbers, these may be sizes that were not read as such: 1.2w is 12,000 on a Chinese site.
_MAYBE_SIZES = frozenset("kmbtw")
_DIGITS = re.compile(r"\d+")


def amount_notation(
    texts: Sequence[str], setting: Setting, usual_mark: str | None = None
) -> tuple[Notation, list[str]]:
    """How a column writes its numbers, and what stays in doubt. `usual_mark` serves when there is no locale."""
    texts = [plain(text).strip() for text in texts]
    numerals = [found for text in texts if not text.isdigit() for found in NUMERAL.finditer(text)]
    scores = (re.search(r"([\d.]+)/(\d+)", text) for text in texts if "/" in text)
    marked = sum(text.startswith(("(", "- ")) for text in texts)
    mark, doubts = _decimal_mark(texts, numerals, setting, usual_mark)
    notation = Notation(
        setting.locale,
        mark,
        letter_sizes=_letters_are_sizes(numerals),
        fractions=all(
            found[1].isdigit() and is_proper(int(found[1]), int(found[2]))
            for found in scores
            if found and len(found[0]) < MOST_DIGITS and int(found[2]) in DENOMINATORS
        ),
        accounting=0 < marked < len(texts),
    )
    return notation, doubts


def number_notation(texts: Sequence[str], setting: Setting) -> tuple[Notation, list[str]]:
    notation, doubts = amount_notation(texts, setting)
    return notation, doubts + _mixed_units(texts, notation)


def integer_notation(texts: Sequence[str], setting: Setting) -> tuple[Notation, list[str]]:
    notation = amount_notation(texts, setting)[0]._replace(decimal_mark=None)
    return notation, _mixed_units(texts, notation)


def _mixed_units(texts: Sequence[str], notation: Notation) -> list[str]:
    """Units are not converted, so 500 g beside 1.2 kg would pass for the larger."""
    examples: dict[str, str] = {}
    for text in {_DIGITS.sub("0", text): text for text in texts}.values():
        if number := next(find_numbers(text, notation), None):
            after = WORD_AFTER(plain(text), number.end)
            if not after:
                examples.setdefault("", text)
            elif len(after[1]) <= LONGEST_UNIT and after[1].isalpha() and not text[after.end() :].strip(" .+"):
                examples.setdefault(after[1].lower().removesuffix("s") or "s", text)
    if not _MAYBE_SIZES & examples.keys():
        examples.pop("", None)
    if len(examples) < 2:
        return []
    one, other, *_ = examples.values()
    return [f'"{one}" and "{other}" have different units, and only their numbers are stored. The text is in facts.']


def _decimal_mark(
    texts: Sequence[str], numerals: Sequence[re.Match[str]], setting: Setting, usual_mark: str | None
) -> tuple[str | None, list[str]]:
    spelt = [digits for found in numerals if (digits := found["digits"]) and not digits.isdigit()]
    evidence = Counter(marks[0] for digits in spelt if len(marks := possible_marks(digits)) == 1)
    mark = proven(evidence, locales.decimal_mark(setting.locale), setting)
    unclear = [digits for digits in spelt if _is_ambiguous(digits)]
    if not unclear or (mark and (evidence or setting.is_declared)):
        return mark, []
    separator = unclear[0][-4]
    # Decimals would be on every value, or differ in length. So beside 950, 1.275 looks like thousands.
    looks_grouped = any(re.fullmatch(r"\D*\d{1,3}\D*", text) for text in texts)
    if evidence:
        mark = max(".,", key=evidence.__getitem__)
    elif mark := mark or usual_mark:
        if mark != separator or not looks_grouped:
            return mark, []
    elif looks_grouped and separator == ",":
        return ".", []
    else:
        mark = "," if looks_grouped else "."
    read, other = (
        decimal_key(read_number(unclear[0], Notation(decimal_mark=m))) for m in (mark, ".,".replace(mark, ""))
    )
    return mark, [
        f"{unclear[0]} is read as {read}, but could be {other}. Set the site's locale, such as en-US or de-DE."
    ]


def _letters_are_sizes(numerals: Sequence[re.Match[str]]) -> bool | None:
    """No unit goes from k to m or from m to b, as sizes do. No size follows four digits, as in 2700K."""
    letters, follows_thousands = set(), False
    for found in numerals:
        if (after := WORD_AFTER(found.string, found.end())) and after[1].lower() in LETTER_SIZES:
            letters.add(after[1][0].lower())
            follows_thousands |= bool(re.match(r"\d{4}", found[0]))
    return True if "m" in letters and len(letters) > 1 else False if follows_thousands else None


def _is_ambiguous(digits: str) -> bool:
    return not digits.isdigit() and digits[-4:-3] in (".", ",") and len(possible_marks(digits)) == 2
