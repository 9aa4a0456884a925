{% from "feeds/sql/home.sql" import is_in_home, select_sources %}
{% from "posts/sql/visibility.sql" import join_item_parts %}
{% set reader = "%(reader_id)s::int" %}
-- The definition of a home feed. The rest of this app computes the same result faster.
SELECT item.id
FROM ({{ select_sources(reader) }}) AS source
CROSS JOIN LATERAL (
    SELECT * FROM posts_post
    WHERE author_id = source.id AND NOT deleted AND id > %(after)s::bigint
        AND id NOT IN (SELECT unnest(%(excluded_ids)s::bigint[]))
    OFFSET 0
) AS item
{{ join_item_parts() }}
WHERE {{ is_in_home(reader) }}
ORDER BY item.id DESC
