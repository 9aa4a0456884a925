from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from apps.accounts import deletion, profiles, state
from apps.accounts.models import Restriction
from apps.accounts.relationships import actions as relationships
from apps.core.pagination import Window
from apps.notifications import deletion as notification_deletion
from apps.notifications.inbox import actions, fan_out, queries
from apps.notifications.inbox import reader as inbox_reader
from apps.notifications.inbox.sql_context import MAX_ACTORS_PER_ENTRY, MAX_EXACT_GROUP_SIZE
from apps.notifications.models import Group, Kind, Notification
from apps.outbox.models import Job
from apps.posts import actions as posts
from apps.posts import snowflake_ids
from celeryconfig import Task
from tests.notifications.inbox import read_entries, read_headlines, view_inbox
from tests.support.concurrency import assert_no_lock_wait, hold_uncommitted
from tests.support.factories import AccountFactory, PostFactory
from tests.support.outbox import run_periodic_task


def test_each_kind_notifies_the_expected_recipient(author, stranger, drain):
    post = PostFactory(author=author)
    for action in (
        lambda: posts.publish_post(stranger, "Hello @author"),
        lambda: posts.publish_post(stranger, "@author Quite so", in_reply_to_id=post.pk),
        lambda: posts.like_post(stranger, post.pk),
        lambda: posts.create_repost(stranger, post.pk),
        lambda: relationships.follow_account(stranger, author, notify=True),
        lambda: posts.publish_post(author, "News"),
    ):
        action()
        drain()

    phrases = ["followed you", "reposted your post", "liked your post", "replied to you", "mentioned you"]
    assert read_headlines(author) == [f"stranger {phrase}" for phrase in phrases]
    assert read_headlines(stranger) == ["author posted"]


def test_follow_request_is_visible_until_accepted(author, stranger, drain):
    profiles.update_profile(author, locked=True)
    relationships.follow_account(stranger, author)
    drain()
    assert read_headlines(author) == ["stranger asked to follow you"]

    relationships.accept_follow_request(author, stranger)
    drain()
    assert (read_headlines(author), read_headlines(stranger)) == ([], ["author accepted your follow request"])


def test_post_without_recipients_enqueues_no_notification_job(author, stranger, reader, drain):
    relationships.follow_account(stranger, reader, notify=True)
    parent = posts.publish_post(author, "A note to @author")
    posts.publish_post(author, "And another", in_reply_to_id=parent.pk)
    posts.publish_post(reader, "A reply", in_reply_to_id=parent.pk)

    notification_jobs = Job.objects.for_tasks(Task.NOTIFY_ADDRESSEES, Task.NOTIFY_SUBSCRIBERS)
    assert notification_jobs.count() == 1


def test_own_actions_create_no_notification(author, drain):
    post = posts.publish_post(author, "@author")
    posts.like_post(author, post.pk)
    posts.create_repost(author, post.pk)
    drain()
    assert not Notification.objects.exists()


@pytest.mark.parametrize(
    ("perform", "undo"),
    [
        (lambda actor, post: posts.like_post(actor, post.pk), lambda actor, post: posts.unlike_post(actor, post.pk)),
        (
            lambda actor, post: posts.create_repost(actor, post.pk),
            lambda actor, post: posts.undo_repost(actor, post.pk),
        ),
        (
            lambda actor, post: relationships.follow_account(actor, post.author),
            lambda actor, post: relationships.unfollow_account(actor, post.author),
        ),
    ],
    ids=["like", "repost", "follow"],
)
def test_repeating_an_undone_action_notifies_once(author, stranger, drain, perform, undo):
    post = PostFactory(author=author)
    perform(stranger, post)
    drain()
    view_inbox(author)

    undo(stranger, post)
    assert read_headlines(author) == []
    perform(stranger, post)
    drain()
    assert (len(read_headlines(author)), queries.get_badge_count(author), Notification.objects.count()) == (1, 0, 1)


