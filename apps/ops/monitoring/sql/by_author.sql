{% from "feeds/sql/fan_out_jobs.sql" import is_fan_out_job %}
{% from "outbox/sql/macros.sql" import jobs %}
{% from "ops/monitoring/sql/macros.sql" import fan_out_columns, get_epoch_seconds, select_unfinished_fan_outs with context %}
-- Jobs have no index on the author, because it would add a write to every post. A fan-out finishes soon after its post
-- is created, so this searches the first `max_jobs` jobs that finished after each post.
SELECT * FROM ({{ select_unfinished_fan_outs() }}) AS unfinished WHERE author_id = %(author_id)s::int
UNION ALL
SELECT finished.*
FROM (
    SELECT id FROM posts_post
    WHERE author_id = %(author_id)s::int AND NOT deleted AND id > %(min_post_id)s::bigint
    ORDER BY id DESC
    LIMIT %(limit)s::int
) AS post, LATERAL (
    SELECT {{ fan_out_columns() }}
    FROM (
        SELECT * FROM {{ jobs() }} AS job
        WHERE is_finished AND next_run_at >= to_timestamp({{ get_epoch_seconds("post.id") }})
        ORDER BY next_run_at
        LIMIT %(max_jobs)s::int
    ) AS later_job
    WHERE {{ is_fan_out_job() }} AND payload -> 'post_id' = to_jsonb(post.id)
    LIMIT 1
) AS finished
ORDER BY post_id DESC
LIMIT %(limit)s::int
