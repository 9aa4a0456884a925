"""The interface that each channel implements, and the errors that a send raises."""

import random
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar

from django.db.models import QuerySet

from apps.notifications.delivery.messages import Message
from apps.notifications.models import Kind
from celeryconfig import Task


class SendError(Exception):
    """Operators see its message, which must not contain an address, a key or message content."""


class PermanentSendError(SendError):
    """A retry would fail in the same way."""


class DestinationGoneError(PermanentSendError):
    """The destination no longer accepts messages, and the channel has deleted or disabled it."""


class RetryableSendError(SendError):
    def __init__(self, reason: str, retry_after_seconds: float = 0) -> None:
        super().__init__(reason)
        self.retry_after_seconds = retry_after_seconds


class ProviderOutageError(RetryableSendError):
    """The failure affects all of the provider's recipients, so it counts towards opening its circuit breaker."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RetryPolicy:
    initial_backoff: timedelta
    max_backoff: timedelta
    max_duration: timedelta  # After retrying for this long, the message is marked as failed.

    def get_backoff(self, attempt_count: int) -> timedelta:
        """Exponential backoff. The jitter spreads out the retries of deliveries that failed at the same time."""
        backoff = min(self.initial_backoff * 2 ** min(attempt_count - 1, 20), self.max_backoff)
        return backoff * random.uniform(0.5, 1)


class Channel(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    task: ClassVar[Task]
    bulk_task: ClassVar[Task]
    retry_policy: ClassVar[RetryPolicy]
    default_kinds: ClassVar[Collection[Kind]]
    account_id_field: ClassVar[str] = "account_id"  # A field of the destination model.
    supports_digests: ClassVar[bool] = False

    @abstractmethod
    def get_destinations(self) -> QuerySet[Any]:
        """The push subscriptions, email addresses or phone numbers of all accounts that may be sent to."""

    @abstractmethod
    def send_message(self, destination: Any, message: Message) -> None:
        """Submits `message` to the provider within a timeout, or raises `SendError`."""

    def is_configured(self) -> bool:
        return True

    def get_breaker_name(self, destination: Any) -> str:
        """A channel with several providers returns "<channel> <provider>", so that an outage affects only one."""
        return self.name

    def reserve_quota(self, account_id: int) -> datetime | None:
        """Called before a message's first attempt. If a quota is exhausted, returns the time at which it resets."""
        return None

    def get_account_destinations(self, account_id: int) -> QuerySet[Any]:
        return self.get_destinations().filter(**{self.account_id_field: account_id}).order_by("pk")

    def get_reachable_account_ids(self, account_ids: Collection[int]) -> set[int]:
        """The subset of `account_ids` that has at least one destination."""
        destinations = self.get_destinations().filter(**{f"{self.account_id_field}__in": account_ids})
        return set(destinations.values_list(self.account_id_field, flat=True))
