"""From a question's mentions to a query: what is counted, ranked and shown."""

import re
from collections.abc import Mapping, Sequence

from untemplate.engine.questions.catalogue import MOMENTS, NUMBERS, Column, NotUnderstood
from untemplate.engine.questions.conditions import ConditionReader, only_one
from untemplate.engine.questions.lookup import ValueIndex
from untemplate.engine.questions.mentions import Mention
from untemplate.engine.questions.query import Query, QueryMeasure
from untemplate.engine.questions.sentence import LINKS, TaggedSentence, used
from untemplate.engine.questions.vocabulary import Vocabulary
from untemplate.engine.values.folding import has_han

# For "the top restaurants", with no number.
USUAL_TOP = 10
_NOUNS = ("entity", "field")
_PERIODS = {"month": re.compile("(?i)month|月").search, "year": re.compile("(?i)year|年").search}


def read_question(mentions: Sequence[Mention], vocabulary: Vocabulary, indexes: Mapping[Column, ValueIndex]) -> Query:
    _choose_between_tables(mentions)
    sentence = TaggedSentence(mentions)
    query = ConditionReader(sentence, vocabulary, indexes).read()
    _RequestReader(sentence, vocabulary, query).read()
    sentence.refuse_leftovers()
    return query


def _choose_between_tables(mentions: Sequence[Mention]) -> None:
    """ "Rating" is the entity's own, unless the question speaks of children that have one too."""
    for mention in mentions:
        nested = {c.name for other in mentions if other is not mention for c in other.columns if c.type == "records"}
        for parents in (nested, {None}):
            if columns := tuple(column for column in mention.columns if column.parent in parents):
                mention.columns = columns
                break


