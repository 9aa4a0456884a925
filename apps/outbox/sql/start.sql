{% from "outbox/sql/macros.sql" import commit_asynchronously, get_version, is_pending_at, lock_jobs %}
{% set versions = "%(versions)s::jsonb" %}
-- Counts an attempt and takes a lease. The version changes, so a duplicate of the message starts nothing.
WITH locked AS MATERIALIZED (
    {{ lock_jobs(versions) }}
), started AS (
    UPDATE published AS job
    SET version = {{ get_version("job") }} + 1, retry = retry + 1,
        expires_at = statement_timestamp() + %(lease)s::interval
    WHERE job.id = ANY (ARRAY(SELECT id FROM locked)) AND {{ is_pending_at("job", "(" ~ versions ~ " ->> job.id::text)") }}
    RETURNING id, version, retry, body, headers
)
SELECT id::text, version::bigint, retry, body::text, headers::text FROM started, {{ commit_asynchronously() }}
