"""The status in Prometheus's text format. Metric names are public, and independent of the field names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db.models import Count
from prometheus_client import generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from apps.accounts.models import ModeChange
from apps.ops.monitoring import fan_outs, hysteresis
from apps.ops.monitoring.status import Status

METRIC_PREFIX = "feedsite_"

# Each table maps a metric name to the field that holds its value, and its help text. Counters end in "_total".
type MetricTable = dict[str, tuple[str, str]]

SITE_METRICS: MetricTable = {
    "feed_inserts_total": ("feed_insert_count", "Post ids pushed into cached feeds"),
    "feeds_skipped_total": ("skipped_follower_count", "Followers skipped as inactive"),
    "timeline_writes_total": ("timeline_write_count", "Posts written to their author's timeline"),
    "opens_from_cache_total": ("cache_read_count", "Feed reads served from the cache alone"),
    "opens_from_sql_total": ("sql_read_count", "Feed reads that needed a rebuild or the SQL definition"),
    "audit_lists_total": ("audit_check_count", "Cached feeds and timelines that the periodic audit checked"),
    "audit_differences_total": ("audit_difference_count", "Cached feeds and timelines that failed the periodic audit"),
    "pending": ("pending_count", "Jobs that are due and unfinished"),
    "oldest_pending_seconds": ("oldest_pending_seconds", "Age of the oldest pending job"),
    "parked": ("dead_lettered_count", "Dead-lettered jobs"),
    "scheduled": ("scheduled_count", "Jobs that are due later"),
    "fan_outs_in_progress": ("pending_fan_out_count", "Pending fan-out jobs"),
    "broker_up": ("is_broker_up", "Whether the broker is available"),
    "beat_up": ("is_beat_up", "Whether beat's last heartbeat is recent"),
    "beat_silent_seconds": ("beat_heartbeat_age_seconds", "Time since beat's last heartbeat"),
}
QUEUE_METRICS: MetricTable = {
    "queue_pending": ("pending_count", "Pending jobs of the queue"),
    "queue_oldest_pending_seconds": ("oldest_pending_seconds", "Age of the queue's oldest pending job"),
    "queue_depth": ("depth", "Messages in the broker"),
    "queue_consumers": ("consumer_count", "Workers that consume the queue"),
}
SHARD_METRICS: MetricTable = {
    "shard_up": ("is_up", "Whether the feed shard is available"),
    "shard_used_bytes": ("used_bytes", "Memory in use"),
    "shard_max_bytes": ("max_bytes", "Memory limit, or 0 if there is none"),
    "shard_keys": ("key_count", "Keys stored"),
    "shard_evicted_keys_total": ("evicted_key_count", "Keys evicted since the shard started"),
}
CHANNEL_METRICS: MetricTable = {
    "channel_configured": ("is_configured", "Whether the channel is configured"),
    "channel_breaker_open": ("is_breaker_open", "Whether a circuit breaker of the channel is open"),
    "channel_backlog": ("backlog_count", "Overdue messages"),
    "channel_oldest_backlog_seconds": ("oldest_backlog_seconds", "Age of the oldest overdue message"),
    "channel_gave_up": ("failed_count", "Messages in the failed state"),
    "channel_sent_total": ("sent_count", "Messages sent"),
    "channel_failures_total": ("failed_attempt_count", "Failed attempts to send"),
    "channel_shed_total": ("shed_count", "Notifications shed under load"),
}
LAG_METRICS: MetricTable = {
    "lag_posts": ("post_count", "Fan-outs that finished in the last minute"),
    "lag_p50_seconds": ("p50_seconds", "Median fan-out lag in the last minute, from the timestamp in the post id"),
    "lag_p99_seconds": ("p99_seconds", "99th percentile of fan-out lag in the last minute"),
}


def render_metrics(status: Status) -> bytes:
    return generate_latest(_StatusCollector(status))


@dataclass
class _StatusCollector(Collector):
    status: Status

    def collect(self) -> Iterator[Metric]:
        yield from _create_metrics(SITE_METRICS, "", {"": self.status})
        yield from _create_metrics(QUEUE_METRICS, "queue", self.status.queues)
        yield from _create_metrics(SHARD_METRICS, "shard", self.status.shards)
        yield from _create_metrics(CHANNEL_METRICS, "channel", self.status.channels)
        yield from _create_metrics(LAG_METRICS, "mode", self.status.lag)
        yield _create_metric("lag_target_seconds", "Target for the p99 lag", "mode", fan_outs.LAG_TARGET_SECONDS)

        change_counts = dict.fromkeys(ModeChange.Cause.values, 0)
        change_counts.update(ModeChange.objects.values_list("cause").annotate(Count("id")))
        yield _create_metric("mode_flips_total", "Fan-out mode changes", "cause", change_counts)

        author_count = hysteresis.get_authors_near_range().count()
        yield _create_metric("authors_near_band", "Authors in or near the hysteresis range", "", {"": author_count})

        write_counts = {row.author.username: row.write_count for row in fan_outs.get_top_authors()}
        yield _create_metric("author_writes", "Recent fan-out writes of the top authors", "author", write_counts)


def _create_metrics(table: MetricTable, label_name: str, sources: Mapping[str, object]) -> Iterator[Metric]:
    for name, (field_name, help_text) in table.items():
        values = {label_value: getattr(source, field_name) for label_value, source in sources.items()}
        yield _create_metric(name, help_text, label_name, values)


def _create_metric(name: str, help_text: str, label_name: str, values: Mapping[str, float | None]) -> Metric:
    """`values` is keyed by label value. None is omitted, because 0 would be read as a measurement."""
    name = METRIC_PREFIX + name
    metric = Metric(name.removesuffix("_total"), help_text, "counter" if name.endswith("_total") else "gauge")
    for label_value, value in values.items():
        if value is not None:
            metric.add_sample(name, {label_name: label_value} if label_name else {}, value)
    return metric
