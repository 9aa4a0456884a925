{% from "accounts/relationships/sql/macros.sql" import is_following, is_restricted %}
{% from "posts/sql/visibility.sql" import can_view_item %}

-- 24 hours, as a difference between post ids.
{% set REPOST_WINDOW = 24 * 3600 * 1000 * 2 ** 22 %}

-- The ids of the accounts whose posts can be in the home feed of `reader`.
{% macro select_sources(reader) %}
    SELECT followee_id AS id FROM accounts_follow WHERE follower_id = {{ reader }} UNION ALL SELECT {{ reader }}
{% endmacro %}

-- `reader` wrote `item` or follows its author. For a repost, the follow must have `show_reposts`.
{% macro passes_follow_filter(reader, item) %}
    (
        {{ item }}.author_id = {{ reader }}
        OR {{ is_following(reader, item ~ ".author_id", "(follow.show_reposts OR " ~ item ~ ".repost_of_id IS NULL)") }}
    )
{% endmacro %}

-- A reply passes if `reader` wrote it, if `reader` is or follows the account replied to, or if it is a self-reply.
{% macro passes_reply_filter(reader, item) %}
    (
        {{ item }}.in_reply_to_id IS NULL
        OR {{ item }}.author_id = {{ reader }}
        OR {{ item }}.in_reply_to_account_id IN ({{ reader }}, {{ item }}.author_id)
        OR {{ is_following(reader, item ~ ".in_reply_to_account_id") }}
    )
{% endmacro %}

-- The row `earlier` is a repost of `post` that was eligible for the feed of `reader` in the window before `item`.
{% macro is_earlier_repost(reader) %}
    earlier.repost_of_id = post.id AND earlier.id < item.id AND earlier.id > item.id - {{ REPOST_WINDOW }}
    AND NOT earlier.deleted AND {{ passes_follow_filter(reader, "earlier") }}
    AND (SELECT state FROM accounts_account WHERE id = earlier.author_id) = 'active'
    AND NOT {{ is_restricted(reader, "earlier.author_id", mutes="true") }}
{% endmacro %}

-- Excludes a repost if the original or another repost of it was eligible for the feed in the window before it.
-- The earliest item is the one kept, so the result does not depend on where a page ends.
{% macro passes_duplicate_filter(reader) %}
    CASE
        WHEN item.repost_of_id IS NULL THEN true
        WHEN post.id > item.id - {{ REPOST_WINDOW }} AND {{ passes_follow_filter(reader, "post") }}
            AND {{ passes_reply_filter(reader, "post") }} THEN false
        -- Two equivalent plans: scan the post's reposts or, if it has many, the reader's follows.
        WHEN post.reposts_count < 500 THEN NOT EXISTS (
            SELECT FROM posts_post AS earlier WHERE {{ is_earlier_repost(reader) }} OFFSET 0
        )
        ELSE NOT EXISTS (
            SELECT FROM ({{ select_sources(reader) }}) AS source, LATERAL (
                SELECT * FROM posts_post WHERE author_id = source.id AND repost_of_id = post.id AND NOT deleted OFFSET 0
            ) AS earlier
            WHERE {{ is_earlier_repost(reader) }}
        )
    END
{% endmacro %}

-- The home rule: whether the row `item` is in the home feed of `reader`. Needs the aliases of `join_item_parts`.
{% macro is_in_home(reader) %}
    {{ passes_follow_filter(reader, "item") }}
    AND {{ can_view_item(reader, is_listing=true) }}
    AND {{ passes_reply_filter(reader, "item") }}
    AND {{ passes_duplicate_filter(reader) }}
{% endmacro %}
