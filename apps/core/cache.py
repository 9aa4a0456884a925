"""A Redis cache backend that falls back to per-process memory while Redis is unavailable."""

import time
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django_redis.cache import RedisCache
from redis.exceptions import RedisError

COOLDOWN_SECONDS = 5


def _wrap_with_fallback(operation: str) -> Any:
    def call_operation(self: FallbackCache, key: Any, *args: Any, **kwargs: Any) -> Any:
        # allauth treats a lock that it cannot acquire as an exceeded rate limit. Locks bypass Redis, because a server
        # that resumes after a stall would execute the timed-out command and create a lock that has no owner.
        if time.monotonic() >= self.cooldown_deadlines.get(self.location, 0) and not str(key).endswith(":lock"):
            try:
                return getattr(RedisCache, operation)(self, key, *args, **kwargs)
            except RedisError, OSError:
                self.cooldown_deadlines[self.location] = time.monotonic() + COOLDOWN_SECONDS
        return getattr(self.local_cache, operation)(key, *args, **kwargs)

    return call_operation


class FallbackCache(RedisCache):
    """Rate limits keep counting during a Redis outage, so sign-in stays both available and throttled."""

    # Cooldown deadlines by server location. A class attribute, because Django creates one instance per thread.
    cooldown_deadlines: dict[str, float] = {}

    def __init__(self, server: str, params: dict[str, Any]) -> None:
        super().__init__(server, params)
        self.location = server
        self.local_cache = LocMemCache(server, {"OPTIONS": {"MAX_ENTRIES": 10_000}})

    add = _wrap_with_fallback("add")
    get = _wrap_with_fallback("get")
    get_many = _wrap_with_fallback("get_many")
    set = _wrap_with_fallback("set")
    incr = _wrap_with_fallback("incr")
    delete = _wrap_with_fallback("delete")
