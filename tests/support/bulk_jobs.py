"""Inserts many outbox jobs with one statement, where a call to the producer for each would be too slow."""

from collections.abc import Sequence

import msgspec
from django.db import connection

from apps.outbox.models import JobState
from apps.outbox.schemas import Payload
from celeryconfig import TaskSpec

_INSERT_JOBS = """
    INSERT INTO published (id, destination, body, headers, added, expires_at, retry, status)
    SELECT gen_random_uuid(), %(task_name)s, payload, '{}', now(), now(), 0, %(state)s
    FROM jsonb_array_elements(%(payloads)s::jsonb) AS payload
"""


def enqueue_jobs(task: TaskSpec, payloads: Sequence[Payload]) -> None:
    parameters = {
        "task_name": task.task_name,
        "state": JobState.PENDING.value,
        "payloads": msgspec.json.encode(payloads).decode(),
    }
    with connection.cursor() as cursor:
        cursor.execute(_INSERT_JOBS, parameters)
