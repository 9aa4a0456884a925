from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db.models import F

from apps.accounts import counters, deletion, profiles, state
from apps.accounts.relationships import actions
from apps.accounts.relationships import queries as relationship_queries
from apps.core.pagination import Window
from celeryconfig import Task
from tests.support.counters import assert_counters_match_rows
from tests.support.factories import AccountFactory, PostFactory
from tests.support.feeds import read_all_home_ids

pytestmark = pytest.mark.django_db


def get_relationship_flags(viewer, other):
    relationship = relationship_queries.get_relationships(viewer, [other.pk])[other.pk]
    return {name for name, value in relationship._asdict().items() if value is True}


def test_repeated_follow_updates_only_the_given_options(stranger, author):
    actions.follow_account(stranger, author, show_reposts=False)
    actions.follow_account(stranger, author, notify=True)

    assert get_relationship_flags(stranger, author) == {"following", "notifying"}
    assert counters.get_account_counts([author.pk, stranger.pk]) == {author.pk: (1, 0, 0), stranger.pk: (0, 1, 0)}
    for _ in range(2):
        actions.unfollow_account(stranger, author)
    assert_counters_match_rows()


@pytest.mark.parametrize("action", [actions.follow_account, actions.block_account, actions.mute_account])
def test_relationship_with_self_is_rejected(author, action):
    with pytest.raises(ValidationError, match="yourself"):
        action(author, author)


def test_following_limit_allows_updating_an_existing_follow(reader, author, stranger, monkeypatch):
    monkeypatch.setattr(actions, "MAX_FOLLOWING", 2)

    assert actions.follow_account(reader, author, notify=True).notify
    with pytest.raises(ValidationError, match="at most 2"):
        actions.follow_account(reader, stranger)


def test_locked_account_accepts_or_rejects_follow_requests():
    locked_account = AccountFactory(locked=True)
    private_post = PostFactory(author=locked_account, visibility="private")
    accepted, rejected, non_requester = AccountFactory.create_batch(3)
    actions.follow_account(accepted, locked_account, show_reposts=False)
    actions.follow_account(rejected, locked_account)
    assert relationship_queries.get_follow_requests_page(locked_account, Window()).items == [rejected, accepted]
    assert read_all_home_ids(accepted) == []

    actions.reject_follow_request(locked_account, rejected)
    for account in (accepted, accepted, rejected, non_requester):
        actions.accept_follow_request(locked_account, account)

    assert [get_relationship_flags(account, locked_account) for account in (accepted, rejected, non_requester)] == [
        {"following"},
        set(),
        set(),
    ]
    assert read_all_home_ids(accepted) == [private_post.pk]
    assert_counters_match_rows()


def test_unlocking_accepts_all_pending_requests(drain, monkeypatch):
    monkeypatch.setattr(profiles, "ACCEPT_BATCH_SIZE", 2)
    locked_account = AccountFactory(locked=True)
    deleted_account, *requesters = AccountFactory.create_batch(6, follows=[locked_account])
    deletion.delete_account(deleted_account)

    profiles.update_profile(locked_account, locked=False)
    drain(Task.ACCEPT_FOLLOW_REQUESTS)

    assert {follow.follower for follow in locked_account.follows_in.all()} == set(requesters)


def test_block_deletes_both_follows_and_only_the_blocker_can_remove_it(reader, author):
    actions.follow_account(author, reader)

    actions.block_account(author, reader)
    actions.unblock_account(reader, author)

    assert (get_relationship_flags(author, reader), get_relationship_flags(reader, author)) == (
        {"blocking"},
        {"blocked_by"},
    )
    for pair in ((author, reader), (reader, author)):
        with pytest.raises(ValidationError, match="can’t follow"):
            actions.follow_account(*pair)
    actions.unblock_account(author, reader)
    assert get_relationship_flags(author, reader) == get_relationship_flags(reader, author) == set()
    assert_counters_match_rows()


def test_block_deletes_a_follow_request(stranger):
    locked_account = AccountFactory(locked=True)
    actions.follow_account(stranger, locked_account)

    actions.block_account(locked_account, stranger)
    actions.accept_follow_request(locked_account, stranger)

    assert get_relationship_flags(stranger, locked_account) == {"blocked_by"}


def test_timed_mute_expires(reader, author):
    post = PostFactory(author=author)

    actions.mute_account(reader, author, duration_seconds=3600)
    assert (read_all_home_ids(reader), relationship_queries.get_muted_accounts_page(reader, Window()).items) == (
        [],
        [author],
    )

    reader.restrictions.update(expires_at=F("expires_at") - timedelta(hours=1))
    assert (read_all_home_ids(reader), relationship_queries.get_muted_accounts_page(reader, Window()).items) == (
        [post.pk],
        [],
    )
    assert "muting" not in get_relationship_flags(reader, author)


@pytest.mark.parametrize("seconds", [-1, 10**20])
def test_out_of_range_mute_duration_is_rejected(reader, author, seconds):
    with pytest.raises(ValidationError, match="3,650 days"):
        actions.mute_account(reader, author, duration_seconds=seconds)


def test_followers_page_is_newest_first_and_omits_blocked_and_suspended_accounts(author, stranger):
    followers = AccountFactory.create_batch(6, follows=[author])
    actions.block_account(followers.pop(4), stranger)
    state.suspend_account(followers.pop(1))

    first_page = relationship_queries.get_followers_page(stranger, author, Window(limit=3))
    second_page = relationship_queries.get_followers_page(
        stranger, author, Window(before=first_page.next_max_id, limit=3)
    )

    assert first_page.items + second_page.items == followers[::-1]
    assert second_page.next_max_id is None
    assert (
        relationship_queries.get_followers_page(
            stranger, author, Window(after=second_page.previous_min_id, limit=3, ascending=True)
        ).items
        == first_page.items
    )
    actions.block_account(author, stranger)
    assert relationship_queries.get_followers_page(stranger, author, Window()).items == []
