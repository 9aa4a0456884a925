"""Outgoing messages. An outbox job schedules each attempt, and these rows store the message's items and state."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from apps.accounts.models import create_account_foreign_key
from apps.notifications.models.inbox import create_kind_field


class DeliveryCategory(models.TextChoices):
    """Notifications share a message only within a category, so that throttled likes never delay a mention."""

    PERSONAL = "personal", "Mentions, replies and requests"
    REACTIONS = "reactions", "Likes, reposts and follows"
    POSTS = "posts", "New posts"
    DIGEST = "digest"


class DeliveryStatus(models.TextChoices):
    COLLECTING = "collecting"
    SENDING = "sending"
    SENT = "sent"
    SKIPPED = "skipped"
    FAILED = "failed"


class Delivery(models.Model):
    """One message to one account on one channel. Notifications are added to it only until its first attempt."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    recipient = create_account_foreign_key()
    channel = models.CharField(max_length=20)
    category = models.CharField(max_length=9, choices=DeliveryCategory)
    status = models.CharField(max_length=10, choices=DeliveryStatus, db_default=DeliveryStatus.COLLECTING)
    created_at = models.DateTimeField(db_default=Now())
    # The earliest send time under throttling, digests, quiet hours and quotas. After it, the delivery is backlog.
    ready_at = models.DateTimeField(db_default=Now())
    # The end of the current deferral, backoff or worker's lease.
    next_attempt_at = models.DateTimeField(db_default=Now())
    first_attempt_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    attempts = models.IntegerField(db_default=0, default=0)
    # The ids of the destinations that accepted the message. A retry skips them.
    delivered_destination_ids = ArrayField(models.BigIntegerField(), db_default=[], default=list)
    last_error = models.TextField(blank=True, db_default="", default="")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [
            models.UniqueConstraint(
                fields=["recipient", "channel", "category"],
                condition=Q(status="collecting"),
                name="unique_collecting_delivery",
            )
        ]
        indexes = [
            models.Index(fields=["recipient", "channel", "category", "first_attempt_at"], name="delivery_by_recipient"),
            models.Index(
                fields=["channel", "category", "ready_at"], condition=Q(finished_at=None), name="delivery_backlog"
            ),
            models.Index(fields=["status", "finished_at"], name="delivery_by_status"),
        ]

    def __str__(self) -> str:
        return f"{self.channel} to {self.recipient}"


class DeliveryItem(models.Model):
    """A notification in a delivery. It does not reference `Notification`, because an announcement has no row there."""

    pk = models.CompositePrimaryKey("post_id", "kind", "actor", "recipient", "channel")
    post_id = models.BigIntegerField()
    kind = create_kind_field()
    actor = create_account_foreign_key()
    recipient = create_account_foreign_key()
    channel = models.CharField(max_length=20)
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="items")

    def __str__(self) -> str:
        return f"{self.kind} by {self.actor_id} in {self.delivery_id}"


class AccountMail(models.Model):
    """A transactional email, such as a password reset. `body` is secret, and is erased after success or failure."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    to = models.EmailField()
    subject = models.TextField()
    body = models.TextField(blank=True)
    created_at = models.DateTimeField(db_default=Now())
    attempts = models.IntegerField(default=0)
    failed = models.BooleanField(default=False)
    last_error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "account mail"

    def __str__(self) -> str:
        return self.subject


class Breaker(models.Model):
    """A provider's circuit breaker, shared by all workers. It has a row only during consecutive outage errors."""

    # "<channel>", or "<channel> <provider>" if the channel has several providers.
    name = models.TextField(primary_key=True)
    failure_count = models.IntegerField()
    open_until = models.DateTimeField(null=True)
    last_error = models.TextField()

    def __str__(self) -> str:
        return f"breaker of {self.name}"


class Quota(models.Model):
    """One day's usage of a billed resource. It is in Postgres because a cache flush would reset the count."""

    pk = models.CompositePrimaryKey("day", "name")
    day = models.DateField()
    name = models.TextField()
    used_count = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.name} on {self.day}"
