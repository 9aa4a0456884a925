{% from "posts/sql/visibility.sql" import can_view_post %}
SELECT recent.tag, count(*)::int AS post_count
FROM (
    SELECT tag, post_id FROM posts_tagging
    WHERE post_id > %(after_id)s::bigint ORDER BY post_id DESC LIMIT {{ sample_size }}
) AS recent
CROSS JOIN LATERAL (SELECT * FROM posts_post WHERE id = recent.post_id OFFSET 0) AS post
CROSS JOIN LATERAL (SELECT * FROM accounts_account WHERE id = post.author_id OFFSET 0) AS author
WHERE {{ can_view_post("0") }}
GROUP BY recent.tag
ORDER BY count(DISTINCT post.author_id) DESC, count(*) DESC, recent.tag
LIMIT %(limit)s::int
