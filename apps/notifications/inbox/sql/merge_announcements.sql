{% from "notifications/inbox/sql/macros.sql" import select_unmerged_announcements, select_watermarks with context %}
{% set viewer = "%(viewer_id)s::int" %}
-- Copies unmerged announcements into one inbox, where they can be marked read or dismissed like other notifications.
WITH pending AS MATERIALIZED (
    SELECT announcement.*
    FROM ({{ select_watermarks(viewer) }}) AS watermarks,
        LATERAL ({{ select_unmerged_announcements(viewer) }}) AS announcement
), merged AS (
    INSERT INTO notifications_notification (post_id, kind, actor_id, recipient_id, id)
    SELECT post_id, 'post', author_id, {{ viewer }}, id FROM pending ORDER BY id
    ON CONFLICT DO NOTHING
)
INSERT INTO notifications_inbox AS inbox (account_id, merged_id)
SELECT {{ viewer }}, max(id) FROM pending HAVING count(*) > 0
ON CONFLICT (account_id) DO UPDATE SET merged_id = greatest(inbox.merged_id, excluded.merged_id)
