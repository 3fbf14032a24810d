-- How the `new` facts differ from the `old`, by site and field, with up to $most examples.
-- Values are compared within a record, so that rows which only move do not count. Without $has_ids, as
-- just after an upgrade, they are compared within a page.
WITH
    net AS (
        SELECT site, field, if($has_ids, record_id::VARCHAR, page) AS unit, value, min(page) AS page, sum(sign) AS n
        FROM (
            SELECT site, field, record_id, page, value, 1 AS sign FROM new
            UNION ALL
            SELECT site, field, record_id, page, value, -1 FROM old
        )
        GROUP BY ALL
        HAVING n <> 0
    ),
    by_record AS (
        SELECT
            site, field, unit, arg_max(page, n) AS page,
            sum(greatest(n, 0)) AS came, sum(greatest(-n, 0)) AS went, least(came, went) AS changed,
            min(value) FILTER (n < 0) AS old_value, min(value) FILTER (n > 0) AS new_value
        FROM net
        GROUP BY site, field, unit
    )
SELECT
    site, field,
    sum(came - changed)::BIGINT AS added, sum(changed)::BIGINT AS changed, sum(went - changed)::BIGINT AS removed,
    min_by({'page': page, 'old': old_value, 'new': new_value}, (changed = 0, went = 0, page, unit), $most) AS examples
FROM by_record
GROUP BY site, field
ORDER BY site, field
