"""The pages behind an answer, and sentences for a question that no field answers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from untemplate.engine.prose.text import sentences
from untemplate.engine.questions.catalogue import Catalogue, Column
from untemplate.engine.questions.vocabulary import singulars
from untemplate.engine.tables.sql import identifier
from untemplate.engine.values.folding import words

MOST_SENTENCES = 3
# Ranking is done in Python, on the pages that hold one of the words.
MOST_DOCUMENTS = 500


class CitedPage(NamedTuple):
    site: str
    page: str


class Dispute(NamedTuple):
    entity: str  # its title
    field: str
    value: str
    is_chosen: bool
    pages: list[CitedPage]


class Quote(NamedTuple):
    sentence: str
    page: CitedPage


def find_pages(catalogue: Catalogue, entity_ids: Sequence[str], columns: Sequence[Column]) -> list[CitedPage]:
    """Those that give the chosen values, in the order of the answer."""
    fields = [column.field for column in columns if column != catalogue.title] or [catalogue.title.field]
    sql = """
        SELECT site, page FROM entity_values
        JOIN unnest($1::VARCHAR[]) WITH ORDINALITY AS found(entity_id, place) USING (entity_id)
        WHERE chosen AND field IN $2 GROUP BY ALL ORDER BY min(place), site, page"""
    pages = catalogue.rows(sql, entity_ids, fields) or catalogue.rows(sql, entity_ids, [catalogue.title.field])
    return [CitedPage(**row) for row in pages]


def find_disputes(catalogue: Catalogue, entity_ids: Sequence[str], columns: Sequence[Column]) -> list[Dispute]:
    """Every version of the values on which pages disagree, the chosen one first."""
    child = ", child" if "child" in catalogue.db.table("entity_values").columns else ""
    rows = catalogue.rows(
        f"""
        WITH versions AS (
            SELECT entity_id, field{child}, min(value) AS value, bool_or(chosen) AS chosen,
                list(DISTINCT [site, page] ORDER BY [site, page]) AS pages
            FROM entity_values
            WHERE entity_id IN (SELECT unnest($1::VARCHAR[])) AND field IN $2 AND normalized IS NOT NULL
            GROUP BY entity_id, field{child}, normalized
            QUALIFY NOT bool_and(bool_or(chosen)) OVER (PARTITION BY entity_id, field{child}))
        SELECT e.{identifier(catalogue.title.name)}::VARCHAR AS entity, v.field, v.value, v.chosen, v.pages
        FROM versions v JOIN {catalogue.table(None)} e USING (entity_id)
        ORDER BY 1, entity_id, v.field{child and ", v.child"}, v.chosen DESC, v.value""",
        entity_ids,
        [column.field for column in columns if column != catalogue.title] or [""],
    )
    return [
        Dispute(row["entity"], row["field"], row["value"], row["chosen"], [CitedPage(*page) for page in row["pages"]])
        for row in rows
    ]


def find_quotes(catalogue: Catalogue, unknown: Sequence[str], titles: Sequence[str]) -> list[Quote]:
    """Sentences with the words that were not understood, from the pages of the named entities if there are any."""
    wanted = sorted({min(singulars(word), key=len) for text in unknown for word in words(text)})
    if not wanted or not catalogue.rows("FROM duckdb_tables() WHERE table_name = 'documents'"):
        return []
    theirs = f"""(site, page) IN (
        SELECT (m.site, m.page) FROM members m JOIN {catalogue.table(None)} e USING (entity_id)
        WHERE e.{identifier(catalogue.title.name)}::VARCHAR IN $2::VARCHAR[])"""
    documents = catalogue.rows(
        f"""
        SELECT site, page, text, len(list_filter($1, lambda word: contains(lower(text), word))) AS hits
        FROM documents
        WHERE hits > 0 AND (len($2::VARCHAR[]) = 0 OR {theirs})
        ORDER BY hits DESC, site, page LIMIT {MOST_DOCUMENTS}""",
        wanted,
        list(titles),
    )
    holding: dict[str, list[Quote]] = defaultdict(list)
    for row in documents:
        for sentence in (found for line in row["text"].splitlines() for found in sentences(line)):
            if any(word in sentence.lower() for word in wanted):
                for word in {word for word in wanted for own in words(sentence) if own.startswith(word)}:
                    holding[word].append(Quote(sentence, CitedPage(row["site"], row["page"])))
    scores: dict[Quote, float] = defaultdict(float)
    for word in wanted:
        for quote in dict.fromkeys(holding[word]):
            scores[quote] += 1 + 1 / len(holding[word])  # more of the words first, then the rarer ones
    return sorted(scores, key=lambda quote: -scores[quote])[:MOST_SENTENCES]
