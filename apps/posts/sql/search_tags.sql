{% from "posts/sql/visibility.sql" import can_view_post %}
-- A loose index scan: it seeks from each tag to the next, so a tag on a million posts is read once.
WITH RECURSIVE candidate (tag) AS (
    SELECT min(tag) FROM posts_tagging WHERE tag >= %(prefix)s::text
    UNION ALL
    SELECT (SELECT min(tag) FROM posts_tagging WHERE tag > candidate.tag)
    FROM candidate WHERE starts_with(candidate.tag, %(prefix)s::text)
)
SELECT tag FROM candidate
WHERE starts_with(tag, %(prefix)s::text) AND EXISTS (
    SELECT FROM (SELECT post_id FROM posts_tagging WHERE tag = candidate.tag ORDER BY post_id DESC OFFSET 0) AS tagging
    CROSS JOIN LATERAL (SELECT * FROM posts_post WHERE id = tagging.post_id OFFSET 0) AS post
    CROSS JOIN LATERAL (SELECT * FROM accounts_account WHERE id = post.author_id OFFSET 0) AS author
    WHERE {{ can_view_post("0") }}
    OFFSET 0
)
LIMIT %(limit)s::int
