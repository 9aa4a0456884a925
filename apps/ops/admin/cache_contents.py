"""Reads an account's cached feed and timeline for display."""

from datetime import datetime
from typing import NamedTuple

from apps.accounts.models import Account
from apps.feeds.cache import reader
from apps.feeds.cache.shards import ShardUnavailableError, get_ring
from apps.feeds.cache.store import CachedIds
from apps.posts import snowflake_ids

# Post ids with their creation times, newest first.
type TimestampedIds = list[tuple[int, datetime]]


class CacheContents(NamedTuple):
    shard_name: str
    error: str = ""  # Why the cache cannot be read.
    feed: TimestampedIds | None = None  # None if it is not cached.
    timeline: TimestampedIds | None = None


def get_cache_contents(account: Account) -> CacheContents:
    shard_name = get_ring().get_shard(account.pk).name
    state = reader.get_reader_state(account.pk)
    if not reader.is_cache_usable(state):
        error = "SQL is serving feeds, because of a fan-out backlog or a change to the shard configuration."
        return CacheContents(shard_name, error)
    try:
        sources = reader.fetch_sources(account.pk, state)
    except ShardUnavailableError as shard_error:
        return CacheContents(shard_name, f"Shard {shard_error} is unavailable.")
    timeline = sources.timelines.get(account.pk)
    return CacheContents(shard_name, feed=_add_timestamps(sources.feed), timeline=_add_timestamps(timeline))


def _add_timestamps(cached_ids: CachedIds | None) -> TimestampedIds | None:
    if cached_ids is None:
        return None
    return [(post_id, snowflake_ids.get_datetime(post_id)) for post_id in reversed(cached_ids.ids)]
