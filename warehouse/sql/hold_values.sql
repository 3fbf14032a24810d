-- The `new` facts, but with the `old` ones, marked stale, for what is `held`: a field of a record or, where that is
-- empty, all of it. The records in `dropped` are left out.
WITH
    kept AS NOT MATERIALIZED (
        FROM new
        ANTI JOIN dropped USING (record_id)
        ANTI JOIN (FROM held WHERE field = '') USING (record_id)
        ANTI JOIN held USING (record_id, field)
    ),
    restored AS MATERIALIZED (
        FROM old SEMI JOIN (FROM held WHERE field = '') USING (record_id)
        UNION
        FROM old SEMI JOIN held USING (record_id, field)
    ),
    places AS MATERIALIZED (
        SELECT record_id, min(page) AS page, min(record) AS record, min(link) AS link
        FROM new ANTI JOIN dropped USING (record_id) GROUP BY record_id
    ),
    -- A lost record follows those that its page has now.
    lost_places AS (
        SELECT
            record_id, page,
            if(last IS NULL, record, last + row_number() OVER (PARTITION BY page ORDER BY record)) AS record, link
        FROM (
            SELECT record_id, min(page) AS page, min(record) AS record, min(link) AS link
            FROM restored ANTI JOIN places USING (record_id) GROUP BY record_id
        )
        LEFT JOIN (
            SELECT page, max(record) AS last FROM places
            WHERE record_id IN (SELECT record_id FROM kept UNION SELECT record_id FROM restored) GROUP BY page
        ) USING (page)
    )
FROM kept
UNION ALL
SELECT restored.* REPLACE (place.page AS page, place.record AS record, place.link AS link, true AS stale)
FROM restored JOIN (FROM places UNION ALL FROM lost_places) place USING (record_id)
ORDER BY page, record, field, child, position
