{% from "accounts/relationships/sql/macros.sql" import is_active_mute %}
SELECT other_id AS id,
    follow.id IS NOT NULL AS following,
    request.id IS NOT NULL AS requested,
    coalesce(follow.show_reposts, request.show_reposts, false) AS showing_reposts,
    coalesce(follow.notify, request.notify, false) AS notifying,
    EXISTS (
        SELECT FROM accounts_follow WHERE follower_id = other_id AND followee_id = viewer_id OFFSET 0
    ) AS followed_by,
    EXISTS (
        SELECT FROM accounts_followrequest WHERE follower_id = other_id AND followee_id = viewer_id OFFSET 0
    ) AS requested_by,
    coalesce(restriction.blocks, false) AS blocking,
    coalesce(restriction.blocked_by, false) AS blocked_by,
    coalesce(restriction.mutes, false) AS muting,
    coalesce(restriction.mutes_notifications, false) AS muting_notifications
FROM (SELECT %(viewer_id)s::int) AS parameters (viewer_id)
CROSS JOIN unnest(%(account_ids)s::int[]) AS other_id
LEFT JOIN LATERAL (
    SELECT * FROM accounts_follow WHERE follower_id = viewer_id AND followee_id = other_id OFFSET 0
) AS follow ON true
LEFT JOIN accounts_followrequest AS request ON request.follower_id = viewer_id AND request.followee_id = other_id
CROSS JOIN LATERAL (
    SELECT bool_or(kind = 'blocks') AS blocks, bool_or(kind = 'blocked_by') AS blocked_by,
        bool_or({{ is_active_mute("accounts_restriction") }}) AS mutes,
        bool_or({{ is_active_mute("accounts_restriction") }} AND hides_notifications) AS mutes_notifications
    FROM accounts_restriction
    WHERE owner_id = viewer_id AND target_id = other_id
) AS restriction
