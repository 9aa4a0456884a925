"""DRF throttles on `apps.core.rate_limits`, so that the site and the API consume the same limits."""

from abc import ABC, abstractmethod
from datetime import UTC, datetime
from typing import Any

from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from apps.api import request_rate_limit
from apps.api.request import get_handler_method
from apps.core import rate_limits
from apps.core.rate_limits import RateLimitState


class RateLimitThrottle(BaseThrottle, ABC):
    """Records the state with the fewest remaining requests in `view.rate_limit_state`, for the response headers.

    An exceeded limit raises RateLimitExceeded instead of returning False. The exception carries the state, and it
    prevents later throttles from consuming their limits.
    """

    @abstractmethod
    def consume(self, request: Request, view: Any, key: int | str) -> RateLimitState | None:
        """`key` is the account id, or the IP address of an anonymous caller. Returns None if no limit applies."""

    def allow_request(self, request: Request, view: Any) -> bool:
        state = self.consume(request, view, request.user.pk or request.META["REMOTE_ADDR"])
        if state and (view.rate_limit_state is None or state.remaining < view.rate_limit_state.remaining):
            view.rate_limit_state = state
        return True


class RequestThrottle(RateLimitThrottle):
    """The limit on all API requests."""

    def consume(self, request: Request, view: Any, key: int | str) -> RateLimitState | None:
        return request_rate_limit.consume_request(key)


class ScopedThrottle(RateLimitThrottle):
    """The limit that `view.throttle_scopes` names for the method: a key of `rate_limits.RATE_LIMITS`."""

    def consume(self, request: Request, view: Any, key: int | str) -> RateLimitState | None:
        scope = view.throttle_scopes.get(get_handler_method(request))
        return rate_limits.consume_rate_limit(scope, key) if scope else None


def get_rate_limit_headers(state: RateLimitState) -> dict[str, str]:
    return {
        "X-RateLimit-Limit": str(state.limit),
        "X-RateLimit-Remaining": str(state.remaining),
        "X-RateLimit-Reset": f"{datetime.fromtimestamp(state.resets_at, UTC):%Y-%m-%dT%H:%M:%S}.000Z",
    }
