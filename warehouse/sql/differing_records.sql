-- The records whose `new` facts are not their `old` ones. One that arrived has no old page, and one that is lost no page.
WITH records AS (
    SELECT
        is_new, record_id, min(page) AS page, min(template) AS template, min(link) AS link,
        list(DISTINCT field) AS fields, sum(hash(field, value)::HUGEINT) AS whole
    FROM (SELECT true AS is_new, * FROM new UNION ALL SELECT false, * FROM old)
    GROUP BY is_new, record_id
)
SELECT
    record_id, n.page, n.template, coalesce(n.fields, []) AS fields,
    o.page AS old_page, o.template AS old_template, o.link AS old_link
FROM (FROM records WHERE is_new) n FULL JOIN (FROM records WHERE NOT is_new) o USING (record_id)
WHERE n.whole IS DISTINCT FROM o.whole
ORDER BY coalesce(n.page, o.page), record_id
