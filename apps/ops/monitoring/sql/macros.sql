{% from "feeds/sql/fan_out_jobs.sql" import is_fan_out_job %}
{% from "outbox/sql/macros.sql" import jobs %}
-- The fields of `FanOut`, for a fan-out job. The lag of an unfinished job is measured up to the current time.
{% macro fan_out_columns() %}
    (payload ->> 'post_id')::bigint AS post_id, (payload ->> 'author_id')::int AS author_id,
    is_finished, is_dead_lettered,
    CASE WHEN counters ? 'timeline_writes' THEN 'pull' ELSE 'push' END AS mode,
    coalesce(counters ->> 'feed_inserts', counters ->> 'timeline_writes', '0')::bigint AS write_count,
    coalesce(counters ->> 'feeds_skipped', '0')::bigint AS skipped_count,
    greatest(0, extract(epoch FROM CASE WHEN is_finished THEN next_run_at ELSE statement_timestamp() END)::float - greatest(
        {{ get_epoch_seconds("(payload ->> 'post_id')::bigint") }},
        -- An edit can fan out an old post again, and the post's age is not lag. No publishing transaction lasts 5 s.
        extract(epoch FROM due_at)::float - 5
    )) AS lag_seconds
{% endmacro %}

{% macro get_epoch_seconds(post_id) %}
    (({{ post_id }} >> {{ sequence_bits }}) + {{ epoch_ms }}) / 1000::float
{% endmacro %}

-- The fan-outs among the last `max_jobs` jobs that finished within `window`.
{% macro select_finished_fan_outs() %}
    SELECT {{ fan_out_columns() }}
    FROM (
        SELECT * FROM {{ jobs() }} AS job
        WHERE is_finished AND next_run_at > statement_timestamp() - %(window)s::interval
        ORDER BY next_run_at DESC
        LIMIT %(max_jobs)s::int
    ) AS finished_job
    WHERE {{ is_fan_out_job() }}
{% endmacro %}

-- Up to `max_jobs` unfinished fan-outs, large ones first. The payload is validated after the limit: the planner
-- underestimates how many payloads are valid, and would sort the whole backlog instead of reading the index in order.
{% macro select_unfinished_fan_outs() %}
    SELECT {{ fan_out_columns() }}
    FROM (
        SELECT * FROM {{ jobs() }} AS job
        WHERE is_unfinished AND task_name IN ('{{ Task.FAN_OUT.task_name }}', '{{ Task.FAN_OUT_LARGE.task_name }}')
        ORDER BY task_name DESC, next_run_at DESC
        LIMIT %(max_jobs)s::int
    ) AS unfinished_job
    WHERE {{ is_fan_out_job() }}
{% endmacro %}
