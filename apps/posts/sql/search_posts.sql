{% set order = "ASC" if ascending else "DESC" %}
{% set series_arguments = "min_period, max_period, 1" if ascending else "max_period, min_period, -1" %}
-- A GIN index cannot return matches in order, and reading all matches of a common word would take seconds.
-- The index therefore includes each post's period, and is scanned one period at a time until `limit` rows match.
WITH query AS MATERIALIZED (
    SELECT websearch_to_tsquery('simple', string_agg('"' || search_words(phrase) || '"', ' ')) AS words
    FROM unnest(%(phrases)s::text[]) AS phrase
), period_range AS MATERIALIZED (
    SELECT min(id) >> {{ period_bits }} AS min_period, max(id) >> {{ period_bits }} AS max_period
    FROM posts_post WHERE id < %(before)s::bigint AND id > %(after)s::bigint
)
SELECT result.id
FROM period_range, generate_series({{ series_arguments }}) AS period, LATERAL (
    SELECT id FROM (
        SELECT id FROM posts_post
        WHERE words @@ (SELECT words FROM query) AND ARRAY[id >> {{ period_bits }}] @> ARRAY[period]
        OFFSET 0
    ) AS matching
    WHERE id < %(before)s::bigint AND id > %(after)s::bigint
    ORDER BY id {{ order }}
    LIMIT %(limit)s::int
) AS result
LIMIT %(limit)s::int
