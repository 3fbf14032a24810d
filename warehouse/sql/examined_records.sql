-- A sample of `pairs`, with the values of both sides.
WITH
    chosen AS (
        SELECT *, row_number() OVER (ORDER BY md5_number(page || ' ' || record)) AS number
        FROM pairs
        QUALIFY number <= $most
    ),
    sides AS (
        SELECT number, 'new' AS side, field, value, position FROM chosen JOIN new USING (page, record)
        UNION ALL
        SELECT number, 'old', field, value, position FROM chosen JOIN old ON old.page = old_page AND old.record = old_record
    )
SELECT number, side, field, list(value ORDER BY position, value) AS "values"
FROM sides
GROUP BY ALL
ORDER BY ALL
