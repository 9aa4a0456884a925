"""A Celery worker whose sample task misbehaves for job number 0. Arguments: POOL FAULT READY_FILE."""

import os
import re
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

import django
from celery import signals

FAULTS = {
    "crash": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "hang": lambda: threading.Event().wait(),
    # Catastrophic backtracking holds the GIL.
    "busy loop": lambda: re.fullmatch(r"(a+)+b", "a" * 100),
}


def run_worker(pool, fault, ready_file):
    django.setup()
    from apps.outbox import registry, timeouts
    from feedsite.celery import app
    from tests.outbox.sample_task import BATCH_SIZE, SAMPLE_TASK, SamplePayload

    timeouts.GRACE_SECONDS = 0.5

    @registry.outbox_task(replace(SAMPLE_TASK, timeout_seconds=0.5), SamplePayload, batch_size=BATCH_SIZE)
    def run_sample(payload):
        if payload.number == 0:
            FAULTS[fault]()

    signals.worker_ready.connect(lambda **_: Path(ready_file).touch(), weak=False)
    app.Worker(
        queues=[SAMPLE_TASK.queue.value], pool_cls=pool, concurrency=2, without_gossip=True, without_mingle=True
    ).start()


if __name__ == "__main__":
    run_worker(*sys.argv[1:])
