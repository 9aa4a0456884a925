"""An account's preferences: the kinds enabled on each channel, email frequency and quiet hours."""

from collections.abc import Collection, Mapping
from datetime import time

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from apps.accounts.models import Account
from apps.notifications.channels import CHANNELS, Channel
from apps.notifications.delivery.jobs import enqueue_delivery
from apps.notifications.models import Delivery, DeliveryStatus, Kind, Preferences


def get_preferences(account_id: int) -> Preferences:
    return get_preferences_in_bulk([account_id])[0]


def get_preferences_in_bulk(account_ids: Collection[int]) -> list[Preferences]:
    stored_preferences = Preferences.objects.in_bulk(account_ids)
    return [stored_preferences.get(account_id) or Preferences(account_id=account_id) for account_id in account_ids]


def get_enabled_kinds(preferences: Preferences, channel: Channel) -> list[Kind]:
    return list(map(Kind, preferences.kinds.get(channel.name, channel.default_kinds)))


@transaction.atomic
def set_enabled_kinds(account: Account, kinds_by_channel: Mapping[str, Collection[str]]) -> None:
    """`kinds_by_channel` maps channel names to kinds. Channels that it omits are unchanged."""
    preferences, _ = Preferences.objects.select_for_update().get_or_create(account=account)
    preferences.kinds |= {channel: [Kind(kind) for kind in kinds] for channel, kinds in kinds_by_channel.items()}
    preferences.save(update_fields=["kinds"])


@transaction.atomic
def set_delivery_times(
    account: Account, *, email_frequency: str, quiet_from: time | None, quiet_until: time | None
) -> None:
    if (quiet_from is None) != (quiet_until is None) or (quiet_from is not None and quiet_from == quiet_until):
        raise ValidationError("Give quiet hours a start and a different end, or leave both empty.", code="quiet")
    field_values = {"email_frequency": email_frequency, "quiet_from": quiet_from, "quiet_until": quiet_until}
    Preferences.objects.update_or_create(account=account, defaults=field_values)
    # Deliveries that the previous settings deferred become due, so that a worker recomputes their send time.
    now = timezone.now()
    deferred_deliveries = Delivery.objects.select_for_update().filter(
        recipient=account, status=DeliveryStatus.COLLECTING, ready_at__gt=now
    )
    # Locks the rows in `CHANNELS` order, as workers do, to avoid a deadlock.
    for delivery in [row for name in CHANNELS for row in deferred_deliveries.filter(channel=name)]:
        delivery.ready_at = delivery.next_attempt_at = now
        delivery.save(update_fields=["ready_at", "next_attempt_at"])
        enqueue_delivery(delivery.pk, delivery.channel, delivery.category)
