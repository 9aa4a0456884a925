-- An unexpired token and its active account. A token that belongs only to an app has no account.
SELECT token.scope, token.application_id, {% for column in columns %}account.{{ column }}{{ ", " if not loop.last }}{% endfor %}
FROM oauth2_provider_accesstoken AS token
LEFT JOIN accounts_account AS account ON account.id = token.user_id
WHERE token.token_checksum = %(checksum)s::text AND token.expires > statement_timestamp()
    AND (token.user_id IS NULL OR account.state = 'active')
