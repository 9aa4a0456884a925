SELECT account.id,
    (account.followers_count + coalesce(sum(delta.followers_count), 0))::int,
    (account.following_count + coalesce(sum(delta.following_count), 0))::int,
    (account.posts_count + coalesce(sum(delta.posts_count), 0))::int
FROM accounts_account AS account
LEFT JOIN accounts_countchange AS delta ON delta.account_id = account.id
WHERE account.id = ANY (%(account_ids)s::int[])
GROUP BY account.id
