ANALYZE graph_pair;

CREATE TEMPORARY TABLE graph_name AS
SELECT name, min(line) AS line
FROM (SELECT follower, line FROM graph_pair UNION ALL SELECT followee, line FROM graph_pair) AS occurrence (name, line)
GROUP BY name;
ANALYZE graph_name;

-- A name keeps its first spelling, and a password that starts with ! is unusable.
CREATE TEMPORARY TABLE graph_new_account AS
WITH missing AS (
    -- ON CONFLICT alone would consume an id for each name that exists, and ids are offsets in the activity bitmap.
    SELECT DISTINCT ON (upper(name)) name, line
    FROM graph_name
    WHERE NOT EXISTS (SELECT FROM accounts_account WHERE upper(username) = upper(name))
    ORDER BY upper(name), line, name
), inserted AS (
    INSERT INTO accounts_account (username, password, is_superuser)
    SELECT name, '!', false FROM missing ORDER BY line, name
    ON CONFLICT DO NOTHING
    RETURNING id
)
SELECT id FROM inserted;
ANALYZE accounts_account (id, username);
