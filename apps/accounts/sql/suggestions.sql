{% from "accounts/relationships/sql/macros.sql" import is_following, is_restricted %}
{% set viewer = "%(viewer_id)s::int" %}
{% set is_eligible %}
    account.state = 'active' AND account.id <> {{ viewer }}
    AND NOT {{ is_following(viewer, "account.id") }}
    AND NOT {{ is_restricted(viewer, "account.id", mutes="true") }}
    AND NOT EXISTS (
        SELECT FROM accounts_followrequest WHERE follower_id = {{ viewer }} AND followee_id = account.id OFFSET 0
    )
{% endset %}
(
    -- Second-degree followees, from a sample: 50 followees of each of 50 followees.
    SELECT account.id
    FROM (
        SELECT second_degree.followee_id AS id, count(*) AS mutual_count
        FROM (SELECT followee_id FROM accounts_follow WHERE follower_id = {{ viewer }} LIMIT 50) AS first_degree
        CROSS JOIN LATERAL (SELECT followee_id FROM accounts_follow WHERE follower_id = first_degree.followee_id LIMIT 50) AS second_degree
        GROUP BY second_degree.followee_id
        ORDER BY mutual_count DESC, id
        OFFSET 0
    ) AS candidate
    CROSS JOIN LATERAL (SELECT * FROM accounts_account WHERE id = candidate.id OFFSET 0) AS account
    WHERE {{ is_eligible }}
    ORDER BY candidate.mutual_count DESC, candidate.id
    LIMIT %(limit)s::int
) UNION ALL (
    SELECT account.id FROM accounts_account AS account
    WHERE {{ is_eligible }}
    ORDER BY account.followers_count DESC, account.id DESC
    LIMIT %(limit)s::int
)
