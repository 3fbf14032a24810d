-- A site's rows of `pages` once stale values are in its `facts`. A page that left the source is listed while it has any.
WITH published AS (
    SELECT page, count(DISTINCT record) AS kept, bool_or(stale) AS stale FROM facts GROUP BY page
), listed AS (
    FROM pages
    UNION ALL BY NAME
    FROM last_pages SEMI JOIN published USING (page) ANTI JOIN pages USING (page)
), judged AS (
    SELECT *, CASE
        WHEN status = 'failed' THEN NULL
        WHEN stale THEN 'stale'
        WHEN records > 0 AND page IN (SELECT page FROM touched) AND (kept IS NULL OR $has_broken_fields) THEN 'withheld'
    END AS verdict
    FROM listed LEFT JOIN published USING (page)
)
SELECT * EXCLUDE (kept, stale, verdict) REPLACE (
    coalesce(verdict, status) AS status,
    CASE WHEN verdict IS NULL THEN reason ELSE $reason END AS reason,
    coalesce(kept, 0) AS records
)
FROM judged
ORDER BY page
