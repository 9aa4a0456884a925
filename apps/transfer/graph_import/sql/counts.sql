-- Increments instead of recounting, so that the counter deltas that are not yet aggregated stay valid.
WITH deltas AS (
    SELECT id, coalesce(followers, 0) AS followers, coalesce(following, 0) AS following
    FROM (SELECT followee_id AS id, count(*) AS followers FROM graph_added GROUP BY 1) AS incoming
    FULL JOIN (SELECT follower_id AS id, count(*) AS following FROM graph_added GROUP BY 1) AS outgoing USING (id)
), locked AS MATERIALIZED (
    -- In id order, like every other statement that locks several of these rows, to prevent deadlocks.
    SELECT deltas.* FROM accounts_account AS account JOIN deltas USING (id) ORDER BY id FOR NO KEY UPDATE OF account
)
UPDATE accounts_account AS account
SET followers_count = followers_count + followers, following_count = following_count + following,
    follow_version = follow_version + (following > 0)::int
FROM locked
WHERE account.id = locked.id;
