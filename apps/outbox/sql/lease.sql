{% from "outbox/sql/macros.sql" import PENDING, commit_asynchronously, get_version, set_dead_lettered %}
-- Postpones due jobs by the lease before they are sent, so a job whose message is lost becomes due again.
WITH due AS MATERIALIZED (
    SELECT id, expires_at, retry FROM published
    WHERE status = {{ PENDING }} AND destination = %(task_name)s AND expires_at <= statement_timestamp()
    ORDER BY expires_at
    LIMIT %(limit)s::int
    FOR UPDATE SKIP LOCKED
), exhausted AS (
    -- A worker dead-letters a job whose last attempt raises, so the last attempt of these was interrupted.
    UPDATE published SET {{ set_dead_lettered() }}
    WHERE id = ANY (ARRAY(SELECT id FROM due WHERE retry >= %(max_attempts)s::int))
), runnable AS MATERIALIZED (
    -- A retry is sent alone, so it uses the capacity of a whole message.
    SELECT id, sum(CASE WHEN retry > 0 THEN %(batch_size)s::int ELSE 1 END) OVER (ORDER BY expires_at, id) AS used_capacity
    FROM due
    WHERE retry < %(max_attempts)s::int
), leased AS (
    UPDATE published SET expires_at = statement_timestamp() + %(lease)s::interval
    WHERE id = ANY (ARRAY(SELECT id FROM runnable WHERE used_capacity <= %(limit)s::int))
    RETURNING id, {{ get_version('published') }} AS version, retry, body, coalesce(headers ->> 'page', '1') AS page
)
SELECT id::text, version, retry, body::text, page
FROM leased JOIN runnable USING (id), {{ commit_asynchronously() }}
ORDER BY used_capacity
