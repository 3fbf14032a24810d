-- The rows of `changes` for run $run_id, counted under names such as "entities added" and "values changed".
SELECT if(field IS NULL, 'entities ', 'values ') || change AS what, count(*) AS n
FROM changes WHERE run_id = $run_id
GROUP BY what
ORDER BY what
