"""How a column writes its numbers, judged by all of its values."""

import re
from collections import Counter
from collections.abc import Sequence

from untemplate.engine.values import locales
from untemplate.engine.values.amounts.numbers import (
    DENOMINATORS,
    LETTER_SIZES,
    MOST_DIGITS,
    NUMERAL,
    WORD_AFTER,
    decimal_key,
    is_proper,
    looks_like_wan,
    own_letter,
    possible_marks,
    read_number,
    size_words,
)
from untemplate.engine.values.folding import fold
from untemplate.engine.values.notation import ColumnSetting, Notation, plain, proven, two_readings

_COUNT_GOES_ON = re.compile(r"[+人次条个元]").match


def amount_notation(
    texts: Sequence[str], setting: ColumnSetting, usual_mark: str | None = None, has_cents: bool = False
) -> tuple[Notation, list[str]]:
    """How a column writes its numbers, and what stays in doubt.

    `usual_mark` is that of its currency's country, and `has_cents` says that the currency has two decimals.
    """
    texts = [plain(text).strip() for text in texts]
    numerals = [found for text in texts if not text.isdigit() for found in NUMERAL.finditer(text)]
    scores = (re.search(r"([\d.]+)/(\d+)", text) for text in texts if "/" in text)
    marked = sum(text.startswith(("(", "- ")) for text in texts)
    mark, is_open, doubts = _decimal_mark(texts, numerals, setting, usual_mark, has_cents)
    notation = Notation(
        setting.locale,
        mark,
        letter_sizes=_letters_are_sizes(numerals, setting.locale),
        w_is_wan=_w_is_wan(numerals, any(map(str.isdigit, texts)), setting),
        fractions=all(
            found[1].isdigit() and is_proper(int(found[1]), int(found[2]))
            for found in scores
            if found and len(found[0]) < MOST_DIGITS and int(found[2]) in DENOMINATORS
        ),
        accounting=0 < marked < len(texts),
        is_open=is_open,
    )
    return notation, doubts


def integer_notation(texts: Sequence[str], setting: ColumnSetting) -> tuple[Notation, list[str]]:
    """Whole numbers leave no doubt about the decimal mark, and 1.5w is whole only as 万."""
    notation, _ = amount_notation(texts, setting)
    return notation._replace(is_open=False, w_is_wan=notation.w_is_wan is not False), []


def _decimal_mark(
    texts: Sequence[str],
    numerals: Sequence[re.Match[str]],
    setting: ColumnSetting,
    usual_mark: str | None,
    has_cents: bool,
) -> tuple[str | None, bool, list[str]]:
    """The mark, whether it stays open, and the doubt."""
    spelt = [digits for found in numerals if (digits := found["digits"]) and not digits.isdigit()]
    evidence = Counter(marks[0] for digits in spelt if len(marks := possible_marks(digits)) == 1)
    mark = proven(evidence, locales.decimal_mark(setting.locale), setting)
    unclear = [digits for digits in spelt if _is_ambiguous(digits)]
    if not unclear or (mark and (evidence or setting.is_declared)):
        return mark, False, []
    separator = unclear[0][-4]
    # Decimals would be on every value, or differ in length. So beside 950, 1.275 looks like thousands.
    looks_grouped = any(re.fullmatch(r"\D*\d{1,3}\D*", text) for text in texts)
    has_custom = False
    if evidence:
        mark = max(".,", key=evidence.__getitem__)
    elif has_cents and usual_mark and usual_mark != separator:  # R$ 1.299 on an English page
        return usual_mark, False, []
    elif mark := mark or usual_mark:
        if mark != separator or not (looks_grouped or (has_cents and not usual_mark)):
            return mark, False, []
    elif looks_grouped and separator == ",":
        return ".", False, []
    else:
        mark = "," if separator == "." and (looks_grouped or has_cents) else "."
        has_custom = has_cents or separator == ","  # few prices have three decimals, and few numbers after a comma
    read, other = (
        decimal_key(read_number(unclear[0], Notation(decimal_mark=m))) for m in (mark, ".,".replace(mark, ""))
    )
    is_open = not (setting.may_guess or has_custom)
    return mark, is_open, two_readings(unclear[0], read, other, is_open, "en-US or de-DE")


def _letters_are_sizes(numerals: Sequence[re.Match[str]], locale: str | None) -> bool | None:
    """No unit goes from k to m, m to b or L to Cr, as sizes do. No size follows four digits, as in 2700K."""
    words, follows_thousands = set(), False
    for found in numerals:
        if after := WORD_AFTER(found.string, found.end()):
            words.add(after[1])
            follows_thousands |= after[1].lower() in LETTER_SIZES and bool(re.match(r"\d{4}", found[0]))
    letters = {word[0].lower() for word in words if word.lower() in (*LETTER_SIZES, "l", "cr")}
    own = [word for word in words if own_letter(word, locale)]
    has_other_size = len(own) > 1 or any(fold(word) in size_words(locale) for word in words)
    if (own and has_other_size) or any(letters >= set(pair) for pair in ("km", "mb", "kl", "lc")):
        return True
    return False if follows_thousands else None


def _w_is_wan(numerals: Sequence[re.Match[str]], has_bare: bool, setting: ColumnSetting) -> bool | None:
    """It is watts beside kW. It is 万 beside 万, and beside the bare numbers of smaller counts. None is a doubt."""
    words = [after for found in numerals if (after := WORD_AFTER(found.string, found.end()))]
    spelt = {after[1] for after in words}
    if spelt & {"kW", "kw", "KW", "mW", "瓦", "千瓦"}:
        return False
    is_chinese = locales.language_of(setting.locale) == "zh"
    is_rounded = any("." in after.string for after in words if after[1] == "W")
    if spelt & {"万", "萬"} or (is_chinese and has_bare and ("w" in spelt or is_rounded)):
        return True
    likely = [after for after in words if looks_like_wan(after.string, after.start(1))]
    # 1.5w alone may be watts, but 10w+ and 3w人 are not.
    if any(has_bare or _COUNT_GOES_ON(after.string, after.end()) for after in likely):
        return True
    return None if likely and is_chinese else False


def _is_ambiguous(digits: str) -> bool:
    return not digits.isdigit() and digits[-4:-3] in (".", ",") and len(possible_marks(digits)) == 2
