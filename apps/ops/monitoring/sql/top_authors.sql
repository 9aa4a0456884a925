{% from "ops/monitoring/sql/macros.sql" import select_finished_fan_outs with context %}
SELECT author_id, count(*), sum(write_count)::bigint AS write_count
FROM ({{ select_finished_fan_outs() }}) AS fan_out
GROUP BY author_id
ORDER BY write_count DESC, author_id
LIMIT %(limit)s::int
