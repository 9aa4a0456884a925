-- The row comparison restricts the planner to the `post_replies` index.
{% macro select_next_reply(parent_id, after_id) %}
    SELECT * FROM (
        SELECT id, in_reply_to_id FROM posts_post
        WHERE in_reply_to_id IS NOT NULL AND (in_reply_to_id, id) > ({{ parent_id }}, {{ after_id }})
        ORDER BY in_reply_to_id, id
        LIMIT 1
    ) AS next_reply
    WHERE in_reply_to_id = {{ parent_id }}
{% endmacro %}
-- The replies that follow `post_id`, which is at `depth`, in depth-first preorder. Each step moves to the first child,
-- or else the next sibling, or else the parent, so the cost of a page does not depend on the size of the thread.
WITH RECURSIVE node (id, parent_id, depth, is_first_visit) AS (
    SELECT id, in_reply_to_id, %(depth)s::int, true FROM posts_post WHERE id = %(post_id)s::bigint
    UNION ALL
    SELECT step.* FROM node CROSS JOIN LATERAL (
        SELECT *, node.depth + 1, true FROM ({{ select_next_reply("node.id", "0") }}) AS child
        WHERE node.is_first_visit
        UNION ALL
        SELECT *, node.depth, true FROM ({{ select_next_reply("node.parent_id", "node.id") }}) AS sibling
        WHERE node.depth > 0
        UNION ALL
        SELECT id, in_reply_to_id, node.depth - 1, false FROM posts_post WHERE id = node.parent_id AND node.depth > 1
        LIMIT 1
    ) AS step
)
SELECT id, depth FROM node WHERE is_first_visit OFFSET 1 LIMIT %(limit)s::int
