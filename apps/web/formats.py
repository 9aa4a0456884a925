"""Formats times and numbers for display."""

import time
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from apps.accounts.profiles import get_time_zones
from apps.posts import snowflake_ids

MINUTE_SECONDS, HOUR_SECONDS, DAY_SECONDS = 60, 3600, 86_400


def get_time_zone(name: str) -> tzinfo:
    """Returns UTC if `name` is not an IANA time zone."""
    return ZoneInfo(name) if name and name in get_time_zones() else UTC


def format_age(post_id: int, zone: tzinfo) -> str:
    """Returns the age of the post, or its date in `zone` once it is a week old."""
    age_seconds = int(time.time() - snowflake_ids.get_unix_time(post_id))
    if age_seconds < MINUTE_SECONDS:
        return "now"
    if age_seconds < HOUR_SECONDS:
        return f"{age_seconds // MINUTE_SECONDS}m"
    if age_seconds < DAY_SECONDS:
        return f"{age_seconds // HOUR_SECONDS}h"
    if age_seconds < 7 * DAY_SECONDS:
        return f"{age_seconds // DAY_SECONDS}d"
    created_at = snowflake_ids.get_datetime(post_id).astimezone(zone)
    return (
        f"{created_at.day} {created_at:%b}"
        if age_seconds < 300 * DAY_SECONDS
        else f"{created_at.day} {created_at:%b %Y}"
    )


def format_local_datetime(value: datetime, zone: tzinfo) -> str:
    local_value = value.astimezone(zone)
    return f"{local_value.day} {local_value:%b %Y, %H:%M %Z}"


def format_compact_number(number: int) -> str:
    """9,999, then 10K, 12.3K, 123K, 1.2M. Rounds down, so the result never exceeds `number`."""
    if number < 10_000:
        return f"{number:,}"
    unit, suffix = (1000, "K") if number < 1_000_000 else (1_000_000, "M")
    return f"{number * 10 // unit / 10:g}{suffix}" if number < 100 * unit else f"{number // unit}{suffix}"


def format_count_with_noun(number: int, noun: str) -> str:
    return f"{format_compact_number(number)} {noun if number == 1 else noun + 's'}"
