"""Operator actions on the feed cache. None of them changes the content of a feed."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from apps.accounts import queries as account_queries
from apps.accounts.models import Account
from apps.feeds.cache import reader, shard_configuration, shards
from apps.feeds.cache.store import Reader
from apps.feeds.models import ShardConfiguration

WARM_BATCH_SIZE = 1000


def get_recently_active_accounts() -> QuerySet[Account]:
    return account_queries.get_active_accounts().filter(last_active_at__gt=Now() - timedelta(days=settings.ACTIVE_DAYS))


def warm_feeds(accounts: QuerySet[Account]) -> Iterator[int]:
    """Rebuilds the feeds and timelines of `accounts` and updates `last_active_at`. Yields the size of each batch.

    Raises ShardUnavailableError.
    """
    ring = shards.get_ring()
    rows = accounts.order_by("id").values_list("id", "follow_version", "has_timeline", named=True)
    after_id = 0
    while batch := list(rows.filter(id__gt=after_id)[:WARM_BATCH_SIZE]):
        epochs = shard_configuration.register_configuration(ring)
        for account in batch:
            reader.rebuild_feed(ring, epochs, Reader(account.id, account.follow_version))
            if account.has_timeline:
                reader.rebuild_timeline(ring, epochs, account.id)
        _update_last_active([account.id for account in batch])
        after_id = batch[-1].id
        yield len(batch)


def rebuild_account_cache(account: Account) -> None:
    """Rebuilds the feed of `account`, and its timeline if it has one. Raises ShardUnavailableError."""
    sum(warm_feeds(Account.objects.filter(pk=account.pk)))


def invalidate_cache() -> None:
    """Invalidates every cached feed and timeline. Call it after changing posts or follows without their actions."""
    ShardConfiguration.objects.all().delete()


@transaction.atomic
def _update_last_active(account_ids: list[int]) -> None:
    # Skips locked rows, because waiting for up to WARM_BATCH_SIZE locks in no fixed order could deadlock.
    lockable = Account.objects.filter(id__in=account_ids).select_for_update(no_key=True, skip_locked=True)
    Account.objects.filter(id__in=lockable.values("id")).update(last_active_at=Now())
