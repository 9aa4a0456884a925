"""Inbox fan-out against batched `bulk_create`, its effect on worker memory and feed lag, and inbox read latency."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from django.db import transaction

from apps.accounts.models import Account, Follow
from apps.core.pagination import DEFAULT_LIMIT, Window
from apps.notifications.inbox import fan_out, queries, reader
from apps.notifications.models import Kind, Notification
from apps.outbox import producer
from apps.outbox.models import Job
from apps.posts import actions, snowflake_ids
from apps.posts.events import PostAnnounced
from apps.posts.models import Post
from benchmarks.graph import SMALL_FOLLOWER_COUNT
from benchmarks.harness import POST_TEXT, Harness, execute_sql, fill_feeds, wait_until_finished, wait_until_idle
from benchmarks.results import Table, check_result
from celeryconfig import Task

BURST_POST_COUNT = 3
SMALL_POSTS_PER_SECOND = 10
READ_COUNT = 300


class InboxShape(NamedTuple):
    """The parameters of sql/inbox.sql."""

    notification_count: int
    has_mentions: bool
    rows_per_post: int


def run_scenario(harness: Harness) -> Iterator[Table]:
    graph = harness.graph
    subscriptions = Follow.objects.filter(followee__in=[graph.large_authors[0], graph.small_authors[0]])
    subscriptions.update(notify=True)
    try:
        execute_sql("VACUUM ANALYZE accounts_follow")
        yield _measure_fan_out(harness)
    finally:
        subscriptions.update(notify=False)
        execute_sql("VACUUM ANALYZE accounts_follow")
        _truncate_inboxes()
    yield _measure_inbox_reads(harness)


def _measure_fan_out(harness: Harness) -> Table:
    author_id, subscriber_count = harness.graph.large_authors[0], harness.graph.large_follower_count
    _measure_worker_rate(harness.graph.small_authors[0], SMALL_FOLLOWER_COUNT)
    initial_memory_mb = _get_worker_memory_mb(harness)
    rounds = [
        (_measure_worker_rate(author_id, subscriber_count), _measure_bulk_create_rate(author_id, subscriber_count))
        for _ in range(harness.round_count)
    ]
    rate, baseline_rate = map(median, zip(*rounds, strict=True))

    title = f"Notifying {subscriber_count:,} subscribers of {BURST_POST_COUNT} posts"
    table = Table("notifications", [title, "Result"])
    table.add_row("Feedsite, through beat and a worker", f"{rate:,.0f} rows a second")
    table.add_row("`bulk_create` in the same pages, with no queue", f"{baseline_rate:,.0f} rows a second")
    table.add_row("Ratio", f"{rate / baseline_rate:.1f}x")
    memory = f"{initial_memory_mb:.0f} MB → {_get_worker_memory_mb(harness):.0f} MB"
    table.add_row(f"The worker’s memory, after {SMALL_FOLLOWER_COUNT} subscribers → after these", memory)
    table.add_row("Maximum concurrent feed lag", f"{_measure_max_feed_lag(harness):.2f} s")
    return table


def _measure_inbox_reads(harness: Harness) -> Table:
    large_count = harness.scale_count(100_000)
    shapes = {
        "100 notifications": InboxShape(100, has_mentions=True, rows_per_post=10),
        f"{large_count:,} notifications": InboxShape(large_count, has_mentions=True, rows_per_post=10),
        f"{large_count:,} likes of one post": InboxShape(large_count, has_mentions=False, rows_per_post=large_count),
    }
    table = Table("inbox", ["An inbox with everything unread", "First page", "Badge"])
    recipient = Account.objects.get(pk=harness.graph.small_authors[0])
    reads = partial(reader.read_grouped_page, recipient, Window()), partial(queries.get_badge_count, recipient)
    script = (Path(__file__).parent / "sql" / "inbox.sql").read_text()
    for name, shape in shapes.items():
        with transaction.atomic():
            execute_sql(
                script,
                recipient_id=recipient.pk,
                first_id=1 << 40,
                first_actor_id=harness.graph.population[0],
                notification_count=shape.notification_count,
                has_mentions=shape.has_mentions,
                rows_per_post=shape.rows_per_post,
            )
            counts = len(reader.read_grouped_page(recipient, Window()).items), queries.get_badge_count(recipient)
            expected_counts = (DEFAULT_LIMIT, queries.MAX_BADGE_COUNT + 1) if shape.has_mentions else (1, 1)
            check_result(counts == expected_counts, f"With {name}, the page size and the badge count are {counts}.")
            table.add_row(name, *map(_measure_latency, reads))
            transaction.set_rollback(True)
        execute_sql("VACUUM notifications_notification, notifications_group, posts_like")
    table.add_row("Empty", *map(_measure_latency, reads))
    return table


def _measure_worker_rate(author_id: int, subscriber_count: int) -> float:
    _truncate_inboxes()
    with transaction.atomic():
        for post in _create_posts(author_id):
            producer.enqueue(Task.NOTIFY_SUBSCRIBERS, PostAnnounced(post.pk))
    committed_at = time.time()
    seconds = wait_until_finished(Job.objects.for_tasks(Task.NOTIFY_SUBSCRIBERS)) - committed_at
    return _count_notifications(subscriber_count) / seconds


def _measure_bulk_create_rate(author_id: int, subscriber_count: int) -> float:
    """Uses the same table, page size and conflict handling as the worker, in this process."""
    _truncate_inboxes()
    subscriptions = Follow.objects.filter(followee=author_id, notify=True).order_by("follower_id")
    subscriber_ids = subscriptions.values_list("follower_id", flat=True)
    posts, started_at = _create_posts(author_id), time.time()
    for post in posts:
        after_id = 0
        while page := list(subscriber_ids.filter(follower_id__gt=after_id)[: fan_out.PAGE_SIZE]):
            fields = {
                "post_id": post.pk,
                "kind": Kind.POST.value,
                "actor_id": author_id,
                "id": snowflake_ids.generate_id(),
            }
            rows = [Notification(recipient_id=recipient_id, **fields) for recipient_id in page]
            Notification.objects.bulk_create(rows, ignore_conflicts=True)
            after_id = page[-1]
    seconds = time.time() - started_at
    return _count_notifications(subscriber_count) / seconds


def _measure_max_feed_lag(harness: Harness) -> float:
    """Covers the large author's posts, and a small author's posts while the subscribers are being notified."""
    graph = harness.graph
    _truncate_inboxes()
    fill_feeds(graph.active_accounts)
    large_author = Account.objects.get(pk=graph.large_authors[0])
    small_author = Account.objects.get(pk=graph.small_authors[1])
    for _ in range(BURST_POST_COUNT):
        actions.publish_post(large_author, POST_TEXT)
    while Job.objects.for_tasks(Task.NOTIFY_SUBSCRIBERS, Task.SCHEDULE_SUBSCRIBERS).pending().exists():
        actions.publish_post(small_author, POST_TEXT)
        time.sleep(1 / SMALL_POSTS_PER_SECOND)
    jobs = Job.objects.for_tasks(Task.FAN_OUT, Task.FAN_OUT_LARGE)
    wait_until_finished(jobs)
    harness.flush_caches()
    return max(job.next_run_at.timestamp() - snowflake_ids.get_unix_time(job.payload["post_id"]) for job in jobs)


def _create_posts(author_id: int) -> list[Post]:
    return Post.objects.bulk_create(
        Post(id=snowflake_ids.generate_id(), author_id=author_id) for _ in range(BURST_POST_COUNT)
    )


def _count_notifications(subscriber_count: int) -> int:
    """Also checks that there is one for each subscriber and post."""
    row_count, expected_count = Notification.objects.count(), BURST_POST_COUNT * subscriber_count
    check_result(row_count == expected_count, f"There are {row_count} notifications, not {expected_count}.")
    return row_count


def _truncate_inboxes() -> None:
    wait_until_idle()
    execute_sql("TRUNCATE notifications_notification, notifications_group")


def _get_worker_memory_mb(harness: Harness) -> float:
    return psutil.Process(harness.site.get_process("background").pid).memory_info().rss / 2**20


def _measure_latency(read_inbox: Callable[[], object]) -> str:
    samples = []
    for _ in range(READ_COUNT):
        started_at = time.perf_counter()
        read_inbox()
        samples.append(time.perf_counter() - started_at)
    return f"{median(samples) * 1000:.2f} ms"
