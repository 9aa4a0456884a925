"""Reads a reader's cached feed and timelines from Redis, and rebuilds those that are missing."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from django.conf import settings

from apps.core.db.records import RecordStatement
from apps.core.pagination import Window
from apps.feeds import sql_source
from apps.feeds.cache import shard_configuration, shards, store
from apps.feeds.cache.shards import Ring, ShardUnavailableError
from apps.feeds.cache.store import CachedIds, CacheKind, Reader
from apps.posts import snowflake_ids

# With this many unfinished fan-outs, checking them costs more than reading the feed from SQL.
MAX_UNFINISHED_FAN_OUTS = 300
MAX_REBUILDS_PER_READ = 25
# Limits concurrent rebuilds per process. Other reads query only their page, so a cold cache does not overload Postgres.
_rebuild_semaphore = threading.BoundedSemaphore(2)


class ReaderState(NamedTuple):
    follow_version: int
    is_last_active_stale: bool
    fingerprint: str | None  # None if no shard configuration is registered.
    epochs: list[str]
    timeline_author_ids: list[int]
    unfinished_fan_out_count: int  # Site-wide, up to MAX_UNFINISHED_FAN_OUTS.
    unfinished_post_ids: list[int] | None  # Posts for this reader that may not be in Redis yet.


class CachedSources(NamedTuple):
    """None is a cache miss."""

    feed: CachedIds | None
    timelines: dict[int, CachedIds | None]  # By author id.


class MergedSources(NamedTuple):
    low_watermark: int  # Every candidate above it is in `id_sequences`.
    id_sequences: list[Sequence[int]]  # Each is ascending.
    was_rebuilt: bool


_READER_STATE = RecordStatement("feeds/cache/sql/reader_state.sql", ReaderState)


def get_reader_state(reader_id: int) -> ReaderState:
    """Call this before reading Redis: any fan-out that is not in `unfinished_post_ids` is then already in Redis.

    Registers this process's shard configuration if there is none.
    """
    state = _READER_STATE.fetch_record(reader_id=reader_id, max_unfinished_count=MAX_UNFINISHED_FAN_OUTS)
    if state.fingerprint is None:
        shard_configuration.register_configuration(shards.get_ring())
        return get_reader_state(reader_id)
    return state


def is_cache_usable(state: ReaderState) -> bool:
    return (
        state.fingerprint == shards.get_ring().fingerprint and state.unfinished_fan_out_count < MAX_UNFINISHED_FAN_OUTS
    )


def merge_sources(reader_id: int, state: ReaderState) -> MergedSources | None:
    """Combines the feed, timelines and unfinished fan-outs under one low watermark. None means fall back to SQL."""
    if not is_cache_usable(state):
        return None
    try:
        sources = fetch_sources(reader_id, state, refresh_ttl=True)
        values = [sources.feed, *sources.timelines.values()]
        if was_rebuilt := None in values:
            values = _rebuild_missing_sources(reader_id, state, sources)
    except ShardUnavailableError:
        return None

    merge_window_seconds = settings.MERGE_WINDOW_HOURS * 3600
    low_watermark = snowflake_ids.get_min_id_for_age(merge_window_seconds) if state.timeline_author_ids else 0
    id_sequences = []
    for cached in values:
        if cached is None:
            return None
        low_watermark = max(low_watermark, cached.low_watermark)
        id_sequences.append(cached.ids)
    id_sequences.append(sorted(set(state.unfinished_post_ids or ())))
    return MergedSources(low_watermark, id_sequences, was_rebuilt)


def fetch_sources(reader_id: int, state: ReaderState, *, refresh_ttl: bool = False) -> CachedSources:
    """Makes one call to each shard that stores the feed or one of the timelines."""
    ring = shards.get_ring()
    feed_shard = ring.get_shard(reader_id)
    author_ids_by_shard = ring.group_by_shard(state.timeline_author_ids)
    colocated_author_ids = author_ids_by_shard.pop(feed_shard, ())
    reader = Reader(reader_id, state.follow_version)
    feed, *values = store.read_cached_ids(
        feed_shard, state.epochs[feed_shard.index], reader, colocated_author_ids, refresh_ttl=refresh_ttl
    )
    timelines = dict(zip(colocated_author_ids, values, strict=True))
    for shard, author_ids in author_ids_by_shard.items():
        values = store.read_cached_ids(shard, state.epochs[shard.index], None, author_ids)
        timelines.update(zip(author_ids, values, strict=True))
    return CachedSources(feed, timelines)


def rebuild_feed(ring: Ring, epochs: list[str], reader: Reader) -> CachedIds | None:
    shard = ring.get_shard(reader.id)
    return store.rebuild_cached_ids(
        shard,
        CacheKind.FEED,
        reader.id,
        version=f"{epochs[shard.index]}{reader.follow_version}",
        load_ids=lambda limit: sql_source.get_candidate_ids(reader.id, Window(limit=limit)),
    )


def rebuild_timeline(ring: Ring, epochs: list[str], author_id: int) -> CachedIds | None:
    shard = ring.get_shard(author_id)
    return store.rebuild_cached_ids(
        shard,
        CacheKind.TIMELINE,
        author_id,
        version=epochs[shard.index],
        load_ids=partial(sql_source.get_newest_post_ids, author_id),
    )


def _rebuild_missing_sources(reader_id: int, state: ReaderState, sources: CachedSources) -> list[CachedIds | None]:
    if not _rebuild_semaphore.acquire(blocking=False):
        return [None]
    try:
        ring = shards.get_ring()
        feed = sources.feed or rebuild_feed(ring, state.epochs, Reader(reader_id, state.follow_version))
        missing_author_ids = [author_id for author_id, timeline in sources.timelines.items() if timeline is None]
        rebuilt_timelines = {
            author_id: rebuild_timeline(ring, state.epochs, author_id)
            for author_id in missing_author_ids[:MAX_REBUILDS_PER_READ]
        }
        return [feed, *(sources.timelines | rebuilt_timelines).values()]
    finally:
        _rebuild_semaphore.release()
