{% extends "outbox/sql/delete_batch.sql" %}
{% set table, key = "posts_like", "id" %}
{% block counts %}, counter_deltas AS (
    INSERT INTO posts_countchange (post_id, likes_count) SELECT post_id, -count(*) FROM deleted_rows GROUP BY post_id
){% endblock %}
