{% from "accounts/relationships/sql/macros.sql" import is_following %}
-- The snapshot is taken before `pg_locks` is read. A transaction that acquires its publish lock later generates an id
-- above the one returned, and this statement waits for those that hold the lock now.
SELECT (SELECT coalesce(max(id), 0) FROM posts_post) AS watermark, (
    SELECT count(pg_advisory_xact_lock_shared(0, author_id))
    FROM (
        SELECT objid::int AS author_id FROM pg_locks
        WHERE locktype = 'advisory' AND classid = 0 AND objsubid = 2 AND mode = 'ExclusiveLock' AND granted
        ORDER BY objid
    ) AS publish_lock
    WHERE author_id = %(reader_id)s::int OR {{ is_following("%(reader_id)s::int", "publish_lock.author_id") }}
) AS awaited_lock_count
