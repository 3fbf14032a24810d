-- How many `old` records have each field, by template. A null template stands for the site, and a null field for any.
SELECT template, field, count(DISTINCT record_id) AS records
FROM old
GROUP BY CUBE (template, field)
