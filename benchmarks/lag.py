"""Lag, from the time in a post's id to its last insert: under constant load, and when ten celebrities post at once."""

import itertools
import time
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from apps.accounts import fanout_mode
from apps.accounts.models import Account, FanoutMode
from apps.outbox.models import Job
from apps.posts import actions, snowflake_ids
from benchmarks import charts
from benchmarks.graph import CELEBRITIES, FULL_GRAPH, SMALL_FOLLOWER_COUNT, Graph
from benchmarks.harness import POST_TEXT, Harness, fill_feeds, wait_until_finished, wait_until_idle
from benchmarks.results import Table, get_percentile
from celeryconfig import Task

# The constant load, as a fraction of the peak insert rate.
LOAD_FRACTION, LOAD_SECONDS = 0.7, 30
# Large posts arrive faster than the workers can deliver them, which gives the peak rate.
OVERLOAD_POSTS_PER_SECOND, OVERLOAD_SECONDS = 15, 5
SMALL_POSTS_PER_SECOND = 30
BURST_RUN_SECONDS, BURST_OFFSET_SECONDS, BURST_WINDOW_SECONDS = 16, 6, 5
BURST_AUTHORS = CELEBRITIES[:10]


class Audience(StrEnum):
    SMALL = f"{SMALL_FOLLOWER_COUNT} followers"
    LARGE = f"{FULL_GRAPH.large_follower_count:,} followers"
    CELEBRITY = "Celebrity"


class ScheduledPost(NamedTuple):
    offset_seconds: float  # From the start of the run.
    audience: Audience
    author_id: int


class DeliveredPost(NamedTuple):
    offset_seconds: float
    audience: Audience
    lag_seconds: float
    write_count: int


def run_scenario(harness: Harness) -> Iterator[Table]:
    harness.flush_caches()
    try:
        fill_feeds(harness.graph.active_accounts)
        yield _measure_constant_load(harness.graph)
        yield _measure_celebrity_burst(harness.graph)
    finally:
        harness.flush_caches()


def _measure_constant_load(graph: Graph) -> Table:
    peak_rate = _get_write_rate(_run_schedule(_schedule_traffic(graph, OVERLOAD_POSTS_PER_SECOND, OVERLOAD_SECONDS)))
    large_insert_rate = LOAD_FRACTION * peak_rate - SMALL_POSTS_PER_SECOND * SMALL_FOLLOWER_COUNT
    schedule = _schedule_traffic(graph, max(0.1, large_insert_rate / graph.large_follower_count), LOAD_SECONDS)
    posts = _run_schedule(schedule + _schedule_evenly(Audience.CELEBRITY, BURST_AUTHORS, 4, LOAD_SECONDS))
    title = f"At {_get_write_rate(posts):,.0f} inserts a second, of a peak of {peak_rate:,.0f}"
    table = Table("lag", [title, "Posts", "p50", "p99"])
    for audience in Audience:
        lags = [post.lag_seconds for post in posts if post.audience is audience]
        table.add_row(audience, str(len(lags)), *(f"{get_percentile(lags, rank):.2f} s" for rank in (0.5, 0.99)))
    return table


def _measure_celebrity_burst(graph: Graph) -> Table:
    schedule = _schedule_traffic(graph, 1, BURST_RUN_SECONDS)
    schedule += [ScheduledPost(BURST_OFFSET_SECONDS, Audience.CELEBRITY, author_id) for author_id in BURST_AUTHORS]
    runs = {"Hybrid": _run_schedule(schedule)}
    try:
        for celebrity in Account.objects.filter(id__in=BURST_AUTHORS):
            fanout_mode.pin_fanout_mode(celebrity, FanoutMode.PUSH)
        runs["All ten pinned to push"] = _run_schedule(schedule)
    finally:
        for celebrity in Account.objects.filter(id__in=BURST_AUTHORS):
            fanout_mode.unpin_fanout_mode(celebrity)

    table = Table("celebrity-burst", ["Ten celebrities post at once", *runs])
    bursts = [[post for post in posts if post.audience is Audience.CELEBRITY] for posts in runs.values()]
    table.add_row("Writes for the ten posts", *(f"{sum(post.write_count for post in posts):,}" for posts in bursts))
    table.add_row("Maximum lag of the ten", *(f"{max(post.lag_seconds for post in posts):.2f} s" for posts in bursts))
    window_starts = BURST_OFFSET_SECONDS - BURST_WINDOW_SECONDS, BURST_OFFSET_SECONDS
    for audience in (Audience.SMALL, Audience.LARGE):
        cells = (
            " → ".join(_format_max_lag(posts, audience, start) for start in window_starts) for posts in runs.values()
        )
        table.add_row(f"{audience}: maximum lag in the {BURST_WINDOW_SECONDS} s before → after", *cells)
    panels = {
        name: {
            audience.value: [(post.offset_seconds, post.lag_seconds) for post in posts if post.audience is audience]
            for audience in Audience
        }
        for name, posts in runs.items()
    }
    table.chart = charts.draw_lag_chart("The lag of each post around a burst of celebrity posts", panels)
    return table


def _format_max_lag(posts: list[DeliveredPost], audience: Audience, start_seconds: float) -> str:
    window = [post for post in posts if 0 <= post.offset_seconds - start_seconds < BURST_WINDOW_SECONDS]
    return f"{max(post.lag_seconds for post in window if post.audience is audience):.2f} s"


def _get_write_rate(posts: list[DeliveredPost]) -> float:
    return sum(post.write_count for post in posts) / max(post.offset_seconds + post.lag_seconds for post in posts)


def _schedule_traffic(graph: Graph, large_posts_per_second: float, seconds: float) -> list[ScheduledPost]:
    return [
        *_schedule_evenly(Audience.SMALL, graph.small_authors, SMALL_POSTS_PER_SECOND, seconds),
        *_schedule_evenly(Audience.LARGE, graph.large_authors, large_posts_per_second, seconds),
    ]


def _schedule_evenly(
    audience: Audience, author_ids: Sequence[int], posts_per_second: float, seconds: float
) -> list[ScheduledPost]:
    authors = itertools.islice(itertools.cycle(author_ids), int(posts_per_second * seconds))
    return [ScheduledPost((index + 0.5) / posts_per_second, audience, author) for index, author in enumerate(authors)]


def _run_schedule(schedule: list[ScheduledPost]) -> list[DeliveredPost]:
    """Publishes each post at its offset, without waiting for the delivery of earlier ones."""
    wait_until_idle()
    authors = Account.objects.in_bulk({post.author_id for post in schedule})
    started_at, audiences = time.time(), {}
    for offset_seconds, audience, author_id in sorted(schedule):
        time.sleep(max(0, started_at + offset_seconds - time.time()))
        audiences[actions.publish_post(authors[author_id], POST_TEXT).pk] = audience
    jobs = Job.objects.for_tasks(Task.FAN_OUT, Task.FAN_OUT_LARGE)
    wait_until_finished(jobs)
    posts = []
    for job in jobs:
        post_id = job.payload["post_id"]
        published_at = snowflake_ids.get_unix_time(post_id)
        lag_seconds = job.next_run_at.timestamp() - published_at
        write_count = job.counters.get("feed_inserts", 0) + job.counters.get("timeline_writes", 0)
        posts.append(DeliveredPost(published_at - started_at, audiences[post_id], lag_seconds, write_count))
    return posts
