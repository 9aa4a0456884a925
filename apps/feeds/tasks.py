import time
from collections.abc import Sequence

import structlog

from apps.feeds import audit, ranking, rate_cap
from apps.feeds.cache import shard_configuration, shards
from apps.feeds.fan_out import FollowerPage, fan_out_pages
from apps.outbox.registry import outbox_batch_task, outbox_task
from apps.outbox.schemas import JobPage, KeysetCursor, Progress
from apps.posts import snowflake_ids
from apps.posts.events import PostPublished, PostPublishedToLargeAudience
from celeryconfig import Task

BATCH_SIZE = rate_cap.limit_batch_size(200)
LARGE_BATCH_SIZE = rate_cap.limit_batch_size(20)
AUDIT_SAMPLE_SIZE = 20

log = structlog.get_logger(__name__)


# One function under two names, so that small and large audiences wait in different queues.
@outbox_batch_task(Task.FAN_OUT, PostPublished, KeysetCursor, batch_size=BATCH_SIZE)
@outbox_batch_task(Task.FAN_OUT_LARGE, PostPublishedToLargeAudience, KeysetCursor, batch_size=LARGE_BATCH_SIZE)
def fan_out[EventT: PostPublished](pages: Sequence[JobPage[EventT, KeysetCursor]]) -> list[Progress]:
    """Delivers each post to its next page of followers, or to its author's timeline."""
    if delay_seconds := rate_cap.get_deferral_seconds():
        return [Progress(repeat=True, delay_seconds=delay_seconds)] * len(pages)
    results = fan_out_pages([FollowerPage(page.payload.post_id, page.cursor.after_id) for page in pages])
    rate_cap.throttle_inserts(sum(progress.counters.get("feed_inserts", 0) for progress in results))
    for page, progress in zip(pages, results, strict=True):
        if progress.is_finished:
            post_id = page.payload.post_id
            lag_seconds = round(time.time() - snowflake_ids.get_unix_time(post_id), 3)
            log.info("fan-out finished", post_id=post_id, lag=lag_seconds, correlation_id=page.correlation_id)
    return results


@outbox_task(Task.MAINTAIN_FEEDS)
def maintain_feeds() -> Progress:
    # Records a changed shard configuration even if nothing is published.
    shard_configuration.register_configuration(shards.get_ring())
    ranking.delete_expired_rankings()
    report = audit.audit_feeds(audit.sample_reader_ids(AUDIT_SAMPLE_SIZE), repair=True)
    return Progress(counters={"audit_lists": report.compared_count, "audit_differences": len(report.differences)})
