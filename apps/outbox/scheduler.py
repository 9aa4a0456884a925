import time
from typing import Any

import structlog
from celery import beat
from django import db
from kombu.exceptions import KombuError
from redis import RedisError

from apps.outbox import counters, relay
from apps.outbox.producer import enqueue_periodic

TICK_SECONDS = 0.05
OUTAGE_PAUSE_SECONDS = 1

log = structlog.get_logger(__name__)


class OutboxScheduler(beat.Scheduler):
    """Runs the relay on every tick, and enqueues periodic tasks as outbox jobs.

    Sent directly, they would accumulate in the broker while no worker runs, and a second beat would duplicate them.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._heartbeat = counters.CounterBuffer()
        self._next_entry_at = 0.0

    def tick(self, *args: Any, **kwargs: Any) -> float:
        try:
            # Celery's own tick costs more than the relay's query, so it runs only when an entry is due.
            while time.monotonic() >= self._next_entry_at:
                self._next_entry_at = time.monotonic() + super().tick(*args, **kwargs)
            self._heartbeat.increment("beat_ticks")
            relay.relay_due_jobs()
        except (db.Error, RedisError, KombuError) as error:
            log.warning("relay paused", error=str(error))
            db.connection.close()
            return OUTAGE_PAUSE_SECONDS
        return TICK_SECONDS

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        # Celery permanently drops an entry that raises. The relay reports the same outage next.
        try:
            enqueue_periodic(entry.task)
        except db.Error as error:
            log.warning("periodic task skipped", task=entry.task, error=str(error))

    @property
    def producer(self) -> None:
        """Beat's own producer blocks until the broker responds, and this scheduler does not use it."""
