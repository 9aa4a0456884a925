-- The ancestors of `post_id`, nearest first, up to the first whose id is at most `stop_id`.
-- A reply's id is always greater than its parent's.
WITH RECURSIVE ancestor (id) AS (
    SELECT in_reply_to_id FROM posts_post WHERE id = %(post_id)s::bigint
    UNION ALL
    SELECT (SELECT in_reply_to_id FROM posts_post WHERE id = ancestor.id)
    FROM ancestor WHERE ancestor.id > %(stop_id)s::bigint
)
SELECT id FROM ancestor WHERE id IS NOT NULL LIMIT %(limit)s::int
