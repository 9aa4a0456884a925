{% macro series(ids) %}generate_series({{ ids.start }}, {{ ids.stop - 1 }}, {{ ids.step }}){% endmacro %}
{% macro choose_id(ids, fraction) %}({{ ids.start }} + {{ ids.step }} * floor({{ fraction }} * {{ ids|length }})::int){% endmacro %}
{% set population, active_accounts = graph.population, graph.active_accounts %}
-- A synthetic site, whose groups of accounts graph.py defines. Every choice is a hash, so the result is deterministic.
CREATE FUNCTION pg_temp.hash_fraction(value bigint, seed int) RETURNS float LANGUAGE sql IMMUTABLE
    AS 'SELECT (hashint8extended(value, seed) & 1073741823) / 1073741824.0::float';
CREATE FUNCTION pg_temp.get_post_id(n bigint) RETURNS bigint LANGUAGE sql IMMUTABLE
    AS 'SELECT {{ first_post_id }} + n * {{ post_id_step }}';
-- One post in 1,000 is by a celebrity, half are by frequent authors, and the rest are by any account.
CREATE FUNCTION pg_temp.get_author_id(n bigint) RETURNS int LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN n % 1000 = 99 THEN {{ choose_id(celebrities, "pg_temp.hash_fraction(n, 1)") }}
        WHEN pg_temp.hash_fraction(n, 2) < 0.5 THEN {{ choose_id(frequent_authors, "pg_temp.hash_fraction(n, 1)") }}
        ELSE {{ choose_id(population, "pg_temp.hash_fraction(n, 1)") }}
    END
$$;
-- 50,000 words with a Zipf distribution.
CREATE FUNCTION pg_temp.get_word(n bigint, seed int) RETURNS text LANGUAGE sql IMMUTABLE
    AS $$ SELECT 'word' || floor(exp(pg_temp.hash_fraction(n, seed) * ln(50000::float)))::int::text $$;

INSERT INTO accounts_account (id, username, display_name, bio, password, is_superuser)
SELECT id, 'u' || id, CASE WHEN id < {{ frequent_authors.stop }} THEN 'Made-up Member ' || id ELSE '' END,
    CASE WHEN id < {{ frequent_authors.stop }} THEN 'A made-up account for benchmarks.' ELSE '' END, '!', false
FROM generate_series(1, {{ population[-1] }}) AS id;
SELECT setval('accounts_account_id_seq', {{ population[-1] }});

INSERT INTO accounts_follow (follower_id, followee_id)
SELECT DISTINCT follower, followee FROM (
    SELECT follower, followee FROM {{ series(population) }} AS follower, {{ series(celebrities) }} AS followee
    WHERE follower % {{ active_accounts.step }} = 0 OR followee = 1
        OR pg_temp.hash_fraction(follower, followee) < 0.3 / nullif(followee - 1, 0)
    UNION ALL
    SELECT follower, followee FROM {{ series(graph.large_authors) }} AS followee, LATERAL (
        SELECT follower FROM {{ series(active_accounts) }} AS follower
        ORDER BY pg_temp.hash_fraction(follower, followee) LIMIT {{ graph.large_follower_count }}
    ) AS sample
    UNION ALL
    -- One follower from each of `small_follower_count` equal strata of the active accounts.
    SELECT {{ active_accounts.start }} + {{ active_accounts.step }} * (
        stratum * {{ active_accounts|length }} / {{ small_follower_count }}
        + floor(pg_temp.hash_fraction(stratum, followee) * {{ active_accounts|length // small_follower_count }})::int
    ), followee
    FROM {{ series(graph.small_authors) }} AS followee, generate_series(0, {{ small_follower_count }} - 1) AS stratum
    UNION ALL
    -- The power law: an account's share of these follows is inversely proportional to its rank.
    SELECT {{ choose_id(population, "pg_temp.hash_fraction(n, 3)") }},
        {{ population.start }} - 10 + floor(10 * power({{ population|length }} / 10.0::float, pg_temp.hash_fraction(n, 4)))
    FROM generate_series(1, {{ power_law_follow_count }}) AS n
    {% for follow_count, reader_ids in readers.items() %}
        UNION ALL
        SELECT follower, followee FROM {{ series(reader_ids) }} AS follower, LATERAL (
            SELECT followee FROM {{ series(celebrities) }} AS followee
            UNION ALL (
                SELECT followee FROM {{ series(frequent_authors) }} AS followee
                ORDER BY pg_temp.hash_fraction(follower, followee) LIMIT {{ follow_count - celebrities|length }}
            )
        ) AS sample
    {% endfor %}
) AS pair
WHERE follower <> followee
ORDER BY follower, followee;

-- Of each 100 posts, 8 are reposts, 12 are replies, 5 are for followers only, 10 have a tag and 10 have a photo.
INSERT INTO posts_post (
    id, author_id, fanout_mode, visibility, repost_of_id, in_reply_to_id, in_reply_to_account_id,
    text, html, tags, has_photos, likes_count
)
SELECT pg_temp.get_post_id(n), pg_temp.get_author_id(n), CASE WHEN n % 1000 = 99 THEN 'pull' ELSE 'push' END,
    CASE WHEN bucket BETWEEN 20 AND 24 THEN 'private' ELSE 'public' END,
    CASE WHEN bucket < 8 THEN pg_temp.get_post_id(target_n) END,
    CASE WHEN bucket BETWEEN 8 AND 19 THEN pg_temp.get_post_id(target_n) END,
    CASE WHEN bucket BETWEEN 8 AND 19 THEN pg_temp.get_author_id(target_n) END,
    text || coalesce(' #' || tag, ''),
    '<p>' || text || coalesce(' <a href="/tags/' || tag || '" rel="tag">#' || tag || '</a>', '') || '</p>',
    array_remove(ARRAY[tag], NULL), bucket BETWEEN 55 AND 64, floor(exp(pg_temp.hash_fraction(n, 5) * 4)) - 1
FROM generate_series(1::bigint, {{ graph.post_count }}) AS n,
LATERAL (SELECT CASE WHEN n > 1000 THEN n % 100 ELSE 50 END AS bucket, n - 950 AS target_n) AS shape,
LATERAL (
    SELECT CASE WHEN bucket < 8 THEN '' ELSE concat_ws(' ', {% for seed in range(10, 22) %}pg_temp.get_word(n, {{ seed }}){{ "," if not loop.last }}{% endfor %}) END AS text,
        CASE WHEN bucket BETWEEN 25 AND 34 THEN pg_temp.get_word(n, 6) END AS tag
    OFFSET 0
) AS content;

INSERT INTO posts_tagging (tag, post_id) SELECT tags[1], id FROM posts_post WHERE tags <> '{}';
INSERT INTO posts_photo (owner_id, post_id, position, file, thumbnail, width, height, alt)
SELECT author_id, id, 0, 'photos/none.jpg', 'thumbnails/none.jpg', 1600, 1200, 'A made-up photo'
FROM posts_post WHERE has_photos;

UPDATE accounts_account SET followers_count = followers, following_count = following, posts_count = posts
FROM (
    SELECT id, sum(followers) AS followers, sum(following) AS following, sum(posts) AS posts FROM (
        SELECT followee_id, count(*), 0, 0 FROM accounts_follow GROUP BY 1
        UNION ALL SELECT follower_id, 0, count(*), 0 FROM accounts_follow GROUP BY 1
        UNION ALL SELECT author_id, 0, 0, count(*) FROM posts_post GROUP BY 1
    ) AS partial_counts (id, followers, following, posts)
    GROUP BY id
) AS counts
WHERE counts.id = accounts_account.id;
