"""A task's implementation, with the types that it was registered with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from apps.outbox.schemas import Cursor, JobPage, Payload, Progress
from celeryconfig import TaskSpec


@dataclass(frozen=True, slots=True)
class Handler:
    task: TaskSpec
    run_pages: Callable[[list[JobPage[Any, Any]]], Sequence[Progress | None]]
    payload_type: type[Payload]
    cursor_type: type[Cursor]
    batch_size: int  # The maximum number of jobs in one message.
    accepts_batches: bool  # Whether `run_pages` takes all jobs of a message in one call.
