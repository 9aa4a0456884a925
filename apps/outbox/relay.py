"""Sends due jobs to the broker, up to a maximum depth for each queue. The rest of a backlog waits in Postgres."""

import math

import msgspec
from more_itertools import divide, partition

from apps.core.db.statements import Statement, format_array
from apps.outbox import broker, registry
from apps.outbox.broker import MESSAGE_LEASE, JobReference
from apps.outbox.outcomes import MAX_ATTEMPTS

MAX_QUEUE_DEPTH = 32
# A burst that would fit in one message is still split, so that two workers can share it.
MIN_MESSAGE_COUNT = 2
INTERRUPTED_ERROR = "The worker exited, or was stopped for exceeding the timeout, before it recorded a result."

_DUE_TASKS = Statement("outbox/sql/due_tasks.sql")
_LEASE = Statement("outbox/sql/lease.sql")


def relay_due_jobs() -> None:
    task_names = get_due_task_names()
    if not task_names:
        return
    # Read once for all tasks, so that tasks that share a queue get equal shares of it.
    depths = broker.get_queue_depths()
    for task_name in task_names:
        capacity = MAX_QUEUE_DEPTH - depths[broker.get_queue_name(task_name)]
        if capacity > 0:
            for references in lease_messages(task_name, capacity):
                broker.send_message(task_name, references)


def get_due_task_names() -> list[str]:
    return _DUE_TASKS.fetch_column(task_names=format_array(registry.get_handlers()))


def lease_messages(task_name: str, max_message_count: int) -> list[list[JobReference]]:
    """Leases due jobs and groups them into at most `max_message_count` messages.

    A job that is being retried gets a message of its own, so it cannot fail the jobs that it was first batched with.
    """
    batch_size = registry.get_handler(task_name).batch_size
    rows = _LEASE.fetch_all(
        task_name=task_name,
        limit=max_message_count * batch_size,
        batch_size=batch_size,
        lease=MESSAGE_LEASE,
        max_attempts=MAX_ATTEMPTS,
        error=INTERRUPTED_ERROR,
    )
    references = [
        JobReference(job_id, version, attempts, broker.describe_job(msgspec.json.decode(payload), page))
        for job_id, version, attempts, payload, page in rows
    ]
    first_attempts, retries = map(list, partition(lambda reference: reference.attempts, references))
    batches = _split_evenly(first_attempts, batch_size, max_message_count - len(retries))
    return [*batches, *([reference] for reference in retries)]


def _split_evenly(references: list[JobReference], batch_size: int, max_count: int) -> list[list[JobReference]]:
    if not references:
        return []
    count = max(math.ceil(len(references) / batch_size), min(len(references), max_count, MIN_MESSAGE_COUNT))
    return list(map(list, divide(count, references)))
