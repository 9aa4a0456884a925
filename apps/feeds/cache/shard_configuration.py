"""The record in Postgres that decides which cached feeds and timelines are valid.

Each shard has an epoch, which is an input to the version tag of every value on it. A worker that cannot write to a
shard replaces its epoch and continues. The values that lack the post are then cache misses, and are rebuilt on read.
"""

import secrets

from apps.core.db.statements import Statement
from apps.feeds.cache.shards import Ring, Shard
from apps.feeds.models import ShardConfiguration

_REGISTER_CONFIGURATION = Statement("feeds/cache/sql/register_configuration.sql")
_SET_EPOCH = Statement("UPDATE feeds_cachelayout SET epochs[%(index)s::int + 1] = %(epoch)s::text")


def register_configuration(ring: Ring) -> list[str]:
    """Records `ring` as the current shard configuration, and returns the epoch of each of its shards.

    Replacing a different configuration replaces every epoch. While workers disagree, most reads therefore miss the
    cache, but none is wrong and no job is blocked. The cache recovers when the last outdated worker stops.
    """
    _REGISTER_CONFIGURATION.execute(fingerprint=ring.fingerprint, epochs=[_generate_epoch() for _ in ring.shards])
    configuration = ShardConfiguration.objects.get()
    return configuration.epochs if configuration.fingerprint == ring.fingerprint else register_configuration(ring)


def invalidate_shard(shard: Shard) -> None:
    _SET_EPOCH.execute(index=shard.index, epoch=_generate_epoch())


def _generate_epoch() -> str:
    # Random, because a counter would repeat old epochs after the database is restored from a backup.
    return secrets.token_hex(8)
