-- Feed reads may wait for this lock. The timeout ends the session of a web process that hangs while holding it.
SELECT set_config('idle_in_transaction_session_timeout', '5s', true), pg_advisory_xact_lock(0, %(author_id)s::int)
