"""The alert conditions. alerts.yml has the same conditions for Prometheus, and a test checks that the two agree."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import NamedTuple

from apps.ops.monitoring.fan_outs import LAG_TARGET_SECONDS
from apps.ops.monitoring.history import SampleValues
from apps.ops.monitoring.status import Status
from celeryconfig import Queue

MAX_PENDING_COUNT = 10_000
MAX_PENDING_SECONDS = 300
MAX_FEED_PENDING_SECONDS = 30
FEED_QUEUES = (Queue.FEEDS_SMALL, Queue.FEEDS_LARGE)

# Pairs of a subject, such as a queue name, and a description of its failure.
type Violations = Iterator[tuple[str, str]]
# Takes the current status, and the values of the oldest retained sample as a baseline.
type Check = Callable[[Status, SampleValues], Violations]


class Alert(NamedTuple):
    pending_period: timedelta  # How long the condition must hold before the alert fires.
    check: Check


ALERTS: dict[str, Alert] = {}


def evaluate_alerts(status: Status, baseline: SampleValues) -> dict[tuple[str, str], str]:
    """The description of each condition that holds now, by alert name and subject."""
    return {
        (name, subject): detail for name, alert in ALERTS.items() for subject, detail in alert.check(status, baseline)
    }


def _register_alert(name: str, *, pending_seconds: int) -> Callable[[Check], Check]:
    def register_check(check: Check) -> Check:
        ALERTS[name] = Alert(timedelta(seconds=pending_seconds), check)
        return check

    return register_check


@_register_alert("BrokerDown", pending_seconds=30)
def _check_broker(status: Status, baseline: SampleValues) -> Violations:
    if not status.is_broker_up:
        yield "broker", "The broker is unavailable, so jobs are waiting in Postgres."


@_register_alert("BeatSilent", pending_seconds=30)
def _check_beat(status: Status, baseline: SampleValues) -> Violations:
    if not status.is_beat_up:
        yield "beat", "Beat has sent no heartbeat, so no jobs are relayed to the workers."


@_register_alert("QueueWithoutConsumer", pending_seconds=30)
def _check_consumers(status: Status, baseline: SampleValues) -> Violations:
    for name, queue in status.queues.items():
        if queue.consumer_count == 0:
            yield name, f"No worker consumes {name}."


@_register_alert("ShardDown", pending_seconds=30)
def _check_shards(status: Status, baseline: SampleValues) -> Violations:
    for name, shard in status.shards.items():
        if not shard.is_up:
            yield name, f"Feed shard {name} is unavailable, so Postgres is serving its readers."


@_register_alert("QueueBacklog", pending_seconds=60)
def _check_backlog(status: Status, baseline: SampleValues) -> Violations:
    for name, queue in status.queues.items():
        max_seconds = MAX_FEED_PENDING_SECONDS if name in FEED_QUEUES else MAX_PENDING_SECONDS
        job_count, age_seconds = queue.pending_count, queue.oldest_pending_seconds
        # Without beat or a consumer a backlog is expected, and another alert names its cause.
        if status.is_beat_up and queue.consumer_count and (job_count > MAX_PENDING_COUNT or age_seconds > max_seconds):
            yield name, f"{name} has {job_count:,} pending jobs; the oldest has waited {age_seconds:,.0f} s."


@_register_alert("FanOutLag", pending_seconds=120)
def _check_lag(status: Status, baseline: SampleValues) -> Violations:
    for mode, lag in status.lag.items():
        target_seconds = LAG_TARGET_SECONDS[mode]
        if lag.p99_seconds is not None and lag.p99_seconds > target_seconds:
            yield mode, f"The p99 lag of {mode} is {lag.p99_seconds:,.1f} s; the target is {target_seconds} s."


@_register_alert("ChannelFailing", pending_seconds=60)
def _check_channels(status: Status, baseline: SampleValues) -> Violations:
    for name, channel in status.channels.items():
        if channel.is_breaker_open:
            yield name, f"The provider for {name} is failing: {channel.last_error.rstrip('.')}."


@_register_alert("EventsParked", pending_seconds=0)
def _check_dead_lettered_jobs(status: Status, baseline: SampleValues) -> Violations:
    if status.dead_lettered_count:
        yield "outbox", f"Dead-lettered jobs: {status.dead_lettered_count:,}."


@_register_alert("AuditDifferences", pending_seconds=0)
def _check_audit(status: Status, baseline: SampleValues) -> Violations:
    if (difference_count := status.audit_difference_count - baseline.audit_difference_count) > 0:
        yield "feeds", f"Cached feeds and timelines that the audit invalidated in the last hour: {difference_count:,}."
