"""Reads follows, follow requests, blocks and mutes. A `viewer` of None is anonymous."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from apps.accounts.models import Account, AccountState, Follow, FollowRequest, Restriction
from apps.core.db.expressions import MacroCondition
from apps.core.db.records import RecordStatement
from apps.core.pagination import Page, Window

_IS_BLOCK = MacroCondition("accounts/relationships/sql/macros.sql", "is_block")
_IS_ACTIVE_MUTE = MacroCondition("accounts/relationships/sql/macros.sql", "is_active_mute")


class Relationship(NamedTuple):
    id: int
    following: bool
    requested: bool
    showing_reposts: bool
    notifying: bool
    followed_by: bool
    requested_by: bool
    blocking: bool
    blocked_by: bool
    muting: bool
    muting_notifications: bool


_RELATIONSHIPS = RecordStatement("accounts/relationships/sql/relationships.sql", Relationship)


def get_relationships(viewer: Account, account_ids: Iterable[int]) -> dict[int, Relationship]:
    relationships = _RELATIONSHIPS.fetch_records(viewer_id=viewer.pk, account_ids=list(account_ids))
    return {relationship.id: relationship for relationship in relationships}


def get_blocks(viewer: Account) -> QuerySet[Restriction]:
    """Returns the blocks in either direction. Each row's `target` is the other account."""
    return Restriction.objects.filter(_IS_BLOCK, owner=viewer)


def get_outgoing_blocks(account: Account) -> QuerySet[Restriction]:
    return Restriction.objects.filter(owner=account, kind=Restriction.Kind.BLOCKS)


def is_blocked(account: Account, other: Account) -> bool:
    return get_blocks(account).filter(target=other).exists()


def get_followers_page(viewer: Account | None, account: Account, window: Window) -> Page[Account]:
    return get_visible_accounts_page(
        viewer, _get_visible_follows(viewer, account), "follower", window, followee_id=account.pk
    )


def get_following_page(viewer: Account | None, account: Account, window: Window) -> Page[Account]:
    return get_visible_accounts_page(
        viewer, _get_visible_follows(viewer, account), "followee", window, follower_id=account.pk
    )


def get_follow_requests_page(account: Account, window: Window) -> Page[Account]:
    return _get_accounts_page(FollowRequest.objects.all(), "follower", window, followee_id=account.pk)


def get_blocked_accounts_page(account: Account, window: Window) -> Page[Account]:
    return _get_accounts_page(get_outgoing_blocks(account), "target", window)


def get_active_mutes(account: Account) -> QuerySet[Restriction]:
    return Restriction.objects.filter(_IS_ACTIVE_MUTE, owner=account)


def get_muted_accounts_page(account: Account, window: Window) -> Page[Account]:
    return _get_accounts_page(get_active_mutes(account), "target", window)


def get_visible_accounts_page(
    viewer: Account | None, rows: QuerySet[Any], account_field: str, window: Window, **index_prefix: int
) -> Page[Account]:
    """Returns the accounts in `account_field` of `rows`, except those with a block to or from `viewer`."""
    if viewer is not None:
        rows = rows.filter(~Exists(get_blocks(viewer).filter(target=OuterRef(account_field))))
    return _get_accounts_page(rows, account_field, window, **index_prefix)


def _get_visible_follows(viewer: Account | None, account: Account) -> QuerySet[Follow]:
    return Follow.objects.none() if viewer is not None and is_blocked(viewer, account) else Follow.objects.all()


def _get_accounts_page(rows: QuerySet[Any], account_field: str, window: Window, **index_prefix: int) -> Page[Account]:
    active_rows = rows.filter(**{f"{account_field}__state": AccountState.ACTIVE}).select_related(account_field)
    page_rows = list(window.apply_to(active_rows, "id", **index_prefix))
    return Page.from_items(window, [getattr(row, account_field) for row in page_rows], [row.pk for row in page_rows])
