-- Whether a row of the outbox's `jobs` macro is a fan-out. A malformed job must not break the queries that read it.
{% macro is_fan_out_job() %}
    task_name IN ('{{ Task.FAN_OUT.task_name }}', '{{ Task.FAN_OUT_LARGE.task_name }}')
    AND jsonb_typeof(payload -> 'post_id') = 'number' AND jsonb_typeof(payload -> 'author_id') = 'number'
{% endmacro %}
