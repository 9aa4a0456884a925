{% from "accounts/relationships/sql/macros.sql" import is_following, is_restricted %}
{% set viewer = "%(viewer_id)s::int" %}
{% set name = "%(name)s::text" %}
{% set contains_name = "strpos(lower(username || ' ' || display_name), (SELECT lower(" ~ name ~ "))) > 0" %}
-- Four bounded lookups, so that a name shared by a million accounts costs no more than a rare one.
WITH candidate AS (
    (
        -- `name` is a prefix of the username.
        SELECT id FROM accounts_account
        WHERE upper(username) COLLATE "C" >= upper({{ name }}) AND upper(username) COLLATE "C" < upper({{ name }}) || '~'
        ORDER BY upper(username) COLLATE "C"
        LIMIT {{ max_results }}
    ) UNION (
        -- Each word of `name` is a prefix of a word of the display name.
        SELECT id FROM (
            SELECT id FROM accounts_account
            WHERE display_name <> '' AND to_tsvector('simple', search_words(display_name)) @@ (
                SELECT string_agg(quote_literal(lexeme) || ':*', ' & ')::tsquery
                FROM unnest(to_tsvector('simple', search_words({{ name }})))
            )
            -- An optimization fence. Without it, the planner may scan the table until it reaches the limit.
            OFFSET 0
        ) AS name_match
        LIMIT {{ max_results }}
    ) UNION (
        -- `name` is a substring of either name of an account that the viewer follows.
        SELECT id FROM (SELECT followee_id FROM accounts_follow WHERE follower_id = {{ viewer }} LIMIT 2000) AS follow
        CROSS JOIN LATERAL (SELECT * FROM accounts_account WHERE id = follow.followee_id OFFSET 0) AS followee
        WHERE {{ contains_name }}
        LIMIT {{ max_results }}
    ) UNION (
        -- `name` is a substring of either name of one of the most followed accounts.
        SELECT id FROM (SELECT * FROM accounts_account ORDER BY followers_count DESC, id DESC LIMIT 5000) AS popular
        WHERE {{ contains_name }}
        LIMIT {{ max_results }}
    )
)
SELECT account.id
FROM candidate
CROSS JOIN LATERAL (SELECT * FROM accounts_account WHERE id = candidate.id OFFSET 0) AS account
WHERE account.state = 'active' AND NOT {{ is_restricted(viewer, "account.id") }}
ORDER BY upper(account.username) = upper({{ name }}) DESC, {{ is_following(viewer, "account.id") }} DESC,
    account.followers_count DESC, account.id
LIMIT {{ max_results }}
