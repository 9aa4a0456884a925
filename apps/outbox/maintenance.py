"""Retries dead-lettered jobs, and removes finished and unrunnable ones from the queue."""

from datetime import timedelta

from django.db.models.functions import Now

from apps.core.db.statements import Statement, format_array
from apps.outbox import registry
from apps.outbox.models import JobQuerySet, JobState

FINISHED_JOB_RETENTION = timedelta(hours=1)
DELETE_BATCH_SIZE = 5000
# During an upgrade, another host may enqueue a task that this one does not have yet.
UNKNOWN_TASK_GRACE = timedelta(minutes=1)
UNKNOWN_TASK_ERROR = "No handler is registered for this task."

_DELETE_FINISHED = Statement("outbox/sql/delete_finished.sql")
_DEAD_LETTER_UNKNOWN = Statement("outbox/sql/dead_letter_unknown.sql")


def retry_jobs(jobs: JobQuerySet) -> int:
    """Requeues the dead-lettered jobs among `jobs`, and returns their number. Each resumes from its cursor."""
    return jobs.dead_lettered().update(status=JobState.PENDING, retry=0, expires_at=Now())


def delete_finished_jobs() -> bool:
    """Deletes one batch, and returns whether more may remain."""
    return _DELETE_FINISHED.execute(retention=FINISHED_JOB_RETENTION, limit=DELETE_BATCH_SIZE) == DELETE_BATCH_SIZE


def dead_letter_unknown_jobs() -> None:
    """The relay never sends a job whose task has no handler. Dead-lettering it raises an alert."""
    task_names = format_array(registry.get_handlers())
    _DEAD_LETTER_UNKNOWN.execute(task_names=task_names, grace=UNKNOWN_TASK_GRACE, error=UNKNOWN_TASK_ERROR)
