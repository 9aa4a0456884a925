"""The Redis servers that cache feeds, and the consistent hash that assigns accounts to them."""

import hashlib
import time
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import redis
import structlog
from django.conf import settings
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.retry import Retry
from uhashring import HashRing

SLOT_COUNT = 1024
# A read that times out falls back to SQL. A write that times out invalidates the whole shard, so it waits longer.
READ_TIMEOUT_SECONDS = 0.15
WRITE_TIMEOUT_SECONDS = 1.5
COOLDOWN_SECONDS = 2

log = structlog.get_logger(__name__)


class ShardUnavailableError(Exception):
    """The argument is the shard's name."""


class Shard:
    def __init__(self, index: int, url: str) -> None:
        self.index = index
        self.name = get_shard_name(url)
        self.client = _create_client(url, READ_TIMEOUT_SECONDS)
        self._write_client = _create_client(url, WRITE_TIMEOUT_SECONDS)
        self._cooldown_deadline = 0.0

    def run_script(self, script: Script, *args: Any, use_write_timeout: bool = False) -> Any:
        """Raises ShardUnavailableError on a Redis error. For the next COOLDOWN_SECONDS, calls raise it immediately."""
        if self._cooldown_deadline and time.monotonic() < self._cooldown_deadline:
            raise ShardUnavailableError(self.name)
        try:
            if self._cooldown_deadline:
                self.client.ping()
                self._cooldown_deadline = 0
            return script(args=args, client=self._write_client if use_write_timeout else self.client)
        except redis.RedisError as error:
            self._cooldown_deadline = time.monotonic() + COOLDOWN_SECONDS
            log.warning("feed shard failed", shard=self.name, error=str(error))
            raise ShardUnavailableError(self.name) from error


class Ring:
    def __init__(self, urls: Sequence[str]) -> None:
        self.shards = [Shard(index, url) for index, url in enumerate(sorted(set(urls), key=get_shard_name))]
        shards_by_name = {shard.name: shard for shard in self.shards}
        self.fingerprint = hashlib.sha256(" ".join(shards_by_name).encode()).hexdigest()[:16]
        # Hashing each follower id would cost more than the feed insert, so only the slots are hashed, once.
        hash_ring = HashRing(list(shards_by_name))
        self._shards_by_slot: list[Shard] = [
            shards_by_name[hash_ring.get_node(str(slot))] for slot in range(SLOT_COUNT)
        ]

    def get_shard(self, account_id: int) -> Shard:
        return self._shards_by_slot[account_id % SLOT_COUNT]

    def group_by_shard(self, account_ids: Sequence[int]) -> dict[Shard, Sequence[int]]:
        """Preserves the order of `account_ids` within each group, and omits empty groups."""
        if len(self.shards) == 1:
            return {self.shards[0]: account_ids} if account_ids else {}
        groups: dict[Shard, Any] = {shard: [] for shard in self.shards}
        shards_by_slot = self._shards_by_slot
        for account_id in account_ids:
            groups[shards_by_slot[account_id % SLOT_COUNT]].append(account_id)
        return {shard: group for shard, group in groups.items() if group}


def get_ring() -> Ring:
    return _create_ring(tuple(settings.FEED_REDIS_URLS))


_create_ring = cache(Ring)


def get_shard_name(url: str) -> str:
    """Returns `url` without its scheme and credentials, so it is safe to log and survives a password change."""
    parts = urlsplit(url)
    return parts.netloc.rpartition("@")[2] + parts.path


def _create_client(url: str, timeout_seconds: float) -> redis.Redis:
    return redis.Redis.from_url(
        url,
        socket_timeout=timeout_seconds,
        socket_connect_timeout=timeout_seconds,
        retry=Retry(NoBackoff(), 0),
        protocol=2,
    )
