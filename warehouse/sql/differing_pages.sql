-- The pages whose `new` facts are not their `old` ones.
SELECT page
FROM (SELECT page, record, field, value, 1 AS sign FROM new UNION ALL SELECT page, record, field, value, -1 FROM old)
GROUP BY page
HAVING sum(sign * hash(record, field, value)::HUGEINT) <> 0
