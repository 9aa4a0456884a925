{% from "outbox/sql/macros.sql" import increment_counters %}
{{ increment_counters("jsonb_each_text(%(amounts)s)") }}
