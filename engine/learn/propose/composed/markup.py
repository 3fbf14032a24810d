"""Values that only markup shows: a count of icons, a number or a word in a class, a tick."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from untemplate.engine.learn.propose.composed.recipe import Recipe, SeedExample
from untemplate.engine.learn.propose.cuts import Cut
from untemplate.engine.learn.propose.scopes import SampledRow
from untemplate.engine.learn.seeds.forms import number_of
from untemplate.engine.template.elements import Element, Piece
from untemplate.engine.values import typed_key
from untemplate.engine.values.amounts.numbers import ENGLISH_NUMERALS
from untemplate.engine.values.folding import split_camel_case
from untemplate.schemas.fields import FieldType

# No one counts more icons than this at a glance.
MOST_ICONS = 10
# A bound on the work: the icons of a row that are looked at.
ICONS_TRIED = 300
# A rating that fits within five stars is taken to be out of five.
USUAL_SCALE = 5

_ICON_TAGS = frozenset({"i", "span", "img", "svg", "em", "b", "li", "div", "td", "dd", "p", "a"})
_NUMBER_WORDS = ("zero", *ENGLISH_NUMERALS)[: MOST_ICONS + 1]
_YES = frozenset({"check", "checked", "checkmark", "tick", "yes", "true", "ok", "on", "done", "available", "success"})
_NO = frozenset(
    {"cross", "times", "x", "xmark", "no", "not", "false", "off", "close", "minus", "unchecked", "unavailable"}
)
_OPPOSITES = [
    *(("check", no) for no in ("cross", "times", "close", "xmark", "x")),
    *(("tick", "cross"), ("yes", "no"), ("true", "false"), ("on", "off"), ("ok", "no"), ("available", "unavailable")),
]
_IS_GRADE = re.compile(r"star|rat(?:e|ing)|score|grade|level|heart|xing|pingfen", re.IGNORECASE).search
_NUMBER_AT_END = re.compile(r"(.*?\D)(\d+)(?:([-_.])(\d))?(\D*)").fullmatch
_WIDTH = r"width: ?([\d.]+)%"
_HALF = '[class*="half"], [src*="half"], use[href*="half"]'


def markup_recipes(
    example: SeedExample, examples: Sequence[SeedExample], rows: Sequence[SampledRow], kind: FieldType
) -> Iterator[Recipe]:
    if kind == "boolean":
        yield from _tick_recipes(example, examples, rows)
        yield from _box_recipes(example)
        return
    wanted = number_of(example.value)
    if kind == "money" or wanted is None or not 0 < wanted <= MOST_ICONS:
        return
    # One small number is given by chance by any row of icons, so then the markup must say that it is a grade.
    is_telling = len({number_of(own.value) for own in examples}) > 1
    for element in _marked_elements(example.row):
        if is_telling or _is_named_a_grade(element):
            yield from _count_recipes(element, wanted)
            yield from _number_recipes(element, wanted)


def _marked_elements(row: SampledRow) -> list[Element]:
    """The row's elements that a reader sees, and that have no words to say what they show."""
    first, last = row.range
    outline = row.page.outline
    return [
        element
        for element in outline.elements[first : min(last + 1, outline.markup)]
        if element.tag in _ICON_TAGS and not element.hidden and not any(map(str.isalnum, element.text[:20]))
        if element.parent and not element.parent.unseen
    ][:ICONS_TRIED]


def _is_named_a_grade(element: Element) -> bool:
    around = [*element.children[:1], element, *([element.parent] if element.parent else [])]
    names = " ".join(own.attributes.get(name) or "" for own in around for name in ("class", "id", "src"))
    return "★" in element.text or bool(_IS_GRADE(names))


def _piece(element: Element, read: str) -> Piece:
    """The outline has no pieces for markup that is no text."""
    return Piece("", element, element.node, read, element.before, (), element.order)


def _count_recipes(holder: Element, wanted: float) -> Iterator[Recipe]:
    sign = holder.text[:1]
    if _is_picture(sign) and holder.text.count(sign) == wanted and not any(sign in c.text for c in holder.children):
        yield Recipe(_piece(holder, "text"), keys={"count": sign})
    if not wanted <= len(holder.children) <= MOST_ICONS:
        return
    # Each icon may have an element around it.
    icons = [
        child.children[0] if len(child.children) == 1 and child.tag != "svg" else child for child in holder.children
    ]
    if len({icon.tag for icon in icons}) > 1:
        return
    whole = [icon for icon in icons if "half" not in _look(icon)]
    if whole and (full := _selector_of_first(whole)):
        css, count = full
        if count + (len(icons) - len(whole)) / 2 == wanted:
            yield Recipe(_piece(holder, "text"), keys={"count": css, "half": _HALF})


