"""Scenarios in which one post notifies many subscribers."""

import time
from collections import Counter

import psycopg
from django.db.models import Count
from django.utils import timezone

from apps.accounts import fanout_mode
from apps.accounts.models import Account, FanoutMode, Follow
from apps.core.pagination import Window
from apps.notifications.delivery import backpressure, scheduling
from apps.notifications.inbox import queries, reader
from apps.notifications.models import Delivery, DeliveryCategory, Notification
from apps.outbox.models import Job
from apps.posts import actions, snowflake_ids
from apps.transfer.graph_import import loading
from celeryconfig import Task
from tests.chaos.notifications.context import POST_TEXT, ScenarioContext, report_check
from tests.support.polling import wait_until

SUBSCRIBER_COUNT = 50_000
ROW_COUNT_BEFORE_KILL = 40_000
PUSH_SUBSCRIBER_COUNT = 5000


def kill_worker_during_fan_out(context: ScenarioContext) -> list[bool]:
    loading.import_graph((f"subscriber{index}", "author") for index in range(SUBSCRIBER_COUNT))
    author = Account.objects.get(username="author")
    subscriptions = Follow.objects.filter(followee=author)
    subscriptions.update(notify=True)
    subscriber_ids = list(subscriptions.order_by("follower").values_list("follower", flat=True))
    worker = context.workers["background"]

    # An uncommitted row with the same primary key blocks the fan-out in the middle of a page.
    with psycopg.connect(context.data_directory.database_url) as blocking_connection:
        worker.freeze()
        post = actions.publish_post(author, POST_TEXT)
        blocking_connection.execute(
            "INSERT INTO notifications_notification (post_id, kind, actor_id, recipient_id, id)"
            " VALUES (%s, 'post', %s, %s, %s)",
            [post.pk, author.pk, subscriber_ids[ROW_COUNT_BEFORE_KILL + 100], snowflake_ids.generate_id()],
        )
        worker.thaw()
        wait_until(lambda: blocking_connection.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        notifications = Notification.objects.filter(post_id=post.pk)
        row_count_at_kill = notifications.count()
        worker.kill()
        blocking_connection.rollback()

    kill_time = time.monotonic()
    worker.start()
    wait_until(Job.objects.finished().for_tasks(Task.NOTIFY_SUBSCRIBERS).exists)
    elapsed_seconds = time.monotonic() - kill_time
    counts_by_recipient = dict(notifications.values_list("recipient").annotate(Count("id")))
    return [
        report_check(
            row_count_at_kill == ROW_COUNT_BEFORE_KILL,
            f"SIGKILL in the middle of a page, with {row_count_at_kill:,} written",
        ),
        report_check(
            counts_by_recipient == dict.fromkeys(subscriber_ids, 1),
            f"{elapsed_seconds:.0f} s later, one each for {len(counts_by_recipient):,} subscribers",
        ),
    ]


def mention_during_celebrity_fan_out(context: ScenarioContext) -> list[bool]:
    """Measures the latency of mentions while a pull-mode post is delivered by push."""
    celebrity, mentioner = Account.objects.create_user("celebrity"), Account.objects.create_user("mentioner")
    subscribers = context.create_push_accounts("push_subscriber", PUSH_SUBSCRIBER_COUNT)
    Follow.objects.bulk_create(
        Follow(follower=subscriber, followee=celebrity, notify=True, notify_since=timezone.now())
        for subscriber in subscribers
    )
    fanout_mode.pin_fanout_mode(celebrity, FanoutMode.PULL)
    post = actions.publish_post(celebrity, POST_TEXT)

    unfinished_deliveries = Delivery.objects.filter(category=DeliveryCategory.POSTS, finished_at=None)
    unfinished_jobs = Job.objects.unfinished().filter(payload__post_id=post.pk)
    start_time = time.monotonic()
    in_flight_counts, latencies = [], []
    while unfinished_jobs.exists() or unfinished_deliveries.exists():
        [recipient] = context.create_push_accounts(f"mentioned{len(latencies)}_", 1)
        publish_time = time.time()
        actions.publish_post(mentioner, f"{recipient} {POST_TEXT}")
        [message] = wait_until(lambda name=recipient.username: context.get_push_messages(name))
        latencies.append(message.received_at - publish_time)
        in_flight_counts.append(unfinished_deliveries.count())
        time.sleep(1)
    elapsed_seconds = time.monotonic() - start_time

    push_counts = Counter(message.recipient for message in context.get_push_messages("push_subscriber"))
    row_count = Notification.objects.filter(post_id=post.pk).count()
    max_in_flight = backpressure.MAX_POSTS_IN_FLIGHT + scheduling.PAGE_SIZE
    return [
        report_check(row_count == 0, f"{row_count} inbox rows written"),
        report_check(
            len(push_counts) == push_counts.total() == PUSH_SUBSCRIBER_COUNT,
            f"{push_counts.total():,} pushes to {PUSH_SUBSCRIBER_COUNT:,} subscribers in {elapsed_seconds:.0f} s",
        ),
        report_check(0 < max(in_flight_counts) <= max_in_flight, f"At most {max(in_flight_counts):,} in flight"),
        report_check(
            max(latencies) < 5, f"{len(latencies)} concurrent mentions: the slowest took {max(latencies):.2f} s"
        ),
        report_check(
            queries.get_badge_count(subscribers[-1])
            == len(reader.read_grouped_page(subscribers[-1], Window()).items)
            == 1,
            "A subscriber's inbox contains the post",
        ),
    ]
