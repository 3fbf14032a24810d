-- A site's rows of `pages` once its `extracted` facts have given way to `facts`, in which some values are held.
-- A page that left the source is listed while it has any. The pages in $unread should have given a record.
WITH published AS (
    SELECT page, count(DISTINCT record) AS kept, count(*) AS size, bool_or(stale) AS stale FROM facts GROUP BY page
), listed AS (
    FROM pages
    UNION ALL BY NAME
    SELECT * REPLACE (NULL AS digest)
    FROM last_pages SEMI JOIN published USING (page) ANTI JOIN pages USING (page)
), judged AS (
    SELECT *, CASE
        WHEN status = 'failed' THEN NULL
        WHEN stale THEN 'stale'
        WHEN page IN (SELECT unnest($unread::VARCHAR[])) THEN 'unread'
        WHEN coalesce(size, 0) < extracted_size THEN 'withheld'
    END AS verdict
    FROM listed
    LEFT JOIN published USING (page)
    LEFT JOIN (SELECT page, count(*) AS extracted_size FROM extracted GROUP BY page) USING (page)
)
SELECT * EXCLUDE (kept, size, stale, extracted_size, verdict) REPLACE (
    coalesce(verdict, status) AS status,
    CASE
        WHEN verdict IS NULL OR verdict = 'unread' THEN reason
        ELSE concat_ws(' Now: ', $reason, if(status <> 'stale', reason, NULL))
    END AS reason,
    coalesce(kept, 0) AS records
)
FROM judged
ORDER BY page
