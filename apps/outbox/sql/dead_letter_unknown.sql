{% from "outbox/sql/macros.sql" import PENDING, set_dead_lettered %}
UPDATE published SET {{ set_dead_lettered() }}
WHERE status = {{ PENDING }} AND destination <> ALL (%(task_names)s::text[])
    AND expires_at < statement_timestamp() - %(grace)s::interval
