-- Deletes one batch of the rows in `table` whose `owner` column is the subject, in `key` order. The `counts` block must
-- read `deleted_rows`, not `batch`, because a concurrent transaction may delete some of the same rows.
WITH batch AS MATERIALIZED (
    SELECT id, {{ key }} AS key FROM {{ table }}
    -- A row comparison, so that only the index on (owner, key) can serve it.
    WHERE ({{ owner }}, {{ key }}) > (%(subject)s::bigint, %(after)s::bigint) AND {{ owner }} <= %(subject)s::bigint
    ORDER BY {{ owner }}, {{ key }}
    LIMIT %(limit)s::int
), deleted_rows AS (
    {% block remove %}DELETE FROM {{ table }} WHERE id = ANY (ARRAY(SELECT id FROM batch)) RETURNING *{% endblock %}
)
{% block counts %}{% endblock %}
SELECT max(key) FROM batch HAVING count(*) = %(limit)s::int
