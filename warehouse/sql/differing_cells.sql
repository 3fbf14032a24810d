-- Each field that differs in the records that are `staying`, with its values before and now.
-- `holders` counts the old records that had the rarest of its old values.
WITH
    cells AS (
        SELECT is_new, record_id, field, list(value ORDER BY child, position, value) AS texts, min(rule_id) AS rule_id
        FROM (SELECT true AS is_new, * FROM new UNION ALL SELECT false, * FROM old) SEMI JOIN staying USING (record_id)
        GROUP BY is_new, record_id, field
    ),
    differing AS MATERIALIZED (
        SELECT record_id, field, o.texts AS old_texts, n.texts AS new_texts, o.rule_id AS old_rule, n.rule_id AS new_rule
        FROM (FROM cells WHERE is_new) n FULL JOIN (FROM cells WHERE NOT is_new) o USING (record_id, field)
        WHERE n.texts IS DISTINCT FROM o.texts
    ),
    frequencies AS (
        SELECT field, value, count(DISTINCT record_id) AS holders FROM old SEMI JOIN differing USING (field) GROUP BY ALL
    ),
    rarest AS (
        SELECT record_id, field, min(holders) AS holders
        FROM old SEMI JOIN differing USING (record_id, field) JOIN frequencies USING (field, value)
        GROUP BY ALL
    )
SELECT record_id, field, coalesce(old_texts, []), coalesce(new_texts, []), old_rule, new_rule, coalesce(holders, 0)
FROM differing LEFT JOIN rarest USING (record_id, field)
ORDER BY record_id, field
