-- Up to $most of each template's `pairs` that differ, with the values of both sides. Each stands for `weight` pairs.
WITH
    chosen AS MATERIALIZED (
        SELECT *, greatest(count(*) OVER (PARTITION BY template) / $most, 1) AS weight
        FROM pairs
        WHERE page IS NOT NULL AND NOT same
        QUALIFY row_number() OVER (PARTITION BY template ORDER BY md5_number(page || ' ' || record)) <= $most
    ),
    cells AS (
        SELECT true AS is_new, page, record, field, value, rule_id, child, position
        FROM chosen JOIN new USING (page, record)
        UNION ALL
        SELECT false, chosen.page, chosen.record, field, value, rule_id, child, position
        FROM chosen JOIN old ON old.page = old_page AND old.record = old_record
    )
SELECT
    page, record, template, weight, is_new, field,
    list(value ORDER BY child, position, value) AS "values", min(rule_id) AS rule_id
FROM cells JOIN chosen USING (page, record)
GROUP BY ALL
ORDER BY ALL
