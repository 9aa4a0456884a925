"""The running site that scenarios measure, and the operations that prepare it."""

import contextlib
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from django.core.management import call_command
from django.db import connection
from django.db.models import Max, QuerySet
from django.db.models.functions import Now

from apps.accounts import fanout_mode
from apps.accounts.models import Account
from apps.feeds import actions
from apps.feeds.cache import shard_configuration, shards, store
from apps.feeds.cache.store import CacheKind, FeedInsert
from apps.outbox.models import Job, JobQuerySet
from benchmarks.graph import FULL_GRAPH, Graph, load_graph
from benchmarks.results import check_result
from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.services import FeedShard, Postgres, Redis
from tests.support.live_site import LiveSite
from tests.support.polling import wait_until

# These ids are lower than that of any post.
FILLER_IDS = range(10**17, 10**17 + (2000 << 22), 1 << 22)
# The prefix of every account that a scenario creates.
USERNAME_PREFIX = "b_"
POST_TEXT = "Benchmark post"
JOB_TIMEOUT_SECONDS = 1800


@dataclass
class Harness:
    site: LiveSite
    baseline_redis: Redis
    graph: Graph
    has_real_graph: bool
    round_count: int

    @property
    def feed_redis(self) -> Redis:
        return FeedShard(self.site.data_directory)

    def scale_count(self, count: int) -> int:
        """`count` on the full graph, and proportionally less in a smoke test."""
        return max(1, count * len(self.graph.population) // len(FULL_GRAPH.population))

    def flush_caches(self) -> None:
        for server in (self.feed_redis, self.baseline_redis):
            server.create_client(socket_timeout=300).flushall()
        actions.invalidate_cache()
        Account.objects.exclude(last_active_at=None).update(last_active_at=None)


@contextlib.contextmanager
def start_harness(
    data_directory: DataDirectory, graph: Graph, real_graph_path: str | None, round_count: int
) -> Iterator[Harness]:
    """Loads each graph unless `data_directory` already has it."""
    with Postgres(data_directory):
        call_command("migrate", verbosity=0)
        if not Account.objects.filter(pk=graph.population[-1]).exists():
            load_graph(graph, data_directory.database_url)
            fanout_mode.classify_accounts()
        if real_graph_path and not get_real_accounts(graph).exists():
            call_command("import_graph", real_graph_path)
        execute_sql("VACUUM ANALYZE")
        connection.close()

    with (
        LiveSite(data_directory.path) as site,
        FeedShard(data_directory, "baseline", memory_mb=16_000) as baseline_redis,
        contextlib.closing(connection),
    ):
        yield Harness(site, baseline_redis, graph, bool(real_graph_path), round_count)


def get_real_accounts(graph: Graph) -> QuerySet[Account]:
    """The real graph is imported after the generated one, and no follow connects the two."""
    accounts = Account.objects.filter(id__gte=graph.population.stop, is_staff=False)
    return accounts.exclude(username__startswith=USERNAME_PREFIX).order_by("id")


def create_account() -> Account:
    return Account.objects.create_user(USERNAME_PREFIX + secrets.token_hex(6))


def fill_feeds(reader_ids: Sequence[int]) -> None:
    """Fills cached feeds to lengths evenly distributed from the cap to the trim threshold, as in a steady state."""
    ring, cap = shards.get_ring(), CacheKind.FEED.cap
    [shard], [epoch] = ring.shards, shard_configuration.register_configuration(ring)
    newest_ids = list(reversed(FILLER_IDS[: cap + 1]))
    for reader_id in reader_ids:
        store.rebuild_cached_ids(shard, CacheKind.FEED, reader_id, f"{epoch}0", lambda limit: newest_ids.copy())
    headroom = (CacheKind.FEED.trim_threshold_bytes - store.HEADER_BYTES) // 8 - cap
    for extra_count, post_id in enumerate(FILLER_IDS[cap + 1 : cap + headroom]):
        target_ids = [reader_id for index, reader_id in enumerate(reader_ids) if index % headroom > extra_count]
        pages = batched(target_ids, 1000, strict=False)
        store.push_posts(shard, CacheKind.FEED, [FeedInsert(post_id, page) for page in pages])


def wait_until_idle() -> None:
    """Waits for due jobs, deletes finished ones, and runs the Postgres maintenance that could skew a measurement."""
    wait_until(
        lambda: not Job.objects.pending().filter(due_at__lt=Now()).exists(), JOB_TIMEOUT_SECONDS, interval_seconds=0.2
    )
    check_result(not Job.objects.dead_lettered().exists(), "A job was dead-lettered.")
    Job.objects.finished().delete()
    execute_sql(f"VACUUM {Job._meta.db_table}")
    execute_sql("CHECKPOINT")


def wait_until_finished(jobs: JobQuerySet) -> float:
    """Returns the Unix time at which the last of `jobs` finished."""
    wait_until(lambda: not jobs.pending().exists(), JOB_TIMEOUT_SECONDS, interval_seconds=0.25)
    check_result(not jobs.dead_lettered().exists(), "A job was dead-lettered.")
    return jobs.aggregate(finished_at=Max("next_run_at"))["finished_at"].timestamp()


def execute_sql(sql: str, **parameters: object) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters or None)
