-- A row for each `old` and each `new` record. A new one has the id of the old one that it plainly is, or else null.
-- It also has the id that it gets if it turns out to be none of them: that of a `departed` record, or a fresh one.
WITH
    versions AS MATERIALIZED (
        SELECT
            side, scope, page, row, min(id) AS id,
            sum(hash(field, value)::HUGEINT) AS whole,
            coalesce(sum(hash(field, value)::HUGEINT) FILTER (list_contains($steady::VARCHAR[], field)), whole) AS steady,
            row_number() OVER (PARTITION BY side, scope, page, whole ORDER BY row) AS nth,
            row_number() OVER (PARTITION BY side, scope, steady ORDER BY page, row) AS twin
        FROM (SELECT 'old' AS side, * FROM old UNION ALL SELECT 'new', * FROM new UNION ALL SELECT 'departed', * FROM departed)
        GROUP BY side, scope, page, row
    ),
    -- First those that are on the same page with the same values, in order where several are alike.
    unmoved AS (
        SELECT *, min(id) FILTER (side = 'old') OVER (PARTITION BY scope, page, whole, nth) AS unmoved_id,
            count(*) OVER (PARTITION BY scope, page, whole, nth) = 2 AS is_unmoved
        FROM versions WHERE side <> 'departed'
    ),
    -- Then those that alone have their $steady fields, before and now.
    moved AS (
        SELECT *, CASE WHEN count(*) OVER alike = 2 AND count(*) FILTER (side = 'old') OVER alike = 1
            THEN min(id) FILTER (side = 'old') OVER alike END AS moved_id
        FROM unmoved
        WINDOW alike AS (PARTITION BY scope, steady, is_unmoved)
    )
SELECT
    side = 'new' AS is_new, scope, page, row,
    count(*) OVER (PARTITION BY side, scope, page) = 1 AS is_alone,
    CASE WHEN side = 'old' THEN id WHEN is_unmoved THEN unmoved_id ELSE moved_id END AS id,
    departed_id,
    (hash(scope, steady, twin) >> 2)::BIGINT AS fresh_id
FROM moved
LEFT JOIN (
    SELECT scope, steady, min(id) AS departed_id FROM versions
    WHERE side = 'departed' AND id NOT IN (SELECT id FROM versions WHERE side = 'old')
    GROUP BY ALL
) USING (scope, steady)
ORDER BY is_new, scope, page, row
