{% from "accounts/relationships/sql/macros.sql" import is_following %}
{% from "feeds/sql/home.sql" import select_sources %}
{% from "feeds/sql/fan_out_jobs.sql" import is_fan_out_job %}
{% from "outbox/sql/macros.sql" import jobs %}
-- The `ReaderState` that a feed read needs before it reads Redis.
SELECT reader.follow_version,
    coalesce(reader.last_active_at < statement_timestamp() - interval '1 hour', true) AS is_last_active_stale,
    configuration.fingerprint, configuration.epochs,
    -- Scans the smaller set, the accounts with timelines or the reader's follows, and probes the other for each row.
    CASE
        WHEN EXISTS (
            SELECT FROM accounts_account WHERE has_timeline ORDER BY id OFFSET greatest(reader.following_count, 0)
        ) THEN ARRAY(
            SELECT source.id FROM ({{ select_sources("reader.id") }}) AS source
            WHERE EXISTS (SELECT FROM accounts_account WHERE has_timeline AND id = source.id OFFSET 0)
        )
        ELSE ARRAY(
            SELECT id FROM accounts_account AS author
            WHERE has_timeline AND (id = reader.id OR {{ is_following("reader.id", "author.id") }})
        )
    END AS timeline_author_ids,
    unfinished.count AS unfinished_fan_out_count, unfinished.post_ids AS unfinished_post_ids
FROM accounts_account AS reader
LEFT JOIN feeds_cachelayout AS configuration ON configuration.id = 1
CROSS JOIN LATERAL (
    SELECT count(*), array_agg((payload ->> 'post_id')::bigint) FILTER (
        WHERE (payload ->> 'author_id')::int = reader.id OR {{ is_following("reader.id", "(payload ->> 'author_id')::int") }}
    ) AS post_ids
    FROM (
        SELECT payload FROM {{ jobs() }} AS job
        WHERE is_unfinished AND {{ is_fan_out_job() }}
        -- Forces a plain index scan, which marks dead index tuples to be skipped. A bitmap scan rereads them every time.
        ORDER BY task_name
        LIMIT %(max_unfinished_count)s::int
    ) AS fan_out
) AS unfinished
WHERE reader.id = %(reader_id)s::int
