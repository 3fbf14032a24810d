-- The values of the `unpaired` versions. With each: how many old records had it, and how many there were.
WITH
    cells AS MATERIALIZED (
        SELECT number, is_new, scope, page, row, is_alone, field, value
        FROM (SELECT false AS is_new, * FROM old UNION ALL SELECT true, * FROM new)
        JOIN (FROM versions SEMI JOIN unpaired USING (number)) USING (is_new, scope, page, row)
    ),
    holders AS (
        SELECT scope, field, value, count(DISTINCT id) AS holders
        FROM old SEMI JOIN cells USING (scope, field, value) GROUP BY ALL
    ),
    sizes AS (SELECT scope, count(*) AS size FROM versions WHERE NOT is_new GROUP BY scope)
SELECT number, is_new, scope, page, row, is_alone, field, value, coalesce(holders, 1), size
FROM cells JOIN sizes USING (scope) LEFT JOIN holders USING (scope, field, value)
ORDER BY number, field, value
