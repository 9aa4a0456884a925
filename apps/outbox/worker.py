"""Runs one page of each job in a message.

An attempt is counted before the page runs, so a job that crashes or hangs its worker is dead-lettered like one that
raises an exception.
"""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import msgspec
import structlog

from apps.core.db.statements import Statement
from apps.outbox import outcomes, timeouts
from apps.outbox.broker import MESSAGE_LEASE, JobReference, describe_job
from apps.outbox.handlers import Handler
from apps.outbox.outcomes import Headers, Outcome
from apps.outbox.schemas import JobPage, Progress

# A message starts no further job after this long, so that every outcome is recorded before the lease expires.
MESSAGE_BUDGET_SECONDS = 1
LEASE_MARGIN_SECONDS = MESSAGE_BUDGET_SECONDS + timeouts.GRACE_SECONDS + 1
RETRY_LOCK_TIMEOUT_SECONDS = 1

log = structlog.get_logger(__name__)

_START = Statement("outbox/sql/start.sql")
_RECORD_OUTCOMES = Statement("outbox/sql/record_outcomes.sql")

# In a thread pool, a crash interrupts every running job. Retrying them one at a time isolates the one that caused it.
_retry_lock = threading.Lock()


class MessageResult(NamedTuple):
    next_references: list[JobReference]  # The jobs whose next page is due now.
    counters: Counter[str]


class _StartedJob(NamedTuple):
    id: str
    version: int
    attempts: int  # Including this one.
    payload: Any  # This and `headers` are the stored JSON, not yet validated.
    headers: Any


class _Attempt(NamedTuple):
    job: _StartedJob
    headers: Headers
    page: JobPage[Any, Any]


def run_jobs(handler: Handler, references: Sequence[JobReference]) -> MessageResult:
    """If Postgres is unavailable, this raises before it starts a job, so an outage uses no attempts."""
    if not any(reference.attempts for reference in references):
        return _run_message(handler, references)
    if not _retry_lock.acquire(timeout=RETRY_LOCK_TIMEOUT_SECONDS):
        # The relay sends the message again when its lease expires.
        return MessageResult([], Counter())
    try:
        return _run_message(handler, references)
    finally:
        _retry_lock.release()


def _run_message(handler: Handler, references: Sequence[JobReference]) -> MessageResult:
    jobs = _start_jobs(handler, references)
    outcomes_by_id: dict[str, Outcome] = {}
    attempts: list[_Attempt] = []
    for job in jobs:
        headers = Headers(correlation_id=job.id)
        try:
            headers = msgspec.convert(job.headers, Headers)
            attempts.append(_Attempt(job, headers, _decode_page(handler, job.payload, headers)))
        except msgspec.ValidationError as error:
            log.exception("job is malformed", task=handler.task.task_name, job_id=job.id)
            outcomes_by_id[job.id] = outcomes.create_failure_outcome(headers, job.attempts, error)
    if attempts:
        run_attempts = _run_batch if handler.accepts_batches else _run_individually
        outcomes_by_id.update(
            zip((attempt.job.id for attempt in attempts), run_attempts(handler, attempts), strict=True)
        )
    return _record_outcomes(jobs, outcomes_by_id)


def _start_jobs(handler: Handler, references: Sequence[JobReference]) -> list[_StartedJob]:
    rows = _START.fetch_all(
        versions=msgspec.json.encode({reference.id: reference.version for reference in references}).decode(),
        lease=timedelta(seconds=handler.task.timeout_seconds + LEASE_MARGIN_SECONDS),
    )
    jobs = {
        job_id: _StartedJob(job_id, version, attempts, msgspec.json.decode(payload), msgspec.json.decode(headers))
        for job_id, version, attempts, payload, headers in rows
    }
    return [jobs[reference.id] for reference in references if reference.id in jobs]


def _decode_page(handler: Handler, payload: Any, headers: Headers) -> JobPage[Any, Any]:
    cursor = msgspec.convert({} if headers.cursor is None else headers.cursor, handler.cursor_type)
    return JobPage(msgspec.convert(payload, handler.payload_type), cursor, headers.correlation_id)


def _run_individually(handler: Handler, attempts: list[_Attempt]) -> list[Outcome]:
    deadline = time.monotonic() + MESSAGE_BUDGET_SECONDS
    results: list[Outcome] = []
    for attempt in attempts:
        if results and time.monotonic() > deadline:
            results.append(outcomes.create_release_outcome(attempt.headers, attempt.job.attempts))
            continue
        with structlog.contextvars.bound_contextvars(correlation_id=attempt.headers.correlation_id):
            results += _run_batch(handler, [attempt])
    return results


def _run_batch(handler: Handler, attempts: list[_Attempt]) -> list[Outcome]:
    """An exception fails every job in `attempts`. The relay then retries each in a message of its own."""
    try:
        with timeouts.enforce_timeout(handler.task.timeout_seconds):
            results = handler.run_pages([attempt.page for attempt in attempts])
        return [
            outcomes.create_success_outcome(attempt.headers, progress or Progress())
            for attempt, progress in zip(attempts, results, strict=True)
        ]
    except Exception as error:
        log.exception("page failed", task=handler.task.task_name, job_ids=[attempt.job.id for attempt in attempts])
        return [outcomes.create_failure_outcome(attempt.headers, attempt.job.attempts, error) for attempt in attempts]


def _record_outcomes(jobs: list[_StartedJob], outcomes_by_id: dict[str, Outcome]) -> MessageResult:
    result = MessageResult([], Counter())
    if not jobs:
        return result
    changes = {job.id: msgspec.structs.asdict(outcomes_by_id[job.id]) | {"version": job.version} for job in jobs}
    new_versions = dict(_RECORD_OUTCOMES.fetch_all(outcomes=msgspec.json.encode(changes).decode(), lease=MESSAGE_LEASE))
    for job in jobs:
        if job.id in new_versions:
            outcome = outcomes_by_id[job.id]
            result.counters.update(outcome.counters)
            if outcome.is_chained:
                description = describe_job(job.payload, outcome.headers.page)
                result.next_references.append(JobReference(job.id, new_versions[job.id], 0, description))
    return result
