{% from "feeds/sql/home.sql" import select_sources %}
{% set after, before = "%(after)s::bigint", "%(before)s::bigint" %}
{% set order, follows, precedes, last_of = ("ASC", ">", "<", "max") if ascending else ("DESC", "<", ">", "min") %}
{% set start, end = (after, before) if ascending else (before, after) %}
-- The first `limit` ids in a window, among all posts by the reader's sources.
-- Reading `limit` rows from every source would read follows × limit rows. Instead, each source contributes a small
-- sample, the first `limit` sampled ids set a bound, and only sources with their whole sample in it are read further.
WITH source AS MATERIALIZED (
    {{ select_sources("%(reader_id)s::int") }}
), sample_size AS MATERIALIZED (
    SELECT least(%(limit)s::int, 1 + 2 * %(limit)s::int / count(*)) AS row_count FROM source
), sample AS MATERIALIZED (
    SELECT source.id AS author_id, post.id
    FROM source, LATERAL (
        SELECT id FROM posts_post
        WHERE author_id = source.id AND NOT deleted AND id {{ follows }} {{ start }} AND id {{ precedes }} {{ end }}
        ORDER BY id {{ order }}
        LIMIT (SELECT row_count FROM sample_size)
    ) AS post
    ORDER BY post.id {{ order }}
    LIMIT %(limit)s::int
), bound AS MATERIALIZED (
    SELECT CASE WHEN count(*) = %(limit)s::int THEN {{ last_of }}(id) ELSE {{ end }} END AS id FROM sample
), truncated_source AS (
    SELECT author_id, {{ last_of }}(id) AS last_sampled_id FROM sample
    GROUP BY author_id
    HAVING count(*) = (SELECT row_count FROM sample_size)
)
SELECT ARRAY(
    SELECT id FROM sample
    UNION ALL
    SELECT post.id FROM truncated_source, LATERAL (
        SELECT id FROM posts_post
        WHERE author_id = truncated_source.author_id AND NOT deleted
            AND id {{ follows }} truncated_source.last_sampled_id AND id {{ precedes }} (SELECT id FROM bound)
        ORDER BY id {{ order }}
        LIMIT %(limit)s::int
    ) AS post
    ORDER BY id {{ order }}
    LIMIT %(limit)s::int
)
