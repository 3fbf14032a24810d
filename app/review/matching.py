"""SQL for the entities that a typed query means."""

from untemplate.engine.values import find_spans, possible_keys
from untemplate.engine.values.folding import key
from untemplate.review.published import Json
from untemplate.schemas.fields import Fields, naming_fields

# Each word is one more test on every value of the table. A longer query is found by its first words.
MOST_WORDS = 8

# An exact name comes first, then any exact value, then one that holds the words as they were typed.
_MATCHES = """
    SELECT entity_id, 4 * bool_or({is_name})::INT + 2 * bool_or({equal} OR normalized = $phrase)::INT
        + bool_or(contains(normalized, $phrase))::INT AS closeness
    FROM entity_values WHERE {equal} OR {any} GROUP BY entity_id HAVING bool_or({equal}) OR ({all})
    UNION ALL SELECT entity_id, 8 FROM {table} WHERE entity_id = $query
"""


class EntitySearch:
    """An entity matches if it has each word and date of the query in some value, or the whole as a typed value."""

    def __init__(self, query: str, fields: Fields) -> None:
        self._query, self._fields = query, fields
        self.values: Json = {"query": query, "phrase": key(query)}

    def _bound(self, text: str) -> str:
        self.values[name := f"text{len(self.values)}"] = text
        return f"${name}"

    def _has_word(self, word: str) -> str:
        written = f"contains({'value' if word == word.upper() else 'lower(value)'}, {{}})"
        if not key(word):
            return written.format(self._bound(word))
        # `normalized` is folded, so it finds Traditional Chinese by Simplified. A typed value's words are not in it.
        typed = ", ".join(self._bound(name) for name, field in self._fields.items() if field.type != "text")
        folded = f"contains(normalized, {self._bound(key(word))})"
        return f"({folded} OR (field IN ({typed}) AND {written.format(self._bound(word))}))" if typed else folded

    def _has_date(self, text: str) -> str:
        """With its day or its month first."""
        tests = [
            f"(field = {self._bound(name)} AND starts_with(normalized, {self._bound(day)}))"
            for name, field in self._fields.items()
            if field.type in ("date", "datetime")
            for day in sorted(possible_keys(text, "date"))
        ]
        return " OR ".join(tests) or "false"

    def _terms(self) -> tuple[list[str], list[str]]:
        """The tests on a single value, and the conditions on an entity."""
        tests: list[str] = []

        def has_words(text: str) -> list[str]:
            own = [self._has_word(word) for word in text.lower().split()[: max(MOST_WORDS - len(tests), 0)]]
            tests.extend(own)
            return [f"bool_or({test})" for test in own]

        conditions, at = [], 0
        for start, end in list(find_spans(self._query, "date"))[:MOST_WORDS]:
            conditions += has_words(self._query[at:start])
            as_words = " AND ".join(has_words(self._query[start:end])) or "false"
            tests.append(as_date := self._has_date(self._query[start:end]))
            conditions.append(f"(bool_or({as_date}) OR {as_words})")
            at = end
        return tests, conditions + has_words(self._query[at:])

    def sql(self, table: str) -> str:
        """It has the columns entity_id and closeness, and takes `values`."""
        tests, conditions = self._terms()
        equal = [
            f"(normalized = {self._bound(found)} AND field = {self._bound(name)})"
            for name, field in self._fields.items()
            if (0, len(self._query)) in find_spans(self._query, field.type)
            for found in sorted(possible_keys(self._query, field.type))
        ]
        names = ", ".join(map(self._bound, naming_fields(self._fields))) or "NULL"
        return _MATCHES.format(
            is_name=f"coalesce(field IN ({names}) AND normalized = $phrase, false)",
            equal=" OR ".join(equal) or "false",
            any=" OR ".join(tests),
            all=" AND ".join(conditions),
            table=table,
        )
