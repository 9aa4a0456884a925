"""Inserts a second into full feeds, from the commit of a burst of posts to its last insert, and memory per feed."""

import random
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from statistics import median
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from apps.accounts.models import Account, Follow
from apps.feeds.cache import shard_configuration, shards, store
from apps.outbox import counters, producer
from apps.outbox.models import Job
from apps.outbox.schemas import Payload
from apps.posts import snowflake_ids
from apps.posts.events import PostPublished, PostPublishedToLargeAudience
from apps.posts.models import Post
from benchmarks import charts
from benchmarks.baselines import store as baseline_store
from benchmarks.baselines import tasks as baseline_tasks
from benchmarks.graph import SMALL_FOLLOWER_COUNT
from benchmarks.harness import (
    FILLER_IDS,
    Harness,
    fill_feeds,
    get_real_accounts,
    wait_until_finished,
    wait_until_idle,
)
from benchmarks.results import Table, check_result
from celeryconfig import Task, TaskSpec
from feedsite.launcher.binaries import find_redis_server
from feedsite.launcher.services import Redis

CHECKED_READER_COUNT = 200


class Route(NamedTuple):
    task: TaskSpec
    create_payload: Callable[[int, int], Payload]  # From the ids of the post and its author.


class Implementation(NamedTuple):
    small_route: Route
    large_route: Route
    counter_name: str
    read_feed: Callable[[int], Sequence[int]]


def _read_cached_feed(reader_id: int) -> Sequence[int]:
    ring = shards.get_ring()
    [epoch] = shard_configuration.register_configuration(ring)
    [feed] = store.read_cached_ids(ring.shards[0], epoch, store.Reader(reader_id, 0), [])
    return feed.ids if feed else []


FEEDSITE = Implementation(
    Route(Task.FAN_OUT, PostPublished),
    Route(Task.FAN_OUT_LARGE, PostPublishedToLargeAudience),
    "feed_inserts",
    _read_cached_feed,
)
BASELINE = Implementation(
    Route(baseline_tasks.FAN_OUT, baseline_tasks.BaselinePost),
    Route(baseline_tasks.FAN_OUT_LARGE, baseline_tasks.BaselinePost),
    "baseline_inserts",
    lambda reader_id: baseline_store.get_newest_ids(reader_id, settings.FEED_CAP + 1),
)


def run_scenario(harness: Harness) -> Iterator[Table]:
    graph = harness.graph
    try:
        used_bytes = _fill_both_stores(harness, graph.active_accounts)
        small_burst = list(graph.small_authors) * 3
        bursts = {
            f"{graph.large_follower_count:,} followers, 10 posts at once": list(graph.large_authors),
            f"{graph.large_follower_count:,} followers, 1 post": list(graph.large_authors[:1]),
            f"{SMALL_FOLLOWER_COUNT} followers, {len(small_burst):,} posts": small_burst,
        }
        rates = {name: _compare_rates(harness, authors, graph.active_accounts) for name, authors in bursts.items()}
        redis_rate = median(_measure_redis_rate(harness) for _ in range(harness.round_count))
        if harness.has_real_graph:
            account_ids = list(get_real_accounts(graph).values_list("id", flat=True))
            _fill_both_stores(harness, account_ids)
            author_ids = random.Random(1).choices(account_ids, k=harness.scale_count(20_000))
            rates[f"The real graph, {len(author_ids):,} posts"] = _compare_rates(harness, author_ids, account_ids)
    finally:
        harness.flush_caches()

    table = Table("fan-out", ["Inserts a second", "Feedsite", "Sorted-set baseline", "Ratio", "Share of Redis’s limit"])
    for name, (rate, baseline_rate) in rates.items():
        ratios = f"{rate / baseline_rate:.1f}x", f"{rate / redis_rate:.0%}"
        table.add_row(name, f"{rate:,.0f}", f"{baseline_rate:,.0f}", *ratios)
    table.add_row("The limit: `redis-benchmark`, pipelined `APPEND`", f"{redis_rate:,.0f}", "", "", "")
    groups = {name: dict(zip(["Feedsite", "Sorted-set baseline"], pair, strict=True)) for name, pair in rates.items()}
    table.chart = charts.draw_bar_chart("Fan-out, in inserts a second", groups)
    yield table

    size, baseline_size = (byte_count / len(graph.active_accounts) for byte_count in used_bytes)
    cap = settings.FEED_CAP
    table = Table("memory", ["A full feed", "Feedsite", "Sorted set", "Ratio"])
    table.add_row("Bytes", f"{size:,.0f}", f"{baseline_size:,.0f}", f"1/{baseline_size / size:.1f}")
    table.add_row(f"Bytes for each of its {cap} ids", f"{size / cap:.1f}", f"{baseline_size / cap:.1f}", "")
    yield table


