"""Sends task messages to the broker, and reads its queue depths."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import celeryconfig
from feedsite.celery import app

QUEUES = [queue.value for queue in celeryconfig.Queue]
MAX_DESCRIBED_JOBS = 20
# A job that no worker has started this long after its message was sent is sent again.
MESSAGE_LEASE = timedelta(seconds=15)


class JobReference(NamedTuple):
    """What a message carries for each job. The row holds all state, so messages may be lost or duplicated."""

    id: str
    version: int  # A reference to an older version is stale, and is ignored.
    attempts: int  # Unsuccessful attempts at the current page.
    description: str  # Shown in Flower.


def describe_job(payload: Any, page: object) -> str:
    """For example `post_id=7 author_id=3 page=1`."""
    arguments = [f"{name}={value}" for name, value in payload.items()] if isinstance(payload, dict) else []
    return " ".join([*arguments, f"page={page}"])


def send_message(task_name: str, references: Sequence[JobReference]) -> None:
    descriptions = [reference.description for reference in references[:MAX_DESCRIBED_JOBS]]
    if omitted_count := len(references) - len(descriptions):
        descriptions.append(f"{omitted_count} more")
    app.send_task(task_name, [references], argsrepr="; ".join(descriptions), ignore_result=True, retry=False)


def get_queue_name(task_name: str) -> str:
    return celeryconfig.task_routes.get(task_name, {}).get("queue", celeryconfig.task_default_queue)


def get_queue_depths() -> dict[str, int]:
    """The number of messages in each queue. Raises a Redis or kombu error if the broker is unavailable."""
    with app.pool.acquire(block=True) as connection:
        connection.ensure_connection(max_retries=0)
        pipeline = connection.default_channel.client.pipeline(transaction=False)
        for queue in QUEUES:
            pipeline.llen(queue)
        return dict(zip(QUEUES, pipeline.execute(), strict=True))
