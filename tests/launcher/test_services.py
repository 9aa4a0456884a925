import psycopg
import pytest
import redis
from django.conf import settings
from django.core.cache import cache
from django.db import close_old_connections, connection
from kombu import Connection

from apps.core.db.statements import Statement
from feedsite.launcher.process import find_free_port


def test_postgres_folds_case_of_non_ascii_letters(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT lower('ÉΣЖ'), 'Émile' ILIKE 'éMILE'")
        assert cursor.fetchone() == ("éσж", True)


def test_cache_uses_the_feed_shard_which_evicts(feed_redis):
    cache.set("greeting", "hello")

    assert feed_redis.create_client().dbsize() == 1
    assert feed_redis.create_client().config_get("maxmemory-policy") == {"maxmemory-policy": "allkeys-lru"}


def test_messages_go_to_the_broker_which_never_evicts(broker):
    with Connection(settings.CELERY_BROKER_URL) as broker_connection:
        broker_connection.SimpleQueue("greetings").put("hello")

    assert broker.create_client().llen("greetings") == 1
    assert broker.create_client().config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}


def test_killed_redis_restarts_empty(start_redis):
    shard = start_redis()
    shard.create_client().set("greeting", "hello")

    shard.kill()
    assert not shard.is_ready()
    shard.start()

    assert shard.create_client().dbsize() == 0


def test_frozen_redis_responds_after_thaw(start_redis):
    shard = start_redis()

    shard.freeze()
    with pytest.raises(redis.TimeoutError):
        redis.Redis.from_url(shard.url, socket_timeout=0.1).ping()
    shard.thaw()

    assert shard.is_ready()


def test_redis_on_a_tcp_port_requires_its_password(start_redis):
    shard = start_redis(port=find_free_port())

    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(f"redis://127.0.0.1:{shard.port}").ping()


def test_connection_terminated_by_postgres_is_replaced_before_use(transactional_db, data_directory):
    select_backend_pid = Statement("SELECT pg_backend_pid()")
    initial_pid = select_backend_pid.fetch_value()
    close_old_connections()
    assert select_backend_pid.fetch_value() == initial_pid

    with psycopg.connect(data_directory.database_url) as other_connection:
        other_connection.execute("SELECT pg_terminate_backend(%s, 5000)", [initial_pid])
    close_old_connections()
    assert select_backend_pid.fetch_value() != initial_pid
