"""Daily quotas, which reset at midnight UTC."""

from collections.abc import Mapping
from datetime import UTC, datetime, time, timedelta

from django.db import transaction
from django.utils import timezone

from apps.core.db.statements import Statement

_INCREMENT_USAGE = Statement(
    "INSERT INTO notifications_quota AS quota (day, name, used_count) VALUES (%(day)s::date, %(name)s::text, 1)"
    " ON CONFLICT (day, name) DO UPDATE SET used_count = quota.used_count + 1 RETURNING used_count"
)


@transaction.atomic
def consume_quota(limits: Mapping[str, int]) -> bool:
    """Consumes one unit of each quota named in `limits`. If any is exhausted, consumes nothing and returns False."""
    today = timezone.now().date()
    is_within_limits = all(
        _INCREMENT_USAGE.fetch_value(day=today, name=name) <= limit for name, limit in sorted(limits.items())
    )
    transaction.set_rollback(not is_within_limits)
    return is_within_limits


def get_next_reset_time() -> datetime:
    return datetime.combine(timezone.now().date() + timedelta(days=1), time.min, UTC)