def _is_picture(character: str) -> bool:
    return bool(character) and unicodedata.category(character) == "So"


def _look(icon: Element) -> str:
    return f"{icon.attributes.get('class') or ''} {icon.attributes.get('src') or ''} {_symbol(icon)}"


def _symbol(icon: Element) -> str:
    """The name of the drawing that an SVG icon refers to, as in <use href="icons.svg#star">."""
    use = icon.node.css_first("use") if icon.tag == "svg" and isinstance(icon.node, LexborNode) else None
    address = (use.attributes.get("href") or use.attributes.get("xlink:href") or "") if use else ""
    return found[1] if (found := re.search(r"#([\w-]+)$", address)) else ""


def _selector_of_symbol(symbol: str) -> str:
    return f'use[href$="#{symbol}"]'


def _selector_of_first(icons: Sequence[Element]) -> tuple[str, int] | None:
    """CSS for the icons that look just like the first, which is a full one, and how many those are."""
    first = icons[0]
    count = sum(_look(icon) == _look(first) for icon in icons)
    if len({_symbol(icon) for icon in icons}) > 1 or (_symbol(first) and not first.attributes.get("class")):
        return _selector_of_symbol(_symbol(first)), count
    if source := first.attributes.get("src"):
        name = source.partition("?")[0].rpartition("/")[2]
        is_spelt = re.fullmatch(r"[\w.@-]+", name)
        return (f'{first.tag}[src*="{name}"]', count) if is_spelt else None
    # An empty star may have all the classes of a full one and one more, so only the very same classes count.
    names = first.attributes.get("class") or ""
    return (f'{first.tag}[class="{names}"]', count) if re.fullmatch(r"[\w :./-]+", names) else None


def _number_recipes(element: Element, wanted: float) -> Iterator[Recipe]:
    """A class such as Three, rating-4, stars45 or star-4-5, a picture such as 4.png, or a bar that is 80% wide."""
    for read, word in _words_of_markup(element):
        for keys in _readings(word, wanted):
            cut = Cut(regex=keys.pop("regex", None))
            yield Recipe(_piece(element, read), keys=keys, cut=cut)
    if (width := re.search(_WIDTH, element.attributes.get("style") or "")) and (percent := number_of(width[1])):
        for scale in (0.05, 0.1):
            if round(percent * scale, 6) == wanted:
                yield Recipe(_piece(element, "@style"), keys={"scale": scale}, cut=Cut(regex=_WIDTH))


def _words_of_markup(element: Element) -> list[tuple[str, str]]:
    """Each class and the picture's address, with the way to read it."""
    words = [("@class", name) for name in (element.attributes.get("class") or "").split()]
    return [*words, ("@src", source)] if (source := element.attributes.get("src")) else words


def _readings(word: str, wanted: float) -> Iterator[dict[str, Any]]:
    """The keys of a locator that reads this word as the number, and its fellows as theirs."""
    if wanted.is_integer() and (spelt := _NUMBER_WORDS[int(wanted)]) in _words(word):
        at = word.lower().rindex(spelt)
        as_written = str.title if word[at].isupper() else str.lower
        names = _NUMBER_WORDS[: USUAL_SCALE + 1 if wanted <= USUAL_SCALE else None]
        table = [(word[:at] + as_written(name) + word[at + len(spelt) :], str(n)) for n, name in enumerate(names)]
        yield {"map": tuple(table)}
    if not (found := _NUMBER_AT_END(word)):
        return
    start, digits, mark, tenths, end = found.groups()
    if (mark and float(f"{digits}.{tenths}") == wanted) or (not mark and int(digits) == wanted):
        # A page outside the sample may have a half, with either mark.
        steps = [f"{halves / 2:g}" for halves in range(2 * (USUAL_SCALE if wanted <= USUAL_SCALE else MOST_ICONS) + 1)]
        marks = mark or next((own for own in "-_" if own in start[-1:]), "-")
        spelt_steps = {f"{start}{step.replace('.', marks)}{end}": step for step in steps}
        if mark:
            spelt_steps |= {f"{start}{step}{mark}0{end}": step for step in steps if "." not in step}
        yield {"map": tuple(spelt_steps.items())}
    elif not mark and int(digits) == 10 * wanted:
        yield {"regex": rf"{re.escape(start.rpartition('/')[2])}(\d\d)(?!\d)", "scale": 0.1}


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", split_camel_case(name).lower())


