"""From the values and quantities in a question to its conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from untemplate.engine.questions.catalogue import MOMENTS, Column, NotUnderstood
from untemplate.engine.questions.lookup import Fit, ValueIndex, ValueMatch
from untemplate.engine.questions.mentions import Mention
from untemplate.engine.questions.quantities import Quantity, Test
from untemplate.engine.questions.query import Clause, Condition, Query
from untemplate.engine.questions.sentence import LINKS, TaggedSentence, used
from untemplate.engine.questions.vocabulary import Vocabulary
from untemplate.engine.values import currency_of

NAMED_VALUES = 3
_NOUNS = ("field", "verb")
_OPERATORS = {"=": "is", "<": "is under", "<=": "is at most", ">": "is over", ">=": "is at least"}
_TIME_OPERATORS = {"<": "is before", ">=": "is on or after"}


class _Placed(NamedTuple):
    mention: Mention
    condition: Condition


def describe_tests(tests: Sequence[Test], is_time: bool = False) -> str:
    return " and ".join(f"{(_TIME_OPERATORS if is_time else _OPERATORS)[sign]} {value}" for sign, value in tests)


def _listed(values: Sequence[str]) -> str:
    more = f" or {len(values) - NAMED_VALUES:,} more" if len(values) > NAMED_VALUES else ""
    return ", ".join(f'"{value}"' for value in values[:NAMED_VALUES]) + more


class ConditionReader:
    """Fills in a query's clauses, and the limit or the test on a count that a number may stand for."""

    def __init__(self, sentence: TaggedSentence, vocabulary: Vocabulary, indexes: Mapping[Column, ValueIndex]) -> None:
        self.sentence, self.vocabulary, self.indexes = sentence, vocabulary, indexes
        self.catalogue, self.query = vocabulary.catalogue, Query()
        self.placed: list[_Placed] = []

    def read(self) -> Query:
        for mention in self.sentence.mentions:
            if mention.role == "value":
                self._place(mention, self._of_value(mention))
            elif mention.quantity and not mention.is_used:
                self._place(mention, self._of_quantity(mention, mention.quantity))
        for mention in self.sentence.unused("field"):
            self._place(mention, self._of_presence(mention))
        self.placed.sort(key=lambda placed: placed.mention.start)
        self.query.clauses = self._clauses()
        return self.query

    def _place(self, mention: Mention, condition: Condition | None) -> None:
        if condition:
            over = {*LINKS, *_NOUNS, "compare", "between", "contains"}
            negation = self.sentence.before(mention, "not", over=over)
            exception = used(self.sentence.after(mention, "excepted", over={"entity", "field"}))
            condition.is_negated = bool((negation and not negation.is_used) or exception)
            used(negation)
            used(mention)
            self.placed.append(_Placed(mention, condition))

    def _of_value(self, mention: Mention) -> Condition:
        sentence = self.sentence
        cue = used(sentence.before(mention, "contains"))
        inside = sentence.after(mention, "in", over=())
        place = inside and sentence.after(inside, "field", over={"filler"})
        neighbours = [
            sentence.before(mention, *_NOUNS, over={*LINKS, "contains", "not"} - {"of", "and"}),
            place or sentence.after(mention, *_NOUNS, over=()),
        ]
        named = {column for noun in neighbours if noun for column in noun.columns}
        match, *rivals = sorted(mention.matches, key=lambda match: self._rank(match, named))
        column = match.column
        is_searched = column.type == "text" and not column.many and (cue or (place and column in place.columns))
        if is_searched:
            match = self.indexes[column].containing(mention.text)
        elif column == self.catalogue.title and sentence.after(mention, "entity", over=()) and match.others:
            match = match._replace(fit=Fit.WORDS, values=(*match.values, *match.others), others=())  # vampire books
        self._note_alternatives(mention, match, [] if column in named else rivals)
        if match.fit != Fit.WORDS:
            verb = "is one of" if len(match.values) > 1 else "is"
            return Condition(column, [("IN", match.values)], f"{verb} {_listed(match.values)}")
        if column not in named and not cue:
            self.query.notes.append(f'"{mention.text}" was looked for within {column.field}.')
        text, values = mention.text.lower(), set(match.values)
        is_short = len(values) <= NAMED_VALUES
        is_plain = not is_short and values == {value for value in self.indexes[column].rows if text in value.lower()}
        return Condition(column, [("contains", text) if is_plain else ("IN", match.values)], f'has "{mention.text}"')

    def _rank(self, match: ValueMatch, named: set[Column]) -> tuple[object, ...]:
        """The field named beside the value, else the closest fit. The entity's own fields go before its children's."""
        column = match.column
        mentioned = {c.children or c.field for mention in self.sentence.mentions for c in mention.columns}
        is_title = column == self.catalogue.title
        is_named = column in named and (match.fit <= Fit.PART or not is_title or len(named) == 1)
        fit = match.fit + bool(column.parent)
        return not is_named, fit, not is_title, (column.children or column.field) not in mentioned, -match.rows

    def _note_alternatives(self, mention: Mention, match: ValueMatch, rivals: Sequence[ValueMatch]) -> None:
        if match.others:
            self.query.notes.append(f'"{mention.text}" was not taken to mean {_listed(match.others)}.')
        if alike := [rival.column.field for rival in rivals if rival.fit <= match.fit]:
            self.query.notes.append(f'"{mention.text}" is also found in {", ".join(alike)}. Name a field to choose it.')

    def _of_quantity(self, mention: Mention, quantity: Quantity) -> Condition | None:
        sentence = self.sentence
        comparison = used(sentence.before(mention, "compare"))
        last, unit = self._with_unit(mention)
        bounds = [(comparison.operator if comparison else "=", quantity)]
        if (upper := self._upper_end(mention, last)) and upper.quantity:
            last, upper_unit = self._with_unit(upper)
            unit, bounds = unit or upper_unit, [(">=", quantity), ("<=", upper.quantity)]
            used(upper)
            used(sentence.after(last, "between", over=()))
        elif trailing := used(sentence.after(last, "compared", over={"filler"})):
            comparison, last, bounds = trailing, trailing, [(trailing.operator, quantity)]
        counted = (
            None if unit or quantity.kind != "number" else sentence.after(last, "entity", "field", over={"filler"})
        )
        is_bare = not comparison and len(bounds) == 1
        if is_bare and self._is_limit(mention, quantity, unit, counted):
            return None
        if counted and not quantity.is_time and self._is_count(mention, counted):
            return self._of_count(
                mention, counted, [test for sign, bound in bounds for test in bound.tests(sign, None)]
            )
        column = self._column_for(mention, [quantity for _, quantity in bounds], comparison, unit, is_bare)
        tests = [test for operator, bound in bounds for test in bound.tests(operator, column)]
        words = describe_tests(tests, column.type in MOMENTS)
        if currency := self._currency(quantity, column):
            tests, words = [*tests, ("currency", currency)], f"{words} {currency}"
        return Condition(column, tests, words)

    def _with_unit(self, number: Mention) -> tuple[Mention, Mention | None]:
        """Where the quantity ends, and its unit: the field after it, as in "300 pages", unless that starts a test."""
        unit = self.sentence.after(number, "field", over=())
        if not unit or unit.gap or not unit.columns[0].is_ordered:
            return number, None
        if self.sentence.after(unit, "compare", "quantity", "extreme", "most", over=()):
            return number, None
        return unit, used(unit)

    def _upper_end(self, lower: Mention, last: Mention) -> Mention | None:
        opening = self.sentence.before(lower, "between")
        upper = self.sentence.after(last, "quantity", over={"to", "and"})
        if not upper:
            return None
        links = {mention.role for mention in self.sentence.between(last, upper)}
        is_closed = opening or self.sentence.after(upper, "between", over={"field"})
        if "to" in links or ("and" in links and is_closed) or (not links and upper.gap[:1] in tuple("-–—~")):
            used(opening)
            return upper
        return None

    def _is_limit(self, mention: Mention, quantity: Quantity, unit: Mention | None, counted: Mention | None) -> bool:
        """As in "top 3", "the 5 cheapest" and "10 books"."""
        ranks = ("top", "extreme", "most")
        is_ranked = self.sentence.before(mention, *ranks) or self.sentence.after(mention, *ranks, over={"filler"})
        is_had = self.sentence.before(mention, "with", "field", "verb", over={"filler", "whether"})
        is_whole = quantity.text.isdigit() and int(quantity.text) > 0 and not quantity.is_time
        if unit or not is_whole or self.query.limit or is_had or not (is_ranked or counted):
            return False
        self.query.limit = int(quantity.text)
        return bool(used(mention))

    def _is_count(self, mention: Mention, counted: Mention) -> bool:
        """As in "over 2 authors" and "cities with over 5 restaurants"."""
        if (anchor := self._anchor(mention)) and any(column.is_ordered for column in anchor.columns):
            return False
        if self._means_entities(counted):
            return any(not noun.columns[0].is_ordered for noun in self.sentence.unused("field") if noun is not counted)
        return counted.columns[0].many or counted.columns[0].type == "records"

    def _of_count(self, mention: Mention, counted: Mention, tests: list[Test]) -> Condition | None:
        used(counted)
        if not self._means_entities(counted):
            return Condition(counted.columns[0], tests, describe_tests(tests), on_length=True)
        self.query.having += tests
        used(mention)
        return None

    def _means_entities(self, noun: Mention) -> bool:
        return noun.role == "entity" or noun.columns[0] == self.catalogue.title

    def _anchor(self, mention: Mention) -> Mention | None:
        return self.sentence.before(mention, *_NOUNS, over={*LINKS, "compare", "between", "not"})

    def _column_for(
        self, mention: Mention, bounds: Sequence[Quantity], comparison: Mention | None, unit: Mention | None, bare: bool
    ) -> Column:
        """The first of these that can hold the quantity: its unit, the field before it, or what its form implies."""
        anchor, quantity = self._anchor(mention), max(bounds, key=lambda bound: bound.kind != "number")
        following = self.sentence.after(mention, "verb", over={*LINKS, "compared", "quantity", "between"})
        choices = [noun.columns for noun in (unit, anchor, following if quantity.is_time else None, comparison) if noun]
        if self.sentence.before(mention, "quantity", over={"and", "or", "compare", "not"}) and self.placed:
            choices.append((self.placed[-1].condition.column,))
        topic = {"money": "price", "duration": "duration"}.get(quantity.kind, "date" if quantity.is_time else "")
        choices.append(self.vocabulary.columns_about(topic))
        if quantity.kind == "number" and not bare and not (comparison and comparison.columns):
            choices.append(tuple(column for column in self.catalogue.columns if column.type not in MOMENTS))
        for columns in choices:
            if suited := [c for c in columns if c.is_ordered and all(bound.suits(c) for bound in bounds)]:
                return only_one(suited, mention.text)
        raise NotUnderstood(f'No field has or can be compared with "{mention.text}".')

    def _currency(self, quantity: Quantity, column: Column) -> str | None:
        """The currency to keep to, in a column that has several."""
        named, found = currency_of(quantity.text), self.catalogue.currencies(column)
        if quantity.kind == "money" and named and found and named not in found:
            raise NotUnderstood(f"{column.field} is in {', '.join(sorted(found))}, and amounts are not converted.")
        return named if len(found) > 1 else None

    def _of_presence(self, mention: Mention) -> Condition | None:
        """As in "with a website", "no awards", and a yes-or-no field."""
        column = mention.columns[0]
        is_tested = any(
            (placed.condition.column.children or placed.condition.column.field) == (column.children or column.field)
            for placed in self.placed
        )
        if is_tested or len(mention.columns) > 1:
            return None
        if column.type == "boolean" and not self.sentence.before(mention, "each", "by", "sort", over=()):
            return Condition(column, [("=", True)], "is true")
        negation = self.sentence.before(mention, "not", over={*LINKS, "verb"})
        is_measured = self.sentence.after(mention, "extreme", "most", over={"filler"})
        is_named = any(placed.condition.column == self.catalogue.title for placed in self.placed)
        is_had = self.sentence.before(mention, "with", over={"filler"}) and not is_measured and not is_named
        if (negation and not negation.is_used) or is_had:
            return Condition(column, [("present", None)], "is given")
        return None

    def _clauses(self) -> list[Clause]:
        clauses: list[Clause] = []
        for at, (mention, condition) in enumerate(self.placed):
            link = self._link(self.placed[at - 1].mention, mention) if at else ""
            previous = clauses[-1][-1] if clauses else condition
            # One value cannot be two, so "in Rome and Milan" means either.
            is_listed = link == "and" and _are_choices(previous, condition) and not condition.column.many
            if link == "or" or (is_listed and (previous.is_negated or not condition.column.parent)):
                if previous.is_negated and previous.column == condition.column:  # neither A nor B
                    clauses.append([replace(condition, is_negated=True)])
                else:
                    clauses[-1].append(condition)
            else:
                clauses.append([condition])
        for clause in clauses:
            columns = {condition.column for condition in clause}
            if len(columns) > 1 and any(c.column in columns for other in clauses if other is not clause for c in other):
                raise NotUnderstood('It is not clear how far "or" reaches. Ask for each alternative by itself.')
        return clauses

    def _link(self, first: Mention, second: Mention) -> str:
        between = self.sentence.between(first, second)
        if used(next((mention for mention in between if mention.role == "or"), None)):
            return "or"
        is_list = any(mention.role == "and" for mention in between) or any(mark in second.gap for mark in ",、")
        return "and" if is_list else ""


def _are_choices(one: Condition, other: Condition) -> bool:
    are_values = all(c.tests[0][0] in ("IN", "contains", "=") for c in (one, other))
    is_period = one.column.type in MOMENTS and len(one.tests) == len(other.tests) == 2
    return one.column == other.column and not other.is_negated and (are_values or is_period)


def only_one(columns: Sequence[Column], text: str) -> Column:
    own = [column for column in columns if not column.parent] or columns
    if len(own) > 1:
        raise NotUnderstood(f'"{text}" could be about {" or ".join(column.field for column in own)}. Name one.')
    return own[0]
