"""Adds notifications to deliveries. An account has one collecting delivery per channel and category."""

from collections.abc import Sequence

from django.db import transaction

from apps.accounts.models import Follow
from apps.core.db.records import CheckedStatement
from apps.notifications import channels, preferences
from apps.notifications.channels import Channel
from apps.notifications.delivery import backpressure
from apps.notifications.delivery.jobs import enqueue_delivery
from apps.notifications.models import (
    GROUPED_KINDS,
    PERSONAL_KINDS,
    DeliveryCategory,
    EmailFrequency,
    Kind,
    Preferences,
)
from apps.notifications.payloads import SubscribersPayload
from apps.outbox.producer import enqueue
from apps.outbox.schemas import Progress, continue_after
from celeryconfig import Task

PAGE_SIZE = 1000
BACKPRESSURE_DELAY_SECONDS = 2

_ADD_ITEMS = CheckedStatement("notifications/delivery/sql/add_items.sql", ["id", "category"])


def schedule_deliveries(recipient_id: int, kind: Kind, actor_id: int, post_id: int) -> None:
    """Must run in the transaction that creates the notification."""
    recipient_preferences = preferences.get_preferences(recipient_id)
    for channel in channels.get_configured_channels():
        is_enabled = kind in preferences.get_enabled_kinds(recipient_preferences, channel)
        if is_enabled and channel.get_reachable_account_ids([recipient_id]):
            _add_items(channel, [recipient_preferences], kind, actor_id, post_id)


def schedule_subscribers(post_id: int, author_id: int) -> None:
    """Enqueues one job per channel, so that backpressure on one channel does not delay the others."""
    for channel in channels.get_configured_channels():
        enqueue(Task.SCHEDULE_SUBSCRIBERS, SubscribersPayload(post_id, author_id, channel.name))


@transaction.atomic
def schedule_subscriber_page(channel: Channel, post_id: int, author_id: int, after_id: int) -> Progress:
    # The first page ignores backpressure, so that a small audience does not wait for a large one to finish.
    if after_id and not backpressure.has_capacity_for_posts(channel):
        return Progress(repeat=True, delay_seconds=BACKPRESSURE_DELAY_SECONDS)
    subscriptions = Follow.objects.filter(followee_id=author_id, notify=True, follower_id__gt=after_id)
    subscriber_ids = list(subscriptions.order_by("follower_id").values_list("follower_id", flat=True)[:PAGE_SIZE])
    recipients = [
        recipient
        for recipient in preferences.get_preferences_in_bulk(channel.get_reachable_account_ids(subscriber_ids))
        if Kind.POST in preferences.get_enabled_kinds(recipient, channel)
    ]
    if recipients:
        _add_items(channel, recipients, Kind.POST, author_id, post_id)
    return continue_after(subscriber_ids[-1] if len(subscriber_ids) == PAGE_SIZE else None)


def _add_items(channel: Channel, recipients: Sequence[Preferences], kind: Kind, actor_id: int, post_id: int) -> None:
    created_deliveries = _ADD_ITEMS.fetch_all(
        channel=channel.name,
        recipient_ids=[recipient.account_id for recipient in recipients],
        categories=[str(_get_category(channel, recipient.email_frequency, kind)) for recipient in recipients],
        kind=str(kind),
        actor_id=actor_id,
        post_id=post_id,
    )
    for delivery_id, category in created_deliveries:
        enqueue_delivery(delivery_id, channel.name, category)


def _get_category(channel: Channel, email_frequency: str, kind: Kind) -> DeliveryCategory:
    if channel.supports_digests and email_frequency != EmailFrequency.IMMEDIATE:
        return DeliveryCategory.DIGEST
    if kind in PERSONAL_KINDS:
        return DeliveryCategory.PERSONAL
    return DeliveryCategory.REACTIONS if kind in GROUPED_KINDS else DeliveryCategory.POSTS
