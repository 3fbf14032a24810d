"""Cutting a question into mentions: of grammar, fields, values and quantities. Every word must be in one."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import regex

from untemplate.engine.questions.catalogue import Column
from untemplate.engine.questions.lookup import Fit, ValueIndex, ValueMatch
from untemplate.engine.questions.quantities import Quantity, find_quantities
from untemplate.engine.questions.vocabulary import PhraseMeaning, Vocabulary
from untemplate.engine.values.folding import HAN, has_han, key

# In atoms, which are words, numbers and single Chinese characters.
LONGEST_NAME = 6
# The cheapest way to cover the question wins. So one long mention beats two short ones, a field's name beats a
# value that is spelt alike, and a loose match is a last resort.
LIKELY_COST, KNOWN_COST, QUANTITY_COST, UNKNOWN_COST = 90, 100, 115, 10_000
VALUE_COSTS = {Fit.WHOLE: 110, Fit.PART: 120, Fit.WORDS: 160, Fit.TYPO: 1000}

_ATOM = regex.compile(
    rf"[{HAN}]|\d+(?:[.,]\d+)*|[\p{{L}}--[{HAN}]][[\p{{L}}\p{{M}}\d]--[{HAN}]]*[+#]*|[<>!]?=|[<>≤≥]|(?<=\d)\+|\p{{So}}",
    regex.V1,
)
_QUOTED = re.compile(r"\"([^\"]+)\"|“([^”]+)”|《([^》]+)》|「([^」]+)」|(?<!\w)['‘](.+?)['’](?!\w)")
_BEFORE_A_NUMBER = ("compare", "between", "to", "top", "in")


@dataclass(eq=False)
class Mention:
    start: int  # in characters
    end: int
    text: str
    role: str  # one of the grammar's, or entity, value, quantity or unknown
    operator: str = ""
    columns: tuple[Column, ...] = ()
    matches: Sequence[ValueMatch] = ()
    quantity: Quantity | None = None
    gap: str = ""  # the punctuation before it
    is_used: bool = field(default=False, init=False)


class _Option(NamedTuple):
    first: int  # in atoms
    stop: int
    cost: int
    mention: Mention


def find_mentions(question: str, vocabulary: Vocabulary, indexes: Sequence[ValueIndex]) -> list[Mention]:
    return _Cutter(unicodedata.normalize("NFKC", question), vocabulary, indexes).cheapest()


class _Cutter:
    def __init__(self, text: str, vocabulary: Vocabulary, indexes: Sequence[ValueIndex]) -> None:
        self.text, self.vocabulary, self.indexes = text, vocabulary, indexes
        self.atoms = [found.span() for found in _ATOM.finditer(text)]
        self.quoted = [self._atoms_within(*found.span(found.lastindex or 0)) for found in _QUOTED.finditer(text)]
        self.known = list(self._known())
        quantities = list(self._quantities())
        # "And under" closes "100 and under", but not "over 50 and under 100".
        starts = {option.first for option in quantities}
        self.known = [
            o for o in self.known if o.mention.role != "compared" or o.stop not in starts or has_han(self.text)
        ]
        self.known += quantities

    def cheapest(self) -> list[Mention]:
        options = [*self.known, *self._values()]
        options += [_Option(*span, UNKNOWN_COST, self._mention(*span, "unknown")) for span in self._smallest_spans()]
        paths: dict[int, tuple[int, list[Mention]]] = {0: (0, [])}
        for first, stop, cost, mention in sorted(options, key=lambda option: option.first):
            # Of two ways that cost the same, the later wins: "phone number, of" and not "phone, number of".
            if first in paths and (stop not in paths or paths[first][0] + cost <= paths[stop][0]):
                paths[stop] = paths[first][0] + cost, [*paths[first][1], mention]
        mentions = paths[len(self.atoms)][1]
        for before, mention in pairwise(mentions):
            mention.gap = self.text[before.end : mention.start].strip()
        return mentions

    def _smallest_spans(self) -> list[tuple[int, int]]:
        single = [(at, at + 1) for at in range(len(self.atoms)) if not self._is_in_quotes(at, at + 1)]
        return [*single, *(span for span in self.quoted if span[0] < span[1])]

    def _spans(self, longest: int) -> Iterator[tuple[int, int]]:
        count = len(self.atoms)
        for first in range(count):
            yield from ((first, stop) for stop in range(first + 1, min(first + longest, count) + 1))

    def _known(self) -> Iterator[_Option]:
        units = self.vocabulary.catalogue.units
        for span in self._spans(LONGEST_NAME):
            if not self._is_in_quotes(*span):
                text = self._text(*span)
                meaning = self.vocabulary.meaning(text)
                if span[0] and key(text) in units and self._text(span[0] - 1, span[0])[0].isdigit():
                    meaning = PhraseMeaning("field", columns=(units[key(text)],))
                elif span[0] and key(text) == "where" and self._follows_entity(span[0]):  # books where the author is
                    meaning = PhraseMeaning("filler")
                if meaning and meaning.role == "vague":
                    yield _Option(*span, UNKNOWN_COST - 1, self._mention(*span, "unknown"))
                elif meaning:
                    yield _Option(
                        *span, KNOWN_COST, self._mention(*span, meaning.role, meaning.operator, meaning.columns)
                    )

    def _quantities(self) -> Iterator[_Option]:
        for start, end, quantity in find_quantities(self.text):
            first, stop = self._atoms_within(start, end)
            cuts_a_word = any(opening < place < closing for opening, closing in self.atoms for place in (start, end))
            if first < stop and not cuts_a_word and not self._is_in_quotes(first, stop):
                if quantity.kind == "duration" and not self._may_be_duration(self._text(stop - 1, stop)):
                    continue
                is_expected = self._before(first) & set(_BEFORE_A_NUMBER) or "compared" in self._after(stop)
                mention = self._mention(first, stop, "quantity")
                mention.quantity = quantity
                # Otherwise a value that is spelt alike wins: the film 2046, or a postcode.
                cost = LIKELY_COST if is_expected else QUANTITY_COST
                yield _Option(first, stop, cost, mention)

    def _may_be_duration(self, unit: str) -> bool:
        """9分 is a rating, and 150 m is a height where the pages write heights so."""
        catalogue = self.vocabulary.catalogue
        return (
            unit != "分" and key(unit) not in catalogue.units and any(c.type == "duration" for c in catalogue.columns)
        )

    def _values(self) -> Iterator[_Option]:
        explained = {at for option in self.known for at in range(option.first, option.stop) if _is_grammar(option)}
        vague = [(option.first, option.stop) for option in self.known if option.mention.role == "unknown"]
        for span in self._spans(len(self.atoms)):
            if self._is_in_quotes(*span) and span not in self.quoted:
                continue
            # "The last one" may be a title, but "last" alone and "which is the" are taken for none.
            is_vague = any(span[0] <= first and stop <= span[1] and (first, stop) != span for first, stop in vague)
            is_plain = explained.issuperset(range(*span)) and not is_vague
            if is_plain and not self._is_capitalised(*span):
                continue
            text = self._text(*span)
            matches = [match for index in self.indexes if (match := index.find(text))]
            if is_plain:
                matches = [match for match in matches if match.fit == Fit.WHOLE]
            matches = [match for match in matches if match.fit <= Fit.PART or self._may_be_loose(*span, match.column)]
            if not matches and span in self.quoted and "contains" in self._before(span[0]):  # even within a word
                matches = [match for index in self.indexes if (match := index.containing(text)).values]
            if not matches and not is_plain:
                matches = [match for index in self.indexes if (match := index.find_typo(text))]
                # A word too many is no typo: that would drop the "a" or the 不 before a value.
                matches = [match for match in matches if not self._has_grammar_at_edge(*span, beyond=match)]
            if matches:
                mention = self._mention(*span, "value")
                mention.matches = matches
                yield _Option(*span, LIKELY_COST if is_plain else VALUE_COSTS[min(m.fit for m in matches)], mention)

    def _may_be_loose(self, first: int, stop: int, column: Column) -> bool:
        """Whether some words may be taken for a piece of a value. Any word is in some long title, by chance."""
        text = self._text(first, stop)
        if (first, stop) in self.quoted:
            return True
        if self._has_grammar_at_edge(first, stop) or len(key(text)) < 2:
            return False
        if stop - first > 1 or self._is_capitalised(first, stop) or re.search(r"\d", text):
            return True
        beside = [option.mention for option in self.known if first == option.stop or stop == option.first]
        if any(column in mention.columns for mention in beside) or (first and self._text(first - 1, first) == "of"):
            return True
        openers = {"contains", "or"} | (set() if column == self.vocabulary.catalogue.title else {"in", "by"})
        is_before_a_name = stop < len(self.atoms) and self._is_capitalised(stop, stop + 1)  # a pink Sony
        return bool(self._before(first) & openers or self._after(stop) & {"entity", "in"} or is_before_a_name)

    def _has_grammar_at_edge(self, first: int, stop: int, beyond: ValueMatch | None = None) -> bool:
        """A word that the value `beyond` has too does not count."""
        for option in self.known:
            is_inside = first <= option.first and option.stop <= stop
            is_whole = (option.first, option.stop) == (first, stop)
            if is_inside and (is_whole or (_is_grammar(option) and (option.first == first or option.stop == stop))):
                word, value = key(option.mention.text), key(beyond.values[0]) if beyond else ""
                if not (value.startswith(word) if option.first == first else value.endswith(word)) or not word:
                    return True
        return False

    def _is_capitalised(self, first: int, stop: int) -> bool:
        """As a name is, and not because it opens the question or the whole question is."""
        text = self._text(max(first, 1), stop) if stop > 1 else ""
        has_lower_case = any(self.text[start].islower() for start, _ in self.atoms) or has_han(self.text)
        return bool(has_lower_case) and len(text) > 1 and text != text.lower() and self._text(first, stop)[0].isupper()

    def _follows_entity(self, first: int) -> bool:
        return self.vocabulary.meaning(self._text(first - 1, first)) == PhraseMeaning("entity")

    def _before(self, first: int) -> set[str]:
        return {option.mention.role for option in self.known if option.stop == first}

    def _after(self, stop: int) -> set[str]:
        return {option.mention.role for option in self.known if option.first == stop}

    def _is_in_quotes(self, first: int, stop: int) -> bool:
        return any(first < end and start < stop for start, end in self.quoted)

    def _atoms_within(self, start: int, end: int) -> tuple[int, int]:
        inside = [at for at, atom in enumerate(self.atoms) if start <= atom[0] and atom[1] <= end]
        return (inside[0], inside[-1] + 1) if inside else (0, 0)

    def _text(self, first: int, stop: int) -> str:
        return self.text[self.atoms[first][0] : self.atoms[stop - 1][1]]

    def _mention(
        self, first: int, stop: int, role: str, operator: str = "", columns: tuple[Column, ...] = ()
    ) -> Mention:
        return Mention(self.atoms[first][0], self.atoms[stop - 1][1], self._text(first, stop), role, operator, columns)


def _is_grammar(option: _Option) -> bool:
    return option.mention.role != "quantity"