def test_edit_notifies_only_newly_mentioned_accounts(author, stranger, reader, drain):
    post = posts.publish_post(author, "@stranger")
    drain()
    view_inbox(stranger)
    posts.edit_post(author, post.pk, "@stranger @reader")
    drain()
    assert (queries.get_badge_count(stranger), read_headlines(reader)) == (0, ["author mentioned you"])

    posts.edit_post(author, post.pk, "@reader")
    assert read_headlines(stranger) == []


def test_likes_are_grouped_and_ordered_by_the_newest(author, stranger, drain):
    post = PostFactory(author=author)
    likers = AccountFactory.create_batch(12)
    for liker in likers:
        posts.like_post(liker, post.pk)
    drain()
    posts.publish_post(stranger, "@author")
    drain()
    view_inbox(author)

    posts.like_post(AccountFactory(display_name="Maya"), post.pk)
    drain()
    assert read_headlines(author) == ["Maya and 12 others liked your post", "stranger mentioned you"]
    assert (queries.get_badge_count(author), queries.get_unread_count(author, 100)) == (1, 1)

    relationships.block_account(author, likers[0])
    assert read_headlines(author)[0] == "Maya and 11 others liked your post"


def test_group_larger_than_its_sample_reports_its_stored_size(author, drain):
    post = PostFactory(author=author)
    for liker in AccountFactory.create_batch(MAX_EXACT_GROUP_SIZE + 5):
        posts.like_post(liker, post.pk)
    drain()
    [group] = read_entries(author)
    assert (group.size, len(group.actors)) == (MAX_EXACT_GROUP_SIZE + 5, MAX_ACTORS_PER_ENTRY)


def test_only_displayed_entries_are_marked_read(author, stranger, reader, drain):
    post = PostFactory(author=author)
    for _ in range(3):
        posts.publish_post(stranger, "@author")
    drain()
    posts.like_post(stranger, post.pk)
    drain()
    assert queries.get_badge_count(author) == 5

    displayed_entries = read_entries(author, limit=2)
    posts.like_post(reader, post.pk)
    drain()
    actions.mark_read(author, displayed_entries)

    assert [entry.unread for entry in read_entries(author)] == [True, False, True, True, True]
    assert read_headlines(author)[0] == "reader and stranger liked your post"


def test_pagination_and_kind_filter_return_each_entry_once(author, stranger, drain):
    for _ in range(7):
        posts.like_post(stranger, PostFactory(author=author).pk)
        posts.publish_post(stranger, "@author")
        drain()

    collected_entries, window = [], Window(limit=3)
    while (page := inbox_reader.read_grouped_page(author, window)).next_max_id:
        collected_entries += page.items
        window = Window(before=page.next_max_id, limit=3)
    assert collected_entries + page.items == read_entries(author)
    assert len(collected_entries + page.items) == 14
    assert [entry.kind for entry in inbox_reader.read_grouped_page(author, Window(), [Kind.LIKE]).items] == ["like"] * 7


HIDE_AND_RESTORE_ACTIONS = {
    "block": (relationships.block_account, relationships.unblock_account),
    "blocked": (
        lambda recipient, actor: relationships.block_account(actor, recipient),
        lambda recipient, actor: relationships.unblock_account(actor, recipient),
    ),
    "mute": (relationships.mute_account, relationships.unmute_account),
    "suspension": (
        lambda recipient, actor: state.suspend_account(actor),
        lambda recipient, actor: state.restore_account(actor),
    ),
}


@pytest.mark.parametrize(("hide", "restore"), HIDE_AND_RESTORE_ACTIONS.values(), ids=HIDE_AND_RESTORE_ACTIONS)
def test_hiding_and_restoring_apply_without_a_worker(author, stranger, drain, hide, restore):
    posts.like_post(stranger, PostFactory(author=author).pk)
    posts.publish_post(stranger, "@author")
    drain()

    hide(author, stranger)
    assert (read_headlines(author), queries.get_unread_count(author, 100)) == ([], 0)
    view_inbox(author)
    restore(author, stranger)
    assert (len(read_headlines(author)), queries.get_badge_count(author)) == (2, 2)


