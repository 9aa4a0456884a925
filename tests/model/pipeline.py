"""Drives fan-out jobs one message at a time, and asserts how each step changes them."""

import contextlib
from typing import NamedTuple
from unittest import mock

from apps.feeds import fan_out, tasks
from apps.outbox.models import Job, JobState
from celeryconfig import Task
from tests.support import outbox

FAN_OUT_TASKS = (Task.FAN_OUT, Task.FAN_OUT_LARGE)


class ProcessExit(BaseException):
    """Simulates a killed process: no `except Exception` handler runs."""


class JobSnapshot(NamedTuple):
    state: int
    version: int
    page: int
    attempts: int


def lease_messages():
    """Returns the messages that the relay would send now."""
    messages = outbox.lease_due_messages(FAN_OUT_TASKS)
    for _, references in messages:
        is_retry = any(reference.attempts for reference in references)
        assert not is_retry or len(references) == 1, "a retry must have a message of its own"
    return messages


def run_message(message):
    """Asserts that each current job ran exactly one page. Returns the messages that the worker sends next."""
    with _track_jobs(message) as changes:
        next_messages = outbox.run_message(*message)
    next_versions = {reference.id: reference.version for _, references in next_messages for reference in references}
    assert next_versions.keys() <= changes.keys(), "a stale reference must not continue the chain"
    for job_id, (before, after) in changes.items():
        if job_id in next_versions:
            assert after == JobSnapshot(JobState.PENDING, next_versions[job_id], before.page + 1, attempts=0)
        else:
            assert (after.state, after.page) == (JobState.FINISHED, before.page)
    return next_messages


def interrupt_message(message, *, after_writes):
    """The worker exits after it starts the jobs, before or after it writes to Redis, and records no outcome."""

    def exit_worker(pages):
        if after_writes:
            fan_out.fan_out_pages(pages)
        raise ProcessExit

    with (
        _track_jobs(message) as changes,
        mock.patch.object(tasks, "fan_out_pages", exit_worker),
        contextlib.suppress(ProcessExit),
    ):
        outbox.run_message(*message)
    for before, after in changes.values():
        assert after == before._replace(version=before.version + 1, attempts=before.attempts + 1)


@contextlib.contextmanager
def _track_jobs(message):
    """Yields a dict that receives (before, after) snapshots by job id, for the references that are not stale."""
    _, references = message
    changes = {}
    snapshots_before = _get_snapshots(references)
    yield changes
    snapshots_after = _get_snapshots(references)
    for reference in references:
        before, after = snapshots_before[reference.id], snapshots_after[reference.id]
        if (before.state, before.version) == (JobState.PENDING, reference.version):
            changes[reference.id] = before, after
        else:
            assert after == before, "a stale reference must not change its job"


def _get_snapshots(references):
    jobs = Job.objects.filter(pk__in=[reference.id for reference in references])
    return {str(job.pk): JobSnapshot(job.state, int(job.version or 0), job.page, job.attempts) for job in jobs}
