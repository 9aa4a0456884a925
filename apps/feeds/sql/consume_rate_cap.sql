UPDATE feeds_cachelayout
SET throttled_until = greatest(throttled_until, clock_timestamp()) + make_interval(secs => %(seconds)s::float)
RETURNING extract(epoch FROM throttled_until - clock_timestamp())::float