def test_mute_hides_notifications_only_if_requested_and_until_it_expires(author, stranger, drain):
    relationships.mute_account(author, stranger, hide_notifications=False)
    posts.publish_post(stranger, "@author")
    drain()
    assert len(read_headlines(author)) == 1

    relationships.mute_account(author, stranger, duration_seconds=60)
    assert read_headlines(author) == []
    Restriction.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert len(read_headlines(author)) == 1


def test_reply_invisible_to_its_addressee_is_hidden(author, stranger, drain):
    posts.publish_post(stranger, "For my followers", in_reply_to_id=PostFactory(author=author).pk, visibility="private")
    drain()
    assert read_headlines(author) == []


def test_hidden_notifications_do_not_shorten_a_page(author, stranger, reader, drain):
    posts.publish_post(reader, "@author")
    drain()
    for _ in range(30):
        posts.publish_post(stranger, "@author")
    drain()
    assert queries.get_badge_count(author) == queries.MAX_BADGE_COUNT + 1
    state.suspend_account(stranger)
    assert {entry.kind for entry in read_entries(author, limit=2)} == {"mention", "follow"}
    assert queries.get_badge_count(author) == 2


def test_dismissed_and_cleared_notifications_are_not_recreated(author, stranger, drain):
    post = PostFactory(author=author)
    posts.like_post(stranger, post.pk)
    posts.publish_post(stranger, "@author")
    drain()
    actions.dismiss_notification(author, inbox_reader.read_notification_page(author, Window(), [Kind.LIKE]).items[0].id)
    assert read_headlines(author) == ["stranger mentioned you"]

    actions.clear_inbox(author)
    posts.unlike_post(stranger, post.pk)
    posts.like_post(stranger, post.pk)
    relationships.follow_account(stranger, author)
    drain()
    assert read_headlines(author) == ["stranger followed you"]


def test_notifications_of_a_deleted_post_are_hidden_then_deleted(author, stranger, drain):
    post = posts.publish_post(author, "@stranger")
    posts.like_post(stranger, post.pk)
    drain()
    posts.delete_post(author, post.pk)
    assert read_headlines(author) == read_headlines(stranger) == []
    drain()
    assert (Notification.objects.count(), Group.objects.count()) == (0, 0)


def test_account_deletion_deletes_its_inbox(author, stranger, drain):
    relationships.follow_account(stranger, author)
    relationships.follow_account(author, stranger)
    drain()
    deletion.delete_account(author)
    drain()
    assert not Notification.objects.filter(recipient=author).exists()
    assert read_headlines(stranger) == []


def test_expired_notifications_are_deleted(author, stranger, drain):
    relationships.follow_account(stranger, author)
    drain()
    id_offset = (
        int(notification_deletion.NOTIFICATION_RETENTION.total_seconds() + 60) * 1000 << snowflake_ids.SEQUENCE_BITS
    )
    Notification.objects.update(id=F("id") - id_offset)
    Group.objects.update(newest_id=F("newest_id") - id_offset)
    posts.publish_post(stranger, "@author")
    drain()
    assert len(read_headlines(author)) == 2

    run_periodic_task(Task.DELETE_EXPIRED_NOTIFICATIONS)
    assert read_headlines(author) == ["stranger mentioned you"]
    assert (Notification.objects.count(), Group.objects.count()) == (1, 0)


@pytest.mark.django_db(transaction=True)
def test_follow_does_not_block_on_the_followees_inbox_lock(author, reader, stranger):
    with (
        hold_uncommitted(lambda: fan_out.create_notification(author.pk, Kind.FOLLOW, reader.pk)),
        assert_no_lock_wait(),
    ):
        assert relationships.follow_account(stranger, author).followee == author


def test_badge_count_takes_one_query_and_a_page_takes_four(author, drain, django_assert_num_queries):
    for liker in AccountFactory.create_batch(5, follows=[author]):
        posts.like_post(liker, PostFactory(author=author).pk)
        posts.publish_post(liker, "@author")
    drain()
    with django_assert_num_queries(1):
        queries.get_badge_count(author)
    with django_assert_num_queries(4):
        read_entries(author)
