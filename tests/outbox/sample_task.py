from apps.outbox import relay
from apps.outbox.schemas import Payload
from celeryconfig import Queue, TaskSpec
from tests.support.outbox import enqueue_job, run_message

SAMPLE_TASK = TaskSpec("tests.sample", Queue.MAINTENANCE, timeout_seconds=10)
BATCH_SIZE = 5


class SamplePayload(Payload, frozen=True):
    number: int


def enqueue_samples(*numbers, **options):
    for number in numbers:
        enqueue_job(SAMPLE_TASK, SamplePayload(number), **options)


def run_one_message():
    """Leases up to BATCH_SIZE due jobs and runs them as one message."""
    [references] = relay.lease_messages(SAMPLE_TASK.task_name, 1)
    return run_message(SAMPLE_TASK.task_name, references)