class _RequestReader:
    def __init__(self, sentence: TaggedSentence, vocabulary: Vocabulary, query: Query) -> None:
        self.sentence, self.vocabulary, self.query = sentence, vocabulary, query
        self.catalogue = vocabulary.catalogue
        self.title = self.catalogue.title
        self.names_entity = any(c.column == self.title and not c.is_negated for c in query.conditions)

    def read(self) -> None:
        sentence, query = self.sentence, self.query
        self._sort_nouns()
        query.group = self._group()
        self._read_measure()
        if ranking := sentence.take("extreme", "most", "top"):
            self._read_ranking(ranking)
        elif query.having:
            self._group_by_subject()
        self._read_sorting()
        if not query.is_aggregate:
            self._choose_shown()
        self._read_yes_or_no()
        self._join()

    def _sort_nouns(self) -> None:
        """A field that only introduces a condition is used up. After "who", a verb is the field that is asked for."""
        sentence = self.sentence
        tested = {name for c in self.query.conditions for name in (c.column.field, c.column.parent)}
        for mention in sentence.unused("field"):
            is_focus = sentence.before(mention, "which", "count", "each", "by", over={"filler"}) and not sentence.after(
                mention, "value", "quantity", "compare", "between", over={"whether"}
            )
            if not is_focus and any(column.field in tested for column in mention.columns):
                mention.is_used = True
        for verb in sentence.unused("verb"):
            people = tuple(column for column in verb.columns if not column.is_ordered and column.field not in tested)
            if people and sentence.unused("who") and not sentence.unused("field"):
                verb.role, verb.columns = "field", people

    def _group(self) -> Column | None:
        sentence = self.sentence
        is_summary = sentence.unused("count", "aggregate", "total") and not sentence.unused("sort")
        cues = [*sentence.unused("each"), *(sentence.unused("by") if is_summary else ())]
        for cue in cues:
            noun = sentence.after(cue, *_NOUNS, over={"filler"})
            if noun and not noun.is_used and (cue.role == "each" or noun.role == "field"):
                for mention in (noun, *sentence.unused("each")):
                    used(mention)
                return self._subject(noun)
        return None

    def _read_measure(self) -> None:
        sentence, query = self.sentence, self.query
        aggregate, count, total = sentence.take("aggregate"), sentence.take("count"), sentence.take("total")
        if (amount := sentence.take("amount")) and not (aggregate or count or (total and self._numbers())):
            is_about_value = sentence.unused("field") or any(
                verb in self._numbers() for verb in sentence.unused("verb")
            )
            count = amount if sentence.after(amount, *_NOUNS) or not is_about_value else None
        if aggregate and count:
            raise NotUnderstood("An average of counts cannot be computed. Ask for the counts.")
        noun = count and (sentence.after(count, *_NOUNS, over={*LINKS, "value"}) or sentence.before(count, *_NOUNS))
        if noun and noun.role == "field" and noun.columns[0].type in NUMBERS and not noun.is_used:
            count, total = None, total or (None if self.names_entity else count)  # "how many pages" asks for a value
        if aggregate or (total and not count and self._numbers()):
            column = self._measured(aggregate or total, summed=True)
            query.measure = QueryMeasure(aggregate.operator if aggregate else "sum", column)
        elif count or total:
            query.measure = QueryMeasure("count", self._counted(noun))

    def _counted(self, noun: Mention | None) -> Column | None:
        if noun is None or noun.role == "entity" or noun.is_used:
            return None
        used(noun)
        column = only_one(noun.columns, noun.text)
        return None if column == self.title else column

    def _numbers(self) -> list[Mention]:
        return [noun for noun in self.sentence.unused("field", "verb") if _ordered(noun.columns, summed=True)]

    def _measured(self, cue: Mention | None, summed: bool = False) -> Column:
        """The field beside the cue, or else the one that the cue implies, or the one named elsewhere."""
        assert cue
        beside = [find(cue, "field", "verb") for find in (self.sentence.after, self.sentence.before)]
        elsewhere = sorted(self.sentence.mentions, key=lambda mention: mention.is_used)
        for mention in (*(beside[::-1] if has_han(cue.text) else beside), cue, *elsewhere):
            if mention and (columns := _ordered(mention.columns, summed)):
                if cue.columns and not set(columns) & set(cue.columns):
                    continue
                used(mention)
                return only_one(columns, mention.text)
        raise NotUnderstood(f'"{cue.text}" needs a field of numbers, and the question names none.')

    def _read_ranking(self, cue: Mention) -> None:
        sentence, query = self.sentence, self.query
        if cue.role == "top" and (exact := sentence.take("extreme", "most")):  # the top 3 cheapest
            cue = exact
        is_open = cue.role == "top" and not sentence.after(cue, "field", "verb", over=())
        query.order, query.limit = cue.operator, query.limit or (USUAL_TOP if is_open else 1)
        if query.measure:
            self._group_by_subject()
            return
        noun = (sentence.before if has_han(cue.text) else sentence.after)(cue, *_NOUNS, over={*LINKS, "value"})
        is_number = noun and _ordered(noun.columns) if noun else self._numbers()
        if cue.role == "most" and not is_number:
            has_subject = any(other is not noun for other in sentence.unused(*_NOUNS))
            query.measure = QueryMeasure("count", self._counted(noun) if has_subject else None)
            self._group_by_subject()
        elif cue.role == "top" and not self._numbers():
            if sentence.unused("field"):
                query.measure = QueryMeasure("count")
                self._group_by_subject()
            else:
                cue.columns = self.vocabulary.columns_about("rating")
                query.measure = QueryMeasure("", self._measured(cue))
        else:
            query.measure = QueryMeasure("", self._measured(cue))

    def _group_by_subject(self) -> None:
        """What is ranked by a count or an average: "which city has the most restaurants"."""
        query = self.query
        query.measure = query.measure or QueryMeasure("count")
        if query.group and query.order:
            raise NotUnderstood("A count or an average cannot be ranked within each group.")
        subject = self.sentence.take("field")
        query.group = query.group or (self._subject(subject) if subject else self.title)
        if query.group == self.title and not query.measure.column:
            raise NotUnderstood("It is not clear what to count. Name a field.")

    def _subject(self, noun: Mention) -> Column:
        column = only_one(noun.columns, noun.text) if noun.columns else self.title
        if column.type in MOMENTS:
            self.query.period = next((period for period, word in _PERIODS.items() if word(noun.text)), "")
        return self.catalogue.columns_of(column.name)[0] if column.type == "records" else column

    def _read_sorting(self) -> None:
        sentence, query = self.sentence, self.query
        if (cues := sentence.unused("sort")) and not query.order:
            query.order = next((cue.operator for cue in cues if cue.operator), "ASC")
            noun = sentence.after(cues[0], "field") or sentence.before(cues[0], "field")
            if noun and not query.is_aggregate:
                query.measure = QueryMeasure("", only_one(noun.columns, noun.text))
            elif not query.is_aggregate:
                query.measure = QueryMeasure("", self.title)
            for mention in (*cues, noun):
                used(mention)

    def _choose_shown(self) -> None:
        sentence, query = self.sentence, self.query
        nouns = sentence.unused(*_NOUNS)
        asked = [column for mention in nouns for column in mention.columns]
        focus = (
            nouns[0] if nouns and sentence.before(nouns[0], "which", "who", over={"filler", "whether", "by"}) else None
        )
        is_kind = len(asked) == 1 and asked[0].type == "text" and asked[0] != self.title
        if focus and focus.columns and is_kind and not (self.names_entity or query.measure or query.group):
            query.measure, query.group = QueryMeasure("count"), asked[0]  # "which publishers ..." wants each once
            used(focus)
            return
        if self.names_entity and not asked:
            asked = [column for verb in sentence.unused("verb") for column in verb.columns]
        measured = [query.group, query.measure and query.measure.column]
        shows_children = self.names_entity or sentence.unused("who")
        tested = [c.column for c in query.conditions if not c.column.children or shows_children]
        shown = [column for column in (*asked, *measured, *tested) if column and column != self.title]
        if not shown and self.names_entity:
            shown = self.catalogue.columns_of(None)
        if not (shown or nouns or query.clauses):
            raise NotUnderstood("The question names no field and no value.")
        parts = (self.catalogue.columns_of(column.children) if column.children else [column] for column in shown)
        query.shown = list(dict.fromkeys([self.title, *(column for part in parts for column in part)]))
        for mention in nouns:
            used(mention)

    def _read_yes_or_no(self) -> None:
        sentence, query = self.sentence, self.query
        cues = sentence.unused("whether")
        is_closed = cues and (
            cues[0] is sentence.mentions[0] or (has_han(cues[0].text) and not sentence.unused("which"))
        )
        if not (is_closed and self.names_entity) or query.is_aggregate:
            return
        if query.order and not any(len(clause) > 1 for clause in query.clauses):
            raise NotUnderstood("Whether one entity comes first cannot be checked. Ask which one does.")
        query.asked = [clause for clause in query.clauses if clause[0].column != self.title]
        query.clauses = [clause for clause in query.clauses if clause[0].column == self.title]

    def _join(self) -> None:
        query = self.query
        columns = [*query.shown, query.group, query.measure and query.measure.column]
        nested = sorted({column.children for column in columns if column and column.children})
        if len(nested) > 1:
            raise NotUnderstood(f"{' and '.join(nested)} are separate lists. Ask about one at a time.")
        query.joined = nested[0] if nested else None
        for mention in self.sentence.unused("field"):
            mention.is_used = all(column.field == query.joined for column in mention.columns)
        if query.asked and query.joined:
            query.shown, query.joined = [column for column in query.shown if not column.parent], None


def _ordered(columns: Sequence[Column], summed: bool = False) -> list[Column]:
    """The columns that can be ranked or, if `summed`, added up."""
    return [c for c in columns if c.is_ordered and not c.many and (not summed or c.type in (*NUMBERS, "duration"))]
