"""Counts each queue's consumers from heartbeats in the broker, because a busy worker is slow to answer `inspect`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery import bootsteps
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from feedsite.celery import app

HEARTBEAT_INTERVAL_SECONDS = 5
HEARTBEAT_TIMEOUT_SECONDS = 20
SOCKET_TIMEOUT_SECONDS = 1
BROKER_ERRORS = (RedisError, KombuError, OSError)

# A sorted set of "<queue> <worker hostname>", scored by the time of the last heartbeat.
_HEARTBEATS_KEY = "feedsite:consumers"


def count_consumers() -> Counter[str]:
    """By queue name. Raises one of BROKER_ERRORS within about two seconds if the broker is unavailable."""
    with _connect_to_broker() as client:
        members: Any = client.zrangebyscore(
            _HEARTBEATS_KEY, _get_broker_time(client) - HEARTBEAT_TIMEOUT_SECONDS, "+inf"
        )
    return Counter(member.decode().split()[0] for member in members)


class ConsumerHeartbeat(bootsteps.StartStopStep):
    """Runs on the worker's event loop, so the heartbeat of a blocked or suspended worker expires like a dead one's."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timer = None

    def start(self, consumer: Any) -> None:
        self._members = [f"{queue.name} {consumer.hostname}" for queue in consumer.task_consumer.queues]
        self._send_heartbeat()
        self._timer = consumer.timer.call_repeatedly(HEARTBEAT_INTERVAL_SECONDS, self._send_heartbeat)

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            with suppress(*BROKER_ERRORS), _connect_to_broker() as client:
                client.zrem(_HEARTBEATS_KEY, *self._members)

    shutdown = stop

    def _send_heartbeat(self) -> None:
        with suppress(*BROKER_ERRORS), _connect_to_broker() as client:
            now = _get_broker_time(client)
            client.zadd(_HEARTBEATS_KEY, dict.fromkeys(self._members, now))
            client.zremrangebyscore(_HEARTBEATS_KEY, 0, now - HEARTBEAT_TIMEOUT_SECONDS)


@contextmanager
def _connect_to_broker() -> Iterator[Redis]:
    timeouts = {"socket_timeout": SOCKET_TIMEOUT_SECONDS, "socket_connect_timeout": SOCKET_TIMEOUT_SECONDS}
    with app.connection_for_read(transport_options=timeouts) as connection:
        connection.ensure_connection(max_retries=0)
        yield connection.default_channel.client


def _get_broker_time(client: Any) -> int:
    """Heartbeats use the broker's clock, because the hosts' clocks may be skewed."""
    return client.time()[0]
