"""Creates and deletes follows, follow requests, blocks and mutes. Every action is idempotent."""

from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.accounts import counters, state
from apps.accounts.events import FollowAccepted, FollowCreated, FollowRequested
from apps.accounts.models import Account, Follow, FollowRequest, Restriction
from apps.accounts.relationships import queries as relationship_queries
from apps.core.db.statements import Statement
from apps.outbox.producer import emit

MAX_FOLLOWING = 20_000
MAX_MUTE_DURATION = timedelta(days=3650)

Kind = Restriction.Kind

_LOCK_PAIR = Statement("SELECT pg_advisory_xact_lock(%(lower_id)s::int, %(higher_id)s::int)")


@transaction.atomic
def follow_account(
    follower: Account, followee: Account, *, show_reposts: bool | None = None, notify: bool | None = None
) -> Follow | FollowRequest:
    """Creates a follow, or a follow request if `followee` is locked. An option that is None keeps its current value."""
    _lock_pair(follower, followee, "follow")
    followee_status = state.lock_accounts_shared(follower, followee)[followee.pk]
    if not followee_status.is_active:
        raise Account.DoesNotExist
    if relationship_queries.is_blocked(follower, followee):
        raise ValidationError("You can’t follow this account.", code="blocked")

    pair: dict[str, Any] = {"follower": follower, "followee": followee}
    arguments = {"show_reposts": show_reposts, "notify": notify}
    options = {name: value for name, value in arguments.items() if value is not None}
    if Follow.objects.filter(**pair).exists():
        if notify:
            Follow.objects.filter(**pair, notify=False).update(notify_since=timezone.now())
        return Follow.objects.update_or_create(**pair, defaults=options)[0]
    if counters.get_account_counts([follower.pk])[follower.pk].following >= MAX_FOLLOWING:
        raise ValidationError(f"You can follow at most {MAX_FOLLOWING:,} accounts.", code="limit")
    if followee_status.locked:
        request, created = FollowRequest.objects.update_or_create(**pair, defaults=options)
        if created:
            emit(FollowRequested(follower_id=follower.pk, followee_id=followee.pk))
        return request
    FollowRequest.objects.filter(**pair).delete()
    emit(FollowCreated(follower_id=follower.pk, followee_id=followee.pk))
    return _save_follow(Follow(**pair, **options))


@transaction.atomic
def unfollow_account(follower: Account, followee: Account) -> None:
    """Deletes the follow or the follow request. Also used by `followee` to remove a follower."""
    _lock_pair(follower, followee, "unfollow")
    _delete_follow(follower, followee)


@transaction.atomic
def accept_follow_request(followee: Account, follower: Account) -> None:
    _lock_pair(follower, followee, "follow")
    state.lock_accounts_shared(follower, followee)
    request = FollowRequest.objects.filter(follower=follower, followee=followee).first()
    if request is None:
        return
    _save_follow(Follow(follower=follower, followee=followee, show_reposts=request.show_reposts, notify=request.notify))
    request.delete()
    emit(FollowAccepted(follower_id=follower.pk, followee_id=followee.pk))


def reject_follow_request(followee: Account, follower: Account) -> None:
    FollowRequest.objects.filter(follower=follower, followee=followee).delete()


@transaction.atomic
def block_account(blocker: Account, target: Account) -> None:
    _lock_pair(blocker, target, "block")
    state.lock_accounts_shared(blocker, target)
    Restriction.objects.bulk_create(
        [
            Restriction(owner=blocker, target=target, kind=Kind.BLOCKS),
            Restriction(owner=target, target=blocker, kind=Kind.BLOCKED_BY),
        ],
        ignore_conflicts=True,
    )
    # Both account rows may be updated, so they are locked in id order to prevent deadlocks.
    first, second = sorted([blocker, target], key=lambda account: account.pk)
    _delete_follow(first, second)
    _delete_follow(second, first)


@transaction.atomic
def unblock_account(blocker: Account, target: Account) -> None:
    _lock_pair(blocker, target, "unblock")
    Restriction.objects.filter(owner=blocker, target=target, kind=Kind.BLOCKS).delete()
    Restriction.objects.filter(owner=target, target=blocker, kind=Kind.BLOCKED_BY).delete()


@transaction.atomic
def mute_account(
    owner: Account, target: Account, *, duration_seconds: int = 0, hide_notifications: bool = True
) -> None:
    """Mutes `target` for `duration_seconds`, or indefinitely if `duration_seconds` is 0."""
    _lock_pair(owner, target, "mute")
    state.lock_accounts_shared(owner, target)
    if not 0 <= duration_seconds <= MAX_MUTE_DURATION.total_seconds():
        raise ValidationError(
            f"A mute can last up to {MAX_MUTE_DURATION.days:,} days, or until you undo it.", code="limit"
        )
    expires_at = timezone.now() + timedelta(seconds=duration_seconds) if duration_seconds else None
    Restriction.objects.update_or_create(
        owner=owner,
        target=target,
        kind=Kind.MUTES,
        defaults={"expires_at": expires_at, "hides_notifications": hide_notifications},
    )


def unmute_account(owner: Account, target: Account) -> None:
    Restriction.objects.filter(owner=owner, target=target, kind=Kind.MUTES).delete()


def _lock_pair(account: Account, other: Account, verb: str) -> None:
    """Serializes changes to one pair, such as a follow and a block, without locking a contended account row."""
    if account.pk == other.pk:
        raise ValidationError(f"You can’t {verb} yourself.", code="self")
    _LOCK_PAIR.execute(lower_id=min(account.pk, other.pk), higher_id=max(account.pk, other.pk))


def _save_follow(follow: Follow) -> Follow:
    follow.notify_since = timezone.now() if follow.notify else None
    follow.save()
    _record_follow_change(follow.follower_id, follow.followee_id, +1)
    return follow


def _delete_follow(follower: Account, followee: Account) -> None:
    FollowRequest.objects.filter(follower=follower, followee=followee).delete()
    deleted_count, _ = Follow.objects.filter(follower=follower, followee=followee).delete()
    if deleted_count:
        _record_follow_change(follower.pk, followee.pk, -1)


def _record_follow_change(follower_id: int, followee_id: int, delta: int) -> None:
    counters.record_counter_delta(follower_id, following=delta)
    counters.record_counter_delta(followee_id, followers=delta)
    Account.objects.filter(pk=follower_id).update(follow_version=F("follow_version") + 1)
