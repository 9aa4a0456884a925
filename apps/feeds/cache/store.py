"""Cached feeds and timelines in Redis: capped sequences of post ids. lua/common.lua describes the byte format."""

import secrets
import struct
from collections.abc import Callable, Sequence
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from more_itertools import constrained_batches
from redis.commands.core import Script

from apps.feeds.cache.shards import Shard

TAG_BYTES, HEADER_BYTES = 16, 24
# The fraction by which a value may exceed its cap before it is trimmed. A feed of 800 then fills a 7 KiB allocation.
TRIM_MARGIN = 0.114
PLACEHOLDER_TTL_SECONDS = 5
# A running script blocks every reader of its shard, so posts share a call only up to this many accounts.
MAX_ACCOUNTS_PER_CALL = 4000

_LUA_DIRECTORY = Path(__file__).parent / "lua"


def _load_script(name: str) -> Script:
    source = (_LUA_DIRECTORY / "common.lua").read_bytes() + (_LUA_DIRECTORY / f"{name}.lua").read_bytes()
    return Script(None, source)  # type: ignore[arg-type]


_PUSH = _load_script("push")
_READ = _load_script("read")
_DELETE = _load_script("delete")
_BEGIN_REBUILD = _load_script("begin_rebuild")
_FINISH_REBUILD = _load_script("finish_rebuild")


class CacheKind(Enum):
    """The value is the key's suffix."""

    FEED = b""
    TIMELINE = b"t"

    @property
    def cap(self) -> int:
        """The number of ids that a trim keeps."""
        return settings.FEED_CAP if self is CacheKind.FEED else settings.TIMELINE_CAP

    @property
    def trim_threshold_bytes(self) -> int:
        """The length in bytes at which a value is trimmed."""
        return HEADER_BYTES + 8 * (self.cap + max(1, int(self.cap * TRIM_MARGIN)))

    def get_key(self, account_id: int) -> bytes:
        return _pack_account_ids([account_id]) + self.value


class CachedIds(NamedTuple):
    low_watermark: int  # The highest id that `ids` omits, or 0 if it is complete.
    ids: Sequence[int]  # Ascending, without duplicates.


class Reader(NamedTuple):
    id: int
    follow_version: int


class FeedInsert(NamedTuple):
    post_id: int
    account_ids: Sequence[int]  # Ascending, and not empty.


def push_posts(shard: Shard, kind: CacheKind, inserts: Sequence[FeedInsert]) -> list[int]:
    """Appends each post to the existing keys of its accounts. Returns the number of keys written for each post."""
    insert_counts: list[int] = []
    for batch in constrained_batches(
        inserts, MAX_ACCOUNTS_PER_CALL, get_len=lambda insert: len(insert.account_ids), strict=False
    ):
        posts = b"".join([struct.pack("<qI", post_id, len(account_ids)) for post_id, account_ids in batch])
        accounts = b"".join([_pack_account_ids(account_ids) for _, account_ids in batch])
        min_account_id = min([account_ids[0] for _, account_ids in batch])
        max_account_id = max([account_ids[-1] for _, account_ids in batch])
        arguments = kind.value, posts, accounts, kind.cap, kind.trim_threshold_bytes, min_account_id, max_account_id
        insert_counts += shard.run_script(_PUSH, *arguments, use_write_timeout=True)
    return insert_counts


def read_cached_ids(
    shard: Shard, epoch: str, reader: Reader | None, author_ids: Sequence[int], *, refresh_ttl: bool = False
) -> list[CachedIds | None]:
    """Returns the feed of `reader`, if given, then the timeline of each of `author_ids`. None is a cache miss."""
    reader_arguments = (_pack_account_ids([reader.id]), reader.follow_version) if reader else (b"", b"")
    ttl_seconds = _get_ttl_seconds() if refresh_ttl else 0
    values = shard.run_script(_READ, epoch, *reader_arguments, _pack_account_ids(author_ids), ttl_seconds)
    feeds, timelines = (values[:1], values[1:]) if reader else ([], values)
    return [*map(_unpack_value, feeds), *map(_unpack_timeline, timelines)]


def rebuild_cached_ids(
    shard: Shard, kind: CacheKind, account_id: int, version: str, load_ids: Callable[[int], list[int]]
) -> CachedIds | None:
    """Caches `load_ids(limit)`, which returns the newest ids first, under the version tag of `version`.

    Returns None if another rebuild of the same key is in progress.
    """
    token = secrets.token_hex(8)
    # Write the placeholder before calling load_ids(), so that a concurrent push appends to it and is not lost.
    if not shard.run_script(
        _BEGIN_REBUILD, kind.value, _pack_account_ids([account_id]), token, PLACEHOLDER_TTL_SECONDS
    ):
        return None
    post_ids = load_ids(kind.cap + 1)
    low_watermark = post_ids.pop() if len(post_ids) > kind.cap else 0
    post_ids.reverse()
    contents = _pack_post_ids([low_watermark]), _pack_post_ids(post_ids)
    key = kind.get_key(account_id)
    shard.run_script(
        _FINISH_REBUILD, key, token, version, *contents, kind.cap, kind.trim_threshold_bytes, _get_ttl_seconds()
    )
    return CachedIds(low_watermark, post_ids)


def delete_cached_ids(shard: Shard, kind: CacheKind, account_id: int) -> None:
    shard.run_script(_DELETE, kind.get_key(account_id))


def _get_ttl_seconds() -> int:
    return settings.ACTIVE_DAYS * 86_400


def _pack_account_ids(account_ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(account_ids)}I", *account_ids)


def _pack_post_ids(post_ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(post_ids)}q", *post_ids)


def _unpack_value(value: bytes | None) -> CachedIds | None:
    if not value:
        return None
    low_watermark, *post_ids = struct.unpack_from(f"<{(len(value) - TAG_BYTES) // 8}q", value, TAG_BYTES)
    # A page that ran twice appended its id twice. Unlike a set, a dict keeps the nearly sorted order, which sorts fast.
    return CachedIds(low_watermark, sorted(dict.fromkeys(post_ids)))


# Many readers fetch the same timeline. The cache key is the value itself, so a result is never stale.
_unpack_timeline = lru_cache(maxsize=1024)(_unpack_value)