def _fill_both_stores(harness: Harness, reader_ids: Sequence[int]) -> list[int]:
    """Returns the bytes that Feedsite's feeds use, and those that the baseline's use."""
    harness.flush_caches()
    servers = harness.feed_redis, harness.baseline_redis
    initial_bytes = list(map(_get_used_memory, servers))
    fill_feeds(reader_ids)
    baseline_store.client.zadd("template", baseline_store.get_scores(FILLER_IDS[: settings.FEED_CAP]))
    for batch in batched(reader_ids, 1000, strict=False):
        pipeline = baseline_store.client.pipeline(transaction=False)
        for reader_id in batch:
            pipeline.copy("template", baseline_store.get_key(reader_id))
        pipeline.execute()
    return [_get_used_memory(server) - initial for server, initial in zip(servers, initial_bytes, strict=True)]


def _get_used_memory(server: Redis) -> int:
    return server.create_client().info("memory")["used_memory"]


def _compare_rates(harness: Harness, author_ids: list[int], reader_ids: Sequence[int]) -> tuple[float, float]:
    rounds = [
        [_measure_burst(implementation, author_ids, reader_ids) for implementation in (FEEDSITE, BASELINE)]
        for _ in range(harness.round_count)
    ]
    print("  rounds:", [list(map(round, rates)) for rates in rounds], flush=True)
    rate, baseline_rate = map(median, zip(*rounds, strict=True))
    return rate, baseline_rate


def _measure_burst(implementation: Implementation, author_ids: list[int], reader_ids: Sequence[int]) -> float:
    large_authors = Account.objects.filter(followers_count__gt=settings.FANOUT_PAGE_SIZE)
    large_author_ids = set(large_authors.values_list("id", flat=True))
    wait_until_idle()
    initial_count = counters.get_counters()[implementation.counter_name]
    with transaction.atomic():
        posts = Post.objects.bulk_create(
            Post(id=snowflake_ids.generate_id(), author_id=author_id) for author_id in author_ids
        )
        for post in posts:
            route = implementation.large_route if post.author_id in large_author_ids else implementation.small_route
            producer.enqueue(route.task, route.create_payload(post.pk, post.author_id))
    committed_at = time.time()
    jobs = Job.objects.for_tasks(implementation.small_route.task, implementation.large_route.task)
    seconds = wait_until_finished(jobs) - committed_at
    for reader_id in random.sample(reader_ids, CHECKED_READER_COUNT):
        _check_feed(reader_id, implementation.read_feed(reader_id), posts)
    return (counters.get_counters()[implementation.counter_name] - initial_count) / seconds


def _check_feed(reader_id: int, cached_ids: Sequence[int], posts: list[Post]) -> None:
    check_result(len(cached_ids) >= settings.FEED_CAP, f"The feed of account {reader_id} is not full.")
    author_ids = {reader_id, *Follow.objects.filter(follower_id=reader_id).values_list("followee_id", flat=True)}
    expected_ids = {post.pk for post in posts if post.author_id in author_ids}
    mismatched_ids = {post_id for post_id in cached_ids if post_id >= posts[0].pk} ^ expected_ids
    check_result(not mismatched_ids, f"The feed of account {reader_id} has missing or extra ids: {mismatched_ids}.")


def _measure_redis_rate(harness: Harness) -> float:
    """Eight-byte appends a second, to as many keys as there are feeds, on the server that stores the feeds."""
    socket = harness.site.data_directory.get_socket_path("feeds")
    options = f"-s {socket} -q -n {harness.scale_count(3_000_000)} -P 1000 -c 2 -r {len(harness.graph.active_accounts)}"
    command = [
        find_redis_server().with_name("redis-benchmark"),
        *options.split(),
        "append",
        "limit:__rand_int__",
        "x" * 8,
    ]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"([\d.]+) requests per second", output)[-1])
