"""Runs outbox jobs in the test's own process, with the code that beat and the workers use."""

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from apps.outbox import producer, registry, relay, worker
from apps.outbox.models import Job, JobState


def run_message(task_name, references):
    """Runs one message, and returns the messages that the worker would send next."""
    next_references = worker.run_jobs(registry.get_handler(task_name), references).next_references
    return [(task_name, next_references)] if next_references else []


def lease_due_messages(tasks=()):
    """The messages that the relay would send for `tasks`, or for all tasks."""
    selected_names = {task.task_name for task in tasks}
    task_names = [name for name in relay.get_due_task_names() if not tasks or name in selected_names]
    return [(name, references) for name in task_names for references in relay.lease_messages(name, 1000)]


def drain_outbox(*tasks, allow_failures=False):
    """Runs due jobs, and the jobs that they enqueue, until none is due."""
    while messages := lease_due_messages(tasks):
        while messages:
            messages += run_message(*messages.pop(0))
    errors = [job.error for job in Job.objects.unfinished().filter(attempts__gt=0) if job.error]
    assert allow_failures or not errors, errors[0]


def run_periodic_task(task):
    producer.enqueue_periodic(task.task_name)
    drain_outbox(task)


@transaction.atomic
def enqueue_job(task, *arguments, **options):
    producer.enqueue(task, *arguments, **options)


def create_raw_job(task_name, payload, *, state=JobState.PENDING, attempts=0, headers=None):
    """Inserts a due job without validation, for tests of malformed and dead-lettered jobs."""
    job = Job(destination=task_name, body=payload, status=state, retry=attempts, expires_at=Now())
    job.headers = {} if headers is None else headers
    # `save` would overwrite the headers.
    Job.objects.bulk_create([job])
    return Job.objects.get(pk=job.pk)


def expire_leases():
    """Makes every pending job due, including those that wait for a retry or a delay."""
    Job.objects.pending().update(expires_at=Now())


def shift_next_run(jobs, offset):
    jobs.update(expires_at=F("expires_at") + offset)
