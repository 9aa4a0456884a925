{% from "outbox/sql/macros.sql" import PENDING %}
SELECT task_name
FROM unnest(%(task_names)s::text[]) AS task_name
WHERE (
    SELECT min(expires_at) FROM published WHERE status = {{ PENDING }} AND destination = task_name
) <= statement_timestamp()
