-- Each row is [line, address, options, error]. `bulk_create` is too slow for a full file.
INSERT INTO accounts_importrow (relationship_import_id, position, line, address, options, outcome, reason)
SELECT %(import_id)s::bigint, position, (element ->> 0)::int, element ->> 1, element -> 2,
    CASE WHEN element ->> 3 = '' THEN 'waiting' ELSE 'skipped' END, element ->> 3
FROM jsonb_array_elements(%(rows)s) WITH ORDINALITY AS numbered (element, position)
