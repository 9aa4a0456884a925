"""Starts private data services in a temporary directory for each test run. pyproject.toml loads this before Django."""

import contextlib
import itertools
import tempfile

import pytest
from django.conf import settings

from feedsite.launcher.data_directory import DataDirectory
from feedsite.launcher.services import NON_DURABLE_SETTINGS, Broker, FeedShard, Postgres
from tests.support.environment import reset_environment

pytest_plugins = ["tests.support.live_site"]

DATA_DIRECTORY_KEY = pytest.StashKey[DataDirectory]()
shard_numbers = itertools.count(1)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    data_directory = early_config.stash[DATA_DIRECTORY_KEY] = DataDirectory(tempfile.mkdtemp(prefix="feedsite-test-"))
    early_config.add_cleanup(data_directory.remove)
    reset_environment(data_directory)


def pytest_configure():
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *settings.PASSWORD_HASHERS]


@pytest.fixture(scope="session")
def data_directory(pytestconfig):
    return pytestconfig.stash[DATA_DIRECTORY_KEY]


@pytest.fixture(scope="session")
def postgres(data_directory):
    with Postgres(data_directory, settings=NON_DURABLE_SETTINGS) as server:
        yield server


@pytest.fixture(scope="session")
def broker(data_directory):
    with Broker(data_directory) as server:
        yield server


@pytest.fixture(scope="session")
def feed_redis(data_directory):
    with FeedShard(data_directory) as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def _data_services(postgres, broker, feed_redis):
    """The default settings point at these three."""


@pytest.fixture(autouse=True)
def _flush_redis(broker, feed_redis):
    for server in (broker, feed_redis):
        with server.create_client() as client:
            client.flushall()


@pytest.fixture
def start_redis(data_directory):
    """A function that starts an additional `FeedShard`, which is stopped when the test ends."""
    with contextlib.ExitStack() as servers:
        yield lambda **options: servers.enter_context(
            FeedShard(data_directory, f"shard-{next(shard_numbers)}", **options)
        )
