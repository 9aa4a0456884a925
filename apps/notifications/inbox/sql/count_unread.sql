{% from "notifications/inbox/sql/macros.sql" import
    can_view_notification, prefer_fast_start, select_group_notifications, select_unmerged_announcements,
    select_watermarks with context %}
{% set viewer = "%(viewer_id)s::int" %}
-- Counts unread entries or, with `expand_groups`, the notifications in them. It stops at `limit`, so its cost is
-- independent of the inbox's size. Like entries.sql, it scans past any number of hidden notifications.
SELECT count(*) FROM (
    SELECT FROM ({{ select_watermarks(viewer) }}) AS watermarks, LATERAL (
        (
            SELECT kind, actor_id, post_id, NULL::bigint AS key, NULL::bigint AS read_id
            FROM notifications_notification
            WHERE recipient_id = {{ viewer }} AND unread AND id > watermarks.read_id
            ORDER BY id DESC
            {{ prefer_fast_start() }}
        ) UNION ALL (
            SELECT kind, NULL, post_id, key, greatest(read_id, watermarks.read_id)
            FROM notifications_group
            WHERE recipient_id = {{ viewer }} AND newest_id > read_id AND newest_id > watermarks.read_id
            ORDER BY newest_id DESC
            {{ prefer_fast_start() }}
        ) UNION ALL (
            SELECT 'post', author_id, post_id, NULL, NULL
            FROM ({{ select_unmerged_announcements(viewer) }}) AS announcement
            WHERE id > watermarks.read_id
        )
    ) AS entry, LATERAL (
        SELECT FROM (
            SELECT entry.kind, entry.actor_id, entry.post_id WHERE entry.key IS NULL
            UNION ALL
            SELECT kind, actor_id, post_id
            FROM ({{ select_group_notifications(viewer, "entry.kind", "entry.key", "entry.read_id") }}) AS grouped
            OFFSET 0
        ) AS notification
        WHERE {{ can_view_notification(viewer, "notification") }}
        {% if expand_groups %}
            AND notification.kind = ANY (%(kinds)s::text[]) AND %(actor_id)s::bigint IN (0, notification.actor_id)
        {% else %}
            LIMIT 1
        {% endif %}
    ) AS visible
    LIMIT %(limit)s::int
) AS counted
