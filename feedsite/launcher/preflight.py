"""Checks that run before the site starts, so that a failure is reported as one line that names its cause."""

import socket

import redis
from django.conf import settings
from django.db import OperationalError, connection

from feedsite.launcher import LauncherError


def is_port_free(host: str, port: int) -> bool:
    try:
        require_free_port(host, port, hint="")
    except LauncherError:
        return False
    return True


def require_free_port(host: str, port: int, *, hint: str) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0].lower()
        raise LauncherError(f"Cannot listen on port {port} of {host}: {reason}. {hint}") from None


def require_data_services() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise LauncherError(f"Cannot reach Postgres at DATABASE_URL: {str(error).splitlines()[0]}") from None
    _require_redis("the broker at CELERY_BROKER_URL", settings.CELERY_BROKER_URL.replace("redis+socket:", "unix:"))
    for shard_number, url in enumerate(settings.FEED_REDIS_URLS, 1):
        _require_redis(f"feed shard {shard_number} of FEEDSITE_FEED_REDIS_URLS", url)


def _require_redis(description: str, url: str) -> None:
    try:
        with redis.Redis.from_url(url, socket_timeout=3, socket_connect_timeout=3) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise LauncherError(f"Cannot reach {description}: {error}") from None
