"""Runs functions on concurrent database connections. Callers need `django_db(transaction=True)`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier, Event

from django.db import connection, transaction

from tests.support.polling import wait_until


def _call_and_disconnect(function):
    try:
        return function()
    finally:
        connection.close()


def run_concurrently(*functions):
    """Starts `functions` at the same moment, and returns their results."""
    barrier = Barrier(len(functions))

    def call_after_barrier(function):
        connection.ensure_connection()
        barrier.wait()
        return function()

    with ThreadPoolExecutor(len(functions)) as pool:
        return list(pool.map(lambda function: _call_and_disconnect(lambda: call_after_barrier(function)), functions))


@contextmanager
def hold_uncommitted(function):
    """Calls `function` in a transaction on another connection, which commits when the block exits."""
    has_returned, may_commit = Event(), Event()

    def hold_transaction():
        with transaction.atomic():
            try:
                function()
            finally:
                has_returned.set()
            may_commit.wait()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(_call_and_disconnect, hold_transaction)
        has_returned.wait()
        try:
            yield
        finally:
            may_commit.set()
        future.result()


def assert_blocks_until_commit(first, second):
    """Asserts that `second` waits for `first` to commit, and returns its result."""
    with ThreadPoolExecutor(1) as pool:
        with hold_uncommitted(first):
            future = pool.submit(_call_and_disconnect, second)
            wait_until(lambda: future.done() or _has_waiting_lock())
            assert not future.done(), f"`second` finished before `first` committed, and returned {future.result()}"
        return future.result()


@contextmanager
def assert_no_lock_wait():
    """Fails if anything in the block has to wait for a lock."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL lock_timeout = '1ms'")
        yield


def _has_waiting_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
        return cursor.fetchone()[0]
