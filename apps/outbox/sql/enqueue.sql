{% from "outbox/sql/macros.sql" import PENDING %}
-- Only a periodic job can conflict. If it is already pending, it keeps its position and its cursor.
INSERT INTO published AS job (id, destination, body, headers, added, expires_at, retry, status)
VALUES (
    %(id)s, %(task_name)s, %(payload)s::jsonb, jsonb_build_object('correlation_id', %(correlation_id)s::text),
    greatest(%(due_at)s::timestamptz, statement_timestamp()), coalesce(%(due_at)s::timestamptz, statement_timestamp()),
    0, {{ PENDING }}
)
ON CONFLICT (id) DO UPDATE
SET headers = excluded.headers, added = excluded.added, expires_at = excluded.expires_at, retry = 0, status = {{ PENDING }}
WHERE job.status <> {{ PENDING }}
