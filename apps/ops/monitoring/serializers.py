"""The JSON of /ops/status and `feedsite status --json`. Its keys are public, and independent of the field names."""

from typing import Any

from apps.ops.monitoring.channel_health import ChannelHealth
from apps.ops.monitoring.fan_outs import Lag
from apps.ops.monitoring.status import QueueStatus, ShardStatus, Status


def serialize_status(status: Status) -> dict[str, Any]:
    return {
        "down": status.down,
        "pending": status.pending_count,
        "oldest_pending_seconds": status.oldest_pending_seconds,
        "parked": status.dead_lettered_count,
        "scheduled": status.scheduled_count,
        "periodic": status.periodic_count,
        "fan_outs_in_progress": status.pending_fan_out_count,
        "feed_inserts": status.feed_insert_count,
        "feeds_skipped": status.skipped_follower_count,
        "timeline_writes": status.timeline_write_count,
        "opens_from_cache": status.cache_read_count,
        "opens_from_sql": status.sql_read_count,
        "audit_lists": status.audit_check_count,
        "audit_differences": status.audit_difference_count,
        "lag": {mode: _serialize_lag(lag) for mode, lag in status.lag.items()},
        "beat_silent_seconds": status.beat_heartbeat_age_seconds,
        "beat_up": status.is_beat_up,
        "broker_up": status.is_broker_up,
        "queues": {name: _serialize_queue(queue) for name, queue in status.queues.items()},
        "shards": {name: _serialize_shard(shard) for name, shard in status.shards.items()},
        "channels": {name: _serialize_channel(channel) for name, channel in status.channels.items()},
    }


def _serialize_lag(lag: Lag) -> dict[str, Any]:
    return {"posts": lag.post_count, "p50": lag.p50_seconds, "p99": lag.p99_seconds}


def _serialize_queue(queue: QueueStatus) -> dict[str, Any]:
    return {
        "pending": queue.pending_count,
        "oldest_pending_seconds": queue.oldest_pending_seconds,
        "depth": queue.depth,
        "consumers": queue.consumer_count,
    }


def _serialize_shard(shard: ShardStatus) -> dict[str, Any]:
    return {
        "up": shard.is_up,
        "used_bytes": shard.used_bytes,
        "max_bytes": shard.max_bytes,
        "keys": shard.key_count,
        "evicted_keys": shard.evicted_key_count,
    }


def _serialize_channel(channel: ChannelHealth) -> dict[str, Any]:
    return {
        "configured": channel.is_configured,
        "backlog": channel.backlog_count,
        "oldest_backlog_seconds": channel.oldest_backlog_seconds,
        "gave_up": channel.failed_count,
        "breaker_open": channel.is_breaker_open,
        "last_error": channel.last_error,
        "sent": channel.sent_count,
        "failures": channel.failed_attempt_count,
        "shed": channel.shed_count,
    }
