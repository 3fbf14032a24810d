-- The entities that run $run_id changes, up to $most, with their cells. `others` are those that records came from or went to.
WITH own AS MATERIALIZED (
    FROM changes WHERE run_id = $run_id
), wholes AS (
    SELECT entity_id, change FROM own WHERE field IS NULL
), moves AS MATERIALIZED (
    SELECT DISTINCT old.entity_id AS source, new.entity_id AS target
    FROM (FROM old_members JOIN (SELECT DISTINCT * FROM old_ids) USING (site, page, record)) AS old
    JOIN (
        FROM members JOIN (SELECT DISTINCT site, page, record, record_id FROM facts) USING (site, page, record)
    ) AS new USING (site, record_id)
    WHERE source <> target
), partners AS (
    SELECT entity_id, list(other ORDER BY other) AS others FROM (
        SELECT target AS entity_id, source AS other FROM moves SEMI JOIN wholes ON target = wholes.entity_id
        UNION ALL
        SELECT source, target FROM moves
        WHERE source IN (SELECT entity_id FROM wholes) OR target NOT IN (SELECT entity_id FROM wholes)
    ) GROUP BY entity_id
), shown AS MATERIALIZED (
    SELECT entity_id, coalesce(others, []) AS others, CASE
        WHEN others IS NULL THEN coalesce(wholes.change, 'changed')
        WHEN wholes.change = 'added' THEN 'split'
        WHEN wholes.change = 'removed' THEN 'joined'
        ELSE 'regrouped'
    END AS kind, list_position(['split', 'joined', 'regrouped', 'removed', 'changed', 'added'], kind) AS place
    FROM (SELECT entity_id FROM own UNION SELECT entity_id FROM partners)
    LEFT JOIN wholes USING (entity_id) LEFT JOIN partners USING (entity_id)
    ORDER BY place, entity_id LIMIT $most
)
SELECT entity_id, kind AS change, others, coalesce(cells, []) AS cells
FROM shown LEFT JOIN (
    SELECT entity_id, list({'field': field, 'old': old_value, 'new': new_value} ORDER BY field) AS cells
    FROM own SEMI JOIN shown USING (entity_id) WHERE field IS NOT NULL GROUP BY entity_id
) USING (entity_id)
ORDER BY place, entity_id
