"""Limits feed inserts per second across all workers to FANOUT_RATE_CAP, if it is set."""

import time

from django.conf import settings

from apps.core.db.statements import Statement

# Well under the fan-out timeout. A longer wait defers the job instead of occupying a worker.
MAX_SLEEP_SECONDS = 3

_CONSUME_CAPACITY = Statement("feeds/sql/consume_rate_cap.sql")


def limit_batch_size(batch_size: int) -> int:
    """Under a cap, one message holds at most one second of inserts."""
    cap = settings.FANOUT_RATE_CAP
    return max(1, min(batch_size, cap // settings.FANOUT_PAGE_SIZE)) if cap else batch_size


def get_deferral_seconds() -> float:
    """Returns how long a page must be deferred, or 0 if it may run now."""
    wait_seconds = _consume_capacity(0)
    return wait_seconds if wait_seconds > MAX_SLEEP_SECONDS else 0


def throttle_inserts(insert_count: int) -> None:
    """Accounts for inserts that were just made, and sleeps until they are within the cap."""
    if wait_seconds := _consume_capacity(insert_count):
        time.sleep(min(wait_seconds, MAX_SLEEP_SECONDS))


def _consume_capacity(insert_count: int) -> float:
    """Returns the seconds until all inserts so far are within the cap."""
    if not settings.FANOUT_RATE_CAP:
        return 0
    return max(0, _CONSUME_CAPACITY.fetch_value(seconds=insert_count / settings.FANOUT_RATE_CAP) or 0)
