import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace

import pytest
import structlog
from django.db import transaction

from apps.core.db.statements import Statement
from apps.outbox import counters, maintenance, outcomes, registry, relay, worker
from apps.outbox.models import Job, JobState
from apps.outbox.schemas import KeysetCursor, Progress, continue_after
from tests.outbox.sample_task import SAMPLE_TASK, enqueue_samples, run_one_message
from tests.support.outbox import create_raw_job, drain_outbox, expire_leases, lease_due_messages, run_message
from tests.support.polling import wait_until


class WorkerExit(BaseException):
    """Like a crash, it leaves the worker no chance to record an outcome."""


def test_a_job_finishes_with_its_last_page(register):
    register(
        lambda payload, cursor: continue_after(cursor.after_id + 1 if cursor.after_id < 2 else None, {"pages": 1}),
        KeysetCursor,
    )
    enqueue_samples(1)
    messages, descriptions = lease_due_messages(), []
    for _ in range(3):
        assert Job.objects.pending().exists()
        descriptions += [reference.description for reference in messages[0][1]]
        messages = run_message(*messages[0])

    assert (messages, Job.objects.finished().get().counters, counters.get_counters()["pages"]) == ([], {"pages": 3}, 3)
    assert descriptions == ["number=1 page=1", "number=1 page=2", "number=1 page=3"]


def test_a_duplicate_message_runs_nothing(register):
    numbers = []
    register(lambda payload: numbers.append(payload.number) or Progress(repeat=True))
    enqueue_samples(1)
    [message] = lease_due_messages()

    assert (len(run_message(*message)), run_message(*message), numbers) == (1, [], [1])


def test_a_worker_whose_lease_expired_records_nothing(register, monkeypatch):
    # The second worker runs inside the first one's page, on the same thread.
    monkeypatch.setattr(worker.timeouts, "enforce_timeout", nullcontext)
    next_messages, has_expired = [], threading.Event()

    def run_page(payload):
        if not has_expired.is_set():
            has_expired.set()
            expire_leases()
            next_messages.extend(run_one_message())
        return Progress(repeat=True, counters={"pages": 1})

    register(run_page)
    enqueue_samples(1)

    assert run_one_message() == []
    assert (len(next_messages), counters.get_counters()["pages"]) == (1, 1)


def test_a_failing_job_is_dead_lettered_with_its_error_and_blocks_nothing(register):
    quotients = []
    register(lambda payload: quotients.append(1 / payload.number))
    enqueue_samples(1, 0, 2)
    run_one_message()
    assert sorted(quotients) == [0.5, 1]

    for _ in range(outcomes.MAX_ATTEMPTS - 1):
        assert not Job.objects.dead_lettered().exists()
        expire_leases()
        drain_outbox(allow_failures=True)
    assert "ZeroDivisionError" in Job.objects.dead_lettered().get().error

    register(lambda payload: None)
    assert maintenance.retry_jobs(Job.objects.all()) == 1
    drain_outbox()
    assert not Job.objects.unfinished().exists()


