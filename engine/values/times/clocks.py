"""Times of day: 19:30, 7-9 PM, 20h, 14 h 30, 下午3点半, T143000."""

import re
from datetime import timedelta
from functools import cache

from untemplate.engine.values import locales
from untemplate.engine.values.folding import CURRENCY_SIGNS, HAN, LETTER, fold, has_han
from untemplate.engine.values.times.months import words_of, world_words

NOON = 12
# Hours that a word for a part of the day may reach beyond its own: 中午 is also said of 11 and of 1 o'clock.
LEEWAY = 2
# A shorter word of another language than the page's would be mistaken.
SHORTEST_FOREIGN_WORD = 6

_O_CLOCK = r"(?:hs?|heures|horas|uhr|uur|o'clock)\b"
# A lone letter is a half of the day in 11a-1p, but not in "Room 7a".
_TO_SHORT_HOUR = r"(?= ?(?:[-~]|to) ?\d[\d:]*[ap]m?\b)"
_PART_OF_DAY = (
    rf"[ap]\.? ?m\b|(?<=\d)(?:[ap]{_TO_SHORT_HOUR}|p$)|noon|in the [mae]"
    r"|de la [mtn]|da (?:manh|tarde|noite)|du (?:matin|soir)|утра|вечера"
)
_UNTIL = r"(?:[-~&]|to|until|till|and)"
# These languages count 24 hours, so that "ore 21" and "kl. 9" are whole times. "At 9" is not.
_AFTER_WORD_FOR_HOUR = "(?:{})".format(
    "|".join(
        rf"(?<=\b(?i:{word}) {digits})"
        for word in ("ore", "klo", "kl", r"kl\.", r"godz\.")
        for digits in (r"\d", r"\d\d")
    )
)
_NUMBERS = (
    rf"(?<![\d:{CURRENCY_SIGNS}])(?P<hour>\d\d?)(?:"
    rf"(?:[:.hHu]| (?:h|heures?|Uhr|uur|นาฬิกา) |{_AFTER_WORD_FOR_HOUR},|(?=\d\d ?(?:hrs|[ap]m)\b)"
    r"|[时時点點시] ?)(?P<minute>\d\d|\d(?=[分분]))"
    r"(?:(?:[:.]| min | นาที |[分분] ?)(?P<second>\d\d|\d(?=[秒초]))(?P<part>[.,]\d{1,9})?(?:[秒초]| s\b| วินาที)?"
    r"|[分분]| min\b)?(?!\d)"
    r"|[时時点點시](?P<quarters>半| ?반|一刻|三刻)?"
    rf"|(?= ?(?i:{_O_CLOCK}|{_PART_OF_DAY}|{_UNTIL} ?\d\d?(?:[:.]\d\d)? ?(?:[ap](?:\.?m\b|$)|h|uhr|uur|[时時点點])))"
    rf"|{_AFTER_WORD_FOR_HOUR}(?![\d:])"
    rf")(?: ?(?i:{_O_CLOCK}|hrs\b|noon\b))?"
)
_NOONS = "noon|midday|mediodía|mezzogiorno|meio-dia|полдень"
_MIDNIGHTS = "midnight|minuit|mitternacht|medianoche|mezzanotte|meia-noite|middernacht|полночь"
# The "après-midi" is no hour, and "Midi" is mostly a place.
NAMED_HOUR = rf"(?:\b(?:(?i:{_NOONS}|{_MIDNIGHTS})|(?<![èe]s[- ])midi)\b|[正中]午$)"
_MINUTES_FOLLOW = r" (?:et|e|y|moins|meno|menos) | \d\d$"
CLOCK = rf"(?:(?<=\dT)(?P<compact>(?:\d\d){{1,3}})(?![\d:])|{_NUMBERS}|(?P<word>{NAMED_HOUR}(?!{_MINUTES_FOLLOW})))"
"""A pattern, whose matches `read_clock` takes."""

_RANGE_END = re.compile(
    r"(?: ?- ?| ?[~—至到] ?| (?:to|until|till|and|&|bis|à|a) )(?P<hour>\d\d?)"
    r"(?:[:.h]\d\d|[时時点點]半?)?(?: ?(?:h|Uhr|uur)\b)?(?![\d:])"
).match
_PHRASE = rf"{LETTER}+\.?(?:[ .]?{LETTER}+\.?){{0,3}}"
_AFTER = re.compile(rf" ?({_PHRASE})").match
_BEFORE = re.compile(rf"((?<!{LETTER}){LETTER}+\.?(?: ?{LETTER}\.)?|[{HAN}]{{2}}|晚) ?$").search
_ENGLISH = re.compile(rf" ?(?:([ap])\.? ?m\b\.?|([ap])(?:{_TO_SHORT_HOUR}|$))", re.IGNORECASE).match
_QUARTERS = {"一刻": 15, "半": 30, "반": 30, "三刻": 45}
_HALVES = {"am": (0, NOON), "pm": (NOON, 24)}

