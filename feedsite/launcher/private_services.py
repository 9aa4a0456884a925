"""The data services that run in the data directory, because the settings give no external URL for them."""

import contextlib
import os
from collections.abc import Iterator

from django.conf import settings
from django.db import connection

from feedsite.launcher.binaries import MIN_POSTGRES_VERSION
from feedsite.launcher.cluster_upgrade import ClusterUpgrade
from feedsite.launcher.process import Process
from feedsite.launcher.services import Broker, FeedShard, Postgres


def prepare_services(*, min_postgres_version: int = MIN_POSTGRES_VERSION) -> list[Process]:
    """Upgrade an unsupported Postgres cluster, and return the services to start. Lock the data directory first."""
    data_directory = settings.DATA_DIRECTORY
    services: list[Process] = []
    if settings.PRIVATE_POSTGRES:
        min_version = max(min_postgres_version, MIN_POSTGRES_VERSION)
        ClusterUpgrade(data_directory, min_version=min_version).run_if_required()
        services.append(Postgres(data_directory, min_version=min_version))
    if data_directory.broker_url == settings.CELERY_BROKER_URL:
        services.append(Broker(data_directory))
    if data_directory.feeds_url in settings.FEED_REDIS_URLS:
        services.append(FeedShard(data_directory, memory_mb=settings.FEED_MEMORY_MB))
    return services


@contextlib.contextmanager
def run_services(*, min_postgres_version: int = MIN_POSTGRES_VERSION) -> Iterator[None]:
    """Run the services for one command, while `feedsite up` is stopped."""
    with contextlib.ExitStack() as exit_stack:
        exit_stack.callback(os.close, settings.DATA_DIRECTORY.acquire_lock())
        for service in prepare_services(min_postgres_version=min_postgres_version):
            exit_stack.enter_context(service)
        exit_stack.callback(connection.close)
        yield
