-- Notifies one page of an author's subscribers of a post, without transferring their rows to the worker.
-- `next_after_id` is NULL on the last page.
WITH page AS MATERIALIZED (
    SELECT follower_id FROM accounts_follow
    WHERE followee_id = %(author_id)s::int AND notify AND follower_id > %(after_id)s::int
    ORDER BY follower_id
    LIMIT %(limit)s::int
), created AS (
    INSERT INTO notifications_notification (post_id, kind, actor_id, recipient_id, id)
    SELECT %(post_id)s::bigint, 'post', %(author_id)s::int, follower_id, %(notification_id)s::bigint FROM page
    ON CONFLICT DO NOTHING
    RETURNING 1
)
SELECT CASE WHEN count(*) = %(limit)s::int THEN max(follower_id) END AS next_after_id,
    (SELECT count(*) FROM created) AS created_count
FROM page