def _meaning(word: str) -> str:
    """What a class or a picture's name says in English, as `typed_key` spells it."""
    words = set(_words(word.rpartition("/")[2]))
    return "false" if words & _NO else "true" if words & _YES else ""


def _tick_recipes(
    example: SeedExample, examples: Sequence[SeedExample], rows: Sequence[SampledRow]
) -> Iterator[Recipe]:
    """A word means what it says in English, or else what the seeds say wherever it stands under the same label."""
    wanted = typed_key(example.value, "boolean")
    answers = {own.row: typed_key(own.value, "boolean") for own in examples}
    icons = {row: [icon for icon in _marked_elements(row) if _words_of_markup(icon)] for row in rows}
    labelled = [icon for icon in icons[example.row] if wanted and icon.before]
    # An icon that says the answer is tried before one that might.
    for icon in sorted(labelled, key=lambda own: all(_meaning(word) != wanted for _, word in _words_of_markup(own))):
        fellows = [(row, own) for row in rows for own in icons[row] if _is_in_same_place(own, icon)]
        for read in dict.fromkeys(read for read, _ in _words_of_markup(icon)):
            table = _tick_table(fellows, answers, read)
            if any(table.get(word) == wanted for _, word in _words_of_markup(icon)):
                yield Recipe(_piece(icon, read), keys={"map": tuple(sorted(table.items()))})


def _box_recipes(example: SeedExample) -> Iterator[Recipe]:
    """A checkbox or an SVG tick has no word to read. Counting it gives 1 for yes and 0 for no."""
    if typed_key(example.value, "boolean") != "true":
        return
    for holder in _marked_elements(example.row):
        if len(holder.children) == 1:
            icon = holder.children[0]
            if icon.tag == "input" and "checked" in icon.attributes:
                yield Recipe(_piece(holder, "text"), keys={"count": "input[checked]"})
            elif _meaning(_symbol(icon)) == "true":
                yield Recipe(_piece(holder, "text"), keys={"count": _selector_of_symbol(_symbol(icon))})


def _is_in_same_place(one: Element, other: Element) -> bool:
    if one.steps != other.steps or not one.before or not other.before:
        return False
    return one.before.text == other.before.text or _column(one) == _column(other) != 0


def _column(icon: Element) -> int:
    """In a table of records an icon follows another value, and not a label."""
    cell = next((own for own in islice(icon.lineage(), 3) if own.tag == "td"), None)
    return cell.nth if cell and cell.parent and len(cell.parent.children) > 2 else 0


def _tick_table(
    icons: Sequence[tuple[SampledRow, Element]], answers: Mapping[SampledRow, str], read: str
) -> dict[str, str]:
    said: dict[str, set[str]] = defaultdict(set)
    for row, icon in icons:
        for word in (word for own, word in _words_of_markup(icon) if own == read):
            said[word].update([answers[row]] if answers.get(row) else [])
    known = {word: _meaning(word) for word in said if _meaning(word) and said[word] <= {_meaning(word)}}
    learned = {word: next(iter(own)) for word, own in said.items() if len(own) == 1 and not _meaning(word)}
    if len(set(known.values())) == 1:
        return {opposite: _meaning(opposite) for word in known for opposite in _opposites(word)} | known
    # Unless the seeds have both answers, a word that all of their icons have may say nothing.
    return known if known else learned if len(set(learned.values())) == 2 else {}


def _opposites(word: str) -> list[str]:
    """How the site may spell the other answer, which a small sample need not show."""
    pairs = [*_OPPOSITES, *((no, yes) for yes, no in _OPPOSITES)]
    spelt = (re.sub(rf"(?<![a-z]){own}(?![a-z])(?!.*/)", other, word) for own, other in pairs)
    return [other for other in spelt if _meaning(other) not in ("", _meaning(word))]
