-- The `new` facts, but with the `old` ones, marked stale, for the `held` pages and for the $broken fields of `pairs`.
WITH partly_held AS (FROM pairs ANTI JOIN held USING (page))
SELECT *
FROM new ANTI JOIN held USING (page)
WHERE NOT (list_contains($broken::VARCHAR[], field) AND page IN (SELECT page FROM partly_held))
UNION ALL
SELECT * REPLACE (true AS stale)
FROM old SEMI JOIN held USING (page)
UNION ALL
SELECT old.* REPLACE (partly_held.page AS page, partly_held.record AS record, true AS stale)
FROM partly_held JOIN old ON old.page = old_page AND old.record = old_record
WHERE list_contains($broken::VARCHAR[], field)
ORDER BY page, record, field, position
