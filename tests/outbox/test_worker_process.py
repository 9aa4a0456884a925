"""Jobs that crash or hang a real Celery worker."""

import os
import signal
import subprocess
import sys

import pytest
from django.conf import settings
from django.db import connection

from apps.outbox import broker, relay
from apps.outbox.models import Job
from tests.outbox.sample_task import SAMPLE_TASK, enqueue_samples
from tests.support.outbox import expire_leases
from tests.support.polling import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def start_worker(register, data_directory, tmp_path):
    register(lambda payload: None)
    enqueue_samples(1, 0, 2)
    database_url = data_directory.database_url.replace("/feedsite?", f"/{connection.settings_dict['NAME']}?")
    processes = []

    def start_process(pool, fault):
        ready_file = tmp_path / f"worker-{len(processes)}.ready"
        command = [sys.executable, "-m", "tests.outbox.sample_worker", pool, fault, ready_file]
        processes.append(
            subprocess.Popen(command, cwd=settings.BASE_DIR, env=os.environ | {"DATABASE_URL": database_url})
        )
        wait_until(ready_file.exists)
        return processes[-1]

    yield start_process
    for process in processes:
        process.kill()
        process.wait()


def send_pending_jobs(max_message_count):
    expire_leases()
    for references in relay.lease_messages(SAMPLE_TASK.task_name, max_message_count):
        broker.send_message(SAMPLE_TASK.task_name, references)


@pytest.mark.parametrize(
    ("pool", "fault", "exit_status"), [("solo", "crash", -signal.SIGKILL), ("threads", "busy loop", 1)]
)
def test_a_job_that_ends_its_worker_is_dead_lettered_and_its_batch_completes(
    start_worker, monkeypatch, pool, fault, exit_status
):
    monkeypatch.setattr(relay, "MAX_ATTEMPTS", 3)
    # The first attempt is the batch of three. On the others, each job has a message of its own.
    for max_message_count in (1, 3, 3):
        process = start_worker(pool, fault)
        send_pending_jobs(max_message_count)
        assert process.wait(60) == exit_status

    # Messages that the last crash lost are sent again.
    start_worker(pool, fault)
    send_pending_jobs(3)
    wait_until(lambda: not Job.objects.pending().exists())
    job = Job.objects.unfinished().get()
    assert (job.payload, job.error) == ({"number": 0}, relay.INTERRUPTED_ERROR)


def test_a_solo_worker_survives_a_job_that_hangs(start_worker):
    process = start_worker("solo", "hang")
    send_pending_jobs(1)
    wait_until(lambda: Job.objects.finished().count() == 2)

    assert "exceeded its timeout" in Job.objects.pending().get().error
    assert process.poll() is None