def test_a_failing_job_does_not_block_the_rest_of_its_batch(register):
    def run_pages(pages):
        return [Progress(counters={"done": 1 // page.payload.number}) for page in pages]

    register(run_pages, KeysetCursor, decorator=registry.outbox_batch_task)
    enqueue_samples(1, 0, 1)
    run_one_message()
    expire_leases()
    drain_outbox(allow_failures=True)

    assert counters.get_counters()["done"] == 2
    assert Job.objects.unfinished().get().payload == {"number": 0}


def test_a_job_that_crashes_its_worker_is_dead_lettered_and_its_batch_completes(register):
    crash_count = 0

    def run_page(payload):
        nonlocal crash_count
        if payload.number == 0:
            crash_count += 1
            raise WorkerExit

    register(run_page)
    enqueue_samples(1, 0, 2)
    with pytest.raises(WorkerExit):
        run_one_message()
    assert [job.attempts for job in Job.objects.all()] == [1, 1, 1]

    for _ in range(outcomes.MAX_ATTEMPTS * 2):
        expire_leases()
        for message in lease_due_messages():
            with suppress(WorkerExit):
                run_message(*message)

    job = Job.objects.unfinished().get()
    assert (job.payload, job.state, job.error) == ({"number": 0}, JobState.DEAD_LETTERED, relay.INTERRUPTED_ERROR)
    assert crash_count == outcomes.MAX_ATTEMPTS


@pytest.mark.django_db(transaction=True)
def test_a_process_runs_one_retry_at_a_time(register, monkeypatch):
    monkeypatch.setattr(worker, "RETRY_LOCK_TIMEOUT_SECONDS", 0)
    numbers = []

    def run_page(payload):
        numbers.append(payload.number)
        if messages:
            with ThreadPoolExecutor(1) as pool:
                pool.submit(run_message, *messages.pop()).result()

    register(run_page)
    for number in (1, 2):
        create_raw_job(SAMPLE_TASK.task_name, {"number": number}, attempts=1)
    messages = lease_due_messages()
    run_message(*messages.pop(0))

    assert numbers == [1]
    assert Job.objects.pending().get().attempts == 1


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "block",
    [lambda: time.sleep(60), lambda: Statement("SELECT pg_sleep(60)").execute()],
    ids=["in Python", "in Postgres"],
)
def test_a_job_that_exceeds_its_timeout_fails_and_its_neighbour_completes(register, block):
    register(
        transaction.atomic(lambda payload: block() if payload.number == 0 else None),
        task=replace(SAMPLE_TASK, timeout_seconds=0.2),
    )
    enqueue_samples(0, 1)
    run_one_message()
    drain_outbox(allow_failures=True)

    job = Job.objects.unfinished().get()
    assert (job.payload, job.attempts) == ({"number": 0}, 1)
    assert "exceeded its timeout of 0.2 s" in job.error
    sleeping = Statement("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
    wait_until(lambda: sleeping.fetch_value() == 0, 5)


@pytest.mark.parametrize(
    ("payload", "headers"),
    [({"number": "one"}, {}), ([], {}), ({"number": 1}, []), ({"number": 1}, {"cursor": "more"})],
)
def test_a_malformed_job_fails_alone(register, payload, headers):
    register(lambda payload, cursor: None, KeysetCursor)
    create_raw_job(SAMPLE_TASK.task_name, payload, headers=headers)
    enqueue_samples(2)
    run_one_message()

    assert Job.objects.finished().get().payload == {"number": 2}
    assert "ValidationError" in Job.objects.pending().get().error


def test_an_error_that_jsonb_cannot_store_is_still_recorded(register):
    def run_page(payload):
        raise ValueError("nul \0 and surrogate \ud800")

    register(run_page)
    enqueue_samples(1)
    drain_outbox(allow_failures=True)

    assert "and surrogate" in Job.objects.get().error


def test_a_slow_message_releases_its_remaining_jobs_without_using_an_attempt(register, monkeypatch):
    monkeypatch.setattr(worker, "MESSAGE_BUDGET_SECONDS", -1)
    register(lambda payload: None)
    enqueue_samples(1, 2, 3)
    run_one_message()

    [references] = relay.lease_messages(SAMPLE_TASK.task_name, 1)
    assert (Job.objects.finished().count(), [reference.attempts for reference in references]) == (1, [0, 0])


def test_the_correlation_id_reaches_the_task(register):
    correlation_ids = []
    register(lambda payload: correlation_ids.append(structlog.contextvars.get_contextvars()["correlation_id"]))
    with structlog.contextvars.bound_contextvars(correlation_id="from-the-request"):
        enqueue_samples(1)
    drain_outbox()

    assert correlation_ids == ["from-the-request"]
