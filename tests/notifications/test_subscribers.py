"""Post subscriptions, for push-mode and pull-mode authors."""

import pytest

from apps.accounts import fanout_mode
from apps.accounts.models import FanoutMode
from apps.accounts.relationships import actions as relationships
from apps.notifications.inbox import actions, announcements, fan_out, queries
from apps.notifications.models import Kind, Notification
from apps.posts import actions as posts
from celeryconfig import Task
from tests.notifications.inbox import read_entries, read_headlines, view_inbox
from tests.support.concurrency import assert_blocks_until_commit
from tests.support.factories import AccountFactory
from tests.support.outbox import expire_leases, lease_due_messages, run_message


@pytest.fixture(params=["author", "celebrity"])
def poster(request):
    return request.getfixturevalue(request.param)


def create_subscribers(author, count):
    subscribers = AccountFactory.create_batch(count)
    for subscriber in subscribers:
        relationships.follow_account(subscriber, author, notify=True)
    return subscribers


def read_post_ids(account):
    return [entry.post.id for entry in read_entries(account)]


def test_only_posts_published_after_subscribing_notify(poster, reader, stranger, drain):
    create_subscribers(poster, 1)
    posts.publish_post(poster, "Before")
    drain()
    relationships.follow_account(stranger, poster, notify=True)
    post = posts.publish_post(poster, "After")
    drain()

    assert read_headlines(stranger) == [f"{poster.username} posted"]
    assert (read_post_ids(stranger), read_headlines(reader)) == ([post.pk], [])
    relationships.follow_account(reader, poster, notify=True)
    assert read_headlines(reader) == []


def test_replies_to_others_reposts_and_direct_posts_do_not_notify_subscribers(poster, stranger, drain):
    [subscriber] = create_subscribers(poster, 1)
    other_post = posts.publish_post(stranger, "Hello")
    posts.publish_post(poster, "A reply", in_reply_to_id=other_post.pk)
    posts.create_repost(poster, other_post.pk)
    posts.publish_post(poster, "@stranger", visibility="direct")
    drain()
    assert read_headlines(subscriber) == []


def test_mentioned_subscriber_sees_only_the_mention(poster, drain):
    [subscriber] = create_subscribers(poster, 1)
    posts.publish_post(poster, f"@{subscriber.username}")
    drain()
    assert read_headlines(subscriber) == [f"{poster.username} mentioned you"]


def test_followers_only_post_is_hidden_after_unfollowing(poster, drain):
    [subscriber] = create_subscribers(poster, 1)
    posts.publish_post(poster, "Between us", visibility="private")
    drain()
    assert len(read_headlines(subscriber)) == 1
    relationships.unfollow_account(subscriber, poster)
    assert read_headlines(subscriber) == []


def test_replayed_page_leaves_one_notification_per_subscriber(author, drain, monkeypatch):
    monkeypatch.setattr(fan_out, "PAGE_SIZE", 2)
    subscribers = create_subscribers(author, 7)
    post = posts.publish_post(author, "News")
    [message] = lease_due_messages([Task.NOTIFY_SUBSCRIBERS])
    run_message(*message)
    # Simulates a worker that writes the second page and crashes before saving the cursor.
    fan_out.notify_subscriber_page(post.pk, after_id=subscribers[1].pk)
    assert Notification.objects.filter(kind=Kind.POST).count() == 4

    expire_leases()
    drain()
    assert [read_post_ids(subscriber) for subscriber in subscribers] == [[post.pk]] * 7


def test_announcement_creates_no_notification_until_the_inbox_is_read(celebrity, drain):
    subscribers = create_subscribers(celebrity, 3)
    post = posts.publish_post(celebrity, "News")
    fan_out.notify_subscriber_page(post.pk, after_id=0)
    drain()

    assert [queries.get_badge_count(subscriber) for subscriber in subscribers] == [1, 1, 1]
    assert not Notification.objects.filter(kind=Kind.POST).exists()
    assert read_post_ids(subscribers[0]) == [post.pk]


def test_announcements_can_be_marked_read_dismissed_and_cleared(celebrity, drain):
    [subscriber] = create_subscribers(celebrity, 1)
    for text in "abc":
        posts.publish_post(celebrity, text)
    drain()

    [newest_entry] = view_inbox(subscriber, limit=1)
    assert queries.get_badge_count(subscriber) == 2
    actions.dismiss_notification(subscriber, newest_entry.id)
    assert len(read_headlines(subscriber)) == 2
    posts.publish_post(celebrity, "d")
    drain()
    actions.clear_inbox(subscriber)
    assert read_headlines(subscriber) == []


def test_mode_change_neither_loses_nor_duplicates_notifications(author, drain):
    [subscriber] = create_subscribers(author, 1)
    post_ids = []
    for mode in (FanoutMode.PUSH, FanoutMode.PULL, FanoutMode.PUSH):
        fanout_mode.pin_fanout_mode(author, mode)
        post_ids.append(posts.publish_post(author, mode).pk)
        drain()
    assert (queries.get_badge_count(subscriber), read_post_ids(subscriber)) == (3, post_ids[::-1])


@pytest.mark.django_db(transaction=True)
def test_later_notification_blocks_until_a_fan_out_page_commits(poster, stranger):
    [subscriber] = create_subscribers(poster, 1)
    post, mention = posts.publish_post(poster, "News"), posts.publish_post(stranger, f"@{subscriber.username}")
    assert_blocks_until_commit(
        lambda: fan_out.notify_subscriber_page(post.pk, after_id=0), lambda: fan_out.notify_addressees(mention.pk)
    )
    assert read_post_ids(subscriber) == [mention.pk, post.pk]


def test_announcement_committed_after_the_merge_bounds_the_page(celebrity, stranger, drain, monkeypatch):
    [subscriber] = create_subscribers(celebrity, 1)
    post = posts.publish_post(celebrity, "News")
    drain()
    mention = posts.publish_post(stranger, f"@{subscriber.username}")
    drain()
    with monkeypatch.context() as patch:
        patch.setattr(announcements, "merge_announcements", lambda account: None)
        assert read_post_ids(subscriber) == []
    assert read_post_ids(subscriber) == [mention.pk, post.pk]
