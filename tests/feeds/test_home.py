from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts import fanout_mode, state
from apps.accounts.models import Account, FanoutMode, Restriction
from apps.accounts.relationships import actions as relationship_actions
from apps.core.pagination import Window
from apps.feeds import sql_source
from apps.feeds.cache import reader as cache_reader
from apps.feeds.home import read_home_page
from apps.posts import actions, snowflake_ids
from apps.posts.models import Post
from tests.support.factories import AccountFactory, PostFactory
from tests.support.feeds import (
    get_cached_feed_ids,
    get_cached_sources,
    read_all_home_ids,
    read_home_ids,
    sort_ids_descending,
)


def create_backdated_post(author, hours, **fields):
    post_id = snowflake_ids.get_min_id_at(timezone.now() - timedelta(hours=hours)) + author.pk
    return Post.objects.create(id=post_id, author=author, fanout_mode=author.fanout_mode, **fields)


def test_home_merges_push_and_pull_posts(reader, author, celebrity, stranger, drain):
    read_home_ids(reader)
    posts = [PostFactory(author=account) for account in (author, celebrity, reader, author)]
    PostFactory(author=stranger)
    drain()

    assert read_home_ids(reader) == sort_ids_descending(posts) == sql_source.get_home_ids(reader.pk)
    assert posts[1].pk not in get_cached_feed_ids(reader)
    assert list(get_cached_sources(reader).timelines[celebrity.pk].ids) == [posts[1].pk]


def test_pagination_continues_past_the_feed_cap(settings, reader, author, drain):
    settings.FEED_CAP = 50
    read_home_ids(reader)
    posts = PostFactory.create_batch(200, author=author)
    drain()

    assert 50 <= len(get_cached_feed_ids(reader)) <= 55
    assert read_all_home_ids(reader) == sort_ids_descending(posts)


def test_pagination_continues_past_the_timeline_cap_and_merge_window(settings, reader, celebrity, drain):
    settings.TIMELINE_CAP = 5
    posts = [create_backdated_post(celebrity, hours=49)]
    read_home_ids(reader)
    posts += PostFactory.create_batch(12, author=celebrity)
    drain()

    assert read_all_home_ids(reader, limit=3) == sort_ids_descending(posts)


def test_page_is_refilled_after_filtering(reader, author, celebrity):
    visible_posts = PostFactory.create_batch(20, author=celebrity)
    Post.objects.bulk_create(Post(id=visible_posts[-1].pk + offset, author=author) for offset in range(1, 901))
    relationship_actions.mute_account(reader, author)

    assert read_home_ids(reader) == sort_ids_descending(visible_posts)


def test_consecutive_ids_keep_64_bit_precision(reader, author):
    expected_ids = [3157204128893075456 + offset for offset in range(50)]
    Post.objects.bulk_create(Post(id=post_id, author=author) for post_id in expected_ids)

    assert read_all_home_ids(reader, limit=1) == expected_ids[::-1]
    assert get_cached_feed_ids(reader) == expected_ids


def test_mode_changes_across_the_hysteresis_range_show_each_post_once(reader, author, drain):
    read_home_ids(reader)
    posts = []
    for followers_count, expected_mode in [(100_000, "pull"), (90_000, "pull"), (89_999, "push"), (99_999, "push")]:
        Account.objects.filter(pk=author.pk).update(followers_count=followers_count)
        fanout_mode.classify_accounts()
        posts.append(PostFactory(author=author))
        drain()
        assert posts[-1].fanout_mode == expected_mode

    assert read_all_home_ids(reader) == sort_ids_descending(posts)


def test_mode_change_does_not_affect_a_pending_fan_out(reader, author, drain):
    read_home_ids(reader)
    post = PostFactory(author=author)
    fanout_mode.pin_fanout_mode(author, FanoutMode.PULL)
    drain()

    assert get_cached_feed_ids(reader) == [post.pk]


def test_author_sees_own_post_before_fan_out(author):
    read_home_ids(author)
    post = PostFactory(author=author)

    assert read_home_ids(author) == [post.pk]


def test_follow_changes_apply_on_the_next_read(reader, stranger, drain):
    post = PostFactory(author=stranger)
    drain()
    assert read_home_ids(reader) == []

    relationship_actions.follow_account(reader, stranger)
    assert read_home_ids(reader) == [post.pk]
    relationship_actions.unfollow_account(reader, stranger)
    assert read_home_ids(reader) == []


def test_suspension_hides_posts_and_reposts_until_restored(reader, author, stranger, drain):
    repost = actions.create_repost(author, PostFactory(author=stranger).pk)
    relationship_actions.follow_account(reader, other_account := AccountFactory())
    post = PostFactory(author=other_account)
    drain()

    for account in (stranger, other_account):
        state.suspend_account(account)
    assert read_home_ids(reader) == []
    for account in (stranger, other_account):
        state.restore_account(account)
    assert read_home_ids(reader) == [post.pk, repost.pk]


