-- Marks only the given entries as read. A group is marked up to the entry's id, so later notifications stay unread.
WITH entry AS (
    SELECT * FROM unnest(%(ids)s::bigint[], %(kinds)s::text[], %(group_keys)s::bigint[]) AS entry (id, kind, key)
), ungrouped AS (
    UPDATE notifications_notification SET unread = false
    WHERE recipient_id = %(viewer_id)s::int AND unread AND id = ANY (ARRAY(SELECT id FROM entry WHERE key IS NULL))
        AND id BETWEEN (SELECT min(id) FROM entry) AND (SELECT max(id) FROM entry)
)
-- Every row conflicts. A plain UPDATE would be planned for an average inbox, and scan all of the viewer's groups.
INSERT INTO notifications_group AS inbox_group (recipient_id, kind, key, post_id, size, newest_id, read_id)
SELECT stored.recipient_id, stored.kind, stored.key, stored.post_id, stored.size, stored.newest_id, entry.id
FROM entry, LATERAL (
    SELECT * FROM notifications_group WHERE recipient_id = %(viewer_id)s::int AND kind = entry.kind AND key = entry.key
    OFFSET 0
) AS stored
ORDER BY stored.kind, stored.key
ON CONFLICT (recipient_id, kind, key) DO UPDATE SET read_id = greatest(inbox_group.read_id, excluded.read_id)
