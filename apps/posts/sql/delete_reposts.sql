{% extends "outbox/sql/delete_batch.sql" %}
{% set table, owner, key = "posts_post", "repost_of_id", "id" %}
{% block remove %}
    UPDATE posts_post SET deleted = true WHERE id = ANY (ARRAY(SELECT id FROM batch)) AND NOT deleted
    RETURNING author_id
{% endblock %}
{% block counts %}, counter_deltas AS (
    INSERT INTO accounts_countchange (account_id, posts_count) SELECT author_id, -1 FROM deleted_rows
){% endblock %}
