-- What the merged table lost in run $run_id: rows, where `field` is null, and the values of rows that stayed.
WITH
    removed AS (SELECT entity_id, field FROM changes WHERE run_id = $run_id AND change = 'removed'),
    losses AS (
        SELECT field, count(*) AS lost
        FROM removed
        WHERE field IS NULL OR entity_id NOT IN (SELECT entity_id FROM removed WHERE field IS NULL)
        GROUP BY field
    )
SELECT field, lost, entities AS had
FROM losses, (SELECT entities FROM runs WHERE run_id = $run_id - 1)
ORDER BY field NULLS FIRST
