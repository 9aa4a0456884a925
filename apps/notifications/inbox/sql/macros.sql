{% from "accounts/relationships/sql/macros.sql" import is_following, is_restricted %}
{% from "posts/sql/visibility.sql" import can_view_post %}

{% macro is_actor_restricted(recipient, actor) %}
    {{ is_restricted(recipient, actor, mutes="restriction.hides_notifications") }}
{% endmacro %}

-- The visibility rule for pages, unread counts and all channels. `row` is an alias with kind, actor_id and post_id.
-- The like, repost, follow or mention must still exist, so undoing one needs no event.
{% macro can_view_notification(viewer, row) %}
    EXISTS (
        SELECT FROM accounts_account AS actor
        WHERE actor.id = {{ row }}.actor_id AND actor.state = 'active'
            AND NOT {{ is_actor_restricted(viewer, "actor.id") }}
            AND CASE {{ row }}.kind
                WHEN 'follow_request' THEN EXISTS (
                    SELECT FROM accounts_followrequest WHERE follower_id = actor.id AND followee_id = {{ viewer }}
                    OFFSET 0
                )
                WHEN 'follow' THEN {{ is_following("actor.id", viewer) }}
                WHEN 'follow_accepted' THEN {{ is_following(viewer, "actor.id") }}
                -- The post's author is the actor or the viewer, so only the actor's state needs checking.
                ELSE EXISTS (
                    SELECT FROM posts_post AS post
                    WHERE post.id = {{ row }}.post_id AND {{ can_view_post(viewer, author="actor") }}
                    AND CASE {{ row }}.kind
                        WHEN 'like' THEN EXISTS (
                            SELECT FROM posts_like WHERE account_id = actor.id AND post_id = post.id OFFSET 0
                        )
                        WHEN 'repost' THEN EXISTS (
                            SELECT FROM posts_post WHERE author_id = actor.id AND repost_of_id = post.id AND NOT deleted
                            OFFSET 0
                        )
                        WHEN 'mention' THEN {{ viewer }} = ANY (post.mentioned_ids)
                        -- A subscriber who is mentioned sees only the mention.
                        WHEN 'post' THEN {{ viewer }} <> ALL (post.mentioned_ids)
                        ELSE true
                    END
                    OFFSET 0
                )
            END
        OFFSET 0
    )
{% endmacro %}

-- Hides `row_count` from the planner. A constant above its estimate for an average inbox would make it sort every row.
{% macro opaque_limit(row_count) %}
    LIMIT (SELECT {{ row_count }})
{% endmacro %}

-- Limits nothing, but makes the planner choose an index scan that stops when the outer query has enough rows.
{% macro prefer_fast_start() %}
    {{ opaque_limit("NULL::int") }}
{% endmacro %}

-- Returns one row, even if `viewer` has no Inbox row.
{% macro select_watermarks(viewer) %}
    SELECT coalesce(max(read_id), 0) AS read_id, coalesce(max(cleared_id), 0) AS cleared_id,
        coalesce(max(merged_id), 0) AS merged_id
    FROM notifications_inbox WHERE account_id = {{ viewer }}
{% endmacro %}

-- A group's newest notifications with ids above `after_id`.
{% macro select_group_notifications(viewer, kind, key, after_id) %}
    SELECT id, kind, actor_id, post_id FROM notifications_notification
    WHERE recipient_id = {{ viewer }} AND group_key = {{ key }} AND kind = {{ kind }} AND id > {{ after_id }}
    ORDER BY id DESC
    {{ opaque_limit(max_scanned_per_group) }}
{% endmacro %}

-- Announcements from `viewer`'s post subscriptions that are not yet in the inbox. Requires `watermarks` in scope.
{% macro select_unmerged_announcements(viewer) %}
    SELECT announcement.*
    FROM accounts_follow AS subscription, LATERAL (
        SELECT id, author_id, post_id FROM notifications_announcement
        WHERE author_id = subscription.followee_id AND id > greatest(
            watermarks.merged_id,
            (floor(extract(epoch FROM subscription.notify_since) * 1000)::bigint - {{ epoch_ms }})
                << {{ sequence_bits }}
        )
        ORDER BY id DESC
        {{ opaque_limit(max_merged_per_author) }}
    ) AS announcement
    WHERE subscription.follower_id = {{ viewer }} AND subscription.notify
        AND subscription.followee_id = ANY (ARRAY(SELECT id FROM accounts_account WHERE has_timeline))
        -- Evaluated first, so that pull-mode authors are not listed for a viewer with no post subscriptions.
        AND EXISTS (SELECT FROM accounts_follow WHERE follower_id = {{ viewer }} AND notify)
{% endmacro %}
