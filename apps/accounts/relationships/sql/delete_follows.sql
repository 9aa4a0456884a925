{% extends "outbox/sql/delete_batch.sql" %}
{% set table = "accounts_follow" %}
{% block counts %}, counter_deltas AS (
    INSERT INTO accounts_countchange (account_id, followers_count, following_count)
    SELECT followee_id, -count(*), 0 FROM deleted_rows GROUP BY followee_id
    UNION ALL
    SELECT follower_id, 0, -count(*) FROM deleted_rows GROUP BY follower_id
), locked_followers AS MATERIALIZED (
    -- In id order, like every other statement that locks several of these rows, to prevent deadlocks.
    SELECT id FROM accounts_account WHERE id = ANY (ARRAY(SELECT follower_id FROM deleted_rows)) ORDER BY id FOR NO KEY UPDATE
), invalidated_feeds AS (
    UPDATE accounts_account SET follow_version = follow_version + 1 WHERE id = ANY (ARRAY(SELECT id FROM locked_followers))
){% endblock %}
