"""Enforces task timeouts. Celery does so only in its prefork pool, which would need a process for each concurrent job.

As in Celery there are two limits. At the soft limit, a job on the main thread (the solo pool) gets an exception. At the
hard limit, on any thread, the process logs all tracebacks and exits, and its supervisor restarts it.
"""

import faulthandler
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

import psycopg
from django.db import connection

# From the soft limit to the hard limit.
GRACE_SECONDS = 3

_STDERR = 2

_hard_deadlines: dict[threading.Thread, float] = {}
_hard_deadlines_lock = threading.Lock()


class JobTimeoutError(Exception):
    pass


@contextmanager
def enforce_timeout(seconds: float) -> Iterator[None]:
    can_receive_signals = threading.current_thread() is threading.main_thread()
    with _exit_after(seconds + GRACE_SECONDS), _raise_after(seconds) if can_receive_signals else nullcontext():
        yield


@contextmanager
def _raise_after(seconds: float) -> Iterator[None]:
    def raise_timeout(*signal_arguments: object) -> None:
        # Postgres would otherwise continue the interrupted query, and keep its locks.
        if _has_query_in_progress():
            with suppress(psycopg.Error):
                connection.connection.cancel_safe(timeout=1)
        raise JobTimeoutError(f"The job exceeded its timeout of {seconds:g} s.")

    previous_handler = signal.signal(signal.SIGALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)
        if _has_query_in_progress():
            connection.close()


def _has_query_in_progress() -> bool:
    raw_connection = connection.connection
    return (
        raw_connection is not None and raw_connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE
    )


@contextmanager
def _exit_after(seconds: float) -> Iterator[None]:
    thread = threading.current_thread()
    with _hard_deadlines_lock:
        _hard_deadlines[thread] = time.monotonic() + seconds
        _reset_watchdog()
    try:
        yield
    finally:
        with _hard_deadlines_lock:
            del _hard_deadlines[thread]
            _reset_watchdog()


def _reset_watchdog() -> None:
    """faulthandler's watchdog does not need the GIL, so it also stops a job that is stuck in native code."""
    if _hard_deadlines:
        remaining_seconds = min(_hard_deadlines.values()) - time.monotonic()
        faulthandler.dump_traceback_later(max(remaining_seconds, 0.001), exit=True, file=_STDERR)
    else:
        faulthandler.cancel_dump_traceback_later()
