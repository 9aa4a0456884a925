{% from "notifications/inbox/sql/macros.sql" import is_actor_restricted with context %}
-- Inserts one notification and upserts its group.
-- Returns no row if it already exists, the recipient is deleted, or a block or mute applies.
WITH created AS (
    INSERT INTO notifications_notification (post_id, kind, actor_id, recipient_id, id, group_key, unread)
    SELECT %(post_id)s::bigint, %(kind)s::text, %(actor_id)s::int, recipient.id, %(notification_id)s::bigint,
        %(group_key)s::bigint, %(group_key)s::bigint IS NULL
    FROM accounts_account AS recipient
    WHERE recipient.id = %(recipient_id)s::int AND recipient.state <> 'deleted'
        AND NOT {{ is_actor_restricted("recipient.id", "%(actor_id)s::int") }}
    ON CONFLICT DO NOTHING
    RETURNING *
), grouped AS (
    INSERT INTO notifications_group AS inbox_group (recipient_id, kind, key, post_id, size, newest_id)
    SELECT recipient_id, kind, group_key, post_id, 1, id FROM created WHERE group_key IS NOT NULL
    ON CONFLICT (recipient_id, kind, key) DO UPDATE SET size = inbox_group.size + 1, newest_id = excluded.newest_id
)
SELECT id FROM created
