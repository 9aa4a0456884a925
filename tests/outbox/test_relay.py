from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.core.db.statements import Statement
from apps.outbox import broker, outcomes, producer, relay
from apps.outbox.models import Job, JobState
from apps.outbox.schemas import Progress
from apps.posts.events import PostPublished, PostPublishedToLargeAudience
from celeryconfig import Task
from tests.outbox.sample_task import SAMPLE_TASK, enqueue_samples, run_one_message
from tests.support.outbox import (
    create_raw_job,
    drain_outbox,
    enqueue_job,
    expire_leases,
    lease_due_messages,
)

pytestmark = pytest.mark.django_db


def test_lost_messages_use_no_attempts(register):
    register(lambda payload: None)
    enqueue_samples(1)
    for _ in range(outcomes.MAX_ATTEMPTS * 2):
        assert lease_due_messages()
        expire_leases()
    drain_outbox()

    assert Job.objects.get().state == JobState.FINISHED


def test_a_job_waits_for_its_due_time_and_for_its_delay(register):
    register(lambda payload: Progress(repeat=True, delay_seconds=3600))
    enqueue_samples(1, due_at=timezone.now() + timedelta(hours=2))
    assert not lease_due_messages()

    expire_leases()
    assert run_one_message() == []
    assert not lease_due_messages()
    assert Job.objects.get().state == JobState.PENDING


@pytest.mark.parametrize(("job_count", "sizes"), [(1, [1]), (4, [2, 2]), (11, [4, 4, 3]), (30, [5, 5, 5])])
def test_due_jobs_are_split_evenly_between_messages(register, job_count, sizes):
    register(lambda payload: None)
    enqueue_samples(*range(job_count))

    assert [len(message) for message in relay.lease_messages(SAMPLE_TASK.task_name, 3)] == sizes


@pytest.mark.parametrize(("retry_count", "sizes"), [(1, [5, 5, 1]), (2, [5, 1, 1]), (9, [1, 1, 1])])
def test_retries_are_sent_alone_within_the_message_limit(register, retry_count, sizes):
    register(lambda payload: None)
    for number in range(retry_count):
        create_raw_job(SAMPLE_TASK.task_name, {"number": number}, attempts=1)
    enqueue_samples(*range(20))

    assert [len(message) for message in relay.lease_messages(SAMPLE_TASK.task_name, 3)] == sizes


def test_queue_depth_is_bounded_while_no_worker_runs(monkeypatch):
    monkeypatch.setattr(relay, "MAX_QUEUE_DEPTH", 3)
    for post_id in range(20):
        enqueue_job(Task.FAN_OUT_LARGE, PostPublishedToLargeAudience(post_id, author_id=1))
    for _ in range(10):
        producer.enqueue_periodic(Task.MAINTAIN_OUTBOX.task_name)
        relay.relay_due_jobs()
        expire_leases()
    enqueue_job(Task.FAN_OUT, PostPublished(post_id=21, author_id=1))
    relay.relay_due_jobs()

    depths = broker.get_queue_depths()
    assert (depths["feeds_large"], depths["upkeep"], depths["feeds_small"]) == (3, 3, 1)
    assert Job.objects.for_tasks(Task.MAINTAIN_OUTBOX).count() == 1


def test_plans_made_for_an_empty_outbox_do_not_scan_a_backlog(register):
    register(lambda payload: None)
    rows_read = Statement(
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'published'"
    )
    connection.cursor().execute("TRUNCATE published; ANALYZE published")
    assert relay.get_due_task_names() == relay.lease_messages(SAMPLE_TASK.task_name, 1) == []
    enqueue_samples(*range(500))
    initial_count = rows_read.fetch_value()

    assert relay.get_due_task_names() == [SAMPLE_TASK.task_name]
    run_one_message()
    assert rows_read.fetch_value() - initial_count < 100
