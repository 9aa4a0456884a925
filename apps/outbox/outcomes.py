"""How a job's row changes after an attempt. sql/record_outcomes.sql applies an `Outcome`."""

import traceback
from collections import Counter
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, structs

from apps.outbox.models import JobState
from apps.outbox.schemas import Progress

MAX_ATTEMPTS = 5
MAX_ERROR_LENGTH = 4000


class Headers(Struct, frozen=True):
    """The `headers` column."""

    correlation_id: str = ""
    page: int = 1  # The number of the next page to run.
    cursor: Any = None
    counters: Mapping[str, int] = {}  # Summed over the job's pages.
    error: str = ""


class Outcome(Struct, frozen=True, kw_only=True):
    state: JobState
    attempts: int
    headers: Headers
    delay_seconds: float = 0
    is_chained: bool = False  # Whether the worker sends the next page itself, without waiting for the relay.
    counters: Mapping[str, int] = {}


def create_success_outcome(headers: Headers, progress: Progress) -> Outcome:
    job_counters = Counter(headers.counters)
    job_counters.update(progress.counters)
    is_chained = not progress.is_finished and not progress.delay_seconds
    return Outcome(
        state=JobState.FINISHED if progress.is_finished else JobState.PENDING,
        attempts=0,
        headers=Headers(
            correlation_id=headers.correlation_id,
            page=headers.page + is_chained,
            cursor=headers.cursor if progress.repeat else progress.cursor,
            counters=job_counters,
        ),
        delay_seconds=progress.delay_seconds,
        is_chained=is_chained,
        counters=progress.counters,
    )


def create_failure_outcome(headers: Headers, attempts: int, error: Exception) -> Outcome:
    """Retries with exponential backoff, and dead-letters the job after MAX_ATTEMPTS."""
    text = "".join(traceback.format_exception(error, limit=-5))
    # jsonb can store neither a NUL nor a lone surrogate, and an exception message may contain either.
    text = text.encode(errors="replace").decode().replace("\0", "")[-MAX_ERROR_LENGTH:]
    return Outcome(
        state=JobState.DEAD_LETTERED if attempts >= MAX_ATTEMPTS else JobState.PENDING,
        attempts=attempts,
        headers=structs.replace(headers, error=text),
        delay_seconds=2 ** (attempts - 1),
    )


def create_release_outcome(headers: Headers, attempts: int) -> Outcome:
    """Returns a job that was not run to the relay, and takes back the attempt that was counted."""
    return Outcome(state=JobState.PENDING, attempts=attempts - 1, headers=headers)
