-- For each post that is not deleted, the next page of its follower ids, packed into one value.
SELECT page.ordinal::int - 1 AS page_index, post.author_id, post.fanout_mode = 'pull' AS is_pull,
    CASE
        WHEN post.fanout_mode = 'pull' THEN NULL
        WHEN post.visibility = 'direct' THEN (
            SELECT string_agg(int4send(follower_id), '' ORDER BY follower_id) FROM accounts_follow
            WHERE follower_id = ANY (post.mentioned_ids) AND followee_id = post.author_id AND follower_id > page.after_id
        )
        ELSE (
            SELECT string_agg(int4send(follower_id), '')
            FROM (
                SELECT follower_id FROM accounts_follow
                WHERE followee_id = post.author_id AND follower_id > page.after_id
                ORDER BY follower_id
                LIMIT %(limit)s::int
            ) AS follower
        )
    END AS packed_follower_ids,
    (SELECT fingerprint FROM feeds_cachelayout WHERE id = 1) AS fingerprint
FROM unnest(%(post_ids)s::bigint[], %(after_ids)s::int[]) WITH ORDINALITY AS page (post_id, after_id, ordinal)
CROSS JOIN LATERAL (SELECT * FROM posts_post WHERE id = page.post_id AND NOT deleted OFFSET 0) AS post
