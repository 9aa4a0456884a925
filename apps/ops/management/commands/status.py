import json
from collections.abc import Iterator
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from apps.ops.monitoring.serializers import serialize_status
from apps.ops.monitoring.status import Status, get_status


class Command(BaseCommand):
    help = "Show the outbox backlog, fan-out lag, queues, shards and channels."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", dest="as_json", help="print the JSON of /ops/status")

    def handle(self, *, as_json: bool, **options: Any) -> None:
        status = get_status()
        if as_json:
            self.stdout.write(json.dumps(serialize_status(status), indent=2))
        else:
            self.stdout.write("\n".join([*_format_summary(status), "", *_format_queues(status)]))


def _format_summary(status: Status) -> Iterator[str]:
    if status.down:
        yield f"DOWN     {', '.join(status.down)}"
    yield f"Jobs     {status.pending_count:,} pending, the oldest for {status.oldest_pending_seconds:.1f} s"
    yield (
        f"         {status.dead_lettered_count:,} dead-lettered, {status.scheduled_count:,} scheduled, "
        f"{status.periodic_count:,} periodic"
    )
    yield f"Writes   {status.feed_insert_count:,} feed inserts, {status.timeline_write_count:,} timeline writes"
    for mode, lag in status.lag.items():
        summary = "no posts"
        if lag.post_count:
            summary = f"p50 {lag.p50_seconds:.2f} s, p99 {lag.p99_seconds:.2f} s over {lag.post_count:,} posts"
        yield f"Lag      {mode}: {summary} in the last minute"
    age_seconds = status.beat_heartbeat_age_seconds
    yield "Beat     " + ("no heartbeat" if age_seconds is None else f"last heartbeat {age_seconds} s ago")
    for name, shard in status.shards.items():
        summary = f"{shard.used_bytes / 2**20:,.0f} MB, {shard.key_count:,} keys" if shard.used_bytes else "down"
        yield f"Shard    {name}: {summary}"
    for name, channel in status.channels.items():
        summary = (
            f"{channel.backlog_count:,} overdue, {channel.sent_count:,} sent, "
            f"{channel.failed_attempt_count:,} failed attempts, {channel.shed_count:,} shed"
        )
        yield f"Channel  {name}: {summary if channel.is_configured else 'not configured'}"


def _format_queues(status: Status) -> Iterator[str]:
    yield f"{'Queue':<20}{'Pending':>10}{'Messages':>10}{'Consumers':>11}"
    for name, queue in status.queues.items():
        depth, consumer_count = (queue.depth, queue.consumer_count) if status.is_broker_up else ("?", "?")
        yield f"{name:<20}{queue.pending_count:>10,}{depth:>10}{consumer_count:>11}"
