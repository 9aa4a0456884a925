INSERT INTO notifications_breaker AS breaker (name, failure_count, last_error)
VALUES (%(name)s::text, 1, %(error)s::text)
ON CONFLICT (name) DO UPDATE
SET failure_count = breaker.failure_count + 1, last_error = excluded.last_error,
    open_until = CASE
        WHEN breaker.failure_count + 1 >= %(failure_threshold)s::int THEN statement_timestamp() + %(cooldown)s::interval
    END
