-- Deletes a batch of delta rows from `delta_table`, and adds their `columns` to the rows of `table` that `key` refers to.
WITH deleted_deltas AS (
    DELETE FROM {{ delta_table }}
    WHERE id = ANY (ARRAY(SELECT id FROM {{ delta_table }} ORDER BY id LIMIT %(limit)s FOR UPDATE SKIP LOCKED))
    RETURNING *
), delta_sums AS (
    SELECT {{ key }} AS id {% for column in columns %}, sum({{ column }}) AS {{ column }}{% endfor %}
    FROM deleted_deltas
    GROUP BY {{ key }}
    ORDER BY {{ key }}
), locked AS MATERIALIZED (
    -- In id order, like every other statement that locks several of these rows, to prevent deadlocks.
    SELECT delta_sums.* FROM delta_sums, LATERAL (SELECT FROM {{ table }} WHERE id = delta_sums.id FOR NO KEY UPDATE) AS row_lock
), updated AS (
    UPDATE {{ table }} AS target
    SET {% for column in columns -%}
        {{ column }} = target.{{ column }} + locked.{{ column }}{{ "," if not loop.last }}
    {% endfor %}
    FROM locked
    -- `delta_table` is empty most of the time, so the plan assumes one row. It must also be efficient for a full batch.
    WHERE target.id = locked.id
)
SELECT count(*) FROM deleted_deltas
