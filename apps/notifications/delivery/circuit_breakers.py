"""Circuit breakers. After consecutive outage errors, a provider receives only one probe request per cooldown."""

import contextlib
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now

from apps.core.db.statements import Statement
from apps.notifications.channels.base import ProviderOutageError, SendError
from apps.notifications.models import Breaker
from apps.outbox import counters

FAILURE_THRESHOLD = 5
# Longer than any channel's timeout, so that probes do not overlap.
COOLDOWN = timedelta(seconds=20)
# Longer than any retry policy's `max_backoff`.
BREAKER_RETENTION = timedelta(hours=3)
BREAKER_OPEN_ERROR = "The breaker was open."

_RECORD_OUTAGE = Statement("notifications/delivery/sql/record_outage.sql")


def get_channel_name(breaker_name: str) -> str:
    return breaker_name.partition(" ")[0]


def get_cooldown_end(breaker_names: Collection[str]) -> datetime | None:
    """The time at which the first cooldown ends, or None unless all of `breaker_names` are in a cooldown."""
    breakers = Breaker.objects.filter(name__in=breaker_names, open_until__gt=Now())
    end_times = breakers.values_list("open_until", flat=True)
    return min(filter(None, end_times)) if breaker_names and len(end_times) == len(breaker_names) else None


def allow_request(breaker_name: str) -> bool:
    """Call it just before sending: after a cooldown, the first caller sends the probe and starts the next cooldown."""
    open_breaker = Breaker.objects.filter(name=breaker_name, open_until__isnull=False)
    if not open_breaker.exists():
        return True
    return bool(open_breaker.filter(open_until__lte=Now()).update(open_until=Now() + COOLDOWN))


@contextlib.contextmanager
def record_send_result(breaker_name: str, *, count_outage: bool = True) -> Iterator[None]:
    """Updates the counters and the breaker. Any error except an outage shows that the provider is available."""
    try:
        yield
    except SendError as error:
        counters.increment_counters({f"{get_channel_name(breaker_name)}_failures": 1})
        if not isinstance(error, ProviderOutageError):
            _close_breaker(breaker_name)
        elif count_outage:
            _RECORD_OUTAGE.execute(
                name=breaker_name, error=str(error), failure_threshold=FAILURE_THRESHOLD, cooldown=COOLDOWN
            )
        raise
    counters.increment_counters({f"{get_channel_name(breaker_name)}_sent": 1})
    _close_breaker(breaker_name)


def get_expired_breakers() -> QuerySet[Breaker]:
    """Open breakers that have no pending deliveries, so that no probe will close them."""
    return Breaker.objects.filter(open_until__lt=Now() - BREAKER_RETENTION)


def _close_breaker(breaker_name: str) -> None:
    Breaker.objects.filter(name=breaker_name).delete()
