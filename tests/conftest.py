import pytest
from django.db import connection

from apps.api import tokens
from apps.feeds.cache import shards
from apps.outbox import producer
from tests.support.api import ApiClient
from tests.support.factories import AccountFactory
from tests.support.outbox import drain_outbox


@pytest.fixture(autouse=True)
def _reset_shards(monkeypatch):
    """Clears shard cooldowns, and raises the timeouts so that a loaded machine does not look like a shard outage."""
    monkeypatch.setattr(shards, "READ_TIMEOUT_SECONDS", 5)
    monkeypatch.setattr(shards, "WRITE_TIMEOUT_SECONDS", 5)
    shards._create_ring.cache_clear()


@pytest.fixture(autouse=True)
def _ignore_test_transaction(monkeypatch):
    """The transaction that isolates a test must not satisfy the producer's check for the action's own transaction."""
    monkeypatch.setattr(
        producer, "is_in_transaction", lambda: any(not block._from_testcase for block in connection.atomic_blocks)
    )


@pytest.fixture
def drain(db):
    return drain_outbox


@pytest.fixture
def author(db):
    return AccountFactory(username="author")


@pytest.fixture
def celebrity(db):
    return AccountFactory(username="celebrity", celebrity=True)


@pytest.fixture
def reader(author, celebrity):
    """Follows `author` and `celebrity`."""
    return AccountFactory(username="reader", follows=[author, celebrity])


@pytest.fixture
def stranger(db):
    return AccountFactory(username="stranger")


@pytest.fixture
def api(db):
    """`api(account)` calls the API as that account, and `api()` without a token."""
    return lambda account=None, scope=tokens.FULL_ACCESS: ApiClient(
        account and tokens.issue_tokens([account.pk], scope)[0]
    )