def test_home_excludes_replies_to_accounts_not_followed(reader, author, celebrity, stranger):
    def create_reply_to(account):
        return PostFactory(author=author, in_reply_to_id=PostFactory(author=account).pk).pk

    visible_ids = {create_reply_to(account) for account in (reader, celebrity, author)}
    hidden_id = create_reply_to(stranger)

    assert visible_ids <= set(read_home_ids(reader))
    assert hidden_id not in read_home_ids(reader)


@pytest.mark.parametrize("reposts_count", [0, 1_000_000], ids=["scan-reposts", "scan-follows"])
def test_only_the_earliest_live_repost_is_shown(reader, stranger, reposts_count):
    post = PostFactory(author=stranger)
    Post.objects.update(reposts_count=reposts_count)
    reposters = AccountFactory.create_batch(5)
    for reposter in reposters:
        relationship_actions.follow_account(reader, reposter)
    reposts = [actions.create_repost(reposter, post.pk) for reposter in reposters]

    assert read_all_home_ids(reader, limit=1) == [reposts[0].pk]
    actions.undo_repost(reposters[0], post.pk)
    assert read_all_home_ids(reader, limit=1) == [reposts[1].pk]


def test_repost_is_shown_only_24_hours_after_the_original(reader, author, celebrity):
    old_post, recent_post = create_backdated_post(author, hours=25), create_backdated_post(author, hours=23)
    repost = actions.create_repost(celebrity, old_post.pk)
    actions.create_repost(celebrity, recent_post.pk)

    assert read_home_ids(reader) == [repost.pk, recent_post.pk, old_post.pk]


def test_reposts_are_hidden_when_show_reposts_is_off(reader, author):
    actions.create_repost(author, PostFactory().pk)
    own_post = PostFactory(author=author)
    relationship_actions.follow_account(reader, author, show_reposts=False)

    assert read_home_ids(reader) == [own_post.pk]


def test_mute_hides_reposts_until_it_expires(reader, author, stranger):
    repost = actions.create_repost(author, PostFactory(author=stranger).pk)
    relationship_actions.mute_account(reader, stranger, duration_seconds=3600)
    assert read_home_ids(reader) == []

    Restriction.objects.update(expires_at=timezone.now())
    assert read_home_ids(reader) == [repost.pk]


def test_direct_post_of_a_pull_account_reaches_only_mentioned_accounts(reader, celebrity, drain):
    other_account = AccountFactory(follows=[celebrity])
    read_home_ids(reader), read_home_ids(other_account)
    post = PostFactory(author=celebrity, text="@reader psst", visibility="direct")
    drain()
    assert read_home_ids(reader) == [post.pk]
    assert read_home_ids(other_account) == get_cached_feed_ids(other_account) == []

    actions.edit_post(celebrity, post.pk, f"@reader @{other_account.username} psst")
    drain()
    assert read_home_ids(other_account) == [post.pk]


def test_ascending_pagination_crosses_the_low_watermark(settings, reader, author, drain):
    settings.FEED_CAP = 4
    posts = PostFactory.create_batch(11, author=author)
    drain()

    post_ids, after = [], 0
    while (page := read_home_page(reader, Window(after=after, limit=3, ascending=True))).items:
        post_ids = [post.id for post in page.items] + post_ids
        after = page.previous_min_id
    assert post_ids == sort_ids_descending(posts)


def test_warm_read_uses_two_queries_and_one_redis_call(
    reader, author, drain, feed_redis, django_assert_max_num_queries
):
    for followee in AccountFactory.create_batch(5, celebrity=True):
        relationship_actions.follow_account(reader, followee)
        PostFactory.create_batch(5, author=followee)
    PostFactory.create_batch(20, author=author)
    drain()
    read_home_ids(reader), read_home_ids(reader)
    feed_redis.create_client().config_resetstat()

    with django_assert_max_num_queries(3) as captured:
        assert len(read_home_ids(reader)) == 20
    assert len([query for query in captured if "outbox_total" not in query["sql"]]) == 2
    assert feed_redis.create_client().info("commandstats")["cmdstat_evalsha"]["calls"] == 1


@pytest.mark.parametrize("following_count", [0, 1000])
def test_timeline_authors_are_found_by_either_query_plan(reader, celebrity, following_count):
    AccountFactory(celebrity=True)
    Account.objects.filter(pk=reader.pk).update(following_count=following_count, has_timeline=True)

    assert sorted(cache_reader.get_reader_state(reader.pk).timeline_author_ids) == [celebrity.pk, reader.pk]
