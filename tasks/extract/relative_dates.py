"""A date such as "yesterday" gets the day that it means, while the time of its page is at hand."""

import pyarrow as pa
import pyarrow.compute as pc

from untemplate.engine.values.locales import known_locale
from untemplate.engine.values.times.relative_dates import with_date
from untemplate.schemas.fields import Fields, leaf_fields


def with_dates(facts: pa.Table, pages: pa.Table, fields: Fields, locale: str | None) -> pa.Table:
    """`pages` has the `fetched_at` and `language` of each `page`."""
    names = [name for name, field in leaf_fields(fields).items() if field.type in ("date", "datetime")]
    if not names or not len(facts):
        return facts
    # A relative date has a word and no year.
    has_word, has_year = (pc.match_substring_regex(facts["value"], pattern) for pattern in (r"\pL", r"\d{4}"))
    is_date = pc.is_in(facts["field"], pa.array(names, pa.string()))
    may_be = pc.and_(is_date, pc.and_not(has_word, has_year)).fill_null(False).combine_chunks()
    chosen = facts.filter(may_be)
    if not len(chosen):
        return facts
    own = pages.select(["fetched_at", "language"]).take(pc.index_in(chosen["page"], pages["page"].combine_chunks()))
    texts = [
        with_date(text, page["fetched_at"], known_locale(locale or page["language"])) if page["fetched_at"] else text
        for text, page in zip(chosen["value"].to_pylist(), own.to_pylist(), strict=True)
    ]
    values = pc.replace_with_mask(facts["value"], may_be, pa.array(texts, pa.string()))
    return facts.set_column(facts.schema.get_field_index("value"), "value", values)
