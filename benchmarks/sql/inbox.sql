-- Fills one account's inbox with unread, visible notifications. Every second row is a mention if that option is set.
-- The rest are likes, and consecutive likes share a post.
CREATE TEMPORARY TABLE synthetic_rows AS
SELECT (%(first_id)s + (number::bigint << 22)) AS id, %(first_actor_id)s + number AS actor_id,
    CASE WHEN mod(number, 2) = 0 OR NOT %(has_mentions)s THEN 'like' ELSE 'mention' END AS kind, number
FROM generate_series(0, %(notification_count)s - 1) AS number;

ALTER TABLE synthetic_rows ADD post_id bigint;
UPDATE synthetic_rows SET post_id = CASE kind
    WHEN 'like' THEN %(first_id)s + ((number / %(rows_per_post)s * %(rows_per_post)s)::bigint << 22) ELSE id
END;

INSERT INTO posts_post (id, author_id, html)
SELECT DISTINCT post_id, %(recipient_id)s, 'Benchmark post' FROM synthetic_rows WHERE kind = 'like';
INSERT INTO posts_post (id, author_id, html, mentioned_ids, mentioned_names)
SELECT post_id, actor_id, 'Benchmark post', ARRAY[%(recipient_id)s], '{recipient}' FROM synthetic_rows WHERE kind = 'mention';
INSERT INTO posts_like (account_id, post_id) SELECT actor_id, post_id FROM synthetic_rows WHERE kind = 'like';

INSERT INTO notifications_notification (post_id, kind, actor_id, recipient_id, id, group_key, unread)
SELECT post_id, kind, actor_id, %(recipient_id)s, id, CASE kind WHEN 'like' THEN post_id END, kind <> 'like' FROM synthetic_rows;
INSERT INTO notifications_group (recipient_id, kind, key, post_id, size, newest_id)
SELECT %(recipient_id)s, 'like', post_id, post_id, count(*), max(id) FROM synthetic_rows WHERE kind = 'like' GROUP BY post_id;

DROP TABLE synthetic_rows;
ANALYZE notifications_notification, notifications_group, posts_like;
