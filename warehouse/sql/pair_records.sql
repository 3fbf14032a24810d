-- For each `new` record, the `old` one that it was, if any. Fields are ignored, because they may have been swapped:
-- a value that only one old record had is a vote for it, and so is being the only record of the same page.
WITH
    old_values AS (SELECT DISTINCT page, record, value FROM old),
    telling AS (SELECT value, any_value(page) AS page, any_value(record) AS record FROM old_values GROUP BY value HAVING count(*) = 1),
    old_singles AS (SELECT page, min(record) AS record FROM old GROUP BY page HAVING min(record) = max(record)),
    new_singles AS (SELECT page, min(record) AS record FROM new GROUP BY page HAVING min(record) = max(record)),
    votes AS (
        SELECT new.page, new.record, telling.page AS old_page, telling.record AS old_record, 1.0 AS weight
        FROM new JOIN telling USING (value)
        UNION ALL
        SELECT page, new_singles.record, page, old_singles.record, 2.5
        FROM new_singles JOIN old_singles USING (page)
    ),
    best AS (
        SELECT page, record, old_page, old_record
        FROM votes
        GROUP BY page, record, old_page, old_record
        HAVING sum(weight) >= 2 OR page = old_page  -- one shared value can be chance
        QUALIFY row_number() OVER (PARTITION BY page, record ORDER BY sum(weight) DESC, old_page, old_record) = 1
    )
SELECT page, record, old_page, old_record
FROM (SELECT DISTINCT page, record FROM new) LEFT JOIN best USING (page, record)
