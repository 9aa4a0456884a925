from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from apps.accounts import profiles
from apps.notifications import preferences
from apps.notifications.delivery import timing
from apps.notifications.models import Delivery, EmailFrequency, Preferences
from apps.ops.monitoring import channel_health
from apps.posts import actions as posts


@pytest.mark.parametrize(
    ("start", "end", "send_time", "expected"),
    [
        ("22:00", "07:00", "2027-01-10 21:59", "2027-01-10 21:59"),
        ("22:00", "07:00", "2027-01-10 22:00", "2027-01-11 07:00"),
        ("22:00", "07:00", "2027-01-11 03:00", "2027-01-11 07:00"),
        ("22:00", "07:00", "2027-01-11 07:00", "2027-01-11 07:00"),
        ("13:00", "15:00", "2027-07-01 12:30", "2027-07-01 14:00"),
        # The end time is skipped when DST starts, and occurs twice when DST ends.
        ("22:00", "01:30", "2027-03-27 23:00", "2027-03-28 01:30"),
        ("22:00", "01:30", "2027-10-31 01:10", "2027-10-31 01:30"),
    ],
)
def test_quiet_hours_in_local_time_defer_a_utc_send_time(start, end, send_time, expected):
    quiet_preferences = Preferences(quiet_from=time.fromisoformat(start), quiet_until=time.fromisoformat(end))
    send_time, expected = (datetime.fromisoformat(text).replace(tzinfo=UTC) for text in (send_time, expected))
    assert timing.defer_past_quiet_hours(send_time, quiet_preferences, ZoneInfo("Europe/London")) == expected


def test_quiet_hours_defer_deliveries_until_they_end_or_are_removed(author, stranger, push, enable_push, drain):
    enable_push(author)
    profiles.update_profile(author, time_zone="Asia/Tokyo")
    now = timezone.now().astimezone(ZoneInfo("Asia/Tokyo"))
    start, end = now - timedelta(hours=1), now + timedelta(hours=1)
    preferences.set_delivery_times(
        author, email_frequency=EmailFrequency.HOURLY, quiet_from=start.time(), quiet_until=end.time()
    )
    for _ in range(2):
        posts.publish_post(stranger, "@author")
        drain()
    assert (
        push.received,
        Delivery.objects.get().next_attempt_at,
        channel_health.get_channel_health()["push"].backlog_count,
    ) == (
        [],
        end,
        0,
    )

    preferences.set_delivery_times(author, email_frequency=EmailFrequency.HOURLY, quiet_from=None, quiet_until=None)
    drain()
    assert [message.content["title"] for message in push.received] == ["stranger mentioned you, and 1 more"]


def test_daily_digest_is_scheduled_in_the_recipients_time_zone(author, stranger, enable_email, drain):
    enable_email(author, EmailFrequency.DAILY)
    profiles.update_profile(author, time_zone="America/Lima")
    posts.publish_post(stranger, "@author")
    drain()
    send_time = Delivery.objects.get().next_attempt_at
    assert time(8) <= send_time.astimezone(ZoneInfo("America/Lima")).time() < time(8, 30)
    assert send_time - timezone.now() < timedelta(days=1)
