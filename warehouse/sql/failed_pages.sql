-- For each site with pages that could not be fetched: how many, how many still give values, and the commonest reason.
SELECT site, sum(failed)::BIGINT AS failed, sum(stale)::BIGINT AS stale, first(reason ORDER BY failed DESC, reason) AS reason
FROM (
    SELECT site, reason, count(*) AS failed, count(*) FILTER (records > 0) AS stale
    FROM pages WHERE status = 'failed' GROUP BY site, reason
)
GROUP BY site
