"""The zone that a time names: by an offset, an abbreviation, a name in some language, or a place as in Asia/Tokyo."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from untemplate.engine.values import locales
from untemplate.engine.values.folding import fold
from untemplate.engine.values.notation import plain

# Offsets are those of one year, so that a text means the same in every run.
_WINTER, _SUMMER = datetime(2024, 1, 15), datetime(2024, 7, 15)
# Without a locale that says otherwise, these are North America's, and not Cuba's or the Philippines'.
_AMERICAN = ("CDT", "PST")
# What people write, and the locale data lacks.
_INFORMAL = {"北京时间": "Asia/Shanghai", "北京": "Asia/Shanghai", "日本时间": "Asia/Tokyo", "мск": "Europe/Moscow"}
_INFORMAL |= {"beijing time": "Asia/Shanghai", "uk time": "Europe/London"}
_INFORMAL |= {"eastern": "US/Eastern", "central": "US/Central", "mountain": "US/Mountain", "pacific": "US/Pacific"}
_INFORMAL |= {"美东时间": "US/Eastern", "台北时间": "Asia/Taipei", "东八区": "Asia/Shanghai"}
_INFORMAL |= {"美西时间": "US/Pacific", "по московскому времени": "Europe/Moscow", "по мск": "Europe/Moscow"}
_INFORMAL |= {"한국시간": "Asia/Seoul", "anywhere on earth": "Etc/GMT+12", "aoe": "Etc/GMT+12"}
LONGEST_NAME = 60

_OFFSET = re.compile(
    r"(?:(?i:UTC?|GMT) ?)?(?P<sign>[-+]) ?(?P<hours>[01]?\d)(?:[:.]?(?P<minutes>00|30|45))?(?![\d:]| ?[^\W\d]{1,2}\b)"
).match
_UTC = re.compile(r"(?:Z|(?i:UTC|GMT))(?![A-Za-z]| ?[-+] ?\d)").match
_PLACE = re.compile(r"[A-Z][A-Za-z]+(?:/[A-Z][A-Za-z_-]+){1,2}").match
_TIME_OF_PLACE = re.compile(
    r"(?i:heure d[e'] ?|hora de |hor[aá]rio de |ora di )(?P<after>[^\d(),.]{2,30})"
    r"|(?P<before>[^\d(),.]{2,30}?) ?(?:(?i:time)\b|[时時][间間]|시간)"
).match
_ABBREVIATION = re.compile(r"(?:[A-ZÀ-ÞČА-Я]{2,5}|[ECMP]\.(?:[SD]\.)?T\.|ChST|[ecmp][sd]t|ces?t|bst)(?![A-Za-z])").match


class Zone(NamedTuple):
    end: int  # of its name in the text
    zone: tzinfo | None  # None for a name that several zones have


def zone_at(text: str, start: int, locale: str | None) -> Zone | None:
    """The zone whose name starts at this place."""
    if found := _OFFSET(text, start):
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        return Zone(found.end(), timezone(-offset if found["sign"] == "-" else offset))
    if found := _UTC(text, start):
        return Zone(found.end(), timezone(timedelta()))
    if not text[start : start + 1].isalpha():
        return None
    if (found := _PLACE(text, start)) and (place := _place(found[0])):
        return Zone(found.end(), place)
    if found := _ABBREVIATION(text, start):
        name = found[0].upper().replace(".", "")
        if meanings := _abbreviated(name, locale):
            return Zone(found.end(), _settled(name, meanings, locale))
    if named := _long_name(text[start : start + LONGEST_NAME], locale):
        return named._replace(end=start + named.end)
    if found := _TIME_OF_PLACE(text, start):
        zones, where = _zones_by_place(locale), fold(found["before"] or found["after"]).strip()
        if where in zones:
            return Zone(found.end(), zones[where])
    return None


def doubtful_zones(texts: Iterable[str], locale: str | None) -> list[str]:
    """The abbreviations in some texts that the locale does not settle."""
    words = {word for text in texts for word in re.findall(r"\b[A-Z]{2}T\b", text)}
    return sorted(word for word in words if (found := zone_at(word, 0, locale)) and not found.zone)


def home_zone(locale: str | None) -> tzinfo | None:
    """The zone of the locale's country, if that has only one time."""
    return _zone_of_country(locales.territory_of(locale))


@cache
def _zone_of_country(territory: str | None) -> tzinfo | None:
    names = ["Asia/Shanghai"] if territory == "CN" else locales.world_table("territory_zones").get(territory or "", ())
    zones = list(filter(None, map(_place, sorted(names))))
    return zones[0] if len({zone.utcoffset(_WINTER) for zone in zones}) == 1 else None


