"""Answering a question in English or Chinese from a warehouse.

The question is cut into mentions of grammar, fields, values and quantities. Those become a query, and that SQL.
A word that is in no mention, or a mention that finds no use, declines the question: no condition is ever dropped.
"""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

from untemplate.engine.questions.catalogue import Catalogue, Column, NotUnderstood
from untemplate.engine.questions.evidence import CitedPage, Dispute, Quote, find_disputes, find_pages, find_quotes
from untemplate.engine.questions.lookup import Fit, ValueIndex
from untemplate.engine.questions.mentions import Mention, find_mentions
from untemplate.engine.questions.query import Query
from untemplate.engine.questions.reading import read_question
from untemplate.engine.questions.sql import SqlWriter, in_words
from untemplate.engine.questions.vocabulary import Vocabulary
from untemplate.engine.values.folding import has_han
from untemplate.engine.values.taxonomy import Taxonomy
from untemplate.schemas.errors import InputError

__all__ = ["Answer", "Answerer", "Declined"]

# Every run of a question's words is looked up, so the work grows with the square of its length.
LONGEST_QUESTION = 300


class Answer(NamedTuple):
    rows: pa.Table
    reading: str
    sql: str
    notes: list[str]
    pages: list[CitedPage]
    disputes: list[Dispute]


class Declined(NamedTuple):
    reason: str
    fields: list[str]
    quotes: list[Quote]


class Answerer:
    def __init__(self, db: DuckDBPyConnection, taxonomy: Sequence[Path] = ()) -> None:
        self.catalogue = Catalogue(db)
        self.vocabulary = Vocabulary(self.catalogue, Taxonomy(taxonomy))
        self.indexes = {
            column: ValueIndex(self.catalogue, column) for column in self.catalogue.columns if column.is_text
        }

    def ask(self, question: str) -> Answer | Declined:
        if len(question) > LONGEST_QUESTION:
            raise InputError(f"The question has over {LONGEST_QUESTION} characters. Ask one thing at a time.")
        mentions = find_mentions(question, self.vocabulary, list(self.indexes.values()))
        unknown = _unknown_phrases(mentions)
        try:
            if unknown:
                raise NotUnderstood("No field or value matches " + " or ".join(f'"{text}"' for text in unknown) + ".")
            return self._answer(read_question(mentions, self.vocabulary, self.indexes))
        except NotUnderstood as error:
            matches = (match for mention in mentions for match in mention.matches if match.fit != Fit.WORDS)
            titles = [value for match in matches if match.column == self.catalogue.title for value in match.values]
            fields = [column.field for column in self.catalogue.columns if column.type != "records"]
            return Declined(str(error), fields, find_quotes(self.catalogue, unknown, titles))

    def _answer(self, query: Query) -> Answer:
        catalogue, writer = self.catalogue, SqlWriter(query, self.catalogue)
        table = catalogue.db.sql(writer.statement(with_entities=True)).to_arrow_table()
        last = table.num_columns - 1
        entity_ids = list(dict.fromkeys(found for ids in table.column(last).to_pylist() for found in ids or ()))
        return Answer(
            table.remove_column(last),
            in_words(query, catalogue.entity),
            writer.statement(),
            [*query.notes, *self._caveats(query)],
            find_pages(catalogue, entity_ids, query.columns),
            find_disputes(catalogue, entity_ids, query.columns),
        )

    def _caveats(self, query: Query) -> list[str]:
        notes = []
        compared: list[Column | None] = [
            condition.column for condition in query.conditions if condition.tests[-1][0] != "currency"
        ]
        if query.measure:
            compared.append(query.measure.column)
        for column in dict.fromkeys(compared):
            if column and len(found := self.catalogue.currencies(column)) > 1:
                notes.append(f"{column.field} mixes {', '.join(sorted(found))}. The amounts were not converted.")
        return notes


def _unknown_phrases(mentions: Sequence[Mention]) -> list[str]:
    runs = groupby(mentions, key=lambda mention: mention.role == "unknown")
    phrases = [[mention.text for mention in run] for is_unknown, run in runs if is_unknown]
    return [("" if has_han(texts[0]) else " ").join(texts) for texts in phrases]
