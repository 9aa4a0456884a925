"""Imports a real follower graph, publishes through real workers, and compares feeds with their SQL definition."""

import argparse
import random
import resource
import sys
import time

from tests.support import environment
from tests.support.live_site import LiveSite
from tests.support.polling import wait_until

READER_COUNT = 500
DRAIN_TIMEOUT_SECONDS = 900
# Low enough that a graph of about 100,000 accounts has celebrities.
THRESHOLDS = {"FEEDSITE_PULL_AT": "1000", "FEEDSITE_PUSH_BELOW": "900"}


def check_graph(site: LiveSite, graph_path: str, post_count: int) -> bool:
    from apps.accounts.models import Account, FanoutMode, Follow
    from apps.feeds.audit import audit_feeds
    from apps.feeds.sql_source import get_home_ids
    from apps.outbox.counters import get_counters
    from apps.outbox.models import Job
    from apps.posts.actions import publish_post
    from celeryconfig import Task
    from tests.support.feeds import read_all_home_ids

    started_at = time.monotonic()
    site.run_command("import_graph", graph_path)
    seconds = time.monotonic() - started_at
    # RUSAGE_CHILDREN covers only children that have exited, so it excludes the running site.
    memory_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    print(f"Imported {Follow.objects.count():,} follows in {seconds:.0f} s and {memory_mb:.0f} MB.")
    accounts = list(Account.objects.exclude(username="admin").order_by("id"))
    celebrity_count = sum(account.fanout_mode == FanoutMode.PULL for account in accounts)
    print(f"{len(accounts):,} accounts, {celebrity_count} of them celebrities.")

    site.run_command("warm_feeds", "--all")
    generator = random.Random(1)
    # Authors are weighted by follower count, so that feeds exceed their caps and timelines are merged.
    for author in generator.choices(accounts, [1 + account.followers_count for account in accounts], k=post_count):
        publish_post(author, "Test post", visibility=generator.choice(["public", "private"]))
    fan_outs = Job.objects.for_tasks(Task.FAN_OUT, Task.FAN_OUT_LARGE)
    wait_until(lambda: not fan_outs.unfinished().exists(), DRAIN_TIMEOUT_SECONDS)
    totals = get_counters()
    print(f"{post_count:,} posts: {totals['feed_inserts']:,} inserts, {totals['timeline_writes']:,} timeline writes.")

    readers = generator.sample(accounts, READER_COUNT)
    report = audit_feeds(reader.pk for reader in readers)
    feeds = [(read_all_home_ids(reader, 40), get_home_ids(reader.pk)) for reader in readers]
    item_count = sum(len(actual_ids) for actual_ids, _ in feeds)
    mismatch_count = sum(actual_ids != expected_ids for actual_ids, expected_ids in feeds)
    print(f"{READER_COUNT} feeds paged to the end, {item_count:,} items: {mismatch_count} feeds differ.")
    print(f"{report.compared_count} cache keys audited: {len(report.differences)} differ.")
    return not mismatch_count and not report.differences and report.compared_count >= READER_COUNT


def main() -> None:
    parser = argparse.ArgumentParser("python -m tests.chaos.real_graph", description=__doc__)
    parser.add_argument("graph_path", metavar="FILE", help="`follower followee` pairs")
    parser.add_argument("--posts", type=int, default=20_000, help="the number of posts to publish")
    options = parser.parse_args()
    with environment.use_data_directory() as data_directory, LiveSite(data_directory.path, **THRESHOLDS) as site:
        environment.set_up_django(**THRESHOLDS)
        has_passed = check_graph(site, options.graph_path, options.posts)
    print("Passed." if has_passed else "FAILED")
    sys.exit(not has_passed)


if __name__ == "__main__":
    main()