@cache
def _zones_by_place(locale: str | None) -> dict[str, tzinfo | None]:
    """For the folded names of cities and countries. None for a country that has several times."""
    zones: dict[str, tzinfo | None] = {}
    for data in locales.languages(locale):
        zones |= {fold(name): _zone_of_country(code) for code, name in data.territories.items() if code.isalpha()}
        for name in locales.world_table("zone_territories"):
            city = data.time_zones.get(name, {}).get("city") or name.rpartition("/")[2].replace("_", " ")
            zones[fold(city)] = _place(name)
    return zones


@lru_cache(maxsize=1024)
def _place(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


Meanings = dict[str, tzinfo | None]
"""What a name means in each country that uses it."""


def _settled(name: str, meanings: Meanings, locale: str | None) -> tzinfo | None:
    if len(set(meanings.values())) == 1:
        return next(iter(meanings.values()))
    return meanings.get(locales.territory_of(locale) or "") or (meanings.get("US") if name in _AMERICAN else None)


@cache
def _in_use() -> dict[str, Meanings]:
    """The abbreviations of the time zone database."""
    meanings: dict[str, Meanings] = defaultdict(dict)
    for name, territory in sorted(locales.world_table("zone_territories").items()):
        if not (zone := _place(name)):
            continue
        for moment in (_WINTER, _SUMMER):
            local = moment.replace(tzinfo=zone)
            meanings[(local.tzname() or "").upper()][territory] = timezone(local.utcoffset() or timedelta())
    return meanings


@lru_cache(maxsize=1024)
def _abbreviated(name: str, locale: str | None) -> Meanings:
    if name in _in_use():
        return _in_use()[name]
    if (known := _names(locale, "short").get(fold(name))) and name != "AT":  # which is more often a word
        return {"": _zone_of(*known, locale)}
    from dateparser.timezones import timezone_info_list  # slow to import

    offsets = {
        seconds for group in timezone_info_list for abbreviation, seconds in group["timezones"] if abbreviation == name
    }
    return {str(seconds): timezone(timedelta(seconds=seconds)) for seconds in offsets if len(name) > 2}


@cache
def _names(locale: str | None, width: str) -> dict[str, tuple[str, str]]:
    """For each folded name, its zone or group of zones, and whether it is "standard", "daylight" or "generic"."""
    names = {name: (place, "generic") for name, place in _INFORMAL.items() if width == "long"}
    for data in locales.languages(locale):
        for group, widths in (*data.meta_zones.items(), *data.time_zones.items()):
            # Where one name is both, as MEZ is, the generic meaning is right in winter and in summer.
            for kind in ("daylight", "standard", "generic"):
                if name := widths.get(width, {}).get(kind):
                    names[fold(plain(name))] = group, kind
    return names


@lru_cache(maxsize=1024)
def _long_name(text: str, locale: str | None) -> Zone | None:
    names = _names(locale, "long")
    for end in range(len(text), 1, -1):
        is_within_word = text[end - 1 : end + 1].isascii() and text[end : end + 1].isalpha()
        if not is_within_word and (known := names.get(name := fold(text[:end]))):
            is_other_name = name in _INFORMAL and name.isascii() and re.match(r" [A-Z](?!ime\b)", text[end:])
            return None if is_other_name else Zone(end, _zone_of(*known, locale))  # as in "Central Park"
    return None


@cache
def _zone_of(group: str, kind: str, locale: str | None) -> tzinfo | None:
    """A group, such as America_Eastern, keeps the time that most of its zones keep, at home if it has some there."""
    groups = locales.world_table("meta_zones")
    names = sorted(name for name in groups if groups[name] == group) or [group]
    territories = locales.world_table("zone_territories")
    names = [name for name in names if territories.get(name) == locales.territory_of(locale)] or names
    alike: dict[tuple[timedelta, ...], list[ZoneInfo]] = defaultdict(list)
    for zone in filter(None, map(_place, names)):
        alike[tuple(sorted(zone.utcoffset(moment) or timedelta() for moment in (_WINTER, _SUMMER)))].append(zone)
    if not alike:
        return None
    (standard, daylight), zones = max(alike.items(), key=lambda item: len(item[1]))
    if kind == "generic" or (kind == "standard" and standard == daylight):
        return zones[0]
    if kind == "standard":
        return timezone(standard)
    return timezone(daylight if daylight > standard else standard + timedelta(hours=1))
