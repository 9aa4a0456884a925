"""The sorted-set baseline's feeds: one sorted set of post ids for each reader."""

from collections.abc import Iterable

import redis
from django.conf import settings

from apps.posts.snowflake_ids import SEQUENCE_BITS

client = redis.Redis.from_url(settings.BASELINE_REDIS_URL, protocol=2)


def get_key(reader_id: int) -> str:
    return f"feed:{reader_id}"


def get_scores(post_ids: Iterable[int]) -> dict[int, int]:
    """Scores each id by its timestamp, because a score is a double and cannot represent a 64-bit id."""
    return {post_id: post_id >> SEQUENCE_BITS for post_id in post_ids}


def push_post(post_id: int, reader_ids: Iterable[int]) -> int:
    scores, last_trimmed_rank = get_scores([post_id]), -settings.FEED_CAP - 1
    pipeline = client.pipeline(transaction=False)
    for key in map(get_key, reader_ids):
        pipeline.zadd(key, scores)
        pipeline.zremrangebyrank(key, 0, last_trimmed_rank)
    return sum(pipeline.execute()[::2])


def get_newest_ids(reader_id: int, count: int) -> list[int]:
    return [int(post_id) for post_id in client.zrevrange(get_key(reader_id), 0, count - 1)]
