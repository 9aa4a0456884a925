-- Acquired before generating a notification id, so that an inbox's ids increase in commit order, and marking read or
-- polling up to an id never skips a lower one. The advisory locks of accounts and posts use first keys of -1 or more.
-- Other workers block on these locks, so the timeout disconnects a worker that hangs while holding one.
SELECT set_config('idle_in_transaction_session_timeout', '5s', true),
{% if all_inboxes %}
    pg_advisory_xact_lock(-2, 0)
{% else %}
    pg_advisory_xact_lock_shared(-2, 0), pg_advisory_xact_lock(-2, %(account_id)s::int)
{% endif %}
