"""Inserts jobs. A job commits or rolls back with the transaction that made it necessary."""

import uuid
from datetime import datetime

import msgspec
import structlog
from django.db import connection
from django.db.transaction import TransactionManagementError

from apps.core.db.statements import Statement
from apps.outbox import registry
from apps.outbox.schemas import Event, Payload
from celeryconfig import TaskSpec

NO_PAYLOAD = Payload()

_ENQUEUE = Statement("outbox/sql/enqueue.sql")


def emit(event: Event) -> None:
    """Enqueues one job for each task that subscribes to the event, so that they succeed and fail independently."""
    subscribers = [handler.task for handler in registry.get_handlers().values() if handler.payload_type is type(event)]
    if not subscribers:
        raise registry.UnknownTaskError(f"No task subscribes to {event!r}.")
    for task in subscribers:
        enqueue(task, event)


def enqueue(task: TaskSpec, payload: Payload = NO_PAYLOAD, *, due_at: datetime | None = None) -> None:
    payload_type = registry.get_handler(task.task_name).payload_type
    if type(payload) is not payload_type:
        raise TypeError(f"{task.task_name} takes a {payload_type.__name__}, not {payload!r}.")
    if not is_in_transaction():
        raise TransactionManagementError(
            f"{task.task_name} was enqueued outside a transaction. Wrap the write and its job in transaction.atomic."
        )
    _insert_job(uuid.uuid4(), task.task_name, payload, due_at)


def enqueue_periodic(task_name: str) -> None:
    """A periodic task has one job with a fixed id, so ticks do not accumulate while no worker is running."""
    registry.get_handler(task_name)
    _insert_job(uuid.uuid5(uuid.NAMESPACE_OID, task_name), task_name, NO_PAYLOAD, None)


def is_in_transaction() -> bool:
    return connection.in_atomic_block


def _insert_job(job_id: uuid.UUID, task_name: str, payload: Payload, due_at: datetime | None) -> None:
    _ENQUEUE.execute(
        id=job_id,
        task_name=task_name,
        payload=msgspec.json.encode(payload).decode(),
        due_at=due_at,
        correlation_id=structlog.contextvars.get_contextvars().get("correlation_id", job_id.hex),
    )
