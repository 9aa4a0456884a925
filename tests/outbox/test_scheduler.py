import time
from datetime import timedelta

import pytest
from django.db import OperationalError, connection

from apps.outbox.models import Job
from apps.outbox.scheduler import OutboxScheduler
from celeryconfig import Task
from feedsite.celery import app
from tests.support.polling import wait_until

INTERVAL = timedelta(milliseconds=50)


def raise_operational_error(*statement):
    raise OperationalError


@pytest.mark.django_db(transaction=True)
def test_a_periodic_task_that_became_due_during_a_postgres_outage_stays_scheduled():
    scheduler = OutboxScheduler(app, lazy=True)
    scheduler.add(name="purge", task=Task.MAINTAIN_OUTBOX.task_name, schedule=INTERVAL)
    time.sleep(INTERVAL.total_seconds())
    with connection.execute_wrapper(raise_operational_error):
        scheduler.tick()
    assert not Job.objects.exists()

    wait_until(lambda: scheduler.tick() and Job.objects.for_tasks(Task.MAINTAIN_OUTBOX).exists(), timeout_seconds=2)
