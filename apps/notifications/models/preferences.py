"""Each account's delivery preferences and destinations."""

from django.db import models
from django.db.models.functions import Now

from apps.accounts.models import Account


class EmailFrequency(models.TextChoices):
    IMMEDIATE = "at_once", "At once"
    HOURLY = "hourly", "In an hourly digest"
    DAILY = "daily", "In a daily digest, at about 08:00"


class Preferences(models.Model):
    """An account with default preferences has no row."""

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="+")
    # Enabled kinds by channel name. A missing channel uses its `default_kinds`.
    kinds = models.JSONField(default=dict)
    email_frequency = models.CharField(max_length=7, choices=EmailFrequency, default=EmailFrequency.HOURLY)
    quiet_from = models.TimeField(null=True, blank=True)
    quiet_until = models.TimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "preferences"

    def __str__(self) -> str:
        return f"preferences of {self.account_id}"


class PushSubscription(models.Model):
    """One browser's push endpoint and encryption keys."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    endpoint = models.CharField(max_length=2000, unique=True)
    p256dh = models.CharField(max_length=88)
    auth = models.CharField(max_length=24)
    created_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"push subscription {self.pk}"


class Phone(models.Model):
    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="+")
    number = models.CharField(max_length=16, db_index=True)
    verified = models.BooleanField(default=False)
    # Why the provider rejects SMS to this number, such as a STOP reply.
    rejection_reason = models.CharField(max_length=200, blank=True)
    # The verification code is not stored: it is derived from this time and `SECRET_KEY`.
    code_issued_at = models.DateTimeField()
    verification_attempts = models.SmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"phone of {self.account_id}"
