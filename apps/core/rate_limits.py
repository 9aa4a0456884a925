"""Fixed-window rate limits, shared by the site and the API."""

import math
import time
from contextlib import suppress
from typing import NamedTuple

from django.conf import settings
from django.core.cache import cache


class RateLimit(NamedTuple):
    limit: int
    period_seconds: int


RATE_LIMITS = {
    "post": RateLimit(300, 1800),
    "photo": RateLimit(120, 1800),
    "react": RateLimit(1000, 1800),
    "relate": RateLimit(1000, 3600),
    "report": RateLimit(30, 3600),
    "search": RateLimit(300, 300),
    "import": RateLimit(20, 3600),
    "export": RateLimit(20, 3600),
    "password": RateLimit(10, 900),
    "api": RateLimit(1500, 300),
    "oauth": RateLimit(300, 3600),
}


class RateLimitState(NamedTuple):
    limit: int
    remaining: int
    resets_at: int  # Unix time.


class RateLimitExceeded(Exception):
    def __init__(self, state: RateLimitState) -> None:
        self.state = state
        self.retry_after_seconds = max(1, state.resets_at - int(time.time()))
        super().__init__(f"That’s too many requests. Try again in {math.ceil(self.retry_after_seconds / 60)} min.")


def consume_rate_limit(scope: str, key: int | str, cost: int = 1) -> RateLimitState | None:
    """Charges `cost` to `key`, an account id or an IP address, or raises RateLimitExceeded.

    `scope` is a key of RATE_LIMITS. Returns None if rate limits are disabled.
    """
    if not settings.RATE_LIMITS:
        return None
    limit, period_seconds = RATE_LIMITS[scope]
    period_index = int(time.time()) // period_seconds
    total_cost = _increment_counter(f"rate:{scope}:{key}:{period_index}", cost, period_seconds)
    state = RateLimitState(limit, limit - total_cost, (period_index + 1) * period_seconds)
    if state.remaining < 0:
        raise RateLimitExceeded(state._replace(remaining=0))
    return state


def _increment_counter(cache_key: str, cost: int, ttl_seconds: int) -> int:
    """Returns the new value, or 0 if the cache returns None, so that a cache failure does not reject the request."""
    with suppress(ValueError):  # The key does not exist.
        return cache.incr(cache_key, cost) or 0
    return cost if cache.add(cache_key, cost, ttl_seconds) else _increment_counter(cache_key, cost, ttl_seconds)
