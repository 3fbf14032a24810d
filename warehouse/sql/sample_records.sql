-- A fair and repeatable sample of up to $most records of `facts`, with a row for each field, and for each child's.
WITH chosen AS (
    SELECT page, record, row_number() OVER (ORDER BY rank, page, record) AS number
    FROM (
        SELECT page, record, md5_number(page || ' ' || record) AS rank
        FROM (SELECT DISTINCT page, record FROM facts)
        ORDER BY rank, page, record
        LIMIT $most
    )
)
SELECT number, field, child, list(value ORDER BY position, value) AS "values"
FROM facts JOIN chosen USING (page, record)
WHERE list_contains($fields::VARCHAR[], field)
GROUP BY ALL
ORDER BY number, child NULLS FIRST, field
