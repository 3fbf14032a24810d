-- The `new` facts, but with the `old` ones, marked stale, wherever the $broken fields of `pairs` differ.
-- With $withholds, a record that arrived loses those fields. With $restore, the records that were lost are put back.
WITH
    broken_cells AS (
        SELECT page, record, hash(field, value, child)::HUGEINT AS cell
        FROM new WHERE list_contains($broken::VARCHAR[], field)
        UNION ALL
        SELECT pairs.page, pairs.record, -hash(field, value, child)::HUGEINT
        FROM pairs JOIN old ON old.page = old_page AND old.record = old_record
        WHERE list_contains($broken::VARCHAR[], field)
    ),
    held AS MATERIALIZED (
        FROM pairs SEMI JOIN (SELECT page, record FROM broken_cells GROUP BY ALL HAVING sum(cell) <> 0) USING (page, record)
        WHERE old_page IS NOT NULL OR $withholds
    ),
    -- A lost record follows those that its page has now.
    restored AS (
        SELECT
            old_page, old_record,
            if(last IS NULL, old_record, last + row_number() OVER (PARTITION BY old_page ORDER BY old_record)) AS record
        FROM pairs LEFT JOIN (SELECT page AS old_page, max(record) AS last FROM new GROUP BY page) USING (old_page)
        WHERE page IS NULL AND $restore
    )
SELECT new.*
FROM new LEFT JOIN held USING (page, record)
WHERE held.page IS NULL OR NOT list_contains($broken::VARCHAR[], field)
UNION ALL
SELECT old.* REPLACE (held.page AS page, held.record AS record, held.link AS link, true AS stale)
FROM held JOIN old ON old.page = old_page AND old.record = old_record
WHERE list_contains($broken::VARCHAR[], field)
UNION ALL
SELECT old.* REPLACE (restored.record AS record, true AS stale)
FROM restored JOIN old ON old.page = old_page AND old.record = old_record
ORDER BY page, record, field, child, position
