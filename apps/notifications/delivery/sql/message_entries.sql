{% from "notifications/inbox/sql/macros.sql" import can_view_notification, select_watermarks with context %}
{% set viewer = "%(viewer_id)s::int" %}
-- The inbox entries for a delivery's message: its items that are of an enabled kind, visible and unread.
-- Returns the fields of `EntryRow`, then the number of entries before the limit.
WITH item AS MATERIALIZED (
    SELECT kind, actor_id, post_id FROM notifications_deliveryitem
    WHERE delivery_id = %(delivery_id)s::uuid AND kind = ANY (%(enabled_kinds)s::text[])
), unread_item AS (
    SELECT item.*, coalesce(notification.id, item.post_id) AS id
    FROM ({{ select_watermarks(viewer) }}) AS watermarks, item
    LEFT JOIN LATERAL (
        SELECT * FROM notifications_notification
        WHERE post_id = item.post_id AND kind = item.kind AND actor_id = item.actor_id AND recipient_id = {{ viewer }}
        OFFSET 0
    ) AS notification ON true
    WHERE {{ can_view_notification(viewer, "item") }} AND (
        -- An announcement has no notification row until it is merged into the inbox.
        notification.id IS NULL OR notification.id > watermarks.read_id AND NOT notification.dismissed AND (
            notification.unread OR notification.id > (
                SELECT read_id FROM notifications_group
                WHERE recipient_id = {{ viewer }} AND kind = notification.kind AND key = notification.group_key
            )
        )
    )
)
SELECT max(id) AS id, kind, post_id, NULL AS group_key,
    (array_agg(actor_id ORDER BY id DESC))[:%(max_actors)s::int] AS actor_ids, count(*) AS size, true AS unread,
    count(*) OVER () AS entry_count
FROM unread_item
GROUP BY kind, post_id, CASE WHEN kind <> ALL (%(grouped_kinds)s::text[]) THEN actor_id END
ORDER BY kind = ANY (%(priority_kinds)s::text[]) DESC, max(id) DESC
LIMIT %(limit)s::int
