SELECT fanout_mode, followers_count,
    EXISTS (SELECT FROM accounts_follow WHERE followee_id = account.id AND notify OFFSET 0) AS has_subscribers
FROM accounts_account AS account
WHERE id = %(author_id)s::int AND state = 'active'
