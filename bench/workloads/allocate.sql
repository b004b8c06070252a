-- Builds and takes apart strings and JSON, each of which is an allocation.
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT 600000)
SELECT count(DISTINCT upper(json_extract(json_object('key', printf('%d-%x', n, n * n)), '$.key')))
FROM numbers;
