import threading

import pytest
from django.db import connection, transaction

from apps.core.pagination import Window
from apps.feeds import sql_source
from apps.feeds.actions import invalidate_cache
from apps.feeds.cache import reader as cache_reader
from apps.feeds.cache import shards, store
from apps.feeds.cache.store import CacheKind
from apps.feeds.home import read_home_page
from apps.outbox import counters, outcomes
from apps.outbox.models import Job
from celeryconfig import Task
from tests.support import outbox
from tests.support.factories import AccountFactory, PostFactory
from tests.support.feeds import get_cached_feed_ids, read_home_ids, sort_ids_descending
from tests.support.outbox import create_raw_job


@pytest.fixture
def shard(settings, start_redis):
    server = start_redis()
    settings.FEED_REDIS_URLS = [server.url]
    return server


def test_flushed_shard_is_rebuilt_on_read(reader, author, celebrity, drain, feed_redis):
    read_home_ids(reader)
    posts = [PostFactory(author=author), PostFactory(author=celebrity)]
    drain()
    feed_redis.create_client().flushall()

    assert read_home_ids(reader) == sort_ids_descending(posts)
    assert get_cached_feed_ids(reader) is not None


def test_snapshot_restore_invalidates_cached_values(shard, reader, author, drain):
    read_home_ids(reader)
    shard.create_client().save()
    posts = PostFactory.create_batch(10, author=author)
    drain()
    shard.kill()
    shard.start()

    assert shard.create_client().exists(CacheKind.FEED.get_key(reader.pk))
    assert read_home_ids(reader) == sort_ids_descending(posts)


def test_push_does_not_recreate_an_expired_feed(reader, author, drain, feed_redis):
    posts = PostFactory.create_batch(3, author=author)
    drain()
    read_home_ids(reader)
    key = CacheKind.FEED.get_key(reader.pk)
    feed_redis.create_client().delete(key)
    posts.append(PostFactory(author=author))
    drain()

    assert not feed_redis.create_client().exists(key)
    assert feed_redis.create_client().getbit("active", reader.pk) == 0
    assert read_home_ids(reader) == sort_ids_descending(posts)


def test_only_reads_refresh_the_feed_ttl(settings, reader, author, drain, feed_redis):
    settings.FEED_CAP = 2
    read_home_ids(reader)
    key = CacheKind.FEED.get_key(reader.pk)
    feed_redis.create_client().expire(key, 100)
    PostFactory.create_batch(5, author=author)
    drain()
    assert 0 < feed_redis.create_client().ttl(key) <= 100

    read_home_ids(reader)
    assert feed_redis.create_client().ttl(key) > 100


