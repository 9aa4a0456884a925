-- The columns are the fields of `GraphImportResult`.
SELECT accounts, added, pairs - added - self_follows - blocked - deleted, self_follows, blocked, deleted
FROM (SELECT count(*) AS accounts FROM graph_new_account) AS accounts,
    (SELECT count(*) AS added FROM graph_added) AS added,
    (SELECT count(*) AS blocked FROM graph_blocked) AS blocked,
    (
        SELECT count(*) AS pairs, count(*) FILTER (WHERE follower_id = followee_id) AS self_follows,
            count(*) FILTER (WHERE deleted AND follower_id <> followee_id) AS deleted
        FROM graph_edge
    ) AS edges
