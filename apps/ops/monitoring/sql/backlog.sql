{% from "outbox/sql/macros.sql" import jobs %}
-- Unfinished jobs by task and category, with the age of the oldest.
SELECT task_name,
    CASE
        WHEN is_dead_lettered THEN 'dead_lettered'
        WHEN task_name = ANY (%(periodic_task_names)s::text[]) THEN 'periodic'
        WHEN due_at > statement_timestamp() + %(pending_horizon)s::interval THEN 'scheduled'
        ELSE 'pending'
    END AS category,
    count(*) AS job_count,
    greatest(0, extract(epoch FROM statement_timestamp() - min(due_at)))::float AS oldest_seconds
FROM {{ jobs() }} AS job
WHERE is_unfinished
GROUP BY 1, 2
