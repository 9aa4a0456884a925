{% from "outbox/sql/macros.sql" import FINISHED %}
-- The lock prevents a periodic job from being enqueued again and deleted at the same time.
DELETE FROM published
WHERE id = ANY (ARRAY(
    SELECT id FROM published
    WHERE status = {{ FINISHED }} AND expires_at < statement_timestamp() - %(retention)s::interval
    ORDER BY expires_at
    LIMIT %(limit)s
    FOR UPDATE SKIP LOCKED
))
