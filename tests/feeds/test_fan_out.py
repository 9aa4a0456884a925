import random

import pytest
from django.utils import timezone

from apps.accounts.models import Account
from apps.feeds import fan_out, rate_cap
from apps.feeds.cache import shards, store
from apps.feeds.cache.store import CacheKind, Reader
from apps.outbox import counters
from apps.outbox.models import Job
from apps.posts import actions
from celeryconfig import Task
from tests.support import outbox
from tests.support.factories import AccountFactory, PostFactory
from tests.support.feeds import get_cached_feed_ids, read_home_ids


@pytest.fixture
def followers(settings, author):
    """Seven active followers, in pages of three."""
    settings.FANOUT_PAGE_SIZE = 3
    followers = AccountFactory.create_batch(7, follows=[author])
    for follower in followers:
        read_home_ids(follower)
    return followers


def test_each_page_enqueues_the_next(author, followers):
    post = PostFactory(author=author)
    messages, delivered_counts = outbox.lease_due_messages([Task.FAN_OUT]), []
    while messages:
        messages = outbox.run_message(*messages[0])
        delivered_counts.append(sum(get_cached_feed_ids(follower) == [post.pk] for follower in followers))

    assert delivered_counts == [3, 6, 7]
    assert Job.objects.finished().for_tasks(Task.FAN_OUT).get().counters["feed_inserts"] == 7


def test_each_task_runs_exactly_one_page(author, followers, django_assert_num_queries):
    post = PostFactory(author=author)
    [message] = outbox.lease_due_messages([Task.FAN_OUT])
    # Start the job, read the followers, and record the outcome.
    with django_assert_num_queries(3):
        [(_, [next_reference])] = outbox.run_message(*message)

    assert next_reference.description == f"post_id={post.pk} author_id={author.pk} page=2"
    assert [get_cached_feed_ids(follower) for follower in followers] == [[post.pk]] * 3 + [[]] * 4


def test_batch_of_posts_uses_one_query_and_one_script_call(followers, feed_redis, django_assert_num_queries):
    posts = [PostFactory(author=AccountFactory()) for _ in range(3)] + [
        PostFactory(author=follower) for follower in followers
    ]
    feed_redis.create_client().config_resetstat()
    feed_redis.create_client().script_load(store._PUSH.script)
    with django_assert_num_queries(1):
        results = fan_out.fan_out_pages([fan_out.FollowerPage(post.pk, after_id=0) for post in posts])

    assert feed_redis.create_client().info("commandstats")["cmdstat_evalsha"]["calls"] == 1
    assert [progress.counters["feed_inserts"] for progress in results] == [0] * 3 + [1] * 7
    assert [get_cached_feed_ids(follower) for follower in followers] == [[post.pk] for post in posts[3:]]


def test_job_resumes_from_its_cursor_after_a_lost_message(author, followers, drain):
    post = PostFactory(author=author)
    outbox.run_message(*outbox.lease_due_messages([Task.FAN_OUT])[0])
    outbox.expire_leases()
    drain()

    assert [get_cached_feed_ids(follower) for follower in followers] == [[post.pk]] * 7


def test_repeated_page_does_not_duplicate_the_post(author, followers, drain):
    post = PostFactory(author=author)
    fan_out.fan_out_pages([fan_out.FollowerPage(post.pk, after_id=0)])
    drain()

    assert read_home_ids(followers[0]) == [post.pk]
    assert counters.get_counters()["feed_inserts"] == 7


def test_inactive_followers_are_skipped(author, followers, drain, feed_redis):
    inactive_follower = AccountFactory(follows=[author])
    PostFactory(author=author)
    drain()

    assert not feed_redis.create_client().exists(CacheKind.FEED.get_key(inactive_follower.pk))
    assert (counters.get_counters()["feed_inserts"], counters.get_counters()["feeds_skipped"]) == (7, 2)


def test_followers_with_sparse_ids_receive_the_post(author, drain):
    followers = [AccountFactory(id=author.pk + factor * 1_000_003, follows=[author]) for factor in (1, 2, 3)]
    read_home_ids(followers[0]), read_home_ids(followers[2])
    post = PostFactory(author=author)
    drain()

    assert [get_cached_feed_ids(follower) for follower in followers] == [[post.pk], None, [post.pk]]


