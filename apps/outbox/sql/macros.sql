-- The values of `JobState`. They are literals, because a partial index matches only a constant.
{% set PENDING, DEAD_LETTERED, FINISHED = 1, -1, 2 %}

-- The outbox as a subquery for other apps. The columns are described on the `Job` model.
{% macro jobs() %}
    (
        SELECT id, destination AS task_name, body AS payload, headers -> 'counters' AS counters,
            status < {{ FINISHED }} AS is_unfinished, status = {{ FINISHED }} AS is_finished,
            status = {{ DEAD_LETTERED }} AS is_dead_lettered, added AS due_at, expires_at AS next_run_at
        FROM published
    )
{% endmacro %}

{% macro get_version(job) %}
    coalesce({{ job }}.version::bigint, 0)
{% endmacro %}

-- Locks the jobs whose ids are the keys of the JSON object `jobs_by_id`, in id order to prevent deadlocks.
{% macro lock_jobs(jobs_by_id) %}
    SELECT id FROM published
    WHERE id = ANY (ARRAY(SELECT jsonb_object_keys({{ jobs_by_id }})::uuid))
    ORDER BY id
    FOR UPDATE
{% endmacro %}

-- Whether `job` is pending at `version`. The cast keeps the planner off the status indexes, which span the backlog.
{% macro is_pending_at(job, version) %}
    {{ job }}.status::text = '{{ PENDING }}' AND {{ get_version(job) }} = {{ version }}::bigint
{% endmacro %}

-- The assignments that dead-letter a job with the `error` parameter.
{% macro set_dead_lettered() %}
    status = {{ DEAD_LETTERED }}, expires_at = statement_timestamp(),
    headers = headers || jsonb_build_object('error', %(error)s::text)
{% endmacro %}

-- If Postgres crashes before this transaction is flushed, an idempotent page runs again.
{% macro commit_asynchronously() %}
    set_config('synchronous_commit', 'off', true)
{% endmacro %}

-- `pairs` yields rows of key and value. Sorting by key prevents a deadlock between two writers to one shard.
{% macro increment_counters(pairs) %}
    INSERT INTO outbox_total AS counter (name, shard, value, updated_at)
    SELECT key, mod(pg_backend_pid(), 16), sum(value::bigint), statement_timestamp()
    FROM {{ pairs }}
    GROUP BY key
    ORDER BY key
    ON CONFLICT (name, shard) DO UPDATE SET value = counter.value + excluded.value, updated_at = excluded.updated_at
{% endmacro %}
