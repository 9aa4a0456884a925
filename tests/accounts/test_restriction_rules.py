"""The ORM filters, the relationship flags and the feed share one definition of a block and of an active mute."""

from datetime import timedelta
from typing import NamedTuple

import pytest
from django.utils import timezone

from apps.accounts.models import Restriction
from apps.accounts.relationships import actions, queries
from apps.core.pagination import Window
from apps.posts import actions as post_actions
from apps.transfer.relationships import exports
from tests.support.factories import PostFactory
from tests.support.feeds import read_all_home_ids

pytestmark = pytest.mark.django_db


class RestrictionState(NamedTuple):
    is_blocked: bool = False
    is_muted: bool = False


def block_outgoing(viewer, target):
    actions.block_account(viewer, target)


def block_incoming(viewer, target):
    actions.block_account(target, viewer)


def mute_indefinitely(viewer, target):
    actions.mute_account(viewer, target)


def mute_incoming(viewer, target):
    actions.mute_account(target, viewer)


def mute_until_tomorrow(viewer, target):
    actions.mute_account(viewer, target)
    Restriction.objects.update(expires_at=timezone.now() + timedelta(days=1))


def mute_until_yesterday(viewer, target):
    actions.mute_account(viewer, target)
    Restriction.objects.update(expires_at=timezone.now() - timedelta(days=1))


def block_after_mute_expires(viewer, target):
    mute_until_yesterday(viewer, target)
    block_incoming(viewer, target)


@pytest.mark.parametrize(
    ("restrict_account", "expected"),
    [
        (block_outgoing, RestrictionState(is_blocked=True)),
        (block_incoming, RestrictionState(is_blocked=True)),
        (block_after_mute_expires, RestrictionState(is_blocked=True)),
        (mute_indefinitely, RestrictionState(is_muted=True)),
        (mute_until_tomorrow, RestrictionState(is_muted=True)),
        (mute_until_yesterday, RestrictionState()),
        (mute_incoming, RestrictionState()),
    ],
)
def test_account_pages_flags_exports_and_the_feed_agree(reader, author, stranger, restrict_account, expected):
    # A block deletes the pair's follows, so `stranger` reaches the feed and the followers page through `author`.
    actions.follow_account(stranger, author)
    repost = post_actions.create_repost(author, PostFactory(author=stranger).pk)

    restrict_account(reader, stranger)

    assert read_all_home_ids(reader) == ([] if expected.is_blocked or expected.is_muted else [repost.pk])
    relationship = queries.get_relationships(reader, [stranger.pk])[stranger.pk]
    assert (relationship.blocking or relationship.blocked_by, relationship.muting) == expected
    assert queries.is_blocked(reader, stranger) == queries.is_blocked(stranger, reader) == expected.is_blocked
    assert (stranger not in queries.get_followers_page(reader, author, Window()).items) == expected.is_blocked
    assert (stranger in queries.get_muted_accounts_page(reader, Window()).items) == expected.is_muted
    assert ("stranger@" in "".join(exports.export_relationships(reader, "mutes"))) == expected.is_muted
