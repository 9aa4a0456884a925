"""Makes a fan-out job crash or hang its worker if its `author_id` is a `JobFault`. Other jobs run unchanged."""

import contextlib
import dataclasses
import json
import os
import signal
import time
from enum import IntEnum

from django.conf import settings

from apps.outbox import worker
from apps.outbox.timeouts import JobTimeoutError
from celeryconfig import Task

_run_jobs = worker.run_jobs


class JobFault(IntEnum):
    """The values are negative, so that no account has one as its id."""

    CRASH = -1
    HANG = -2

    @property
    def log_file(self):
        """One line for each attempt, with the post ids of the other jobs in its batch."""
        return settings.DATA_DIRECTORY.logs / f"job-{self.name.lower()}.jsonl"

    def get_attempt_batches(self):
        return list(map(json.loads, self.log_file.read_text().splitlines())) if self.log_file.exists() else []


def trigger_fault(fault, pages):
    with fault.log_file.open("a") as log:
        print(json.dumps([page.payload.post_id for page in pages if page.payload.author_id != fault]), file=log)
    if fault is JobFault.CRASH:
        os.kill(os.getpid(), signal.SIGKILL)
    # Ignores the soft limit, as blocked native code would, so that only the hard limit ends the attempt.
    while True:
        with contextlib.suppress(JobTimeoutError):
            time.sleep(60)


def run_jobs_with_faults(handler, references):
    def run_pages(pages):
        for page in pages:
            if page.payload.author_id in JobFault:
                trigger_fault(JobFault(page.payload.author_id), pages)
        return handler.run_pages(pages)

    is_target = handler.task is Task.FAN_OUT
    return _run_jobs(dataclasses.replace(handler, run_pages=run_pages) if is_target else handler, references)


worker.run_jobs = run_jobs_with_faults
