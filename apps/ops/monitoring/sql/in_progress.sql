{% from "ops/monitoring/sql/macros.sql" import select_unfinished_fan_outs with context %}
{{ select_unfinished_fan_outs() }}
