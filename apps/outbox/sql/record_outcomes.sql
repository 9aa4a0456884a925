{% from "outbox/sql/macros.sql" import
    PENDING, commit_asynchronously, get_version, increment_counters, is_pending_at, lock_jobs %}
{% set outcomes = "%(outcomes)s::jsonb" %}
{% set job_outcome = "(" ~ outcomes ~ " -> job.id::text)" %}
-- A compare-and-set on the version: if the lease expired and another worker started the job, this records nothing.
-- Outcomes are looked up by id, not joined, because a join planned for an empty table is quadratic in the batch size.
WITH locked AS MATERIALIZED (
    {{ lock_jobs(outcomes) }}
), recorded AS (
    UPDATE published AS job
    SET version = {{ get_version("job") }} + 1, (status, retry, headers, expires_at, added) = (
        SELECT outcome.state, outcome.attempts, outcome.headers, next_run_at,
            -- A delay that the task requested is not lag.
            CASE
                WHEN outcome.state = {{ PENDING }} AND outcome.attempts = 0 AND outcome.delay_seconds > 0 THEN next_run_at
                ELSE job.added
            END
        FROM jsonb_to_record({{ job_outcome }}) AS outcome (
            state int, attempts int, headers jsonb, delay_seconds float, is_chained bool
        ), LATERAL (
            SELECT statement_timestamp() + CASE
                WHEN outcome.state <> {{ PENDING }} THEN interval '0'
                WHEN outcome.is_chained THEN %(lease)s::interval
                ELSE make_interval(secs => outcome.delay_seconds)
            END AS next_run_at
        ) AS schedule
    )
    WHERE job.id = ANY (ARRAY(SELECT id FROM locked)) AND {{ is_pending_at("job", "(" ~ job_outcome ~ " ->> 'version')") }}
    RETURNING job.id, job.version, {{ job_outcome }} -> 'counters' AS counters
), counted AS (
    {{ increment_counters("recorded, jsonb_each_text(recorded.counters)") }}
)
SELECT id::text, version::bigint FROM recorded, {{ commit_asynchronously() }}
