"""Computes a delivery's earliest send time from its throttle policy, the digest schedule and quiet hours."""

from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Count, Max

from apps.notifications.models import Delivery, DeliveryCategory, DeliveryStatus, EmailFrequency, Preferences

DAILY_DIGEST_TIME = time(8)
DAILY_DIGEST_JITTER_SECONDS = 1800


class ThrottlePolicy(NamedTuple):
    """After `burst_size` messages within `window`, the interval before each further message doubles."""

    burst_size: int
    window: timedelta
    initial_interval: timedelta
    max_interval: timedelta
    batch_delay: timedelta = timedelta(0)  # The minimum time for which a delivery collects notifications.


THROTTLE_POLICIES: dict[str, ThrottlePolicy] = {
    DeliveryCategory.PERSONAL: ThrottlePolicy(
        burst_size=10,
        window=timedelta(hours=3),
        initial_interval=timedelta(seconds=30),
        max_interval=timedelta(minutes=15),
    ),
    DeliveryCategory.POSTS: ThrottlePolicy(
        burst_size=5,
        window=timedelta(hours=6),
        initial_interval=timedelta(minutes=2),
        max_interval=timedelta(hours=1),
    ),
    DeliveryCategory.REACTIONS: ThrottlePolicy(
        burst_size=1,
        window=timedelta(days=1),
        initial_interval=timedelta(minutes=10),
        max_interval=timedelta(hours=6),
        batch_delay=timedelta(seconds=10),
    ),
}


def get_earliest_send_time(delivery: Delivery, preferences: Preferences, now: datetime) -> datetime:
    """Returns `now` if `delivery` may be sent immediately."""
    time_zone = ZoneInfo(delivery.recipient.time_zone or "UTC")
    if delivery.status != DeliveryStatus.COLLECTING:
        send_time = now
    elif delivery.category == DeliveryCategory.DIGEST:
        send_time = _get_digest_time(delivery, preferences, time_zone)
    else:
        send_time = _get_throttled_time(delivery, now)
    return defer_past_quiet_hours(max(now, send_time), preferences, time_zone)


def defer_past_quiet_hours(send_time: datetime, preferences: Preferences, time_zone: tzinfo) -> datetime:
    start, end = preferences.quiet_from, preferences.quiet_until
    if start is None or end is None:
        return send_time
    local_time = send_time.astimezone(time_zone).time()
    is_quiet = start <= local_time < end if start < end else not end <= local_time < start
    return _get_next_occurrence(end, send_time, time_zone) if is_quiet else send_time


def _get_digest_time(delivery: Delivery, preferences: Preferences, time_zone: tzinfo) -> datetime:
    if preferences.email_frequency == EmailFrequency.DAILY:
        jitter = timedelta(seconds=delivery.recipient_id % DAILY_DIGEST_JITTER_SECONDS)
        return _get_next_occurrence(DAILY_DIGEST_TIME, delivery.created_at - jitter, time_zone) + jitter
    if preferences.email_frequency == EmailFrequency.HOURLY:
        return delivery.created_at + timedelta(hours=1)
    # The account disabled digests after this one was created.
    return delivery.created_at


def _get_throttled_time(delivery: Delivery, now: datetime) -> datetime:
    policy = THROTTLE_POLICIES[delivery.category]
    recent_deliveries = Delivery.objects.filter(
        recipient=delivery.recipient_id,
        channel=delivery.channel,
        category=delivery.category,
        first_attempt_at__gt=now - policy.window,
    ).aggregate(count=Count("*"), last_sent_at=Max("first_attempt_at"))
    batch_end = delivery.created_at + policy.batch_delay
    excess_count = recent_deliveries["count"] - policy.burst_size
    if excess_count < 0:
        return batch_end
    interval = min(policy.initial_interval * 2 ** min(excess_count, 20), policy.max_interval)
    return max(batch_end, recent_deliveries["last_sent_at"] + interval)


def _get_next_occurrence(local_time: time, after: datetime, time_zone: tzinfo) -> datetime:
    """The first instant after `after` that is `local_time` in `time_zone`. It can occur twice on the day DST ends."""
    today = after.astimezone(time_zone).date()
    occurrences = (
        datetime.combine(day, local_time.replace(fold=fold), time_zone).astimezone(UTC)
        for day in (today, today + timedelta(days=1))
        for fold in (0, 1)
    )
    return next(occurrence for occurrence in occurrences if occurrence > after)
