-- Each `new` record with the `old` one that it was. One that arrived has no old side, and one that is lost no new side.
WITH
    facts AS (
        SELECT true AS is_new, page, record, field, value, link, NULL::VARCHAR AS template FROM new
        UNION ALL
        SELECT false, page, record, field, value, link, template FROM old
    ),
    records AS MATERIALIZED (
        SELECT
            is_new, page, record, min(template) AS template, min(link) AS link, count(*) AS size,
            sum(hash(field, value)::HUGEINT) AS whole,
            coalesce(sum(hash(field, value)::HUGEINT) FILTER (list_contains($steady::VARCHAR[], field)), whole) AS steady
        FROM facts
        GROUP BY is_new, page, record
    ),
    -- First those whose $steady fields are as they were, in order where several are alike.
    numbered AS (SELECT *, row_number() OVER (PARTITION BY is_new, steady ORDER BY page, record) AS nth FROM records),
    alike AS MATERIALIZED (
        SELECT n.page, n.record, o.page AS old_page, o.record AS old_record
        FROM (FROM numbered WHERE is_new) n JOIN (FROM numbered WHERE NOT is_new) o USING (steady, nth)
    ),
    rest AS MATERIALIZED (
        FROM records ANTI JOIN (
            SELECT true AS is_new, page, record FROM alike UNION ALL SELECT false, old_page, old_record FROM alike
        ) USING (is_new, page, record)
    ),
    -- Then by votes, whatever the field, as fields may have been swapped. A value that few old records had is a vote,
    -- and counts double in a $core field. So does being the only record of the same page.
    rest_values AS MATERIALIZED (
        SELECT is_new, page, record, size, value, bool_or(list_contains($core::VARCHAR[], field)) AS is_core
        FROM facts JOIN rest USING (is_new, page, record)
        GROUP BY ALL
    ),
    telling AS (FROM rest_values WHERE NOT is_new QUALIFY count(*) OVER (PARTITION BY value) <= 3),
    singles AS (FROM records QUALIFY count(*) OVER (PARTITION BY is_new, page) = 1),
    rest_singles AS (FROM singles SEMI JOIN rest USING (is_new, page, record)),
    votes AS (
        SELECT
            n.page, n.record, o.page AS old_page, o.record AS old_record, abs(n.size - o.size) AS gap,
            if(n.is_core AND o.is_core, 2.0, 1.0) AS weight
        FROM (FROM rest_values WHERE is_new) n JOIN telling o USING (value)
        UNION ALL
        SELECT page, n.record, page, o.record, abs(n.size - o.size), 2.5
        FROM (FROM rest_singles WHERE is_new) n JOIN (FROM rest_singles WHERE NOT is_new) o USING (page)
    ),
    favourites AS (
        SELECT page, record, old_page, old_record, gap, sum(weight) AS total
        FROM votes
        GROUP BY page, record, old_page, old_record, gap
        HAVING total >= 2 OR page = old_page  -- one shared value can be chance
        QUALIFY row_number() OVER (
            PARTITION BY page, record ORDER BY total DESC, page <> old_page, gap, old_page, old_record
        ) = 1
    ),
    pairs AS (
        FROM alike
        UNION ALL
        SELECT page, record, old_page, old_record
        FROM favourites
        QUALIFY row_number() OVER (
            PARTITION BY old_page, old_record ORDER BY total DESC, page <> old_page, gap, page, record
        ) = 1
    )
SELECT
    n.page, n.record, n.link, o.page AS old_page, o.record AS old_record, o.link AS old_link, o.template,
    coalesce(n.whole = o.whole, false) AS same
FROM (FROM records WHERE is_new) n
LEFT JOIN pairs p USING (page, record)
FULL JOIN (FROM records WHERE NOT is_new) o ON o.page = p.old_page AND o.record = p.old_record
ORDER BY ALL
