{% from "feeds/sql/home.sql" import is_in_home, passes_duplicate_filter, passes_follow_filter, passes_reply_filter %}
{% from "posts/sql/visibility.sql" import can_view_item, can_view_post, join_item_parts %}
{% set reader = "%(reader_id)s::int" %}
-- The result of the home rule, then of each of its conditions. `explain.CHECK_LABELS` describes them.
SELECT {{ is_in_home(reader) }} AS in_feed,
    NOT item.deleted AND NOT post.deleted AS is_not_deleted,
    item_author.state = 'active' AND author.state = 'active' AS are_authors_active,
    {{ passes_follow_filter(reader, "item") }} AS passes_follow_filter,
    {{ can_view_post(reader) }} AS passes_visibility_filter,
    {{ can_view_item(reader, is_listing=false) }} AS passes_block_filter,
    {{ can_view_item(reader, is_listing=true) }} AS passes_mute_filter,
    {{ passes_reply_filter(reader, "item") }} AS passes_reply_filter,
    {{ passes_duplicate_filter(reader) }} AS passes_duplicate_filter
FROM posts_post AS item
{{ join_item_parts() }}
WHERE item.id = %(post_id)s::bigint
