{% from "ops/monitoring/sql/macros.sql" import select_finished_fan_outs with context %}
SELECT mode, count(*), percentile_disc(ARRAY[0.5, 0.99]) WITHIN GROUP (ORDER BY lag_seconds)
FROM ({{ select_finished_fan_outs() }}) AS fan_out
GROUP BY mode
