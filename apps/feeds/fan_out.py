"""The dispatcher: writes a push-mode post to its followers' feeds, and a pull-mode post to its author's timeline."""

import struct
from bisect import insort
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.conf import settings

from apps.core.db.records import RecordStatement
from apps.core.db.statements import format_array
from apps.feeds.cache import reader, shard_configuration, shards, store
from apps.feeds.cache.shards import Ring, Shard, ShardUnavailableError
from apps.feeds.cache.store import CacheKind, FeedInsert
from apps.outbox.schemas import Progress, continue_after


class FollowerPage(NamedTuple):
    post_id: int
    after_id: int  # The last follower id of the previous page, or 0 for the first page.


class _PageRow(NamedTuple):
    page_index: int
    author_id: int
    is_pull: bool
    packed_follower_ids: bytes | None  # Ascending big-endian 32-bit integers.
    fingerprint: str | None  # Of the registered shard configuration.


_FOLLOWER_PAGES = RecordStatement("feeds/sql/fan_out_page.sql", _PageRow)


def fan_out_pages(pages: Sequence[FollowerPage]) -> list[Progress]:
    """Delivers one page of each post, with one query and batched calls to each shard. A deleted post is skipped."""
    ring, page_size = shards.get_ring(), settings.FANOUT_PAGE_SIZE
    post_ids, after_ids = zip(*pages, strict=True)
    rows = _FOLLOWER_PAGES.fetch_records(
        post_ids=format_array(post_ids), after_ids=format_array(after_ids), limit=page_size
    )
    if rows and rows[0].fingerprint != ring.fingerprint:
        shard_configuration.register_configuration(ring)

    results = [Progress()] * len(pages)
    inserts, next_after_ids = {}, {}
    for row in rows:
        post_id, after_id = pages[row.page_index]
        if row.is_pull:
            write_count = _write_timeline(ring, post_id, row.author_id)
            results[row.page_index] = Progress(counters={"timeline_writes": write_count})
            continue
        reader_ids = _unpack_follower_ids(row.packed_follower_ids)
        next_after_ids[row.page_index] = reader_ids[-1] if len(reader_ids) == page_size else None
        if not after_id:
            insort(reader_ids, row.author_id)
        inserts[row.page_index] = FeedInsert(post_id, reader_ids)

    for page_index, insert_count in _write_feeds(ring, inserts).items():
        skipped_count = len(inserts[page_index].account_ids) - insert_count
        counters = {"feed_inserts": insert_count, "feeds_skipped": skipped_count}
        results[page_index] = continue_after(next_after_ids[page_index], counters)
    return results


def _unpack_follower_ids(packed_ids: bytes | None) -> list[int]:
    return list(struct.unpack(f">{len(packed_ids) // 4}I", packed_ids)) if packed_ids else []


def _write_feeds(ring: Ring, inserts: dict[int, FeedInsert]) -> dict[int, int]:
    """Returns the number of feeds written for each key of `inserts`. Invalidates any shard that is unavailable."""
    inserts_by_shard: dict[Shard, dict[int, FeedInsert]] = defaultdict(dict)
    for page_index, (post_id, reader_ids) in inserts.items():
        for shard, shard_reader_ids in ring.group_by_shard(reader_ids).items():
            inserts_by_shard[shard][page_index] = FeedInsert(post_id, shard_reader_ids)
    insert_counts = dict.fromkeys(inserts, 0)
    for shard, shard_inserts in inserts_by_shard.items():
        try:
            shard_counts = store.push_posts(shard, CacheKind.FEED, list(shard_inserts.values()))
        except ShardUnavailableError:
            shard_configuration.invalidate_shard(shard)
            continue
        for page_index, insert_count in zip(shard_inserts, shard_counts, strict=True):
            insert_counts[page_index] += insert_count
    return insert_counts


def _write_timeline(ring: Ring, post_id: int, author_id: int) -> int:
    """Returns the number of timelines written, which is 0 if the shard is unavailable."""
    shard = ring.get_shard(author_id)
    try:
        if store.push_posts(shard, CacheKind.TIMELINE, [FeedInsert(post_id, [author_id])]) == [0]:
            reader.rebuild_timeline(ring, shard_configuration.register_configuration(ring), author_id)
    except ShardUnavailableError:
        shard_configuration.invalidate_shard(shard)
        return 0
    return 1
