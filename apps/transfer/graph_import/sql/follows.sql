{% from "accounts/relationships/sql/macros.sql" import is_block %}
CREATE TEMPORARY TABLE graph_edge AS
WITH resolved_name AS MATERIALIZED (
    SELECT name, id, state = 'deleted' AS deleted
    FROM graph_name JOIN accounts_account ON upper(username) = upper(name)
)
SELECT source.id AS follower_id, target.id AS followee_id, source.deleted OR target.deleted AS deleted
FROM graph_pair AS pair
JOIN resolved_name AS source ON source.name = pair.follower
JOIN resolved_name AS target ON target.name = pair.followee;
ANALYZE graph_edge;

CREATE TEMPORARY TABLE graph_added AS
WITH added AS (
    INSERT INTO accounts_follow (follower_id, followee_id)
    SELECT follower_id, followee_id FROM graph_edge
    WHERE follower_id <> followee_id AND NOT deleted
    -- The sort order of most of the table's indexes, so that inserts append to them.
    ORDER BY followee_id, follower_id
    ON CONFLICT DO NOTHING
    RETURNING id, follower_id, followee_id
)
SELECT * FROM added;
ANALYZE graph_added;

-- Blocks are checked last, under a table lock held until commit, so that one created during the import also applies.
LOCK accounts_restriction IN SHARE MODE;
CREATE TEMPORARY TABLE graph_blocked AS
WITH blocked AS (
    DELETE FROM graph_added USING accounts_restriction AS restriction
    WHERE owner_id = follower_id AND target_id = followee_id AND {{ is_block("restriction") }}
    RETURNING graph_added.id
)
SELECT id FROM blocked;
DELETE FROM accounts_follow WHERE id = ANY (ARRAY(SELECT id FROM graph_blocked));

DELETE FROM accounts_followrequest AS request USING graph_added AS added
WHERE request.follower_id = added.follower_id AND request.followee_id = added.followee_id;
