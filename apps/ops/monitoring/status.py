"""A snapshot of the whole site, for the status command, the dashboard, /metrics and the alerts.

Every value comes from Postgres or Redis, so all web hosts report the same status.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils import timezone
from redis import RedisError

import celeryconfig
from apps.core.db.records import RecordStatement
from apps.feeds.cache import shards
from apps.ops.monitoring import channel_health, consumers, fan_outs
from apps.outbox import broker, counters

BEAT_HEARTBEAT_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class QueueStatus:
    pending_count: int  # Jobs in the outbox. A backlog accumulates there, not in the broker.
    oldest_pending_seconds: float
    depth: int | None  # Messages in the broker. This and `consumer_count` are None while the broker is unavailable.
    consumer_count: int | None


@dataclass(frozen=True)
class ShardStatus:
    is_up: bool
    used_bytes: int | None = None
    max_bytes: int | None = None
    key_count: int | None = None
    evicted_key_count: int | None = None


@dataclass(frozen=True, kw_only=True)
class Status:
    """`serializers` maps these fields to JSON keys, and `metrics` maps them to metric names."""

    # Unfinished jobs.
    pending_count: int
    oldest_pending_seconds: float
    dead_lettered_count: int
    scheduled_count: int
    periodic_count: int
    pending_fan_out_count: int
    # Cumulative counters.
    feed_insert_count: int
    skipped_follower_count: int
    timeline_write_count: int
    cache_read_count: int
    sql_read_count: int
    audit_check_count: int
    audit_difference_count: int

    lag: dict[str, fan_outs.Lag]  # By fan-out mode.
    beat_heartbeat_age_seconds: float | None  # None if beat has never run.
    is_beat_up: bool
    is_broker_up: bool
    queues: dict[str, QueueStatus]
    shards: dict[str, ShardStatus]
    channels: dict[str, channel_health.ChannelHealth]

    @property
    def down(self) -> list[str]:
        """The names of the unavailable components."""
        return [
            *([] if self.is_broker_up else ["broker"]),
            *([] if self.is_beat_up else ["beat"]),
            *(f"shard {name}" for name, shard in self.shards.items() if not shard.is_up),
            *(f"workers for {name}" for name, queue in self.queues.items() if queue.consumer_count == 0),
            *(f"channel {name}" for name, channel in self.channels.items() if channel.is_breaker_open),
        ]


class _JobGroup(NamedTuple):
    task_name: str
    category: str  # "pending", "scheduled", "periodic" or "dead_lettered".
    job_count: int
    oldest_seconds: float


_BACKLOG = RecordStatement("ops/monitoring/sql/backlog.sql", _JobGroup)


def get_status() -> Status:
    """Requires only Postgres. Any other component that is unavailable is named in `down`."""
    groups = _BACKLOG.fetch_records(
        periodic_task_names=list(celeryconfig.beat_schedule), pending_horizon=broker.MESSAGE_LEASE
    )
    pending_groups = [group for group in groups if group.category == "pending"]
    job_counts: Counter[str] = Counter()
    for group in groups:
        job_counts[group.category] += group.job_count
    # Read after the backlog, so that the values are final if no job is pending.
    counter_values = counters.get_counters()
    heartbeat_age_seconds = _get_beat_heartbeat_age()
    queues = _get_queue_statuses(pending_groups)
    return Status(
        pending_count=job_counts["pending"],
        oldest_pending_seconds=_get_oldest_seconds(pending_groups),
        dead_lettered_count=job_counts["dead_lettered"],
        scheduled_count=job_counts["scheduled"],
        periodic_count=job_counts["periodic"],
        pending_fan_out_count=sum(
            group.job_count for group in pending_groups if group.task_name in fan_outs.TASK_NAMES
        ),
        feed_insert_count=counter_values["feed_inserts"],
        skipped_follower_count=counter_values["feeds_skipped"],
        timeline_write_count=counter_values["timeline_writes"],
        cache_read_count=counter_values["opens_from_cache"],
        sql_read_count=counter_values["opens_from_sql"],
        audit_check_count=counter_values["audit_lists"],
        audit_difference_count=counter_values["audit_differences"],
        lag=fan_outs.get_lag_by_mode(),
        beat_heartbeat_age_seconds=heartbeat_age_seconds,
        is_beat_up=heartbeat_age_seconds is not None and heartbeat_age_seconds <= BEAT_HEARTBEAT_TIMEOUT_SECONDS,
        is_broker_up=all(queue.depth is not None for queue in queues.values()),
        queues=queues,
        shards={shard.name: _get_shard_status(shard) for shard in shards.get_ring().shards},
        channels=channel_health.get_channel_health(),
    )


def _get_beat_heartbeat_age() -> float | None:
    last_tick_at = counters.get_last_increment_time("beat_ticks")
    return max(0, round((timezone.now() - last_tick_at).total_seconds(), 1)) if last_tick_at else None


def _get_oldest_seconds(groups: list[_JobGroup]) -> float:
    return round(max((group.oldest_seconds for group in groups), default=0), 3)


def _get_queue_statuses(pending_groups: list[_JobGroup]) -> dict[str, QueueStatus]:
    try:
        # `count_consumers` goes first, because it has the shorter timeout if the broker is unresponsive.
        consumer_counts, depths = consumers.count_consumers(), broker.get_queue_depths()
    except consumers.BROKER_ERRORS:
        consumer_counts, depths = Counter(), {}
    queues = {}
    for name in broker.QUEUES:
        groups = [group for group in pending_groups if broker.get_queue_name(group.task_name) == name]
        queues[name] = QueueStatus(
            pending_count=sum(group.job_count for group in groups),
            oldest_pending_seconds=_get_oldest_seconds(groups),
            depth=depths.get(name),
            consumer_count=consumer_counts[name] if depths else None,
        )
    return queues


def _get_shard_status(shard: shards.Shard) -> ShardStatus:
    try:
        info: Any = shard.client.info()
    except RedisError:
        return ShardStatus(is_up=False)
    return ShardStatus(
        is_up=True,
        used_bytes=info["used_memory"],
        max_bytes=info["maxmemory"],
        key_count=sum(value["keys"] for name, value in info.items() if name.startswith("db") and name[2:].isdecimal()),
        evicted_key_count=info["evicted_keys"],
    )
