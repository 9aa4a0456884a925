"""Batch deletion of expired rows, and of the rows of a deleted post or account, which reads already hide."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from apps.notifications import models
from apps.notifications.delivery import circuit_breakers
from apps.notifications.models import (
    GROUPED_KINDS,
    Announcement,
    Delivery,
    DeliveryItem,
    DeliveryStatus,
    Group,
    Notification,
)
from apps.notifications.models.inbox import create_timestamp_expression
from apps.outbox.batch_deletion import DeletionStep, create_queryset_step
from apps.posts import snowflake_ids
from apps.posts.models import Post

NOTIFICATION_RETENTION = timedelta(days=90)
DELIVERY_RETENTION = timedelta(days=7)
FINISHED_STATUSES = (DeliveryStatus.SENT, DeliveryStatus.SKIPPED, DeliveryStatus.FAILED)


def _get_min_retained_id() -> int:
    return snowflake_ids.get_min_id_for_age(NOTIFICATION_RETENTION.total_seconds())


def _get_expired_rows(model: type[Group | Notification], id_field: str) -> QuerySet[Any]:
    cutoff_ms = _get_min_retained_id() >> snowflake_ids.SEQUENCE_BITS
    rows = model.objects.alias(timestamp_ms=create_timestamp_expression(id_field))
    return rows.filter(timestamp_ms__lt=cutoff_ms).order_by("timestamp_ms")


def _get_delivery_cutoff() -> datetime:
    return timezone.now() - DELIVERY_RETENTION


EXPIRY_STEPS: dict[str, DeletionStep] = {
    "groups": create_queryset_step(lambda _: _get_expired_rows(Group, "newest_id")),
    "announcements": create_queryset_step(lambda _: Announcement.objects.filter(id__lt=_get_min_retained_id())),
    "notifications": create_queryset_step(lambda _: _get_expired_rows(Notification, "id")),
    "deliveries": create_queryset_step(
        lambda _: Delivery.objects.filter(status__in=FINISHED_STATUSES, finished_at__lt=_get_delivery_cutoff())
    ),
    "account_mail": create_queryset_step(
        lambda _: models.AccountMail.objects.filter(created_at__lt=_get_delivery_cutoff())
    ),
    "breakers": create_queryset_step(lambda _: circuit_breakers.get_expired_breakers()),
    "quotas": create_queryset_step(lambda _: models.Quota.objects.filter(day__lt=timezone.now().date())),
}

POST_DELETION_STEPS: dict[str, DeletionStep] = {
    "groups": create_queryset_step(
        lambda post_id: Group.objects.filter(
            recipient__in=Post.objects.filter(pk=post_id).values("author"), kind__in=GROUPED_KINDS, key=post_id
        )
    ),
    "announcements": create_queryset_step(lambda post_id: Announcement.objects.filter(post_id=post_id)),
    "notifications": create_queryset_step(lambda post_id: Notification.objects.filter(post_id=post_id)),
    "delivery_items": create_queryset_step(lambda post_id: DeliveryItem.objects.filter(post_id=post_id)),
}

# Rows with the account as actor remain in other inboxes until they expire. They are hidden, and contain only ids.
ACCOUNT_DELETION_STEPS: dict[str, DeletionStep] = {
    "phone": create_queryset_step(lambda account_id: models.Phone.objects.filter(account=account_id)),
    "push_subscriptions": create_queryset_step(
        lambda account_id: models.PushSubscription.objects.filter(account=account_id)
    ),
    "preferences": create_queryset_step(lambda account_id: models.Preferences.objects.filter(account=account_id)),
    "inbox": create_queryset_step(lambda account_id: models.Inbox.objects.filter(account=account_id)),
    "deliveries": create_queryset_step(lambda account_id: Delivery.objects.filter(recipient=account_id)),
    "groups": create_queryset_step(lambda account_id: Group.objects.filter(recipient=account_id)),
    "announcements": create_queryset_step(lambda account_id: Announcement.objects.filter(author=account_id)),
    "notifications": create_queryset_step(
        lambda account_id: Notification.objects.filter(recipient=account_id, dismissed=False)
    ),
}
