"""A post's like, repost and reply counters."""

from apps.core.counters import DELTA_BATCH_SIZE
from apps.core.db.statements import Statement

_INSERT_DELTA = Statement(
    "INSERT INTO posts_countchange (post_id, likes_count, reposts_count, replies_count)"
    " VALUES (%(post_id)s::bigint, %(likes)s::int, %(reposts)s::int, %(replies)s::int)"
)
_APPLY_DELTAS = Statement(
    "core/sql/apply_counter_deltas.sql",
    table="posts_post",
    delta_table="posts_countchange",
    key="post_id",
    columns=["likes_count", "reposts_count", "replies_count"],
)


def record_counter_delta(post_id: int, *, likes: int = 0, reposts: int = 0, replies: int = 0) -> None:
    _INSERT_DELTA.execute(post_id=post_id, likes=likes, reposts=reposts, replies=replies)


def apply_counter_deltas() -> bool:
    """Aggregates one batch of counter deltas into the post rows. Returns whether more may remain."""
    return _APPLY_DELTAS.fetch_value(limit=DELTA_BATCH_SIZE) == DELTA_BATCH_SIZE
