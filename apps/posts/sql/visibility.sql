{% from "accounts/relationships/sql/macros.sql" import is_following, is_restricted %}

-- Given a `posts_post` row aliased `item`, joins `item_author`, the `post` that it displays (the item itself, unless
-- it is a repost) and that post's `author`.
{% macro join_item_parts() %}
    CROSS JOIN LATERAL (SELECT * FROM accounts_account WHERE id = item.author_id OFFSET 0) AS item_author
    CROSS JOIN LATERAL (SELECT * FROM posts_post WHERE id = coalesce(item.repost_of_id, item.id) OFFSET 0) AS post
    CROSS JOIN LATERAL (SELECT * FROM accounts_account WHERE id = post.author_id OFFSET 0) AS author
{% endmacro %}

-- The visibility rule: whether `viewer` (0 if anonymous) may see `post`. It does not apply blocks or mutes.
{% macro can_view_post(viewer, post="post", author="author") %}
    NOT {{ post }}.deleted AND {{ author }}.state = 'active'
    AND (
        {{ post }}.visibility IN ('public', 'unlisted')
        OR {{ post }}.author_id = {{ viewer }}
        OR {{ viewer }} = ANY ({{ post }}.mentioned_ids)
        OR {{ post }}.visibility = 'private' AND {{ is_following(viewer, post ~ ".author_id") }}
    )
{% endmacro %}

-- The visibility rule and blocks, for `item` and the aliases of `join_item_parts`.
-- `is_listing` means that the viewer did not request the item by id. Mutes then apply too, except a mute of
-- `mute_exempt_id`, and so do blocks and mutes of the account replied to.
{% macro can_view_item(viewer, is_listing, mute_exempt_id="0") %}
    NOT item.deleted AND item_author.state = 'active' AND {{ can_view_post(viewer) }}
    {% if is_listing %}
        AND (
            item.author_id = {{ viewer }} AND item.repost_of_id IS NULL
            OR NOT {{ is_restricted(
                viewer,
                "item.author_id, post.author_id, post.in_reply_to_account_id",
                mutes="restriction.target_id <> " ~ mute_exempt_id,
            ) }}
        )
    {% else %}
        AND NOT {{ is_restricted(viewer, "item.author_id, post.author_id") }}
    {% endif %}
{% endmacro %}
