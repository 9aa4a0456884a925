"""Accumulates 100,000 fan-outs with the workers stopped, then checks the broker's memory and how the backlog drains."""

import argparse
import contextlib
import sys
import time
from typing import TYPE_CHECKING

from django.core.management import call_command
from django.db import transaction

from feedsite.launcher.role_process import RoleProcess
from feedsite.launcher.services import Broker, FeedShard, Postgres
from tests.support import environment
from tests.support.polling import wait_until

if TYPE_CHECKING:
    from apps.accounts.models import Account
    from celeryconfig import Task

SMALL_FOLLOWER_COUNT, LARGE_FOLLOWER_COUNT = 20, 20_000
# The samples span two message leases.
SAMPLE_COUNT, SAMPLE_INTERVAL_SECONDS = 8, 5
DRAIN_TIMEOUT_SECONDS = 1800
MAX_BROKER_GROWTH_MB = 0.5
MAX_LAG_SECONDS = 5


@transaction.atomic
def create_backlog(task: Task, author: Account, post_count: int) -> None:
    from apps.posts.events import PostPublished
    from apps.posts.models import Post
    from apps.posts.snowflake_ids import generate_id
    from tests.support.bulk_jobs import enqueue_jobs

    first_id = generate_id()
    post_ids = range(first_id, first_id + post_count)
    Post.objects.bulk_create((Post(id=post_id, author=author) for post_id in post_ids), batch_size=5000)
    enqueue_jobs(task, [PostPublished(post_id, author.pk) for post_id in post_ids])


def wait_until_drained(task: Task) -> None:
    from apps.outbox.models import Job

    wait_until(lambda: not Job.objects.for_tasks(task).pending().exists(), DRAIN_TIMEOUT_SECONDS, interval_seconds=0.5)


def measure_broker_growth_mb(broker: Broker) -> float:
    samples = []
    for _ in range(SAMPLE_COUNT):
        time.sleep(SAMPLE_INTERVAL_SECONDS)
        samples.append(broker.create_client().info("memory")["used_memory"] / 2**20)
    formatted_samples = " ".join(f"{sample:.2f}" for sample in samples)
    print(f"Broker memory with workers stopped, every {SAMPLE_INTERVAL_SECONDS} s, in MB: {formatted_samples}")
    return max(samples) - samples[0]


def check_backlog(processes: contextlib.ExitStack, broker: Broker, shard: FeedShard, post_count: int) -> bool:
    from apps.accounts.models import Account
    from apps.feeds.actions import warm_feeds
    from apps.outbox.models import Job
    from apps.posts.actions import publish_post
    from apps.transfer.graph_import.loading import import_graph
    from celeryconfig import Task

    large_post_count = post_count // 100
    small_post_count = post_count - large_post_count
    call_command("migrate", verbosity=0)
    follower_counts = {"small": SMALL_FOLLOWER_COUNT, "large": LARGE_FOLLOWER_COUNT}
    import_graph((f"reader{index}", author) for author, count in follower_counts.items() for index in range(count))
    sum(warm_feeds(Account.objects.all()))
    small_author, large_author = Account.objects.get(username="small"), Account.objects.get(username="large")
    create_backlog(Task.FAN_OUT, small_author, small_post_count)
    create_backlog(Task.FAN_OUT_LARGE, large_author, large_post_count)

    processes.enter_context(RoleProcess(broker.data_directory, "beat"))
    broker_growth_mb = measure_broker_growth_mb(broker)

    shard.create_client().config_resetstat()
    for role in ("feeds-small", "feeds-large"):
        processes.enter_context(RoleProcess(broker.data_directory, role))
    started_at = time.monotonic()
    wait_until_drained(Task.FAN_OUT)
    print(f"{small_post_count:,} small fan-outs drained in {time.monotonic() - started_at:.0f} s.")

    # Few large fan-outs may remain, so this adds more for the new post to overtake.
    create_backlog(Task.FAN_OUT_LARGE, large_author, large_post_count)
    time.sleep(1)
    post = publish_post(small_author, "A small post behind the backlog")
    job = wait_until(Job.objects.finished().for_tasks(Task.FAN_OUT).filter(payload__post_id=post.pk).first)
    lag_seconds = (job.next_run_at - post.created_at).total_seconds()
    pending_count = Job.objects.for_tasks(Task.FAN_OUT_LARGE).pending().count()
    print(f"A new small post finished in {lag_seconds:.2f} s, with {pending_count:,} large fan-outs still pending.")

    wait_until_drained(Task.FAN_OUT_LARGE)
    seconds = time.monotonic() - started_at
    # A post also goes to its author's feed.
    expected_count = (small_post_count + 1) * (SMALL_FOLLOWER_COUNT + 1)
    expected_count += 2 * large_post_count * (LARGE_FOLLOWER_COUNT + 1)
    insert_count = shard.create_client().info("commandstats")["cmdstat_append"]["calls"]
    rate = insert_count / seconds
    print(f"{insert_count:,} inserts of {expected_count:,} expected, in {seconds:.0f} s: {rate:,.0f} a second.")
    return (
        broker_growth_mb < MAX_BROKER_GROWTH_MB
        and lag_seconds < MAX_LAG_SECONDS
        and pending_count > 0
        and expected_count <= insert_count < expected_count * 1.01
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m tests.chaos.backlog", description=__doc__)
    parser.add_argument(
        "--posts",
        type=int,
        default=100_000,
        help="the size of the backlog; below 64,000 it does not fill the queues, so the checks may fail",
    )
    options = parser.parse_args()
    with environment.use_data_directory() as data_directory, contextlib.ExitStack() as processes:
        processes.enter_context(Postgres(data_directory))
        broker = processes.enter_context(Broker(data_directory))
        shard = processes.enter_context(FeedShard(data_directory))
        environment.set_up_django()
        has_passed = check_backlog(processes, broker, shard, options.posts)
    print("Passed." if has_passed else "FAILED")
    sys.exit(not has_passed)


if __name__ == "__main__":
    main()
