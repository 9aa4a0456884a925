-- Reads at most about {{ max_page_count }} heap pages: all of a small table, or a sample of a large one.
WITH sample AS (
    SELECT least(1, {{ max_page_count }} * current_setting('block_size')::float8 / greatest(pg_relation_size('accounts_account'), 1)) AS fraction
)
SELECT (count(*) / (SELECT fraction FROM sample))::bigint AS account_count,
    (count(*) FILTER (WHERE last_active_at > now() - interval '4 weeks') / (SELECT fraction FROM sample))::bigint AS active_account_count,
    (coalesce(sum(posts_count), 0) / (SELECT fraction FROM sample))::bigint AS post_count
FROM accounts_account TABLESAMPLE SYSTEM ((SELECT 100 * fraction FROM sample)) REPEATABLE (0)
WHERE state = 'active'