Period = tuple[int, int]
"""The hours at which a part of the day starts and ends. A night ends after 24."""


def _spelling(phrase: str) -> str:
    return "".join(words_of(phrase)) or fold(phrase)


@cache
def _periods(locale: str | None) -> dict[str, Period]:
    """For each folded word."""
    periods: dict[str, Period] = {"早上": (5, 10), "傍晚": (17, 19), "晚": (18, 24), "晚间": (18, 24)}
    periods |= dict.fromkeys(["夜里", "夜间", "深夜", "半夜"], (20, 29))
    for data in locales.languages(locale):
        has_short_words = str(data) in ("ja", "ko", "zh", "en", locale)
        hours = dict(_HALVES)
        for name, (rule, *_) in data.day_period_rules.get(None, {}).items():
            if "from" in rule:
                start, end = rule["from"] // 3600, rule["before"] // 3600
                hours[name] = start, end if end > start else end + 24
        for width in ("abbreviated", "wide"):
            names = data.day_periods["format"][width]
            # A word for two parts of the day, or for one of them and a half, means the half.
            for name in sorted(hours.keys() & names.keys(), key=lambda name: (name in _HALVES, name)):
                if has_short_words or len(names[name]) >= SHORTEST_FOREIGN_WORD:
                    periods[_spelling(names[name])] = hours[name]
    return periods


def _period(phrase: str, locale: str | None) -> Period | None:
    word = "晚" if phrase.endswith("晚") else _spelling(phrase)  # as in 周五晚 and 今晚
    if period := _periods(locale).get(word):
        return period
    is_foreign = not (phrase.isascii() or has_han(phrase)) or phrase.count(".") > 1
    return _HALVES.get(world_words().half_days.get(word, "")) if is_foreign and len(phrase) > 1 else None


def _period_after(text: str, at: int, locale: str | None) -> tuple[Period | None, int]:
    if english := _ENGLISH(text, at):
        return _HALVES[(english[1] or english[2]).lower() + "m"], english.end()
    phrase = found[1] if (found := _AFTER(text, at)) else ""
    while found and phrase:
        if period := _period(phrase, locale):
            return period, found.start(1) + len(phrase)
        phrase = phrase.rpartition(" ")[0]
    return None, at


def _within(hour: int, period: Period) -> int:
    """The hour of a 12-hour clock on a 24-hour one."""
    start, end = period
    hours = [hour % NOON, hour % NOON + NOON]
    if hour == NOON and start > NOON and end >= 24:
        return 24  # 晚上12点 ends its day
    for leeway in (0, LEEWAY):
        for candidate in hours:
            if start - leeway <= candidate < end + leeway or candidate + 24 < end:
                return candidate
    return hours[start >= NOON]


def read_clock(found: re.Match[str], locale: str | None) -> tuple[int, int, timedelta | None]:
    """The span of a time with its words and the rest of its range, and the time since midnight if it is a real one."""
    text, start, end = found.string, *found.span("clock")
    if word := found["word"]:
        return start, end, timedelta(hours=0 if word.lower() in _MIDNIGHTS.split("|") else NOON)
    digits = (
        re.findall("..", found["compact"] + "0000") if found["compact"] else found.group("hour", "minute", "second")
    )
    hour, minute, second = (int(part or 0) for part in digits[:3])
    minute += _QUARTERS.get((found["quarters"] or "").strip(), 0)

    period, end = _period_after(text, end, locale)
    if not period and (before := _BEFORE(text, 0, start)) and (period := _period(before[1], locale)):
        start = before.start()
    if period and hour <= NOON:
        hour = _within(hour, period)
    # A dash after an exact time, or after a space and before 0, starts an offset.
    is_exact = found["second"] or found["compact"] or text[start - 1 : start] == "T"
    if not is_exact and (until := _RANGE_END(text, end)) and not _is_offset(until, hour, locale):
        last_period, end = _period_after(text, until.end(), locale)
        if last_period and not period and hour <= NOON:  # 7-9 PM, but 11-1 PM starts in the morning
            hour = _within(hour, last_period)
            if hour > _within(int(until["hour"]), last_period):
                hour = (hour + NOON) % 24
    if hour > 24 or minute > 59 or second > 59:
        return start, end, None
    fraction = float((found["part"] or "0").replace(",", "."))
    return start, end, timedelta(hours=hour, minutes=minute, seconds=second + fraction)


def _is_offset(until: re.Match[str], hour: int, locale: str | None) -> bool:
    """14:30 -05:00 has an offset. 10:00-12:00, 22:00 - 02:00 and 10:00 -12:00 are ranges."""
    if not re.match(r" -[01]\d", until[0]) or _period_after(until.string, until.end(), locale)[0]:
        return False
    return until["hour"].startswith("0") or int(until["hour"]) <= hour
