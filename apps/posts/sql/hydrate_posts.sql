{% from "posts/sql/visibility.sql" import can_view_item, join_item_parts %}
{% set viewer = "%(viewer_id)s::int" %}
-- The fields of `HydratedPost` for each of `item_ids` that the viewer may see, in the order given.
-- `account_fields` is the field names of `AccountSummary`.
SELECT item.id AS item_id, post.id, post.visibility, post.html, post.warning, post.sensitive, post.edited_at,
    post.in_reply_to_id, post.in_reply_to_account_id,
    CASE WHEN post.in_reply_to_id IS NOT NULL THEN
        (SELECT username FROM accounts_account WHERE id = post.in_reply_to_account_id AND state = 'active')
    END AS in_reply_to_username,
    nullif(post.mentioned_ids, '{}') AS mentioned_ids,
    nullif(post.mentioned_names, '{}') AS mentioned_names,
    nullif(post.tags, '{}') AS tags,
    CASE WHEN post.has_photos THEN (
        SELECT json_agg(json_build_object('id', id, 'width', width, 'height', height, 'alt', alt) ORDER BY position)
        FROM posts_photo WHERE post_id = post.id
    ) END AS photos,
    post.likes_count + delta.likes_count AS likes_count,
    post.reposts_count + delta.reposts_count AS reposts_count,
    post.replies_count + delta.replies_count AS replies_count,
    post.likes_count + delta.likes_count > 0 AND EXISTS (
        SELECT FROM posts_like WHERE account_id = {{ viewer }} AND post_id = post.id OFFSET 0
    ) AS liked,
    post.reposts_count + delta.reposts_count > 0 AND EXISTS (
        SELECT FROM posts_post WHERE author_id = {{ viewer }} AND repost_of_id = post.id AND NOT deleted OFFSET 0
    ) AS reposted,
    {% for field in account_fields %}author.{{ field }} AS author_{{ field }}, {% endfor %}
    -- One JSON value, so that an item that is not a repost has one null column instead of one for each field.
    CASE WHEN item.repost_of_id IS NOT NULL THEN json_build_array(
        {% for field in account_fields %}item_author.{{ field }}{{ "," if not loop.last }} {% endfor %}
    ) END AS reposter
FROM unnest(%(item_ids)s::bigint[]) WITH ORDINALITY AS requested (id, ordinal)
CROSS JOIN LATERAL (SELECT * FROM posts_post WHERE id = requested.id OFFSET 0) AS item
{{ join_item_parts() }}
CROSS JOIN LATERAL (
    SELECT coalesce(sum(likes_count), 0) AS likes_count, coalesce(sum(reposts_count), 0) AS reposts_count,
        coalesce(sum(replies_count), 0) AS replies_count
    FROM posts_countchange WHERE post_id = post.id
) AS delta
WHERE {% block condition scoped %}{{ can_view_item(viewer, is_listing, "%(mute_exempt_id)s::int") }}{% endblock %}
ORDER BY requested.ordinal
LIMIT %(limit)s::int