def test_pull_mode_post_is_one_timeline_write(reader, celebrity, drain):
    read_home_ids(reader)
    PostFactory(author=celebrity)
    drain()

    assert (counters.get_counters()["timeline_writes"], counters.get_counters()["feed_inserts"]) == (1, 0)


def test_post_deleted_before_fan_out_is_not_cached(author, followers, drain):
    actions.delete_post(author, PostFactory(author=author).pk)
    drain()

    assert (read_home_ids(followers[0]), get_cached_feed_ids(followers[0])) == ([], [])


def test_large_audience_uses_a_separate_task(author, stranger):
    Account.objects.filter(pk=author.pk).update(followers_count=99_999)
    PostFactory(author=author), PostFactory(author=stranger)

    task_names = {job.payload["author_id"]: job.task_name for job in Job.objects.all()}
    assert task_names == {author.pk: "feeds.fan_out_large", stranger.pk: "feeds.fan_out"}


def test_rate_cap_delays_pages_by_their_insert_count(settings, author, followers, drain, monkeypatch):
    settings.FANOUT_RATE_CAP = 4
    sleep_durations = []
    monkeypatch.setattr(rate_cap.time, "sleep", sleep_durations.append)
    PostFactory(author=author)
    drain()

    assert len(sleep_durations) == 3
    assert sorted(sleep_durations) == sleep_durations
    assert 3 / 4 < sleep_durations[-1] <= 7 / 4


def test_rate_cap_wait_beyond_the_maximum_sleep_defers_the_job(settings, author, followers, drain, monkeypatch):
    settings.FANOUT_RATE_CAP = 0.01
    sleep_durations = []
    monkeypatch.setattr(rate_cap.time, "sleep", sleep_durations.append)
    PostFactory(author=author)
    drain()

    job = Job.objects.pending().for_tasks(Task.FAN_OUT).get()
    assert (sleep_durations, job.attempts, job.page) == ([rate_cap.MAX_SLEEP_SECONDS], 0, 2)
    assert (job.next_run_at - timezone.now()).total_seconds() == pytest.approx(300, abs=30)


def test_full_feed_uses_under_ten_bytes_per_id(feed_redis):
    shard = shards.get_ring().get_shard(1)
    store.rebuild_cached_ids(shard, CacheKind.FEED, 1, "epoch0", lambda limit: list(range(1000, 1000 - limit, -1)))
    sizes = []
    for post_id in range(1001, 1201):
        store.push_posts(shard, CacheKind.FEED, [store.FeedInsert(post_id, [1])])
        sizes.append(feed_redis.create_client().memory_usage(CacheKind.FEED.get_key(1)))

    [feed] = store.read_cached_ids(shard, "epoch", Reader(1, 0), [])
    assert list(feed.ids) == list(range(feed.low_watermark + 1, 1201))
    assert len(feed.ids) >= 800
    assert max(sizes) < 800 * 10


def test_page_larger_than_the_lua_stack_is_delivered():
    shard, reader_ids = shards.get_ring().get_shard(1), [1, 1000, 1001, 9000]
    for reader_id in reader_ids:
        store.rebuild_cached_ids(shard, CacheKind.FEED, reader_id, "epoch0", lambda limit: [])
    inserts = [store.FeedInsert(7, range(1, 9001)), store.FeedInsert(8, [1001])]

    assert store.push_posts(shard, CacheKind.FEED, inserts) == [4, 1]
    feeds = [store.read_cached_ids(shard, "epoch", Reader(reader_id, 0), [])[0] for reader_id in reader_ids]
    assert [feed.ids for feed in feeds] == [[7], [7], [7, 8], [7]]


def test_trim_sets_the_low_watermark_to_the_highest_removed_id(settings):
    settings.FEED_CAP, min_id = 20_000, 3157204128893075456
    shard = shards.get_ring().get_shard(1)
    store.rebuild_cached_ids(shard, CacheKind.FEED, 1, "epoch0", lambda limit: [])
    post_ids = random.Random(1).sample(
        range(min_id, min_id + 30_000), (CacheKind.FEED.trim_threshold_bytes - store.HEADER_BYTES) // 8
    )
    store.push_posts(shard, CacheKind.FEED, [store.FeedInsert(post_id, [1]) for post_id in post_ids])

    [feed] = store.read_cached_ids(shard, "epoch", Reader(1, 0), [])
    assert feed == (max(post_ids[:-20_000]), sorted(post_ids[-20_000:]))
