{% from "notifications/inbox/sql/macros.sql" import
    can_view_notification, select_group_notifications, select_unmerged_announcements, select_watermarks with context %}
{% set viewer = "%(viewer_id)s::int" %}
{% set order = "ASC" if ascending else "DESC" %}
{% set after_id = "greatest(%(after_id)s::bigint, watermarks.cleared_id)" %}
-- One page of an inbox, as the fields of `EntryRow`: a row per notification of `ungrouped_kinds`, and per group of
-- `grouped_kinds`. Each kind is read from its own index range, so a rare kind costs the same in an inbox of any size.
WITH watermarks AS MATERIALIZED (
    -- The page ends below any announcement committed since the merge, which a client polling by min_id would skip.
    SELECT watermarks.*, least(
        %(before_id)s::bigint, (SELECT min(id) FROM ({{ select_unmerged_announcements(viewer) }}) AS unmerged)
    ) AS before_id
    FROM ({{ select_watermarks(viewer) }}) AS watermarks
), page AS MATERIALIZED (
    SELECT entry.* FROM watermarks, unnest(%(ungrouped_kinds)s::text[]) AS requested (kind), LATERAL (
        SELECT id, kind, post_id, actor_id, NULL::bigint AS key, 1 AS size, unread, watermarks.read_id
        FROM (
            SELECT * FROM notifications_notification
            WHERE recipient_id = {{ viewer }} AND kind = requested.kind AND NOT dismissed
                AND id < watermarks.before_id AND id > {{ after_id }} AND %(actor_id)s::bigint IN (0, actor_id)
            ORDER BY id {{ order }}
            OFFSET 0
        ) AS notification
        WHERE {{ can_view_notification(viewer, "notification") }}
        LIMIT %(limit)s::int
    ) AS entry
    UNION ALL
    SELECT entry.* FROM watermarks, unnest(%(grouped_kinds)s::text[]) AS requested (kind), LATERAL (
        SELECT newest_id, kind, post_id, NULL::int, key, size, true, greatest(read_id, watermarks.read_id)
        FROM (
            SELECT * FROM notifications_group
            WHERE recipient_id = {{ viewer }} AND kind = requested.kind AND size > 0
                AND newest_id < watermarks.before_id AND newest_id > {{ after_id }}
            ORDER BY newest_id {{ order }}
            OFFSET 0
        ) AS inbox_group
        WHERE EXISTS (
            SELECT FROM (
                {{ select_group_notifications(viewer, "inbox_group.kind", "inbox_group.key", "watermarks.cleared_id") }}
            ) AS notification
            WHERE {{ can_view_notification(viewer, "notification") }}
            OFFSET 0
        )
        LIMIT %(limit)s::int
    ) AS entry
    ORDER BY id {{ order }}
    LIMIT %(limit)s::int
)
SELECT page.id, page.kind, page.post_id, page.key AS group_key,
    coalesce(sample.actor_ids, ARRAY[page.actor_id]) AS actor_ids,
    -- Exact if the sample contains the whole group. Otherwise the stored size, which includes hidden notifications.
    CASE
        WHEN page.key IS NULL OR sample.size > {{ max_exact_group_size }} THEN page.size ELSE sample.size::int
    END AS size,
    page.unread AND coalesce(sample.newest_id, page.id) > page.read_id AS unread
FROM watermarks, page, LATERAL (
    SELECT (array_agg(actor_id ORDER BY id DESC))[:{{ max_actors_per_entry }}] AS actor_ids,
        count(*) AS size, max(id) AS newest_id
    FROM (
        SELECT id, actor_id
        FROM (
            {{ select_group_notifications(viewer, "page.kind", "page.key", "watermarks.cleared_id") }}
        ) AS notification
        WHERE {{ can_view_notification(viewer, "notification") }}
        LIMIT {{ max_exact_group_size + 1 }}
    ) AS visible_notification
) AS sample
ORDER BY page.id {{ order }}
