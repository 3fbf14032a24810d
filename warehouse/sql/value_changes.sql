-- How the `new` facts differ from the `old`, by site and field, with up to $most examples.
-- Values are compared within a page, so that rows which only move do not count.
WITH
    net AS (
        SELECT site, field, page, value, sum(sign) AS n
        FROM (SELECT site, field, page, value, 1 AS sign FROM new UNION ALL SELECT site, field, page, value, -1 FROM old)
        GROUP BY ALL
        HAVING n <> 0
    ),
    by_page AS (
        SELECT
            site, field, page,
            sum(greatest(n, 0)) AS came, sum(greatest(-n, 0)) AS went, least(came, went) AS changed,
            min(value) FILTER (n < 0) AS old_value, min(value) FILTER (n > 0) AS new_value
        FROM net
        GROUP BY site, field, page
    )
SELECT
    site, field,
    sum(came - changed)::BIGINT AS added, sum(changed)::BIGINT AS changed, sum(went - changed)::BIGINT AS removed,
    min_by({'page': page, 'old': old_value, 'new': new_value}, (changed = 0, went = 0, page), $most) AS examples
FROM by_page
GROUP BY site, field
ORDER BY site, field
