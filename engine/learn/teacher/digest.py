"""The digest of a page: its lines without the site's template, and the most telling of them if room is short."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from untemplate.engine.learn.teacher.lines import Line
from untemplate.engine.values.folding import split_camel_case, words
from untemplate.schemas.fields import Fields, leaf_fields

GAP = "…"
# A text that does not fit keeps this many characters of its start and its end. The answer's gap is filled in again.
START_KEPT, END_KEPT = 160, 60
# A text that all pages share may still be a label or a constant, if it is this short and this near to the page's own.
LONGEST_LABEL, LABEL_REACH = 80, 4
# Pages that differ in fewer lines than this are copies of one page, and do not show what the template is.
FEWEST_OWN_LINES = 2
# Menus and the state of scripts seldom hold a value, so they get only this share of the room,
# unless the page has less text of its own than this, and is built by its scripts.
SHARE_FOR_THE_REST, LEAST_CONTENT = 0.25, 300
# A key that is named like a field is shown this often. More are other records'.
NAMED_KEYS_SHOWN = 8
# The values this near to the page's heading, in a script's data, are likely to be its record's.
RECORD_REACH = 25

_SECTIONS = {"meta": "META TAGS", "text": "TEXT", "linked data": "DATA IN SCRIPTS", "script": "DATA IN SCRIPTS"}


class Worth(IntEnum):
    NONE = 0
    REST = 1
    MIDDLE_OF_A_TEXT = 2
    CONTENT = 3
    NAMED = 4


@lru_cache(maxsize=1 << 14)
def name_words(text: str) -> frozenset[str]:
    """The words of a label, key or field name, in a form that a plural shares."""
    found = words(split_camel_case(text))
    return frozenset(word.removesuffix("s") for word in found if len(word.encode()) > 2)


class Digest:
    def __init__(self, lines: Sequence[Line], other_pages: Sequence[Sequence[Line]], fields: Fields) -> None:
        leaves = leaf_fields(fields)
        self._shows_addresses = not fields or any(field.type == "url" for field in leaves.values())
        self._names = name_words(" ".join(word for name, field in leaves.items() for word in (name, *field.aliases)))
        self._lines = [line for line in lines if line.text or line.extras or self._shows_addresses]
        self._shared = _shared_lines(self._lines, other_pages)
        headings = [at for at, line in enumerate(self._lines) if line.heading]
        self._heading = min(headings, key=lambda at: (self._lines[at].is_aside, self._lines[at].heading), default=0)
        self._worths = self._text_worths() | self._data_worths()

    def text(self, room: int) -> str:
        """At most about `room` bytes. Bytes, unlike characters, cost about as many tokens in any script."""
        chosen = self._choose(room)
        written, section = [], ""
        for at in sorted(chosen):
            if _SECTIONS[self._lines[at].source] != section:
                section = _SECTIONS[self._lines[at].source]
                written.append(f"\n{section}")
            written.append(chosen[at])
        return "\n".join(written).strip()

    def _choose(self, room: int) -> dict[int, str]:
        """The lines that fit, by their number. A long text goes in shortened, and whole if room is left for that."""
        wishes = [(worth, at, False) for at, worth in self._worths.items() if worth]
        wishes += [(Worth.MIDDLE_OF_A_TEXT, at, True) for worth, at, _ in wishes if worth >= Worth.CONTENT]
        wishes.sort(key=lambda wish: (-wish[0], self._distance(wish[1])))
        content = sum(len(line.text) for line in self._lines if line.source == "text" and not line.is_aside)
        room_for_the_rest = room * SHARE_FOR_THE_REST if content >= LEAST_CONTENT else room
        chosen: dict[int, str] = {}
        for worth, at, is_whole in wishes:
            if is_whole and at not in chosen:
                continue
            written = self._written(self._lines[at], is_whole)
            cost = _size(written) - _size(chosen.get(at, ""))
            if cost <= room and (worth > Worth.REST or cost <= room_for_the_rest):
                chosen[at] = written
                room -= cost
                if worth == Worth.REST:
                    room_for_the_rest -= cost
        return chosen

    def _distance(self, at: int) -> int:
        """A record starts at its heading, so what stands before that counts as further away."""
        if self._lines[at].source == "meta":
            return at
        return at - self._heading if at >= self._heading else 3 * (self._heading - at)

    def _written(self, line: Line, is_whole: bool) -> str:
        text = line.text
        if not is_whole and len(text) > 2 * (START_KEPT + END_KEPT):
            text = f"{text[:START_KEPT]} {GAP} {text[-END_KEPT:]}"
        parts = ["#" * line.heading if line.source == "text" else f"{line.place}:", text]
        parts += [f"[{extra}]" for extra in line.extras]
        if self._shows_addresses:
            parts += [f"<{address}>" for address in line.addresses]
        return " ".join(filter(None, parts))

    def _is_named(self, label: str) -> bool:
        return not self._names.isdisjoint(name_words(label[:LONGEST_LABEL]))

    def _text_worths(self) -> dict[int, Worth]:
        body = {at: line for at, line in enumerate(self._lines) if line.source == "text"}
        own = {at for at, line in body.items() if line not in self._shared and not line.is_aside}
        labels = {at for at, line in body.items() if len(line.text) <= LONGEST_LABEL and self._is_named(line.text)}
        worths = {}
        for at, line in body.items():
            is_labelled = at in labels or at - 1 in labels
            if line in self._shared:
                is_near = not own.isdisjoint(range(at - LABEL_REACH, at + LABEL_REACH + 1))
                is_kept = not line.is_aside and len(line.text) <= LONGEST_LABEL and (is_near or is_labelled)
                worths[at] = Worth.CONTENT if is_kept else Worth.NONE
            elif line.is_aside or (line.is_link and self._heading - at > LABEL_REACH):
                worths[at] = Worth.CONTENT if is_labelled and not line.is_link else Worth.REST
            else:
                worths[at] = Worth.NAMED if is_labelled or at == self._heading else Worth.CONTENT
        return worths

    def _data_worths(self) -> dict[int, Worth]:
        data = {at: line for at, line in enumerate(self._lines) if line.source != "text"}
        title = self._lines[self._heading].text if self._lines else ""
        titled = [at for at, line in data.items() if line.source == "script" and line.text == title != ""][:2]
        seen = {line.text for line in self._lines if line.source == "text"}
        written: set[Line] = set()
        keys: Counter[str] = Counter()
        worths = {}
        for at, line in data.items():
            is_repeat = line in written or (len(line.text) > LONGEST_LABEL and line.text in seen)
            is_named = self._is_named(line.place)
            if is_repeat or (line in self._shared and line.source == "script" and not is_named):
                continue
            written.add(line)
            seen.add(line.text)
            keys[line.place] += 1
            if line.source == "script":
                is_near = any(abs(at - title_at) <= RECORD_REACH for title_at in titled)
                is_telling = is_near or (is_named and keys[line.place] <= NAMED_KEYS_SHOWN)
                worths[at] = Worth.CONTENT if is_telling else Worth.REST
            else:
                is_telling = is_named and keys[line.place] <= NAMED_KEYS_SHOWN
                worths[at] = Worth.NAMED if is_telling else Worth.CONTENT
        return worths


def _size(written: str) -> int:
    return len(written.encode(errors="replace")) + 1 if written else 0


def _shared_lines(lines: Sequence[Line], other_pages: Sequence[Sequence[Line]]) -> set[Line]:
    """The lines that every other page has too."""
    own = set(lines)
    differing = [other for other in map(set, other_pages) if len(own - other) >= FEWEST_OWN_LINES]
    return own.intersection(*differing) if differing else set()
