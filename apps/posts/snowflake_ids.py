"""Post ids: a zero sign bit, 41 bits of milliseconds since 2020, then 22 bits of a shared sequence."""

import time
from datetime import UTC, datetime

from apps.core.db.statements import Statement

EPOCH_MS = 1_577_836_800_000
SEQUENCE_BITS = 22

_ACQUIRE_PUBLISH_LOCK = Statement("posts/sql/acquire_publish_lock.sql")
_GENERATE_ID = Statement("posts/sql/generate_id.sql", epoch_ms=EPOCH_MS, sequence_bits=SEQUENCE_BITS)
_COMMIT_WATERMARK = Statement("posts/sql/commit_watermark.sql")


def acquire_publish_lock(author_id: int) -> None:
    """Call this before `generate_id`. `get_commit_watermark` waits for the lock, which lasts until commit."""
    _ACQUIRE_PUBLISH_LOCK.execute(author_id=author_id)


def generate_id() -> int:
    return _GENERATE_ID.fetch_value()


def get_commit_watermark(reader_id: int) -> int:
    """Returns an id at or below which neither the reader nor any account that they follow can commit another post.

    Posts commit out of id order. A client that polls with a higher id as `since_id` would never receive the lower one.
    """
    return _COMMIT_WATERMARK.fetch_value(reader_id=reader_id)


def get_unix_time(post_id: int) -> float:
    """Returns the Unix time at which `post_id` was generated."""
    return ((post_id >> SEQUENCE_BITS) + EPOCH_MS) / 1000


def get_datetime(post_id: int) -> datetime:
    return datetime.fromtimestamp(get_unix_time(post_id), UTC)


def get_min_id_at(created_at: datetime) -> int:
    return _get_min_id(created_at.timestamp())


def get_min_id_for_age(age_seconds: float) -> int:
    return _get_min_id(time.time() - age_seconds)


def _get_min_id(unix_time: float) -> int:
    return max(0, int(unix_time * 1000) - EPOCH_MS) << SEQUENCE_BITS
