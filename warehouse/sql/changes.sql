-- How the `new` entities differ from the `old`. Both have a row for each entity, with no field, and one for each value.
SELECT
    $run_id::BIGINT AS run_id,
    coalesce(new.entity_id, old.entity_id) AS entity_id,
    nullif(coalesce(new.field, old.field), '') AS field,
    CASE WHEN old.entity_id IS NULL THEN 'added' WHEN new.entity_id IS NULL THEN 'removed' ELSE 'changed' END AS change,
    old.value AS old_value,
    new.value AS new_value
FROM old FULL JOIN new ON old.entity_id = new.entity_id AND old.field = new.field
WHERE old.entity_id IS NULL OR new.entity_id IS NULL OR old.value <> new.value
ORDER BY 2, 3 NULLS FIRST