def test_read_is_correct_after_an_interrupted_rebuild(reader, author, drain, monkeypatch, feed_redis):
    post = PostFactory(author=author)
    drain()
    with monkeypatch.context() as patch:
        patch.setattr(sql_source, "get_candidate_ids", lambda *args: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            read_home_ids(reader)

    assert read_home_ids(reader) == [post.pk]
    assert 0 < feed_redis.create_client().ttl(CacheKind.FEED.get_key(reader.pk)) <= store.PLACEHOLDER_TTL_SECONDS


def test_unresponsive_shard_is_not_retried_during_the_cooldown(shard, reader, author, drain, monkeypatch):
    post = PostFactory(author=author)
    drain()
    monkeypatch.setattr(shards, "READ_TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(shards, "COOLDOWN_SECONDS", 60)
    shards._create_ring.cache_clear()
    shard.freeze()
    try:
        pages = [read_home_ids(reader) for _ in range(5)]
    finally:
        shard.thaw()

    assert pages == [[post.pk]] * 5
    assert shard.create_client().info("stats")["total_connections_received"] < 5


def test_failed_write_invalidates_one_shard_and_finishes_the_job(settings, start_redis, author, drain, monkeypatch):
    monkeypatch.setattr(shards, "COOLDOWN_SECONDS", 0)
    healthy, failing = start_redis(), start_redis()
    settings.FEED_REDIS_URLS = [healthy.url, failing.url]
    readers = AccountFactory.create_batch(30, follows=[author])
    for reader in readers:
        read_home_ids(reader)
    failing.create_client().config_set("min-replicas-to-write", 1)
    post = PostFactory(author=author)
    drain()
    failing.create_client().config_set("min-replicas-to-write", 0)

    assert not Job.objects.unfinished().for_tasks(Task.FAN_OUT)
    for reader in readers:
        is_on_healthy_shard = shards.get_ring().get_shard(reader.pk).name == shards.get_shard_name(healthy.url)
        assert get_cached_feed_ids(reader) == ([post.pk] if is_on_healthy_shard else None)
        assert read_home_ids(reader) == [post.pk]


def test_adding_a_fourth_shard_moves_about_a_quarter_of_slots():
    urls = [f"redis://feeds-{index}" for index in range(4)]
    old_ring, new_ring = shards.Ring(urls[:3]), shards.Ring(urls)
    moved_slots = [slot for slot in range(1024) if old_ring.get_shard(slot).name != new_ring.get_shard(slot).name]

    assert 150 < len(moved_slots) < 360
    assert {new_ring.get_shard(slot).name for slot in moved_slots} == {"feeds-3"}
    assert shards.Ring(["redis://:secret@feeds-1", "redis://feeds-0"]).fingerprint == shards.Ring(urls[:2]).fingerprint


def test_read_uses_sql_when_the_rebuild_limit_is_reached(reader, author, monkeypatch):
    post = PostFactory(author=author)
    monkeypatch.setattr(cache_reader, "_rebuild_semaphore", threading.BoundedSemaphore(0))

    assert read_home_ids(reader) == [post.pk]
    assert get_cached_feed_ids(reader) is None


def test_read_uses_sql_when_many_fan_outs_are_unfinished(reader, author, monkeypatch):
    monkeypatch.setattr(cache_reader, "MAX_UNFINISHED_FAN_OUTS", 3)
    read_home_ids(reader)
    posts = PostFactory.create_batch(5, author=author)

    assert read_home_ids(reader) == sort_ids_descending(posts)


def test_invalidate_cache_invalidates_cached_feeds(reader):
    read_home_ids(reader)
    invalidate_cache()

    assert get_cached_feed_ids(reader) is None


def test_read_includes_an_older_post_whose_fan_out_is_unfinished(reader, author, celebrity):
    read_home_ids(reader)
    older_post = PostFactory(author=author)
    outbox.lease_due_messages()
    newer_post = PostFactory(author=celebrity)
    outbox.drain_outbox()

    assert counters.get_counters()["feed_inserts"] == 0
    assert read_home_ids(reader, after=0) == [newer_post.pk, older_post.pk]


@pytest.mark.django_db(transaction=True)
def test_polling_waits_for_an_older_uncommitted_post(reader, author, celebrity):
    id_generated, older_posts = threading.Event(), []

    def publish_and_commit_when_awaited():
        with transaction.atomic(), connection.cursor() as cursor:
            older_posts.append(PostFactory(author=author))
            id_generated.set()
            for _ in range(500):
                cursor.execute("SELECT pg_sleep(0.01), EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
                if cursor.fetchone()[1]:
                    break
        connection.close()

    thread = threading.Thread(target=publish_and_commit_when_awaited)
    thread.start()
    id_generated.wait()
    newer_post = PostFactory(author=celebrity)
    page = read_home_page(reader, Window(), polling=True)
    thread.join()

    assert [post.id for post in page.items] == [newer_post.pk, older_posts[0].pk]


def test_malformed_fan_out_is_dead_lettered_and_does_not_break_reads(reader, author, drain):
    create_raw_job(Task.FAN_OUT.task_name, {"post": "invalid", "author_id": "invalid"})
    post = PostFactory(author=author)
    for _ in range(outcomes.MAX_ATTEMPTS):
        outbox.expire_leases()
        drain(allow_failures=True)

    assert "ValidationError" in Job.objects.dead_lettered().get().error
    assert read_home_ids(reader) == [post.pk]
