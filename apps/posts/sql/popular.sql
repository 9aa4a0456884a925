SELECT id
FROM (
    -- The same condition as `models.EXPLORE_FILTER`, which has a partial index.
    SELECT id, likes_count + 2 * reposts_count + replies_count AS score FROM posts_post
    WHERE visibility = 'public' AND NOT deleted AND repost_of_id IS NULL
        AND (in_reply_to_id IS NULL OR in_reply_to_account_id = author_id)
    ORDER BY id DESC
    LIMIT {{ sample_size }}
) AS recent
ORDER BY score DESC, id DESC
LIMIT %(limit)s::int
