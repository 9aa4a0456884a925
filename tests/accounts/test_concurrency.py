from functools import partial

import pytest
from django.core.exceptions import ValidationError

from apps.accounts import counters, deletion, profiles
from apps.accounts.models import Follow
from apps.accounts.relationships import actions
from tests.support.concurrency import (
    assert_blocks_until_commit,
    assert_no_lock_wait,
    hold_uncommitted,
    run_concurrently,
)
from tests.support.counters import assert_counters_match_rows
from tests.support.factories import AccountFactory

pytestmark = pytest.mark.django_db(transaction=True)


def test_mutual_follows_and_blocks_do_not_deadlock():
    accounts = AccountFactory.create_batch(3)

    def follow_and_block(account, other):
        for _ in range(5):
            try:
                actions.follow_account(account, other)
            except ValidationError:
                continue  # `other` currently blocks `account`.
            counters.apply_counter_deltas()
            actions.block_account(account, other)
            actions.unblock_account(account, other)

    run_concurrently(
        *[partial(follow_and_block, account, other) for account in accounts for other in accounts if account != other]
    )

    assert_counters_match_rows()


def test_concurrent_follows_wait_for_neither_each_other_nor_the_followee_row(celebrity, reader, author, stranger):
    with (
        hold_uncommitted(celebrity.save),
        hold_uncommitted(partial(actions.follow_account, author, celebrity)),
        assert_no_lock_wait(),
    ):
        actions.follow_account(stranger, celebrity)
        actions.unfollow_account(reader, celebrity)

    assert counters.get_account_counts([celebrity.pk])[celebrity.pk].followers == 2


def test_block_and_deletion_wait_for_an_uncommitted_follow_and_remove_it(author, stranger, drain):
    assert_blocks_until_commit(
        partial(actions.follow_account, stranger, author), partial(actions.block_account, author, stranger)
    )
    assert not Follow.objects.exists()

    assert_blocks_until_commit(
        partial(actions.follow_account, AccountFactory(), author), partial(deletion.delete_account, author)
    )
    drain()
    assert not Follow.objects.exists()


def test_follow_request_concurrent_with_unlocking_is_accepted(stranger, drain):
    locked_account = AccountFactory(locked=True)

    assert_blocks_until_commit(
        partial(actions.follow_account, stranger, locked_account),
        partial(profiles.update_profile, locked_account, locked=False),
    )
    drain()

    assert Follow.objects.get().follower == stranger
