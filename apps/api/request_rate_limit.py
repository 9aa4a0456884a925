"""The limit on all API requests. Each process counts locally, and adds to the shared counter in batches."""

import time
from dataclasses import dataclass
from functools import lru_cache

from django.conf import settings

from apps.core import rate_limits
from apps.core.rate_limits import RateLimitExceeded, RateLimitState

FLUSH_BATCH_SIZE = 10


@dataclass(slots=True)
class _LocalCounter:
    remaining_count: int
    unflushed_count: int = 0


@lru_cache(maxsize=100_000)
def _get_local_counter(key: int | str, period: int) -> _LocalCounter:
    limit, _ = rate_limits.RATE_LIMITS["api"]
    return _LocalCounter(limit)


def consume_request(key: int | str) -> RateLimitState | None:
    """Like `consume_rate_limit("api", key)`, without a Redis round trip for every poll of a home feed."""
    if not settings.RATE_LIMITS:
        return None
    limit, period_seconds = rate_limits.RATE_LIMITS["api"]
    period = int(time.time()) // period_seconds
    counter, resets_at = _get_local_counter(key, period), (period + 1) * period_seconds
    if counter.remaining_count <= 0:
        raise RateLimitExceeded(RateLimitState(limit, 0, resets_at))
    counter.remaining_count -= 1
    counter.unflushed_count += 1
    if counter.unflushed_count >= FLUSH_BATCH_SIZE:
        cost, counter.unflushed_count = counter.unflushed_count, 0
        try:
            shared_state = rate_limits.consume_rate_limit("api", key, cost)
        except RateLimitExceeded:
            counter.remaining_count = 0
            raise
        counter.remaining_count = min(counter.remaining_count, shared_state.remaining if shared_state else limit)
    return RateLimitState(limit, max(counter.remaining_count, 0), resets_at)
